//! What runs like the next one have cost.

use std::path::Path;

use perigee_history::words::{count, counted};
use perigee_ralph::run::{Cost, turns};
use serde::Serialize;
use ts_rs::TS;

use super::words;
use crate::runs::projects::project_folder;
use crate::runs::{Outcome, QuotaUse};
use crate::{Perigee, Result};

const MOST_RUNS: usize = 20;

/// Medians, of the runs in which each was measured in full.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "TypicalCost")]
pub struct Typical {
    pub runs: u32,
    /// They ran in the same project. Otherwise it has had none.
    pub same_project: bool,
    pub iterations: u32,
    pub seconds: u64,
    pub tokens: Option<u64>,
    /// Each run counts with the window that it drew on most.
    pub quota: Option<QuotaUse>,
    pub sentence: String,
}

impl Perigee {
    /// `None` before any run has come to an end by itself.
    pub fn typical_cost(&self, dir: &Path) -> Result<Option<Typical>> {
        let dir = project_folder(self.folders(), dir)?;
        let mut runs = self.runs()?;
        runs.retain(|run| {
            run.iterations > 0
                && run.agent != crate::runs::AgentKind::Conversation
                && !matches!(run.outcome, None | Some(Outcome::Cancelled | Outcome::Failed))
        });
        let same_project = runs.iter().any(|run| run.dir == dir);
        runs.retain(|run| !same_project || run.dir == dir);
        runs.truncate(MOST_RUNS);
        let cost = |id| Ok(turns::all(self.store(), id)?.into_iter().map(|turn| turn.cost).sum());
        let costs: Vec<Cost> = runs.iter().map(|run| cost(&run.id)).collect::<Result<_>>()?;

        let Some(iterations) = median(runs.iter().map(|run| run.iterations), |&it| it.into())
        else {
            return Ok(None);
        };
        let times =
            runs.iter().filter_map(|run| Some(run.ended_at?.duration_since(run.started_at)));
        let seconds =
            median(times, |it| it.as_secs_f64()).map_or(0, |it| it.as_secs().unsigned_abs());
        let counts =
            costs.iter().filter(|cost| cost.tokens.complete).filter_map(|it| it.tokens.total);
        let tokens = median(counts, |&it| it as f64);
        let uses = costs.iter().filter(|cost| cost.quota_complete).filter_map(|cost| {
            cost.quota.iter().flatten().max_by(|a, b| a.used.total_cmp(&b.used)).cloned()
        });
        let quota = median(uses, |it| it.used);

        let mut parts = vec![counted(iterations.into(), "iteration"), words::seconds(seconds)];
        parts.extend(tokens.map(|tokens| format!("{} tokens", count(tokens))));
        parts.extend(quota.as_ref().map(|quota| words::quota_uses(std::slice::from_ref(quota))));
        let sentence = format!(
            "Based on {} {}, a run takes {}.",
            counted(runs.len() as u64, "run"),
            if same_project { "in this project" } else { "in other projects" },
            parts.join(", ")
        );
        let runs = runs.len() as u32;
        Ok(Some(Typical { runs, same_project, iterations, seconds, tokens, quota, sentence }))
    }
}

fn median<T>(all: impl Iterator<Item = T>, size: impl Fn(&T) -> f64) -> Option<T> {
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| size(a).total_cmp(&size(b)));
    let middle = all.len() / 2;
    all.into_iter().nth(middle)
}
