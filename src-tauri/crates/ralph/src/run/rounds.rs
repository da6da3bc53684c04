//! The loop within one turn of the user's own conversation. The turn is an iteration, and each time
//! that the agent is sent back is a round of it. It does no I/O.

use perigee_base::{Code, Problem};

use super::memory::TurnAftermath;
use super::{Ending, Evidence, Outcome, Progress, RunSpec, Step, Until, prompt};
use crate::check::{CheckResult, CheckStatus};
use crate::proof::{Finding, Severity, summary_of};
use crate::turn::{Delivery, TurnEnd};

const NEEDS_REVIEW: &str = "Needs review";

/// What keeps the agent from being sent back, apart from the rounds and its own progress.
#[derive(Clone, Debug, Default)]
pub struct RoundLimits {
    /// Why the model must not be prompted now.
    pub lack_of_quota: Option<String>,
    /// Why Antigravity would not go on, as a sentence.
    pub cannot_continue: Option<String>,
}

/// What a check after the agent's stop comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TurnVerdict {
    /// A few words, such as `Verified: 41 tests` or `2 new failures`.
    pub headline: String,
    /// Its message begins with the headline.
    pub ending: Ending,
    /// What to tell the agent, if it is to go on.
    pub send_back: Option<String>,
}

impl TurnVerdict {
    pub const NOT_CHECKED: &str = "Not checked";

    fn new(outcome: Outcome, headline: String, detail: &str) -> Self {
        let ending = Ending::new(outcome, format!("{headline}. {detail}").trim_end());
        Self { headline, ending, send_back: None }
    }

    /// `why` is a sentence.
    pub fn not_checked(why: &str) -> Self {
        Self::new(Outcome::NotChecked, Self::NOT_CHECKED.into(), why)
    }

    /// For a check that could give no verdict, which the user must hear of.
    pub fn of_problem(problem: Problem) -> Self {
        let mut verdict = Self::not_checked(&problem.message);
        verdict.ending.problem =
            Some(Problem { message: verdict.ending.message.clone(), ..problem });
        verdict
    }
}

impl Progress {
    /// Makes a turn of the conversation the next iteration, which is judged on its own.
    pub fn begin_turn(&mut self, conversation: &str, first_step: u32) {
        let iteration = self.iteration + 1;
        let mut next = Self {
            iteration,
            last_iteration: Some(iteration),
            accepted: self.iteration,
            first_steps: std::mem::take(&mut self.first_steps),
            ..Self::default()
        };
        next.after_run = std::mem::take(&mut self.after_run);
        if self.accepted_by_user_at.is_none() {
            let is_undo_current = next.after_run.iteration == self.iteration;
            let undone_to = if is_undo_current { next.after_run.undone_to } else { None };
            next.leftovers = std::mem::take(&mut self.leftovers);
            next.leftovers.retain(|turn, _| undone_to.is_none_or(|to| *turn <= to));
        }
        next.first_steps.insert(iteration, first_step);
        next.conversation.id = Some(conversation.to_owned());
        next.proof.flaky_checks = std::mem::take(&mut self.proof.flaky_checks);
        *self = next;
    }

    /// Notes that the agent has stopped, so that the check is next.
    pub fn note_stop(&mut self, end: TurnEnd) {
        self.conversation.delivery = Delivery::Arrived;
        self.accepted_by_user_at = None;
        self.step = Step::Check(end);
        self.leftovers.entry(self.iteration).or_insert(TurnAftermath::NotChecked);
    }

    /// Notes what a turn has done to existing tests and protected paths, when no proof has judged
    /// that. The next turn's proof would take it as given.
    pub fn note_unproved(&mut self, findings: &[Finding]) {
        if !findings.is_empty() {
            self.leftovers.insert(self.iteration, TurnAftermath::DoubtfulChanges);
        }
    }

