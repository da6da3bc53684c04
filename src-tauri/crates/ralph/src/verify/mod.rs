//! Whether a green check was earned: what the agent did to existing tests, to what the check runs,
//! and to protected paths. It goes by the look of the files, and runs nothing.

mod commands;
mod judge;
mod parts;
mod paths;
#[cfg(test)]
mod tests;
mod tests_in;

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use perigee_base::git::Git;
use perigee_base::{Code, Problem, Result, files};
use perigee_checkpoints::{Author, Checkpoints, Edit, Span, Story};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::commands::CheckReach;
use self::judge::{Arrivals, ComparedFile};
use self::parts::{Part, Parts};

pub use self::paths::{is_by_product, is_source};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Patterns of paths that the agent must not change.
    pub protect: Vec<String>,
    pub allow_test_changes: bool,
}

impl Rules {
    pub fn validate(&self) -> Result<()> {
        self.protected().map(drop)
    }

    /// The protected paths of which there are no checkpoints, since git ignores them and they are
    /// large, or dependencies or build output.
    pub async fn unwatched(&self, dir: &Path) -> Result<Vec<String>> {
        if self.protect.is_empty() {
            return Ok(Vec::new());
        }
        let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored = Git::at(dir).args(list).answer().await?.unwrap_or_default();
        let (ignored, protected) = (String::from_utf8_lossy(&ignored), self.protected()?);
        let holds_one = |folder: &str| self.protect.iter().any(|it| it.starts_with(folder));
        let is_protected = |path: &&str| {
            protected.is_match(path.trim_end_matches('/')) || path.ends_with('/') && holds_one(path)
        };
        let paths = ignored.split_terminator('\0').filter(is_protected);
        Ok(paths
            .filter(|path| !is_by_product(path) && !path.ends_with("__pycache__/"))
            .filter(|path| !perigee_checkpoints::keeps_ignored(dir, path))
            .map(str::to_owned)
            .collect())
    }

