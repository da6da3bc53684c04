//! What an ACP agent's messages in one turn mean. It does no I/O.

use std::collections::{HashMap, VecDeque};

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, CreateElicitationRequest, RequestPermissionRequest, StopReason,
    ToolCallUpdate, UsageUpdate,
};
use perigee_antigravity::agy::native::{
    self, AgentQuirks, BackgroundWork, FileEffect, WarningFilter,
};
use perigee_antigravity::agy::print::Ending;
use perigee_antigravity::agy::{cause, spent_or_busy};
use perigee_antigravity::wire::Tokens;
use perigee_base::{Code, Problem, Result};

use super::calls::OpenCalls;
use super::event::{AcpEvent, AgentRequest};
use super::messages::{PromptReply, Update};
use super::permission::Permission;
use super::question::Question;
use super::usage::TurnUsage;
use crate::rpc::Id;

/// What the model did last.
#[derive(Clone, Copy, Default, PartialEq)]
enum ModelActivity {
    #[default]
    Other,
    Writing,
    /// The model call in which it wrote has ended.
    HasWritten,
}

#[derive(Default)]
pub(super) struct AcpTurn {
    habits: AgentQuirks,
    events: VecDeque<AcpEvent>,
    calls: OpenCalls,
    /// The ids of the calls that run, and whether each is a timer.
    running: HashMap<String, bool>,
    has_subagents: bool,
    activity: ModelActivity,
    /// Whether more text would continue the latest message.
    is_speaking: bool,
    has_replied: bool,
    warnings: WarningFilter,
    usage: TurnUsage,
}

impl AcpTurn {
    /// The turn after this one.
    pub fn next_turn(&self, habits: AgentQuirks) -> Self {
        Self { habits, usage: self.usage.for_next_turn(), ..Self::default() }
    }

    pub fn next_event(&mut self) -> Option<AcpEvent> {
        self.events.pop_front()
    }

    pub fn update(&mut self, update: Update) {
        match update {
            Update::AgentMessageChunk(chunk) => self.chunk(&text_of(chunk)),
            Update::AgentThoughtChunk(chunk) => {
                self.note_model_went_on();
                self.events.push_back(AcpEvent::Thought(text_of(chunk)));
            }
            Update::Plan(plan) => {
                self.note_model_went_on();
                let steps = plan.entries.into_iter().map(|entry| entry.content);
                self.events.push_back(AcpEvent::Plan(steps.collect()));
            }
            Update::NewCall(call) => {
                self.note_model_went_on();
                self.tool(call);
            }
            Update::ChangedCall(call) => self.tool(call),
            Update::Usage(usage) => self.usage_update(&usage),
            Update::Other(_) => {}
        }
    }

    pub fn permission(&mut self, id: Id, request: RequestPermissionRequest) {
        let call = self.calls.update(request.tool_call);
        let permission = Permission::new(id, &call, &request.options);
        self.events.push_back(AcpEvent::Request(AgentRequest::Permission(permission)));
    }

    pub fn question(&mut self, id: Id, request: CreateElicitationRequest) {
        self.events
            .push_back(AcpEvent::Request(AgentRequest::Question(Question::new(id, request))));
    }

    pub fn reply(&mut self, reply: Result<PromptReply>) {
        let failed = |message: &str| {
            Ending::Failed(Problem::new(Code::AgentError, message, "Look at the conversation."))
        };
        if let Ok(reply) = &reply {
            self.usage.reply(reply.usage.as_ref());
        }
        let (rest, trouble) = self.warnings.finish();
        self.say(rest.answer);
        self.is_speaking = false;
        self.has_replied = true;
        let ending = match (reply, trouble) {
            (Err(problem), _) if problem.code == Code::AccountSuspended => Ending::Failed(problem),
            (_, Some(trouble)) => trouble,
            (Ok(reply), None) => match reply.stop_reason {
                Some(StopReason::Refusal) => failed("The model refused the prompt."),
                Some(StopReason::Cancelled) => failed("The agent cancelled its turn."),
                Some(StopReason::MaxTokens | StopReason::MaxTurnRequests) => Ending::TimedOut,
                _ => Ending::Answered,
            },
            (Err(problem), None) => spent_or_busy(&problem.message)
                .and_then(|warning| Ending::of_warning(warning, &cause(&problem.message)))
                .unwrap_or(Ending::Failed(problem)),
        };
        self.events.push_back(AcpEvent::Ended(ending));
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.usage.tokens()
    }

    /// Whether the prompt is open though `agy` has said that the model cannot answer again.
    pub fn is_dead_end(&self) -> bool {
        !self.has_replied && self.warnings.is_dead_end()
    }

    pub fn background_work(&self) -> BackgroundWork {
        if !self.habits.keeps_turns_open {
            return BackgroundWork::MayOutliveReply;
        }
        if self.has_subagents || self.running.values().any(|is_timer| *is_timer) {
            return BackgroundWork::Awaited;
        }
        // A tool is in the background once the model has written something while it runs.
        match self.activity {
            _ if self.running.is_empty() => BackgroundWork::Idle,
            ModelActivity::Other => BackgroundWork::Idle,
            ModelActivity::Writing => BackgroundWork::Awaited,
            ModelActivity::HasWritten => BackgroundWork::OnlyToolsLeft,
        }
    }

