//! What a new run takes from its project: from `perigee.toml`, or else from detection.

use std::path::Path;
use std::time::SystemTime;

use perigee_base::redact;
use perigee_ralph::detect::{self, SuggestionKind};
use perigee_ralph::project_file::{self, FILE_NAME, NamedCheck, ProjectFile};
use perigee_ralph::run::ledger::{self, Record};
use perigee_ralph::run::{RunSpec, iterations};

use super::{RunRequest, Until, excerpt};
use crate::{Code, Os, Perigee, Problem, Result};

impl Perigee {
    /// A line for each thing that a run took from the project's file, under a heading.
    pub fn taken_from_project(&self, id: &str) -> Result<Vec<String>> {
        let Some(file) = ledger::find(self.store(), id)?.spec.project_file else {
            return Ok(Vec::new());
        };
        let mut lines = described(&file);
        if !lines.is_empty() {
            lines.insert(0, format!("From {FILE_NAME}:"));
        }
        Ok(lines)
    }

    /// Fails if the project's file is as the agent of the latest run in `dir` has changed it, since
    /// its commands would run as the user. Whoever saves or restores the file makes it theirs again.
    pub(super) fn refuse_agents_project_file(&self, dir: &Path) -> Result<()> {
        let Some(path) = project_file::path_in(dir) else { return Ok(()) };
        let is_run_here = |it: &Record| it.spec.dir == dir && !it.spec.agent.is_conversation();
        let runs = ledger::all(self.store(), |run| is_run_here(&run).then(|| Box::new(run)))?;
        let Some(latest) = runs.into_iter().flatten().next() else { return Ok(()) };
        let id = latest.summary.id.clone();
        let ended_at =
            ledger::last_active(self.store(), &id).and_then(|at| SystemTime::try_from(at).ok());
        let saved_at = path.metadata().and_then(|file| file.modified()).ok();
        let findings =
            iterations::detail(self.store(), *latest, u32::MAX)?.findings.unwrap_or_default();
        let was_changed =
            findings.iter().any(|it| it.tampering && it.path.eq_ignore_ascii_case(FILE_NAME));
        if !was_changed || saved_at > ended_at {
            return Ok(());
        }
        Err(Problem::new(
            Code::ProjectFile,
            format!("The agent of run {id} changed {}, whose commands run as you.", path.display()),
            format!(
                "Read the file and save it to keep it, or take the change back with \
                 `perigee loop undo {id} --to 0 --path {FILE_NAME}`."
            ),
        ))
    }
}

/// An indented line for each command of the file, and for its paths and its instructions.
pub(super) fn described(file: &ProjectFile) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(file.setup.as_ref().map(|command| format!("Set-up: `{command}`")));
    for check in &file.checks {
        let kind = if check.is_final { "Final check" } else { "Check" };
        lines.push(format!("{kind}: {}", check.label()));
    }
    if !file.protect.is_empty() {
        lines.push(format!("Protected: {}", file.protect.join(", ")));
    }
    if let Some(text) = &file.instructions {
        lines.push(format!("Instructions: {}", excerpt(text, 300)));
    }
    let indented = |line: &String| format!("  {}", redact::secrets(line).replace('\n', "\n    "));
    lines.iter().map(indented).collect()
}

/// Gives a run all of the project's file that the user has not chosen otherwise.
pub(super) fn take_project_file(spec: &mut RunSpec, request: &RunRequest) -> Result<()> {
    let Some(mut file) = ProjectFile::load(&spec.dir)? else {
        spec.warnings.extend(unused_file_warning(&spec.dir));
        return Ok(());
    };
    if request.checks.is_some() || request.until == Until::Build {
        file.checks.clear();
    }
    if !request.worktree || given(&request.setup).is_some() {
        file.setup = None;
    }
    spec.rules.protect.extend(file.protect.iter().cloned());
    file.limits.tighten(spec, request);
    spec.project_file = Some(file);
    Ok(())
}

/// Says so if a folder above `dir` has the file that `dir` lacks.
pub(super) fn unused_file_warning(dir: &Path) -> Option<String> {
    let above = project_file::path_above(dir)?;
    Some(format!("{} is not used, since it applies only to its own folder.", above.display()))
}

/// The checks that were typed, without the blank ones.
pub(super) fn typed_checks(typed: impl IntoIterator<Item = NamedCheck>) -> Vec<NamedCheck> {
    let trimmed = |check: NamedCheck| NamedCheck { run: check.run.trim().to_owned(), ..check };
    NamedCheck::in_order(typed.into_iter().map(trimmed).filter(|check| !check.run.is_empty()))
}

/// Gives a run the checks that the user asked for, else the project's own, else the detected one.
pub(super) async fn choose_checks(spec: &mut RunSpec, request: &RunRequest) -> Result<()> {
    let projects = spec.project_file.iter().flat_map(|file| &file.checks);
    spec.checks = typed_checks(request.checks.iter().flatten().chain(projects).cloned());
    if !spec.checks.is_empty() {
        return Ok(());
    }
    let tasks = spec.tasks();
    let has_own_checks = !tasks.is_empty() && tasks.iter().all(|task| task.check.is_some());
    let detected = match detected_check(spec).await {
        Err(_) if has_own_checks => None,
        detected => detected?,
    };
    spec.checks.extend(detected.map(NamedCheck::from));
    Ok(())
}

/// The project's own check. What detection has to say of it becomes the run's warnings.
async fn detected_check(spec: &mut RunSpec) -> Result<Option<String>> {
    let (kind, what) = match spec.until {
        Until::Done => return Ok(None),
        Until::Tests | Until::NoNewFailures => (SuggestionKind::Test, "test"),
        Until::Build => (SuggestionKind::Build, "build"),
        Until::Custom => {
            return Err(Problem::new(
                Code::NoCheck,
                "The custom check is empty.",
                "Give the command that must succeed.",
            ));
        }
    };
    let (found, warnings) = detect::detect(&spec.dir, Os::CURRENT).await?.take(kind);
    if found.is_some() {
        spec.warnings.extend(warnings);
        return Ok(found);
    }
    let dir = spec.dir.display();
    let message = format!("No {what} command was found in {dir}. {}", warnings.join(" "));
    let fix =
        "Name the command yourself (--check), or run until the agent says DONE (--until done).";
    Err(Problem::new(Code::NoCheck, message.trim_end(), fix))
}

/// What was typed, unless that is only space.
pub(super) fn given(typed: &Option<String>) -> Option<String> {
    typed.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
