//! Whether a green check was earned: what the agent did to existing tests, to what the check runs,
//! and to protected paths. It goes by the look of the files, and runs nothing.

mod commands;
mod judge;
mod paths;
#[cfg(test)]
mod tests;
mod tests_in;

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use perigee_base::{Code, Problem, Result, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::commands::Reach;
use self::judge::{Arrivals, Compared};
pub use self::paths::{is_by_product, is_source};
use crate::checkpoint::{Author, Checkpoints, Edit};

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

/// What a file has that bears on the check.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Part {
    Test(String),
    /// The lines of a file of tests that are in none of them.
    Rest,
    /// A script or recipe that the check leads to.
    Runs(String),
    /// The lines that choose the tests.
    Settings,
}

type Parts = BTreeMap<Part, Vec<String>>;

/// What stands of the agent's changes in the whole run.
pub async fn review(
    checkpoints: &Checkpoints,
    checks: &[&str],
    rules: &Rules,
) -> Result<Vec<Finding>> {
    let (protected, stories) = (rules.protected()?, checkpoints.stories().await?);
    let reach =
        if stories.is_empty() { Reach::default() } else { reach(checkpoints, checks).await? };
    let (mut findings, mut compared) = (Vec::new(), Vec::new());
    let mut find = |path: &str, what: &str, tampering| {
        findings.push(Finding { path: path.to_owned(), what: what.to_owned(), tampering });
    };
    let is_strict = !rules.allow_test_changes;
    for (path, edits) in &stories {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { continue };
        let users = edits.iter().rfind(|edit| !is_agents(edit));
        let (given, now) = (users.map_or(&first.old, |edit| &edit.new), &last.new);
        let verb = match (given.exists(), now.exists()) {
            (false, _) => "added",
            (_, false) => "deleted",
            _ => "edited",
        };
        if protected.is_match(path) && given != now {
            find(path, &format!("{verb}, but it is protected"), true);
        } else if reach.is_shadow(path) && !given.exists() && now.exists() {
            find(path, "added, and make prefers it to the Makefile", is_strict);
        } else if paths::may_hold_tests(path) || reach.concerns(path) {
            compared.push(compare(checkpoints, &reach, path, edits).await?);
        } else if paths::belongs_to_tests(path) && given.exists() && given != now {
            find(path, verb, false);
        }
    }
    let arrivals = Arrivals::of(&compared);
    for file in &compared {
        for (change, what) in file.changes(&arrivals) {
            find(&file.path, &what, is_strict && change.is_tampering());
        }
    }
    findings.sort_by_key(|finding| !finding.tampering);
    Ok(findings)
}

fn is_agents(edit: &Edit) -> bool {
    edit.author == Some(Author::Agent)
}

/// By the manifests as they were when the run began.
async fn reach(checkpoints: &Checkpoints, checks: &[&str]) -> Result<Reach> {
    let (mut reach, spans) = (Reach::new(checks), checkpoints.spans()?);
    let mut manifests = Vec::new();
    for (name, first) in commands::MANIFESTS.iter().zip(spans.first().into_iter().cycle()) {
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
    reach: &Reach,
    path: &str,
    edits: &[Edit],
) -> Result<Compared> {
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
    Ok(Compared {
        path: path.to_owned(),
        before,
        now: parts(checkpoints.text_of(last).await?),
        is_deleted: !last.exists(),
    })
}