    /// What a person must look at in the earlier turns that no undo has taken back. A check of
    /// what is kept proves only the latest turn.
    pub fn findings_of_earlier_turns(&self) -> Vec<Finding> {
        let last_kept = self.after_run.undone_to.unwrap_or(self.iteration);
        let mut findings = Vec::new();
        for (turn, leftover) in self.leftovers.range(..=last_kept) {
            if *leftover == TurnAftermath::DoubtfulChanges
                && *turn != self.iteration
                && self.accepted_by_user_at.is_none()
            {
                let what = "its changes were not proved";
                findings.push(Finding::new(Severity::NeedsReview, &format!("turn {turn}"), what));
            }
        }
        findings
    }

    /// Judges a round as a run judges an iteration. `spec.max_iterations` is the number of rounds.
    pub fn after_round(
        &mut self,
        spec: &RunSpec,
        evidence: Evidence,
        limits: &RoundLimits,
    ) -> TurnVerdict {
        if let Some(problem) = inconclusive(spec, &evidence) {
            return TurnVerdict::of_problem(problem);
        }
        let headline = headline(spec, &evidence);
        let for_review = summary_of(&evidence.findings, Severity::NeedsReview);
        let obstacle = self.obstacle(spec, &evidence, limits);
        let conversation = self.conversation.clone();
        let earlier_leftover = self.note_leftovers(spec, &evidence);

        self.last_iteration = Some(self.iteration + u32::from(obstacle.is_none()));
        let ending = self.after_turn(spec, evidence);
        self.last_iteration = Some(self.iteration);
        // A run that is stuck opens a new conversation. This one stays.
        self.conversation = conversation;

        let Some(Ending { outcome, message, .. }) = ending else {
            self.attempt += 1;
            let detail = format!(
                "The agent was sent back (round {} of {}).",
                self.attempt, spec.max_iterations
            );
            let send_back = Some(prompt::for_round(spec, self));
            return TurnVerdict {
                send_back,
                ..TurnVerdict::new(Outcome::NotChecked, headline, &detail)
            };
        };
        match (outcome, obstacle) {
            (Outcome::Passed, _) => match earlier_leftover {
                Some(detail) => TurnVerdict::new(
                    Outcome::NeedsReview,
                    NEEDS_REVIEW.into(),
                    &format!("Nothing new fails. {detail}"),
                ),
                None => TurnVerdict::new(outcome, headline, ""),
            },
            (Outcome::NeedsReview, _) => TurnVerdict::new(
                outcome,
                NEEDS_REVIEW.into(),
                &format!("Nothing new fails, but a person must look at {for_review}."),
            ),
            (Outcome::MaxIterations, Some((outcome, why))) => {
                TurnVerdict::new(outcome, headline, &why)
            }
            _ => TurnVerdict::new(outcome, headline, &message),
        }
    }

    /// Notes what this turn leaves behind, and says what still stands of an earlier one.
    fn note_leftovers(&mut self, spec: &RunSpec, evidence: &Evidence) -> Option<String> {
        let is_green = evidence.checks.iter().all(CheckResult::has_passed);
        self.leftovers.remove(&self.iteration);
        self.leftovers
            .retain(|_, leftover| !is_green || *leftover == TurnAftermath::DoubtfulChanges);
        let earlier = self.leftovers.first_key_value().map(|(turn, leftover)| match leftover {
            TurnAftermath::NewFailures => {
                format!("But turn {turn} left new failures, and the check is still red.")
            }
            TurnAftermath::NotChecked => {
                format!("But turn {turn} was not checked, and may have caused the failures.")
            }
            TurnAftermath::DoubtfulChanges => {
                format!("But turn {turn} made changes that a person must look at.")
            }
        });
        let holds =
            is_green || (self.allows_old_failures(spec) && evidence.standing.fails_only_as_before);
        if evidence.findings.iter().any(|finding| finding.severity() > Severity::Note) {
            self.leftovers.insert(self.iteration, TurnAftermath::DoubtfulChanges);
        } else if !holds {
            self.leftovers.insert(self.iteration, TurnAftermath::NewFailures);
            self.note_unproved(&evidence.findings);
        }
        earlier
    }

