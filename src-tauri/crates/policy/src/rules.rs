//! The user's own rules: deny before ask before allow.

use perigee_base::settings::{AcceptSettings, AllowRule, Rules};
use perigee_base::{Code, Problem, Result};
use url::Url;

use super::agy_rules::AgyRules;
use super::call::Call;
use super::danger::Danger;
use super::protection::{Extent, Protection};
use super::target::Target;
use super::unknown::UNKNOWN;
use super::wildcard::wildcard;

/// The user's own rules.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    deny: Rules,
    ask: Rules,
    allow: Rules,
    /// Only the seat belt has these two.
    pub protection: Option<Protection>,
    pub agy: AgyRules,
}

pub enum Ruling<'a> {
    Refuse(Danger),
    Allow(&'a str),
    None,
}

impl Ruling<'_> {
    pub fn denies(&self) -> bool {
        matches!(self, Self::Refuse(Danger::DenyRule(_)))
    }
}

impl RuleSet {
    pub fn new(settings: &AcceptSettings) -> Result<Self> {
        Ok(Self {
            deny: checked(&settings.deny, "deny")?,
            ask: checked(&settings.ask, "ask")?,
            allow: checked(&settings.allow, "allow")?,
            ..Self::default()
        })
    }

    pub fn add(&mut self, rule: &AllowRule) -> Result<()> {
        let mut allow = self.allow.clone();
        rule.add_to(&mut allow);
        self.allow = checked(&allow, "allow")?;
        Ok(())
    }

    pub fn has_denied_files(&self) -> bool {
        !self.deny.files.is_empty()
    }

    /// `refuses` may be generous in what it matches; `allows` must be exact.
    fn ruling(
        &self,
        kind: fn(&Rules) -> &Vec<String>,
        refuses: impl Fn(&str) -> bool,
        allows: impl Fn(&str) -> bool,
    ) -> Ruling<'_> {
        if let Some(rule) = kind(&self.deny).iter().find(|rule| refuses(rule)) {
            Ruling::Refuse(Danger::DenyRule(rule.clone()))
        } else if let Some(rule) = kind(&self.ask).iter().find(|rule| refuses(rule)) {
            Ruling::Refuse(Danger::AskRule(rule.clone()))
        } else {
            let rule = kind(&self.allow).iter().find(|rule| allows(rule));
            rule.map_or(Ruling::None, |rule| Ruling::Allow(rule))
        }
    }

    /// `source` is the simple command as typed, before `~` and variables were expanded.
    pub fn command(&self, call: &Call, source: &str) -> Ruling<'_> {
        let line = |program: &str| format!("{program} {}", call.args.join(" "));
        let written = line(&call.program);
        let named = line(&call.name);
        let any_form = [&written, &named, &line(call.file_name()), source];
        if let Some(rule) = any_form.iter().find_map(|form| self.agy.command(form)) {
            return Ruling::Refuse(Danger::DenyRule(rule.to_owned()));
        }
        let any_form = any_form.map(str::to_lowercase);
        self.ruling(
            |rules| &rules.commands,
            |rule| any_form.iter().any(|form| matches_command(&rule.to_lowercase(), form)),
            |rule| {
                matches_command(rule, &written)
                    || (call.is_installed() && matches_command(rule, &named))
            },
        )
    }

    /// Applies the rules to a command as typed.
    ///
    /// For text that is not, or not yet, split into a program and its arguments.
    pub fn typed(&self, text: &str) -> Ruling<'_> {
        if let Some(rule) = self.agy.any_part(text) {
            return Ruling::Refuse(Danger::DenyRule(rule.to_owned()));
        }
        let lower = text.to_lowercase();
        let refuses = |rule: &str| matches_command(&rule.to_lowercase(), &lower);
        self.ruling(|rules| &rules.commands, refuses, |rule| matches_command(rule, text))
    }

    pub fn file(&self, target: &Target) -> Ruling<'_> {
        let real = || [Some(&target.path), target.inside.as_ref(), target.in_home.as_ref()];
        let allows = |rule: &str| {
            // A relative pattern speaks of the project alone.
            let absolute = rule.starts_with(['/', '~']) || rule.get(1..2) == Some(":");
            let rule = if target.ignores_case { rule.to_lowercase() } else { rule.to_owned() };
            (absolute || target.inside.is_some() || rule == "*")
                && !target.path.contains(UNKNOWN)
                && real().into_iter().flatten().any(|form| wildcard(&rule, form))
        };
        let refuses = |rule: &str| {
            let rule = rule.to_lowercase();
            let anywhere = format!("*/{rule}");
            real().into_iter().flatten().chain([&target.written]).any(|form| {
                let form = form.to_lowercase();
                wildcard(&rule, &form)
                    || wildcard(&rule, &format!("{form}/"))
                    || (!rule.contains('/') && wildcard(&anywhere, &form))
            })
        };
        self.ruling(|rules| &rules.files, refuses, allows)
    }

    pub fn url(&self, url: &Url) -> Ruling<'_> {
        let matches = |rule: &str| UrlRule::new(rule).matches(url);
        self.ruling(|rules| &rules.urls, matches, matches)
    }

    pub fn mcp(&self, tool: &str) -> Ruling<'_> {
        let matches = |rule: &str| wildcard(&rule.to_lowercase(), &tool.to_lowercase());
        self.mcp_ruling(matches)
    }

    /// For a tool that is known only as `server_tool` or `plugin_server_tool`.
    pub fn joined_mcp(&self, name: &str) -> Ruling<'_> {
        let joined = |text: &str| text.to_lowercase().replace(['/', '-'], "_");
        let name = format!("_{}", joined(name));
        self.mcp_ruling(|rule| wildcard(&format!("*_{}", joined(rule)), &name))
    }

    fn mcp_ruling(&self, matches: impl Fn(&str) -> bool) -> Ruling<'_> {
        match self.agy.mcp(&matches) {
            Some(rule) => Ruling::Refuse(Danger::DenyRule(rule.to_owned())),
            None => self.ruling(|rules| &rules.mcp, &matches, &matches),
        }
    }

    /// What the protected paths have against changing `target`.
    pub fn protection(&self, target: &Target, extent: Extent) -> Option<Danger> {
        self.protection.as_ref()?.danger(target, extent)
    }
}

