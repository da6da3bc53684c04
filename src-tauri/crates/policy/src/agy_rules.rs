//! Matches requests against the user's deny rules in agy. In doubt, a rule matches.

use perigee_antigravity::hooks::{AgyDenyRule, DeniedAction};
use regex::Regex;
use url::Url;

use super::resolver::{Access, PathResolver};
use super::syntax::MAX_LENGTH;
use super::target::{Target, below};
use super::urls;
use super::wildcard::wildcard;

#[derive(Clone, Debug, Default)]
pub struct AgyRules {
    commands: Vec<(CommandPattern, String)>,
    others: Vec<AgyDenyRule>,
}

#[derive(Clone, Debug)]
enum CommandPattern {
    FirstWords(Vec<String>),
    Regex { first_words: Option<Vec<Regex>>, whole_line: Option<Regex> },
}

impl AgyRules {
    pub fn new(rules: Vec<AgyDenyRule>, leaves_sandbox: bool) -> Self {
        let mut all = Self::default();
        for rule in rules {
            match rule.action {
                DeniedAction::UnsandboxedCommand if !leaves_sandbox => {}
                DeniedAction::Command | DeniedAction::UnsandboxedCommand => {
                    all.commands.push((CommandPattern::new(&rule.target), rule.text));
                }
                _ => all.others.push(rule),
            }
        }
        all
    }

    /// The rule that denies a simple command.
    pub fn command(&self, line: &str) -> Option<&str> {
        let found = self.commands.iter().find(|(pattern, _)| pattern.matches(line));
        found.map(|(_, text)| text.as_str())
    }

    /// The rule that denies a line as a whole, or a part of one that is too long to be parsed.
    pub fn whole_line(&self, line: &str) -> Option<&str> {
        if line.len() > MAX_LENGTH { self.any_part(line) } else { self.command(line) }
    }

    /// The rule that denies a whole line, or any part of it that may be a command. It is for text
    /// that could not be parsed.
    pub fn any_part(&self, line: &str) -> Option<&str> {
        let mut parts = line.split([';', '&', '|', '(', ')', '`', '\n']);
        self.command(line).or_else(|| parts.find_map(|part| self.command(part)))
    }

    pub fn file(&self, target: &Target, access: Access, resolver: &PathResolver) -> Option<&str> {
        let covers = |pattern: &str| {
            let denied = resolver.locate(resolver.project(), pattern).path;
            let (denied, path) = (without_drive(&denied), without_drive(&target.path));
            below(path, denied).is_some() || wildcard(denied, path)
        };
        let rule = self.other(DeniedAction::ReadFile, covers);
        if access == Access::Read {
            return rule;
        }
        rule.or_else(|| self.other(DeniedAction::WriteFile, covers))
    }

    pub fn url(&self, url: &Url) -> Option<&str> {
        let host = format!(".{}", url.host_str()?.trim_end_matches('.'));
        self.other(DeniedAction::Url, |domain| {
            let denied = urls::parse(domain.trim_start_matches("*."));
            let denied = denied.as_ref().and_then(Url::host_str).unwrap_or(domain);
            host.ends_with(&format!(".{denied}"))
        })
    }

    /// `matches` says whether a pattern such as `server/*` names the tool.
    pub fn mcp(&self, matches: impl Fn(&str) -> bool) -> Option<&str> {
        self.other(DeniedAction::Mcp, matches)
    }

    fn other(&self, action: DeniedAction, matches: impl Fn(&str) -> bool) -> Option<&str> {
        let mut rules = self.others.iter().filter(|rule| rule.action == action);
        let found = rules.find(|rule| rule.target == "*" || matches(&rule.target));
        found.map(|rule| rule.text.as_str())
    }
}

impl CommandPattern {
    fn new(target: &str) -> Self {
        let anchored = |pattern: &str| Regex::new(&format!("^(?:{pattern})$")).ok();
        match target.strip_prefix("regex:") {
            Some(pattern) => Self::Regex {
                first_words: pattern.split_whitespace().map(anchored).collect(),
                whole_line: anchored(pattern.trim()),
            },
            None => Self::FirstWords(target.split_whitespace().map(str::to_lowercase).collect()),
        }
    }

    fn matches(&self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        match self {
            Self::FirstWords(patterns) => patterns
                .iter()
                .all(|pattern| wildcard(pattern, &words.next().unwrap_or_default().to_lowercase())),
            Self::Regex { first_words, whole_line } => {
                let is_next = |pattern: &Regex| words.next().is_some_and(|it| pattern.is_match(it));
                whole_line.as_ref().is_some_and(|pattern| pattern.is_match(line.trim()))
                    || first_words.as_ref().is_some_and(|patterns| patterns.iter().all(is_next))
            }
        }
    }
}

/// agy compares Windows paths without their drives.
fn without_drive(path: &str) -> &str {
    if path.get(1..2) == Some(":") { &path[2..] } else { path }
}