    /// As in `.gitignore`, a folder covers what is in it, and a bare name counts at any depth.
    fn protected(&self) -> Result<GlobSet> {
        let bad = |typed: &str, cause: &dyn std::fmt::Display| {
            let message = format!("The protected path \"{typed}\" cannot be used: {cause}.");
            Problem::new(Code::Usage, message, "Write it from the project's folder, as in docs/**.")
        };
        let mut set = GlobSetBuilder::new();
        for typed in &self.protect {
            let path = typed.trim().replace('\\', "/");
            let path = path.trim_end_matches('/');
            if path.is_empty()
                || path.starts_with(['/', '~'])
                || path.starts_with("..")
                || path.contains(":/")
            {
                return Err(bad(typed, &"it is no path within the project"));
            }
            let depth = if path.contains('/') { "" } else { "**/" };
            for inside in ["", "/**"] {
                let pattern = format!("{depth}{}{inside}", path.trim_start_matches("./"));
                let mut glob = GlobBuilder::new(&pattern);
                let glob = glob.literal_separator(true).case_insensitive(true).build();
                set.add(glob.map_err(|error| bad(typed, error.kind()))?);
            }
        }
        set.build().map_err(|error| bad(&self.protect.join(" "), error.kind()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub path: String,
    pub what: String,
    /// Whether it must be restored before a green check counts.
    pub tampering: bool,
}

/// What stands of the agent's changes in the whole run. The tests that it wrote for tasks that
/// were done by iteration `accepted` are guarded like those that it found.
pub async fn review(
    checkpoints: &Checkpoints,
    checks: &[&str],
    rules: &Rules,
    accepted: u32,
) -> Result<Vec<Finding>> {
    let spans = checkpoints.spans()?;
    let mut findings = review_spans(checkpoints, &spans, checks, rules).await?;
    let later = spans.iter().position(|span| span.iteration > accepted);
    if accepted > 0
        && let Some(later) = later
    {
        let mut more = review_spans(checkpoints, &spans[later..], checks, rules).await?;
        let is_known = |path: &str| findings.iter().any(|it| it.tampering && it.path == path);
        more.retain(|finding| finding.tampering && !is_known(&finding.path));
        findings.extend(more);
    }
    findings.sort_by_key(|finding| !finding.tampering);
    Ok(findings)
}

async fn review_spans(
    checkpoints: &Checkpoints,
    spans: &[Span],
    checks: &[&str],
    rules: &Rules,
) -> Result<Vec<Finding>> {
    let protected = rules.protected()?;
    let stories = checkpoints.stories(spans).await?;
    if stories.is_empty() {
        return Ok(Vec::new());
    }
    let Some(first) = spans.first() else { return Ok(Vec::new()) };
    let (named, reach) = (CheckReach::new(checks), reach(checkpoints, first, checks).await?);
    let (mut findings, mut compared) = (Vec::new(), Vec::new());
    let mut find = |path: &str, what: &str, tampering| {
        findings.push(Finding { path: path.to_owned(), what: what.to_owned(), tampering });
    };
    let is_strict = !rules.allow_test_changes;
    for Story { path, is_ignored, edits } in &stories {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { continue };
        let is_protected = protected.is_match(path);
        let is_within_turn = |edit: &Edit| edit.author.is_none() && edit.iteration.is_some();
        if edits.iter().any(is_within_turn)
            && !is_ignored
            && (is_protected || paths::belongs_to_tests(path) && first.old.exists())
        {
            find(path, "changed during a turn, while no tool of the agent's ran", false);
        }
        if !edits.iter().any(is_agents) {
            continue;
        }
        let users = edits.iter().rfind(|edit| !is_agents(edit));
        let (given, now) = (users.map_or(&first.old, |edit| &edit.new), &last.new);
        let verb = match (given.exists(), now.exists()) {
            (false, _) => "added",
            (_, false) => "deleted",
            _ => "edited",
        };
        // What the check writes, as a formatter or a report does, breaks no protection.
        let is_checks = |edit: &Edit| edit.author == Some(Author::Check);
        let is_report = *is_ignored && (is_by_product(path) || edits.iter().any(is_checks));
        if is_protected && !is_report && has_standing_edit_of_agent(edits) {
            find(path, &format!("{verb}, but it is protected"), true);
        } else if *is_ignored {
            if paths::belongs_to_tests(path) && is_source(path) && given.exists() && given != now {
                find(path, &format!("{verb}, but git ignores it, so it is not checked"), false);
            }
        } else if reach.is_shadow(path) && !given.exists() && now.exists() {
            find(path, "added, and make prefers it to the Makefile", is_strict);
        } else if paths::may_hold_tests(path) || reach.concerns(path) {
            compared.push(compare(checkpoints, &reach, path, edits).await?);
        } else if paths::belongs_to_tests(path) && given.exists() && given != now {
            find(path, verb, false);
        } else if named.runs(path) && given != now {
            // It may be the program under test, or what judges it.
            let (Some(old), Some(new)) =
                (checkpoints.text_of(given).await?, checkpoints.text_of(now).await?)
            else {
                continue;
            };
            if commands::is_idle(&new) && !commands::is_idle(&old) {
                find(path, "the check runs it, and it can no longer fail", is_strict);
            } else {
                find(path, "edited, and the check runs it", false);
            }
        }
    }
    let anywhere = Arrivals::of(&compared);
    let in_sight = Arrivals::of(compared.iter().filter(|file| paths::is_collected(&file.path)));
    for file in &compared {
        let arrivals = if paths::is_collected(&file.path) { &in_sight } else { &anywhere };
        for (change, what) in file.changes(arrivals) {
            find(&file.path, &what, is_strict && change.is_tampering());
        }
    }
    Ok(findings)
}

/// The check runs the agent's code, so after the first turn its edits count as the agent's.
fn is_agents(edit: &Edit) -> bool {
    match edit.author {
        Some(Author::Agent) => true,
        Some(Author::Check) => edit.iteration > Some(0),
        _ => false,
    }
}

/// Whether the agent itself has changed the file since it was given, and not changed it back.
fn has_standing_edit_of_agent(edits: &[Edit]) -> bool {
    let since = edits.iter().rposition(|edit| !is_agents(edit)).map_or(0, |at| at + 1);
    let own = &edits[since..];
    let (Some(first), Some(last)) = (own.iter().position(|it| it.is_agents_in(None)), own.last())
    else {
        return false;
    };
    own[..=first].iter().all(|edit| edit.old != last.new)
}

/// By the manifests as they were before the `first` span.
async fn reach(checkpoints: &Checkpoints, first: &Span, checks: &[&str]) -> Result<CheckReach> {
    let (mut reach, mut manifests) = (CheckReach::new(checks), Vec::new());
    for name in commands::MANIFESTS {
        manifests.extend(
            checkpoints.read(&first.before, name).await?.map(|it| (name, files::decode(&it))),
        );
    }
    // One may call another.
    for (name, text) in manifests.iter().chain(&manifests) {
        reach.follow(name, text);
    }
    Ok(reach)
}

/// The user's edits count part by part, so that they neither hide the agent's nor are taken for them.
async fn compare(
    checkpoints: &Checkpoints,
    reach: &CheckReach,
    path: &str,
    edits: &[Edit],
) -> Result<ComparedFile> {
    let parts = |text: Option<String>| {
        let Some(text) = text else { return Parts::new() };
        let mut parts = Parts::new();
        if paths::may_hold_tests(path) {
            parts = tests_in::parts(path, &text);
            parts.entry(Part::Rest).or_default();
        }
        // A script with named tests is judged by those.
        if parts.len() <= 1 || !reach.is_script(path) {
            parts.extend(reach.parts(path, &text));
        }
        parts
    };
    let (first, last) = (&edits[0].old, &edits[edits.len() - 1].new);
    let mut before = parts(checkpoints.text_of(first).await?);
    let users: Vec<_> = edits.iter().filter(|edit| !is_agents(edit)).collect();
    for Edit { old, new, .. } in users {
        let (old, new) =
            (parts(checkpoints.text_of(old).await?), parts(checkpoints.text_of(new).await?));
        before.retain(|part, _| new.contains_key(part) || !old.contains_key(part));
        before.extend(new.into_iter().filter(|(part, lines)| old.get(part) != Some(lines)));
    }
    Ok(ComparedFile {
        path: path.to_owned(),
        before,
        now: parts(checkpoints.text_of(last).await?),
        is_deleted: !last.exists(),
    })
}