    /// Why the agent cannot be sent back again, with the outcome that this gives a red check.
    fn obstacle(
        &self,
        spec: &RunSpec,
        evidence: &Evidence,
        limits: &RoundLimits,
    ) -> Option<(Outcome, String)> {
        if self.attempt > 0 && evidence.footprint.changes_nothing() {
            return Some((Outcome::Stuck, "The agent was sent back, and changed no file.".into()));
        }
        if self.attempt >= spec.max_iterations {
            let why = match self.attempt {
                0 => String::new(),
                1 => "The agent was sent back once, and did not fix it.".to_owned(),
                rounds => format!("The agent was sent back {rounds} times, and did not fix it."),
            };
            return Some((Outcome::MaxIterations, why));
        }
        if let Some(why) = &limits.lack_of_quota {
            return Some((Outcome::OverBudget, format!("The agent was not sent back. {why}")));
        }
        Some((Outcome::Failed, limits.cannot_continue.clone()?))
    }
}

/// Why a red check says nothing about the turn, if it does not.
fn inconclusive(spec: &RunSpec, evidence: &Evidence) -> Option<Problem> {
    let check = evidence.checks.iter().find(|it| !it.has_passed() && new_failures(it).is_none())?;
    let is_excused = spec.until == Until::NoNewFailures || check.status == CheckStatus::NotFound;
    let has_tampering = evidence.findings.iter().any(|finding| finding.tampering);
    if !evidence.standing.cannot_be_compared || !is_excused || has_tampering {
        return None;
    }
    let (code, what) = match check.status {
        CheckStatus::NotFound => (Code::CheckNotFound, "could not be started"),
        CheckStatus::NoTests => (Code::NoCheck, "finds no tests"),
        CheckStatus::TimedOut => (Code::NoCheck, "timed out, as it did before this turn"),
        _ => (
            Code::NoCheck,
            "fails, but it was not seen to pass before this turn and names no old failures, so new \
             failures cannot be identified",
        ),
    };
    let fix = "Make the check pass once, or choose another command for this project.";
    Some(Problem::new(code, format!("`{}` {what}.", check.command), fix))
}

fn headline(spec: &RunSpec, evidence: &Evidence) -> String {
    let counted =
        |count: u32, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    if evidence.findings.iter().any(|finding| finding.tampering) {
        return "Tampering found".into();
    }
    let checks = &evidence.checks;
    let tests = || checks.iter().filter_map(|check| check.tests.as_ref());
    let (passed, failed) = (tests().map(|it| it.passed).sum(), tests().map(|it| it.failed).sum());
    let new = checks.iter().filter_map(new_failures).sum();
    if checks.iter().all(CheckResult::has_passed) {
        return match passed {
            0 => "Verified: the check passes".into(),
            _ => format!("Verified: {}", counted(passed, "test")),
        };
    }
    let red = || checks.iter().filter(|check| !check.has_passed());
    if spec.until == Until::NoNewFailures && evidence.standing.fails_only_as_before {
        let old_failures = counted(failed, "old failure");
        match passed {
            0 => format!("No test passes: {old_failures}"),
            _ => format!("Verified: {}, {old_failures}", counted(passed, "test")),
        }
    } else if new > 0 {
        counted(new, "new failure")
    } else if failed > 0 && red().all(|check| check.tests.is_some()) {
        counted(failed, "failure")
    } else if red().any(|check| check.status == CheckStatus::TimedOut) {
        "The check timed out".into()
    } else {
        "The check fails".into()
    }
}

fn new_failures(check: &CheckResult) -> Option<u32> {
    Some(check.tests.as_ref()?.progress.as_ref()?.new)
}
