//! How a turn is checked. That is fixed when it begins, so that the agent cannot choose it.

use std::path::Path;

use perigee_antigravity::hooks::{LOOP_COMMAND, MOST_ROUNDS};
use perigee_base::Store;
use perigee_checkpoints::Checkpoints;
use perigee_ralph::check::NamedCheck;
use perigee_ralph::project_file::{FILE_NAME, ProjectFile};
use perigee_ralph::proof::Baseline;
use perigee_ralph::run::baselines::{self, StoredBaseline};
use perigee_ralph::run::{RunSpec, Until};
use serde::{Deserialize, Serialize};

use super::verified;
use crate::{Perigee, Result};

/// The default is no check.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckTerms {
    pub checks: Vec<NamedCheck>,
    /// How often the agent may be sent back.
    pub rounds: u32,
    /// The user has typed the loop's command, so that old failures must be mended too.
    pub is_loop: bool,
    pub protect: Vec<String>,
    /// The project's file, for its stricter rules and the time that it gives a check.
    pub file: Option<ProjectFile>,
    pub warning: Option<String>,
}

impl CheckTerms {
    /// The terms of a turn in `dir` that begins with `prompt`. `None` if it is not to be checked.
    pub async fn of_turn(perigee: &Perigee, dir: &Path, prompt: &str) -> Option<Result<Self>> {
        let is_loop = prompt.split_whitespace().next() == Some(LOOP_COMMAND);
        let project = verified::find(perigee.folders(), dir);
        if project.is_none() && !is_loop {
            return None;
        }
        let terms = async {
            let project = match project {
                Some(project) => project,
                None => verified::VerifiedProject::for_loop(perigee.folders(), dir).await?,
            };
            let file = ProjectFile::load(dir).ok().flatten().unwrap_or_default();
            let warning = project.has_other_commands_in(&file).then(|| {
                format!(
                    "The checks in {FILE_NAME} have changed. Perigee runs the ones that you agreed \
                     to, until you turn verifying on for this project with the new ones."
                )
            });
            let mut protect =
                [perigee.settings()?.ralph.protect, project.protect, file.protect.clone()].concat();
            protect.sort();
            protect.dedup();
            let rounds = if is_loop { MOST_ROUNDS } else { project.rounds };
            // Its commands run only as the user has agreed to them.
            let file = ProjectFile { checks: Vec::new(), setup: None, ..file };
            Ok(Self { checks: project.checks, rounds, is_loop, protect, file: Some(file), warning })
        };
        Some(terms.await)
    }

    pub fn apply_to(self, spec: &mut RunSpec) {
        spec.checks = NamedCheck::in_order(self.checks);
        spec.project_file = self.file;
        spec.until = if self.is_loop { Until::Tests } else { Until::NoNewFailures };
        spec.max_iterations = self.rounds;
        spec.rules.protect = self.protect;
        spec.warnings.extend(self.warning.filter(|it| !spec.warnings.contains(it)));
    }

    /// Begins each check's baseline for the turn after `iteration`. Checkpoints leave out the test
    /// runners that are installed, so those must be looked at before the agent can change them.
    pub fn note_installed_runners(
        &self,
        store: &Store,
        run: &str,
        iteration: u32,
        checkpoints: &Checkpoints,
    ) -> Result<()> {
        for NamedCheck { run: command, .. } in &self.checks {
            let baseline =
                Baseline::deferred_in(command, &checkpoints.project_folder(), checkpoints.root());
            baselines::save(store, run, command, &StoredBaseline { iteration, baseline })?;
        }
        Ok(())
    }
}