/// The rules with their spacing and separators made regular.
fn checked(rules: &Rules, table: &str) -> Result<Rules> {
    let list = |key: &str, patterns: &[String]| -> Result<Vec<String>> {
        let check = |pattern: &String| {
            let tidy = pattern.split_whitespace().collect::<Vec<_>>().join(" ");
            let (fault, fix) = match key {
                _ if tidy.is_empty() => ("is empty", "Remove it, or write * to match everything."),
                "commands" if [" && ", " || ", " | "].iter().any(|chain| tidy.contains(chain)) => (
                    "is a chain, but rules apply to one command at a time",
                    "Write a rule for each of its commands.",
                ),
                "urls" if !UrlRule::new(&tidy).is_valid() => (
                    "does not name a host",
                    "Write it like example.com, *.example.com or https://example.com/docs/*.",
                ),
                "files" => return Ok(tidy.replace('\\', "/").trim_start_matches("./").to_owned()),
                _ => return Ok(tidy),
            };
            let message = format!("The pattern {pattern:?} in accept.{table}.{key} {fault}.");
            Err(Problem::new(Code::Settings, message, fix))
        };
        patterns.iter().map(check).collect()
    };
    Ok(Rules {
        commands: list("commands", &rules.commands)?,
        files: list("files", &rules.files)?,
        urls: list("urls", &rules.urls)?,
        mcp: list("mcp", &rules.mcp)?,
    })
}

/// `npm *` also matches a bare `npm`.
fn matches_command(rule: &str, line: &str) -> bool {
    let line = line.trim_end();
    wildcard(rule, line) || rule.strip_suffix(" *").is_some_and(|bare| wildcard(bare, line))
}

/// Each part is matched against the same part of the parsed address, so that a `*` in the host
/// cannot reach into a user name or a path.
struct UrlRule<'a> {
    scheme: Option<&'a str>,
    host: &'a str,
    port: Option<&'a str>,
    path: &'a str,
}

impl<'a> UrlRule<'a> {
    fn new(rule: &'a str) -> Self {
        let (scheme, rest) = rule.split_once("://").map_or((None, rule), |(s, r)| (Some(s), r));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, Some(port)),
            _ => (authority, None),
        };
        Self { scheme, host, port, path }
    }

    fn is_valid(&self) -> bool {
        let is_port = |port: &str| port.chars().all(|c| c.is_ascii_digit() || c == '*');
        !self.host.is_empty() && !self.host.contains([' ', '@']) && self.port.is_none_or(is_port)
    }

    fn matches(&self, url: &Url) -> bool {
        // `example.com*` means the site's pages, not `example.com.evil.test`.
        let host = match self.host.strip_suffix('*') {
            Some(host) if host.ends_with(char::is_alphanumeric) => host,
            _ => self.host,
        };
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        let path = &url[url::Position::BeforePath..url::Position::AfterQuery];
        wildcard(&host.to_lowercase(), url.host_str().unwrap_or_default().trim_end_matches('.'))
            && self.scheme.is_none_or(|scheme| wildcard(&scheme.to_lowercase(), url.scheme()))
            && self.port.is_none_or(|pattern| wildcard(pattern, &port))
            && (matches!(self.path, "" | "/") || wildcard(self.path, path))
    }
}
