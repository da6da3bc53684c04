//! `loop list` and `loop delete`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use perigee_core::runs::{Reach, RunSummary, excerpt};
use perigee_core::{Perigee, Problem, Result};
use serde_json::json;

use crate::output::Output;
use crate::{terminal, wording};

const STANDINGS: [&str; 17] = [
    "running",
    "waiting",
    "needs_you",
    "paused",
    "interrupted",
    "passed",
    "needs_review",
    "max_iterations",
    "stuck",
    "blocked",
    "tampered",
    "over_budget",
    "cancelled",
    "failed",
    "not_checked",
    "undone",
    "out_of_date",
];

#[derive(Args)]
pub struct Filter {
    /// Only runs with all these words in their task, project, branch or id
    words: Vec<String>,
    /// Only runs with this status. Can be repeated
    #[arg(long, value_parser = PossibleValuesParser::new(STANDINGS), ignore_case = true)]
    status: Vec<String>,
    /// Only the runs of the project that this folder is in
    #[arg(long)]
    dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct Deletion {
    /// Each run's id, or its first characters
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Filter {
    fn matches(&self, run: &RunSummary) -> bool {
        let project = run.dir.file_name().unwrap_or_default().display();
        let branch = run.branch.as_deref().unwrap_or_default();
        let text = format!("{} {project} {branch} {}", run.task, run.id).to_lowercase();
        let has_standing = |status: &String| {
            let is_undone = run.undone_to.is_some() && status.eq_ignore_ascii_case("undone");
            is_undone || status.eq_ignore_ascii_case(&run.standing())
        };
        self.words.iter().all(|word| text.contains(&word.to_lowercase()))
            && (self.status.is_empty() || self.status.iter().any(has_standing))
    }
}

pub fn list(perigee: &Perigee, filter: &Filter, output: Output) -> Result<()> {
    let mut runs = match &filter.dir {
        Some(dir) => {
            let dir = std::path::absolute(dir).map_err(|error| Problem::io("open", dir, &error))?;
            perigee.runs_meant(&dir, Reach::ThisProject)?
        }
        None => perigee.runs()?,
    };
    let is_filtered = !runs.is_empty() || filter.dir.is_some();
    runs.retain(|run| filter.matches(run));
    output.result(&runs, || {
        if runs.is_empty() && is_filtered { "No run matches.".into() } else { wording::runs(&runs) }
    });
    Ok(())
}

pub async fn delete(perigee: &Perigee, deletion: &Deletion, output: Output) -> Result<()> {
    let mut runs: Vec<RunSummary> = Vec::new();
    for id in &deletion.ids {
        let run = perigee.run_summary(id)?;
        if !runs.iter().any(|known| known.id == run.id) {
            runs.push(run);
        }
    }
    if !deletion.yes {
        output.progress("Will delete these runs, which can then no longer be undone or committed:");
        for run in &runs {
            output.progress(&format!("  {}  {}", run.id, excerpt(&run.task, 60)));
        }
        terminal::confirm()?;
    }
    let mut deleted = Vec::new();
    for run in &runs {
        if let Err(problem) = perigee.delete_run(&run.id).await {
            if !deleted.is_empty() {
                output.progress(&format!("Deleted {}.", deleted.join(", ")));
            }
            return Err(problem);
        }
        deleted.push(run.id.as_str());
    }
    output.result(&json!({ "deleted": deleted }), || {
        format!("Deleted {}. Your files and branches are as they were.", deleted.join(", "))
    });
    Ok(())
}
