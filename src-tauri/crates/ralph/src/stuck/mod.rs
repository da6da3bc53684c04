//! Notices when a run has stopped getting anywhere.

mod digest;
mod failure;
#[cfg(test)]
mod tests;
mod work;

use std::fmt;

use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints};
use serde::{Deserialize, Serialize};

use self::failure::FailureDigest;
use self::work::WorkDigest;
use super::check::CheckResult;

/// How many iterations in a row make a run stuck.
const PATIENCE: usize = 3;
/// How many are remembered, and so the longest round of states that is noticed.
const REMEMBERED: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stuck {
    NoChange,
    BackAndForth,
    SameFailure,
}

impl fmt::Display for Stuck {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoChange => "Three iterations in a row changed no file.",
            Self::BackAndForth => "The files went back and forth between the same states.",
            Self::SameFailure => "The check failed the same way three times, with no progress.",
        })
    }
}

/// What one iteration did to the files, and how its check failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// `None` without checkpoints.
    work: Option<WorkDigest>,
    failure: Option<FailureDigest>,
    /// How many tests passed, if that is known.
    #[serde(default)]
    passed_tests: Option<u32>,
}

impl Footprint {
    pub async fn of(
        checkpoints: Option<&Checkpoints>,
        iteration: u32,
        checks: &[CheckResult],
    ) -> Result<Self> {
        let work = match checkpoints {
            Some(checkpoints) => {
                WorkDigest::of(checkpoints, &checkpoints.spans()?, iteration).await?
            }
            None => None,
        };
        Ok(Self::new(work, checks))
    }

    /// The same for the latest of an iteration's rounds.
    pub async fn of_round(
        checkpoints: &Checkpoints,
        iteration: u32,
        checks: &[CheckResult],
    ) -> Result<Self> {
        let spans = checkpoints.spans()?;
        let round = spans.iter().rposition(|span| span.author == Author::Agent).unwrap_or(0);
        Ok(Self::new(WorkDigest::of(checkpoints, &spans[round..], iteration).await?, checks))
    }

    fn new(work: Option<WorkDigest>, checks: &[CheckResult]) -> Self {
        let passed = checks.iter().filter_map(|check| Some(check.tests.as_ref()?.passed));
        let failure = checks.iter().filter_map(FailureDigest::of).reduce(FailureDigest::joined);
        Self { work, failure, passed_tests: passed.reduce(u32::saturating_add) }
    }

    pub(crate) fn changes_nothing(&self) -> bool {
        self.work.is_some_and(|work| work.change == 0)
    }

    /// Whether it failed like `previous`, with no new work to show for it.
    fn repeats(&self, previous: &Self) -> bool {
        if self.failure != previous.failure || self.passed_tests > previous.passed_tests {
            return false;
        }
        let Some(failure) = self.failure else {
            return false;
        };
        // A check that says next to nothing cannot show progress, so there the files must.
        match self.work {
            Some(work) => !(work.is_substantial || (failure.is_terse && work.is_new)),
            None => !failure.is_terse,
        }
    }
}

/// The latest iterations of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    footprints: Vec<Footprint>,
    stuck: Option<Stuck>,
    /// Why a fresh conversation was begun, until that makes progress.
    restarted: Option<Stuck>,
}

impl Trail {
    pub fn push(&mut self, footprint: Footprint) {
        if self.footprints.len() == REMEMBERED {
            self.footprints.remove(0);
        }
        self.footprints.push(footprint);
        if self.has_progressed() {
            self.restarted = None;
        }
        self.stuck = self.pattern().or(self.restarted);
    }

    pub fn stuck(&self) -> Option<Stuck> {
        self.stuck
    }

    /// Gives a fresh conversation one iteration in which to make progress.
    pub fn restart(&mut self) {
        self.restarted = self.stuck.take().or(self.restarted);
    }

    pub fn has_restarted(&self) -> bool {
        self.restarted.is_some()
    }

    fn pattern(&self) -> Option<Stuck> {
        let latest = self.footprints.last_chunk::<PATIENCE>()?;
        let states = self.states();
        let mut moves = states.windows(2).rev();
        // Taking an attempt back is honest work. Making it again is not.
        let is_retraced =
            moves.next().is_some_and(|last| last[0] != last[1] && moves.any(|old| old == last));
        if latest.iter().all(Footprint::changes_nothing) {
            Some(Stuck::NoChange)
        } else if is_retraced {
            Some(Stuck::BackAndForth)
        } else {
            latest.windows(2).all(|pair| pair[1].repeats(&pair[0])).then_some(Stuck::SameFailure)
        }
    }

    fn has_progressed(&self) -> bool {
        let Some([previous, last]) = self.footprints.last_chunk() else { return true };
        let states = self.states();
        let is_known = states.split_last().is_some_and(|(now, earlier)| earlier.contains(now));
        !(last.repeats(previous) || (is_known && last.work.is_some()))
    }

    /// A number for the state of the files at first, and after each iteration.
    fn states(&self) -> Vec<u64> {
        let mut state = 0;
        let later = self.footprints.iter().map(|footprint| {
            state ^= footprint.work.map_or(0, |work| work.change);
            state
        });
        std::iter::once(0).chain(later).collect()
    }
}