    fn chunk(&mut self, chunk: &str) {
        if !self.habits.is_agy {
            return self.say(chunk.into());
        }
        let filtered = self.warnings.push(chunk);
        if filtered.answer.is_empty() {
            self.events.push_back(AcpEvent::Activity);
        }
        self.say(filtered.answer);
        // Work after the reply has no reply of its own.
        if self.has_replied && self.warnings.is_dead_end() {
            let (_, trouble) = self.warnings.finish();
            self.events.extend(trouble.map(AcpEvent::Ended));
        }
    }

    fn say(&mut self, delta: String) {
        if delta.is_empty() {
            return;
        }
        let opens_message = !std::mem::replace(&mut self.is_speaking, true);
        self.activity = ModelActivity::Writing;
        self.events.push_back(AcpEvent::Text { delta, opens_message });
    }

    fn note_model_went_on(&mut self) {
        let held = self.warnings.release();
        self.say(held.answer);
        self.activity = ModelActivity::Other;
    }

    fn tool(&mut self, update: ToolCallUpdate) {
        let call = self.calls.update(update);
        let id = call.id.clone();
        let effect = call.effect(self.habits.is_agy);
        // The call of a question that nobody answers stays pending for ever.
        let is_running = !call.has_ended() && call.name != native::QUESTION_TOOL;
        if is_running {
            self.running.insert(id.clone(), call.name == native::TIMER_TOOL);
        } else {
            self.running.remove(&id);
            self.usage.expect_new_call();
            // The model is called again with the result.
            if self.activity == ModelActivity::HasWritten {
                self.activity = ModelActivity::Writing;
            }
        }
        self.has_subagents |= effect == FileEffect::UnknownUntilTurnEnds;
        self.is_speaking = false;
        let has_failed = call.has_failed();
        let title = call.title.unwrap_or_default();
        let name = call.name;
        self.events.push_back(AcpEvent::Tool { id, name, title, is_running, has_failed, effect });
    }

    fn usage_update(&mut self, update: &UsageUpdate) {
        // It reports each model call once.
        if self.habits.is_agy {
            self.usage.expect_new_call();
        }
        if !self.usage.update(update) || self.has_replied {
            return;
        }
        if self.activity == ModelActivity::Writing {
            self.activity = ModelActivity::HasWritten;
        }
        self.events.push_back(AcpEvent::Activity);
    }
}

/// Empty for anything but text.
fn text_of(chunk: ContentChunk) -> String {
    match chunk.content {
        ContentBlock::Text(content) => content.text,
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::rpc::parse;

    const AGY: AgentQuirks =
        AgentQuirks { is_agy: true, keeps_turns_open: true, refuses_unknown_sessions: true };

    fn used(tokens: u64) -> Value {
        json!({"sessionUpdate": "usage_update", "used": tokens, "size": 1_000_000})
    }

    fn call(name: &str, status: &str) -> Value {
        let kind = if status == "completed" { "tool_call_update" } else { "tool_call" };
        json!({"sessionUpdate": kind, "toolCallId": name, "name": name, "status": status})
    }

    fn after(habits: AgentQuirks, updates: &[Value]) -> AcpTurn {
        let mut turn = AcpTurn::default().next_turn(habits);
        for update in updates {
            turn.update(parse(update).unwrap());
        }
        turn
    }

    #[test]
    fn tokens_add_up_call_by_call_until_the_reply_tells_them() {
        let mut turn = after(AGY, &[used(0), used(1000), used(1200)]);
        assert_eq!(turn.tokens(), Some(Tokens { input: 1200, cached: 1000, ..Tokens::default() }));
        let usage = json!({"inputTokens": 1500, "cachedReadTokens": 600, "outputTokens": 100, "totalTokens": 2200});
        turn.reply(Ok(PromptReply::parse(&json!({"stopReason": "end_turn", "usage": usage}))));
        assert_eq!(
            turn.tokens(),
            Some(Tokens { input: 1500, cached: 600, output: 100, thinking: 0 })
        );

        let mut next = turn.next_turn(AGY);
        next.update(parse(&used(1200)).unwrap());
        assert_eq!(next.tokens(), None);
    }

    #[test]
    fn another_agents_reports_of_one_model_call_count_once() {
        let updates = [used(900), used(1000), call("edit", "completed"), used(1200)];
        assert_eq!(after(AgentQuirks::default(), &updates).tokens().map(Tokens::total), Some(2200));
    }

    #[test]
    fn work_is_in_the_background_once_the_model_has_gone_on_without_it() {
        let says = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "Started."}});
        let command = call("run_command", "in_progress");
        for (updates, expected) in [
            (vec![says.clone(), used(9)], BackgroundWork::Idle),
            (vec![says.clone(), command.clone()], BackgroundWork::Idle),
            (vec![command.clone(), says.clone()], BackgroundWork::Awaited),
            (vec![command.clone(), says.clone(), used(9)], BackgroundWork::OnlyToolsLeft),
            (vec![call("schedule", "in_progress")], BackgroundWork::Awaited),
            (vec![call("invoke_subagent", "completed")], BackgroundWork::Awaited),
            (vec![call("ask_question", "pending"), says.clone()], BackgroundWork::Idle),
        ] {
            assert_eq!(after(AGY, &updates).background_work(), expected, "{updates:?}");
        }
        let older = AgentQuirks { keeps_turns_open: false, ..AGY };
        assert_eq!(
            after(older, &[command, says]).background_work(),
            BackgroundWork::MayOutliveReply
        );
    }
}
