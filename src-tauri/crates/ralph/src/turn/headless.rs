//! One turn of an agent with no window: what it has said, and when it is really over. Its signs of
//! life and the time go in; it does no I/O.

use std::collections::BTreeMap;
use std::time::Duration;

use perigee_antigravity::agy::native::BackgroundWork;
use perigee_antigravity::agy::print::Ending;
use perigee_antigravity::wire::Tokens;
use perigee_base::words::{excerpt, listed, span};
use perigee_base::{Code, Problem, redact};

use super::watch::{SERVER, note_of_refusal};
use super::watch_state::MAX_NOTES;
use super::{Failure, TurnEnd};
use crate::approval::Ruling;
use crate::run::Limits;

/// The usual figure for English text. Code and other languages take more tokens.
const BYTES_PER_TOKEN: u64 = 4;
/// Of a longer answer the end is kept.
const MAX_ANSWER_BYTES: usize = 256 << 10;
/// After work that came late, the model needs this many settling times to answer it.
const LATE_FACTOR: u32 = 10;
/// How long a turn may stay open and silent for background work, which may never end.
const MAX_BACKGROUND_SILENCE: Duration = Duration::from_secs(60 * 60);

pub struct HeadlessState {
    limits: Limits,
    answer: String,
    /// Of all its text and its tools' titles, also what `answer` no longer has.
    written_bytes: u64,
    /// Titles by id.
    running: BTreeMap<String, String>,
    heard_at: Duration,
    ending: Option<Ending>,
    went_on: bool,
    background: BackgroundWork,
    /// What the next prompt should say of the requests that were refused.
    refusals: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum TurnVerdict {
    Working(String),
    /// With `stop`, the agent's processes must be ended before the check.
    Over {
        end: TurnEnd,
        stop: bool,
    },
    Failed(Problem),
}

impl HeadlessState {
    pub fn new(limits: Limits, now: Duration) -> Self {
        Self {
            limits,
            answer: String::new(),
            running: BTreeMap::new(),
            heard_at: now,
            written_bytes: 0,
            ending: None,
            went_on: false,
            background: BackgroundWork::default(),
            refusals: Vec::new(),
        }
    }

    pub fn answer(&self) -> Option<&str> {
        Some(self.answer.as_str()).filter(|answer| !answer.trim().is_empty())
    }

    /// Notes that the agent has done something.
    pub fn hear(&mut self, now: Duration) {
        self.went_on |= self.ending.is_some();
        self.heard_at = now;
    }

    /// Starts the timers anew after time that is not the agent's, such as a pause.
    pub fn reset_timers(&mut self, now: Duration) {
        self.heard_at = now;
    }

    pub fn set_background(&mut self, background: BackgroundWork) {
        self.background = background;
    }

    pub fn note_ruling(&mut self, ruling: &Ruling) {
        if let Some(note) = note_of_refusal(ruling).map(|note| redact::secrets(&note))
            && self.refusals.len() < MAX_NOTES
            && !self.refusals.contains(&note)
        {
            self.refusals.push(note);
        }
    }

    pub fn say(&mut self, mut delta: &str, opens: bool) {
        if opens && !self.answer.is_empty() {
            delta = delta.trim_start_matches('\n');
            self.answer += "\n\n";
        }
        self.answer += delta;
        self.written_bytes += delta.len() as u64;
        if self.answer.len() > 2 * MAX_ANSWER_BYTES {
            self.answer
                .drain(..self.answer.ceil_char_boundary(self.answer.len() - MAX_ANSWER_BYTES));
        }
    }

    /// The least that the turn has cost, going by the text that the agent has written.
    pub fn least_tokens(&self) -> Tokens {
        Tokens { output: self.written_bytes / BYTES_PER_TOKEN, ..Tokens::default() }
    }

    pub fn tool(&mut self, id: String, title: &str, is_running: bool) {
        if !self.running.contains_key(&id) {
            self.written_bytes += title.len() as u64;
        }
        if is_running {
            self.running.insert(id, excerpt(title, 120));
        } else {
            self.running.remove(&id);
        }
    }

    pub fn reply(&mut self, ending: Ending) {
        self.ending = Some(ending);
    }

