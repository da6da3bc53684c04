//! The allow rule that covers one request and no other, for "Always allow".

use perigee_antigravity::Request;
use perigee_base::redact;
use perigee_base::settings::{AllowRule, RuleList};

use super::danger::Danger;
use super::resolver::{Access, PathResolver};
use super::target::Target;
use super::{AgentLocation, Decision, Policy, urls};

/// A longer rule would not be read before it is saved.
const MAX_PATTERN_CHARS: usize = 500;
/// The signs that no shell takes for anything but themselves, or that a rule then fails to match.
const PLAIN_SIGNS: &str = r"-_./\:=@+,";
/// These are plain too within quotes.
const QUOTED_SIGNS: &str = "?&#[]{}()|;<>";

impl Policy {
    /// Finds the rule that would allow `asked` from now on, together with the `others` that were
    /// asked for with it. `None` if a rule would not hold, or would allow more than was asked.
    pub fn narrow_rule(
        &self,
        asked: &Request,
        others: &[Request],
        location: &AgentLocation,
    ) -> Option<AllowRule> {
        let resolver = PathResolver::new(location);
        let subject = asked.subject().trim();
        let (list, pattern) = match asked {
            Request::Command { folder, .. } => {
                (RuleList::Commands, command_pattern(subject, folder.as_deref(), &resolver)?)
            }
            Request::File { write: true, .. } => {
                (RuleList::Files, file_pattern(subject, &resolver)?)
            }
            Request::Url { .. } => (RuleList::Urls, url_pattern(subject)?),
            Request::Mcp { .. } => (RuleList::Mcp, subject.to_owned()),
            // A rule for a file also lets it be written.
            Request::File { write: false, .. } | Request::Other { .. } => return None,
        };
        let is_unseen = |sign: char| !sign.is_alphanumeric() && !matches!(sign, ' '..='~');
        if pattern.contains('*')
            || pattern.contains(is_unseen)
            || pattern.chars().count() > MAX_PATTERN_CHARS
            || redact::secrets(&pattern) != pattern
        {
            return None;
        }
        let rule = AllowRule { list, pattern };
        let mut rules = self.rules().clone();
        rules.add(&rule).ok()?;
        let is_allowed =
            |request| self.judge_by(&rules, request, location).decision == Decision::Allow;
        (is_allowed(asked) && others.iter().all(is_allowed)).then_some(rule)
    }
}

/// The words of one simple command whose meaning is all in its text.
fn command_pattern(command: &str, folder: Option<&str>, resolver: &PathResolver) -> Option<String> {
    // A rule names no folder, so it would hold outside the project wherever that is.
    let folder = resolver.starting_folder(folder);
    resolver.locate(resolver.project(), &folder).inside?;
    let mut words = Vec::new();
    for typed in command.split(' ').filter(|typed| !typed.is_empty()) {
        let word = plain_word(typed)?;
        let path = word.rsplit(['=', '@']).next().unwrap_or(word);
        if is_protected(&resolver.locate(&folder, path), resolver) {
            return None;
        }
        words.push(word);
    }
    Some(words.join(" "))
}

/// The word without its quotes. A rule cannot tell a quoted space from one between two words.
fn plain_word(typed: &str) -> Option<&str> {
    let is_plain = |sign: char| sign.is_alphanumeric() || PLAIN_SIGNS.contains(sign);
    for quote in ['"', '\''] {
        if let Some(word) = typed.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)) {
            let is_literal = word.chars().all(|sign| is_plain(sign) || QUOTED_SIGNS.contains(sign));
            return (is_literal && !word.is_empty()).then_some(word);
        }
    }
    typed.chars().all(is_plain).then_some(typed)
}

fn file_pattern(subject: &str, resolver: &PathResolver) -> Option<String> {
    let target = resolver.locate(resolver.project(), &urls::file_path(subject)?);
    (!is_protected(&target, resolver)).then_some(target.path)
}

fn url_pattern(subject: &str) -> Option<String> {
    let mut url = urls::parse(subject)?;
    url.set_fragment(None);
    let has_user = !url.username().is_empty() || url.password().is_some();
    // A rule with no path holds for the whole site.
    let is_whole_site = url.path() == "/" && url.query().is_none();
    (!has_user && !is_whole_site).then(|| url.into())
}

fn is_protected(target: &Target, resolver: &PathResolver) -> bool {
    matches!(
        resolver.danger(target, Access::Write),
        Some(Danger::Credentials(_) | Danger::ChangesPerigee | Danger::WritesGit(_))
    )
}
