//! What ACP and print mode have in common: a turn that is followed through a stream of events.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::agy::native::{BackgroundWork, FileEffect};
use perigee_antigravity::agy::print::Ending;
use perigee_antigravity::wire::Tokens;
use perigee_base::Result;
use perigee_ralph::approval::Ruling;
use perigee_ralph::run::{Limits, RunStatus};
use perigee_ralph::turn::{
    ConversationState, Delivery, HeadlessState, TurnEnd, TurnRequest, TurnVerdict,
};
use tokio::time::Instant;

use super::awake_clock::AwakeClock;
use super::connection::{AgentEvent, EventSink, Pace};
use super::feed_buffer::FeedBuffer;
use super::tool_log::ToolLog;

/// A turn that has replied gets this much more than its settling time to end by itself.
const TIME_TO_END: Duration = Duration::from_millis(400);

pub struct HeadlessTurn {
    pub request: TurnRequest,
    pub clock: AwakeClock,
    pub feed: FeedBuffer,
    state: HeadlessState,
    tools: ToolLog,
    /// Whether the agent is known to tell of its tools. One that never has may write without one.
    tells_of_tools: bool,
    settle: Duration,
    settles_until: Option<Instant>,
    ticked_at: Instant,
    is_over: bool,
}

/// How a turn stands after a step.
pub enum TurnState {
    UnderWay,
    /// With `must_stop`, the agent's processes have to end before the check.
    Over {
        end: TurnEnd,
        must_stop: bool,
    },
}

impl HeadlessTurn {
    /// `tool_lag` is how long after a call has begun the agent may tell of it.
    pub fn new(
        request: TurnRequest,
        limits: Limits,
        tool_lag: SignedDuration,
        tells_of_tools: bool,
    ) -> Self {
        let mut clock = AwakeClock::start();
        Self {
            request,
            state: HeadlessState::new(limits, clock.now()),
            clock,
            feed: FeedBuffer::default(),
            tools: ToolLog::new(tool_lag, Timestamp::now()),
            tells_of_tools,
            settle: limits.settle,
            settles_until: None,
            ticked_at: Instant::now(),
            is_over: false,
        }
    }

    pub fn is_sent(&self) -> bool {
        self.request.conversation.delivery != Delivery::NotYet
    }

    pub fn is_under_way(&self) -> bool {
        self.is_sent() && !self.is_over
    }

    pub fn has_replied(&self) -> bool {
        self.settles_until.is_some()
    }

    pub fn is_settling(&self) -> bool {
        self.settles_until.is_some_and(|until| Instant::now() < until)
    }

    pub fn tells_of_tools(&self) -> bool {
        self.tells_of_tools
    }

    /// The tokens that the agent's words alone come to.
    pub fn least_tokens(&self) -> Tokens {
        self.state.least_tokens()
    }

    /// Has it saved that the prompt goes now. Returns whether the caller is to send it.
    pub async fn prepare_to_send(&mut self, sink: &mut dyn EventSink) -> Result<bool> {
        let mut sent: ConversationState = self.request.conversation.clone();
        sent.delivery = Delivery::Arrived;
        if !sink.prepare_to_send(&sent).await? {
            return Ok(false);
        }
        self.request.conversation = sent;
        self.tools.restart(Timestamp::now());
        self.reset_timers();
        // If this cannot be saved now, it is with all the calls at the turn's end.
        let _ = self.report_all_tools(sink).await;
        Ok(true)
    }

    /// When the next step is due if the agent sends nothing that calls for one sooner.
    pub fn next_tick(&self, pace: Pace) -> Instant {
        self.ticked_at + pace.between_steps()
    }

    /// Notes that all which the agent has sent until now has been heard.
    pub fn tick(&mut self) {
        self.ticked_at = Instant::now();
        self.tools.tick(Timestamp::now());
    }

    /// Notes any sign of life but a tool call.
    pub fn hear(&mut self) {
        self.state.hear(self.clock.now());
        self.tools.hear(Timestamp::now());
    }

    pub fn hear_text(&mut self, delta: &str, opens_message: bool) {
        self.hear();
        self.feed.end_thought();
        self.state.say(delta, opens_message);
    }

    pub fn knows_tool(&self, id: &str) -> bool {
        self.tools.knows(id)
    }

    /// Notes that a call began only just now, even if it is first heard of at its end.
    pub fn start_tool_if_new(&mut self, id: &str) {
        self.tools.start_if_new(id);
    }

    /// Notes how long a call took, in case it is first heard of at its end.
    pub fn note_tool_took(&mut self, id: &str, time: SignedDuration) {
        self.tools.start_if_new_and_took(id, time);
    }

    pub fn hear_tool(&mut self, id: String, title: &str, is_running: bool, effect: FileEffect) {
        self.state.hear(self.clock.now());
        self.tools.report(&id, is_running, effect, Timestamp::now());
        self.tells_of_tools = true;
        self.state.tool(id, title, is_running);
    }

    pub fn hear_reply(&mut self, ending: Ending) {
        self.hear();
        self.feed.end_thought();
        self.state.reply(ending);
        self.settles_until = Some(Instant::now() + self.settle + TIME_TO_END);
    }

    pub fn set_background_work(&mut self, work: BackgroundWork) {
        self.state.set_background(work);
    }

    /// Names the tool calls that wait for permission. No other was answered before `now`.
    pub fn set_waiting_calls(&mut self, calls: &[&str], now: Timestamp) {
        self.tools.set_waiting(calls, now);
    }

    pub async fn report_permission_asked(&self, sink: &mut dyn EventSink) -> Result<()> {
        sink.report(AgentEvent::PermissionAsked(self.tools.all())).await
    }

    pub fn note_ruling(&mut self, ruling: &Ruling) {
        self.state.note_ruling(ruling);
    }

    /// Keeps time that is not the agent's, as a wait for a person, from counting as silence.
    pub fn reset_timers(&mut self) {
        self.state.reset_timers(self.clock.now());
    }

    /// Reports the answer and the feed so far, and the tool calls that have changed.
    pub async fn report_news(&mut self, sink: &mut dyn EventSink) -> Result<()> {
        self.feed.report(sink).await?;
        let calls = self.tools.take_news();
        if !calls.is_empty()
            && let Err(problem) = sink.report(AgentEvent::ToolCalls(&calls)).await
        {
            // They are reported again at the turn's end.
            tracing::warn!("Run {} could not note a tool call: {problem}", self.request.run);
        }
        match self.state.answer() {
            Some(answer) => sink.report(AgentEvent::Text(answer)).await,
            None => Ok(()),
        }
    }

    pub async fn report_all_tools(&self, sink: &mut dyn EventSink) -> Result<()> {
        if self.tells_of_tools {
            sink.report(AgentEvent::ToolCalls(self.tools.all())).await?;
        }
        Ok(())
    }

    /// Decides whether the turn is over, and if not reports what the agent is doing. `may_go_on` is
    /// whether it has a process that could do more after its reply.
    pub async fn judge(&mut self, may_go_on: bool, sink: &mut dyn EventSink) -> Result<TurnState> {
        self.is_over = false;
        match self.state.verdict(may_go_on, self.clock.now()) {
            TurnVerdict::Working(activity) => {
                sink.report(AgentEvent::status(RunStatus::Running, &activity)).await?;
                Ok(TurnState::UnderWay)
            }
            TurnVerdict::Failed(problem) => Err(problem),
            TurnVerdict::Over { end, stop } => {
                self.is_over = true;
                Ok(TurnState::Over { end, must_stop: stop || !may_go_on })
            }
        }
    }
}