    /// `may_go_on` is whether the agent still has a process.
    pub fn verdict(&self, may_go_on: bool, now: Duration) -> TurnVerdict {
        let (quiet, limits) = (now.saturating_sub(self.heard_at), &self.limits);
        let tools = listed(self.running.values().map(String::as_str), self.running.len());
        let Some(ending) = self.ending.clone() else {
            return self.verdict_before_reply(quiet, &tools);
        };
        let needed = match (tools.is_empty(), self.went_on) {
            // The reply has waited for all work but what is meant to run for ever.
            _ if self.background != BackgroundWork::MayOutliveReply && !self.went_on => {
                Duration::ZERO
            }
            (false, _) => limits.background,
            (true, true) => limits.settle * LATE_FACTOR,
            (true, false) => limits.settle,
        };
        if may_go_on && ending == Ending::Answered && quiet < needed {
            return TurnVerdict::Working(if tools.is_empty() {
                "The agent is working.".into()
            } else {
                format!("The agent has replied, but is still running: {tools}.")
            });
        }
        let mut notes = self.refusals.clone();
        if ending == Ending::Answered && !tools.is_empty() {
            notes.push(format!("This was still running after your reply, and was ended: {tools}."));
        }
        let failure = match ending {
            Ending::Answered => None,
            Ending::Denied(problem) => {
                notes.push(format!("{} Do without it if you can.", problem.message));
                // Print mode goes on after a denial, so what the agent declares still counts.
                let end = TurnEnd {
                    failure: Some(Failure::Denied(problem)),
                    ..TurnEnd::new(self.answer(), None, notes)
                };
                return TurnVerdict::Over { end, stop: true };
            }
            Ending::TimedOut => {
                notes.push("Your last turn was cut off at a limit, before it was finished.".into());
                Some(Failure::Hung)
            }
            Ending::Quota(said) => Some(Failure::Quota(said)),
            Ending::Overloaded(said) => Some(Failure::Overloaded(said)),
            Ending::Lost => Some(Failure::Lost),
            Ending::Failed(problem)
                if matches!(problem.code, Code::AgentError | Code::AgyFailed) =>
            {
                Some(Failure::Error(problem.message))
            }
            Ending::Failed(problem) => return TurnVerdict::Failed(problem),
        };
        TurnVerdict::Over {
            end: TurnEnd::new(self.answer(), failure, notes),
            stop: !tools.is_empty(),
        }
    }

    /// `tools` lists those that run.
    fn verdict_before_reply(&self, quiet: Duration, tools: &str) -> TurnVerdict {
        let stopped = |failure, note| {
            let notes = self.refusals.iter().cloned().chain([note]).collect();
            TurnVerdict::Over { end: TurnEnd::new(self.answer(), failure, notes), stop: true }
        };
        let waits_for_servers = self.background == BackgroundWork::OnlyToolsLeft
            && self.running.values().all(|title| SERVER.is_match(title));
        if waits_for_servers && quiet >= self.limits.background {
            let note = format!("This was still running after your answer, and was ended: {tools}.");
            return stopped(None, note);
        }
        let (doing, limit) = match self.background {
            BackgroundWork::Awaited | BackgroundWork::OnlyToolsLeft => {
                ("waiting for its background work", self.limits.stall.max(MAX_BACKGROUND_SILENCE))
            }
            BackgroundWork::MayOutliveReply | BackgroundWork::Idle => {
                ("working", self.limits.stall)
            }
        };
        if quiet < limit {
            let what = if tools.is_empty() { String::new() } else { format!(": {tools}") };
            return TurnVerdict::Working(format!("The agent is {doing}{what}."));
        }
        let what = if tools.is_empty() { String::new() } else { format!(" It was at: {tools}.") };
        let note = format!(
            "Your last turn showed nothing new for {}, and was stopped.{what}",
            span(limit)
        );
        stopped(Some(Failure::Hung), note)
    }
}

#[cfg(test)]
mod tests {
    use perigee_base::settings::LoopSettings;

    use super::*;

    fn running(command: &str, background: BackgroundWork) -> HeadlessState {
        let mut turn = HeadlessState::new(Limits::from(&LoopSettings::default()), Duration::ZERO);
        turn.tool("1".into(), command, true);
        turn.set_background(background);
        turn
    }

    /// After how many minutes of silence the turn is over, and with what failure.
    fn end(turn: &HeadlessState) -> (u64, Option<Failure>) {
        let is_over = |minutes| match turn.verdict(true, Duration::from_secs(minutes * 60)) {
            TurnVerdict::Over { end, .. } => Some((minutes, end.failure)),
            _ => None,
        };
        (0..600).find_map(is_over).unwrap()
    }

    #[test]
    fn an_open_turn_waits_long_for_background_work_but_not_for_a_server() {
        let hung = Some(Failure::Hung);
        assert_eq!(end(&running("make", BackgroundWork::Idle)), (15, hung.clone()));
        assert_eq!(end(&running("make", BackgroundWork::OnlyToolsLeft)), (60, hung.clone()));
        assert_eq!(end(&running("npm run dev", BackgroundWork::Awaited)), (60, hung));
        assert_eq!(end(&running("npm run dev", BackgroundWork::OnlyToolsLeft)), (1, None));
    }

    #[test]
    fn a_reply_is_final_only_from_an_agent_that_keeps_its_turns_open() {
        for (background, minutes) in
            [(BackgroundWork::Idle, 0), (BackgroundWork::MayOutliveReply, 1)]
        {
            let mut turn = running("make", background);
            turn.reply(Ending::Answered);
            assert_eq!(end(&turn), (minutes, None));
        }
    }
}
