//! Attending to the agent while it works, and telling when it has finished.

use std::sync::LazyLock;
use std::time::Duration;

use perigee_antigravity::agy::is_overload;
use perigee_antigravity::panel::{Action, PanelSnapshot, PanelState, Trouble};
use perigee_base::words::{excerpt, span};
use perigee_base::{Code, Problem, redact};
use regex::Regex;

use super::{Failure, Turn, TurnEffects, TurnEnd, TurnStep, is_active};
use crate::approval::{ApprovalKind, Decider, Reply, Ruling};
use crate::run::RunStatus;

/// An idle panel with no answer in it is more likely between tools than finished.
const SETTLE_WITHOUT_ANSWER: Duration = Duration::from_secs(10);
const BETWEEN_STOPS: Duration = Duration::from_secs(5);
const STOP_TIME: Duration = Duration::from_secs(30);
const WORKING: &str = "The agent is working.";

/// Commands that are not meant to end, and so are not waited for.
pub(super) static SERVER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"\b(npm|pnpm|yarn|bun) (run )?(dev|start|serve|preview|watch)\b|\b(next|nuxt|astro|tauri) dev\b",
        r"|\b(ng|php artisan|hugo|jekyll) serve\b|\bhttp\.server\b|\brunserver\b|\brails s(erver)?\b",
        r"|\b(uvicorn|nodemon)\b|\bflask run\b|\s--watch(\s|$)|^(npx )?vite( dev| --.*)?$",
    ))
    .expect("the pattern is valid")
});

impl Turn {
    /// The orders for as long as the agent works or something waits for a decision.
    pub(super) fn attend(
        &mut self,
        reading: &PanelSnapshot,
        reply: Option<&Reply>,
        now: Duration,
    ) -> Option<TurnEffects> {
        self.watch.observe(reading, now);
        let approval = self.acceptor.step(reading, reply, now);
        self.conversation.left_blocked = self.acceptor.left_blocked;
        let retrying = self.acceptor.will_retry(reading);

        let effects = if let (Some(ask), None) = (&approval.ask, &approval.ruling) {
            self.watch.news_at = Some(now);
            let about = &ask.about;
            TurnEffects::new(
                RunStatus::NeedsYou,
                format!(
                    "Waiting for your answer to: {}",
                    excerpt(&redact::secrets_of_command(&about.subject), 200)
                ),
            )
        } else if is_active(reading) && self.watch.without_news(now) >= self.limits.stall {
            self.stop(reading, now)
        } else if retrying {
            TurnEffects::new(RunStatus::Running, "The agent failed. Retrying shortly.")
        } else if is_active(reading) || approval.ask.is_some() {
            TurnEffects::new(RunStatus::Running, WORKING)
        } else if approval.ruling.is_some() && self.watch.without_news(now) < SETTLE_WITHOUT_ANSWER
        {
            // Only edits are left to accept. A bar that will not go must not hold up the run.
            return Some(TurnEffects {
                approval: Some(approval),
                ..TurnEffects::doing(WORKING, None)
            });
        } else {
            return None;
        };
        self.watch.quiet_since = None;
        self.watch.active_at = Some(now);
        Some(TurnEffects { approval: Some(approval), ..effects })
    }

    fn stop(&mut self, reading: &PanelSnapshot, now: Duration) -> TurnEffects {
        if self.watch.stopping.is_none() {
            let step = reading.last_step.as_deref().unwrap_or("nothing");
            self.watch.note(format!(
                "Your last turn showed nothing new for {}, so it was stopped. It hung at: {step}\n\
                 Avoid commands that wait for input or never end, or run them in the background.",
                span(self.limits.stall)
            ));
        }
        let (first, last) = self.watch.stopping.unzip();
        let due = last.is_none_or(|last| now - last >= BETWEEN_STOPS);
        let first = first.unwrap_or(now);
        let last = if due { now } else { last.unwrap_or(now) };
        self.watch.stopping = Some((first, last));
        let action = due.then_some(Action::Stop);
        if now - first < STOP_TIME {
            return TurnEffects::doing("The turn has hung. Stopping it.", action);
        }
        let problem = Problem::new(
            Code::AgentError,
            "The turn has hung, and Perigee cannot stop it.",
            "Stop it in Antigravity, and the run goes on.",
        );
        TurnEffects { action, ..TurnEffects::about(RunStatus::NeedsYou, problem) }
    }

