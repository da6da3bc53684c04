//! What an ACP agent's messages in one turn mean. It does no I/O.

use std::collections::{HashMap, VecDeque};

use perigee_antigravity::agy::native::{self, Background, FileEffect, WarningFilter};
use perigee_antigravity::agy::{cause, spent_or_busy};
use perigee_antigravity::wire::Tokens;
use perigee_base::{Code, Problem, Result};
use serde_json::Value;

use super::calls::ToolCalls;
use super::usage::TurnUsage;
use super::{AgentRequest, Ending, Event, Permission, Question};
use crate::rpc::Id;
use crate::text;

/// What is known of the agent's ways.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    pub is_agy: bool,
    pub keeps_turns_open: bool,
    pub refuses_unknown_sessions: bool,
}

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
    habits: Habits,
    events: VecDeque<Event>,
    calls: ToolCalls,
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
    pub fn next_turn(&self, habits: Habits) -> Self {
        Self { habits, usage: self.usage.for_next_turn(), ..Self::default() }
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub fn update(&mut self, update: &Value) {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => self.chunk(text(&update["content"]["text"])),
            "tool_call" => {
                self.note_model_went_on();
                self.tool(update);
            }
            "tool_call_update" => self.tool(update),
            "agent_thought_chunk" | "plan" => {
                self.note_model_went_on();
                self.events.push_back(Event::Stirs);
            }
            "usage_update" => self.usage_update(update),
            _ => {}
        }
    }

    pub fn permission(&mut self, id: Id, params: &Value) {
        let call = self.calls.update(&params["toolCall"]);
        let permission = Permission::new(id, &call.fields, &params["options"]);
        self.events.push_back(Event::Asks(AgentRequest::Permission(permission)));
    }

    pub fn question(&mut self, id: Id, params: &Value) {
        self.events.push_back(Event::Asks(AgentRequest::Question(Question::new(id, params))));
    }

    pub fn reply(&mut self, reply: Result<Value>) {
        let failed = |message: &str| {
            Ending::Failed(Problem::new(Code::AgentError, message, "Look at the conversation."))
        };
        if let Ok(reply) = &reply {
            self.usage.reply(&reply["usage"]);
        }
        let (rest, trouble) = self.warnings.finish();
        self.say(rest.answer);
        self.is_speaking = false;
        self.has_replied = true;
        let ending = match (reply, trouble) {
            (Err(problem), _) if problem.code == Code::AccountSuspended => Ending::Failed(problem),
            (_, Some(trouble)) => trouble,
            (Ok(reply), None) => match text(&reply["stopReason"]) {
                "refusal" => failed("The model refused the prompt."),
                "cancelled" => failed("The agent cancelled its turn."),
                "max_tokens" | "max_turn_requests" => Ending::TimedOut,
                _ => Ending::Answered,
            },
            (Err(problem), None) => spent_or_busy(&problem.message)
                .and_then(|warning| Ending::of_warning(warning, &cause(&problem.message)))
                .unwrap_or(Ending::Failed(problem)),
        };
        self.events.push_back(Event::Ended(ending));
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.usage.tokens()
    }

    /// Whether the prompt is open though `agy` has said that the model cannot answer again.
    pub fn is_dead_end(&self) -> bool {
        !self.has_replied && self.warnings.is_dead_end()
    }

    pub fn background(&self) -> Background {
        if !self.habits.keeps_turns_open {
            return Background::MayOutliveReply;
        }
        if self.has_subagents || self.running.values().any(|is_timer| *is_timer) {
            return Background::Awaited;
        }
        // A tool is in the background once the model has written something while it runs.
        match self.activity {
            _ if self.running.is_empty() => Background::Idle,
            ModelActivity::Other => Background::Idle,
            ModelActivity::Writing => Background::Awaited,
            ModelActivity::HasWritten => Background::OnlyToolsLeft,
        }
    }

    fn chunk(&mut self, chunk: &str) {
        if !self.habits.is_agy {
            return self.say(chunk.into());
        }
        let filtered = self.warnings.push(chunk);
        if filtered.answer.is_empty() {
            self.events.push_back(Event::Stirs);
        }
        self.say(filtered.answer);
        // Work after the reply has no reply of its own.
        if self.has_replied && self.warnings.is_dead_end() {
            let (_, trouble) = self.warnings.finish();
            self.events.extend(trouble.map(Event::Ended));
        }
    }

    fn say(&mut self, delta: String) {
        if delta.is_empty() {
            return;
        }
        let opens = !std::mem::replace(&mut self.is_speaking, true);
        self.activity = ModelActivity::Writing;
        self.events.push_back(Event::Text { delta, opens });
    }

    fn note_model_went_on(&mut self) {
        let held = self.warnings.release();
        self.say(held.answer);
        self.activity = ModelActivity::Other;
    }

    fn tool(&mut self, update: &Value) {
        let id = text(&update["toolCallId"]).to_owned();
        let call = self.calls.update(update);
        let effect = call.effect(self.habits.is_agy);
        // The call of a question that nobody answers stays pending for ever.
        let is_running = !call.has_ended() && call.name() != native::QUESTION_TOOL;
        if is_running {
            self.running.insert(id.clone(), call.name() == native::TIMER_TOOL);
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
        let title = text(&call.fields["title"]).to_owned();
        self.events.push_back(Event::Tool { id, title, is_running, effect });
    }

    fn usage_update(&mut self, update: &Value) {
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
        self.events.push_back(Event::Stirs);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const AGY: Habits =
        Habits { is_agy: true, keeps_turns_open: true, refuses_unknown_sessions: true };

    fn used(tokens: u64) -> Value {
        json!({"sessionUpdate": "usage_update", "used": tokens, "size": 1_000_000})
    }

    fn call(name: &str, status: &str) -> Value {
        let kind = if status == "completed" { "tool_call_update" } else { "tool_call" };
        json!({"sessionUpdate": kind, "toolCallId": name, "name": name, "status": status})
    }

    fn after(habits: Habits, updates: &[Value]) -> AcpTurn {
        let mut turn = AcpTurn::default().next_turn(habits);
        for update in updates {
            turn.update(update);
        }
        turn
    }

    #[test]
    fn tokens_add_up_call_by_call_until_the_reply_tells_them() {
        let mut turn = after(AGY, &[used(0), used(1000), used(1200)]);
        assert_eq!(turn.tokens(), Some(Tokens { input: 1200, cached: 1000, ..Tokens::default() }));
        let usage = json!({"inputTokens": 1500, "cachedReadTokens": 600, "outputTokens": 100, "totalTokens": 2200});
        turn.reply(Ok(json!({ "usage": usage })));
        assert_eq!(
            turn.tokens(),
            Some(Tokens { input: 1500, cached: 600, output: 100, thinking: 0 })
        );

        let mut next = turn.next_turn(AGY);
        next.update(&used(1200));
        assert_eq!(next.tokens(), None);
    }

    #[test]
    fn another_agents_reports_of_one_model_call_count_once() {
        let updates = [used(900), used(1000), call("edit", "completed"), used(1200)];
        assert_eq!(after(Habits::default(), &updates).tokens().map(Tokens::total), Some(2200));
    }

    #[test]
    fn work_is_in_the_background_once_the_model_has_gone_on_without_it() {
        let says = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Started."}});
        let command = call("run_command", "in_progress");
        for (updates, expected) in [
            (vec![says.clone(), used(9)], Background::Idle),
            (vec![says.clone(), command.clone()], Background::Idle),
            (vec![command.clone(), says.clone()], Background::Awaited),
            (vec![command.clone(), says.clone(), used(9)], Background::OnlyToolsLeft),
            (vec![call("schedule", "in_progress")], Background::Awaited),
            (vec![call("invoke_subagent", "completed")], Background::Awaited),
            (vec![call("ask_question", "pending"), says.clone()], Background::Idle),
        ] {
            assert_eq!(after(AGY, &updates).background(), expected, "{updates:?}");
        }
        let older = Habits { keeps_turns_open: false, ..AGY };
        assert_eq!(after(older, &[command, says]).background(), Background::MayOutliveReply);
    }
}