    /// The panel looks finished. The turn ends if it stays so.
    pub(super) fn settle(&mut self, reading: &PanelSnapshot, now: Duration) -> TurnStep {
        let limits = self.limits;
        let quiet = now - *self.watch.quiet_since.get_or_insert(now);
        let without_news = self.watch.without_news(now);
        let stopped = self.watch.stopping.is_some();
        let has_content = !reading.progress.is_empty();
        let has_begun = has_content || reading.trouble.is_some() || self.watch.active_at.is_some();
        let has_closed =
            reading.answer.is_some() || stopped || (has_content && reading.trouble.is_some());

        let needed = match (has_closed, has_begun) {
            (true, _) => limits.settle,
            (false, true) => limits.settle.max(SETTLE_WITHOUT_ANSWER),
            (false, false) => limits.stall,
        };
        // A server can print into a finished turn for ever.
        let is_printing = reading.turn_state() != PanelState::Background
            && without_news < needed
            && quiet < limits.background;
        if quiet < needed || is_printing {
            return TurnEffects {
                soon: has_closed,
                ..TurnEffects::new(RunStatus::Running, WORKING)
            }
            .into();
        }
        if let Some(effects) = self.wait_for_background(reading, quiet) {
            return effects.into();
        }

        let masked =
            |trouble: &Trouble| Trouble { text: redact::secrets(&trouble.text), ..*trouble };
        let failure = match reading.trouble.as_ref().map(masked) {
            Some(trouble) if trouble.quota => Some(Failure::Quota(trouble.text)),
            _ if stopped => Some(Failure::Hung),
            Some(trouble) if is_overload(&trouble.text) => Some(Failure::Overloaded(trouble.text)),
            Some(trouble) if self.acceptor.retries_are_spent() => {
                Some(Failure::RetriesSpent(trouble.text))
            }
            Some(trouble) => {
                self.watch.note(format!("Your last turn ended with an error: {}", trouble.text));
                Some(Failure::Error(trouble.text))
            }
            None if !has_begun => Some(Failure::Error("nothing at all.".into())),
            None if reading.answer.is_none() => Some(Failure::NoAnswer),
            None => None,
        };
        self.watch.quiet_since = None;
        TurnStep::End(TurnEnd::new(reading.answer.as_deref(), failure, self.watch.notes.clone()))
    }

    fn wait_for_background(
        &mut self,
        reading: &PanelSnapshot,
        quiet: Duration,
    ) -> Option<TurnEffects> {
        const SUBAGENTS: &str = "subagents";
        let background = &reading.background;
        let tasks = background.tasks.iter().filter(|task| !SERVER.is_match(task));
        let mut work: Vec<_> =
            tasks.map(|task| (redact::secrets(task), self.limits.background)).collect();
        // Subagents do the task itself, so they get as long as a silent turn does.
        work.extend(background.subagents.then(|| (SUBAGENTS.to_owned(), self.limits.stall)));

        let outwaited = &mut self.conversation.outwaited;
        outwaited.retain(|old| work.iter().any(|(name, _)| name == old));
        work.retain(|(name, _)| !outwaited.contains(name));
        if reading.trouble.is_none() && work.iter().any(|(_, limit)| quiet < *limit) {
            return Some(TurnEffects::new(
                RunStatus::Running,
                "Waiting for the agent's background work.",
            ));
        }
        for (name, _) in work {
            let what = if name.is_empty() { "a task" } else { &name };
            self.watch
                .note(format!("Still running in the background when the check began: {what}"));
            outwaited.push(name);
        }
        None
    }

    pub(super) fn note_ruling(&mut self, ruling: &Ruling) {
        if let Some(note) = note_of_refusal(ruling) {
            self.watch.note(note);
        }
    }
}

/// What the next prompt tells the agent, if its request was refused or its question skipped.
pub(super) fn note_of_refusal(ruling: &Ruling) -> Option<String> {
    if ruling.allow {
        return None;
    }
    let subject = excerpt(&ruling.about.subject, 300);
    Some(match (ruling.about.kind, ruling.by) {
        (ApprovalKind::Question, _) => format!(
            "Nobody answered your question, so it was skipped: {subject}\n\
             Decide for yourself, and state your assumption."
        ),
        (_, Decider::Timeout) => {
            format!("Nobody approved this in time, so do without it: {subject}")
        }
        _ => format!("This was refused, so do without it: {subject}"),
    })
}
