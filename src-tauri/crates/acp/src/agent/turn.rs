//! What an ACP agent's messages in one turn mean. It does no I/O.

use std::collections::HashMap;

use perigee_antigravity::agy::{Warning, cause, spent_or_busy, warning};
use perigee_antigravity::wire::Tokens;
use perigee_base::{Code, Problem, Result};
use serde_json::Value;

use super::{Ending, Event, Permission};
use crate::rpc::Id;
use crate::text;

#[derive(Default)]
pub struct AcpTurn {
    is_agy: bool,
    /// The tools that have not ended. A request for permission may name one by its id alone.
    calls: HashMap<String, Value>,
    is_speaking: bool,
    /// `agy`'s latest warning, unless the model has answered since.
    trouble: Option<Ending>,
    pub tokens: Option<Tokens>,
}

impl AcpTurn {
    pub fn new(is_agy: bool) -> Self {
        Self { is_agy, ..Self::default() }
    }

    /// `None` for an update that is no sign of work.
    pub fn update(&mut self, update: &Value) -> Option<Event> {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => Some(self.chunk(text(&update["content"]["text"]))),
            "tool_call" | "tool_call_update" => {
                let (id, call) = (text(&update["toolCallId"]).to_owned(), self.call(update));
                let is_running = !["completed", "failed"].contains(&text(&call["status"]));
                let title = text(&call["title"]).to_owned();
                self.calls.extend(is_running.then(|| (id.clone(), call)));
                self.is_speaking = false;
                Some(Event::Tool { id, title, is_running })
            }
            "agent_thought_chunk" | "plan" => Some(Event::Stirs),
            _ => None,
        }
    }

    fn chunk(&mut self, chunk: &str) -> Event {
        let Some(warning) = warning(chunk).filter(|_| self.is_agy) else {
            self.trouble = None;
            let opens = !std::mem::replace(&mut self.is_speaking, true);
            return Event::Text { delta: chunk.into(), opens };
        };
        // That it gave up says less than why.
        if self.trouble.is_none() || warning != Warning::GaveUp {
            self.trouble = Ending::of_warning(warning, chunk);
        }
        Event::Stirs
    }

    pub fn request(&mut self, id: Id, params: &Value) -> Event {
        let call = self.call(&params["toolCall"]);
        let event = Event::Asks(Permission::new(id, &call, &params["options"]));
        self.calls.insert(text(&call["toolCallId"]).into(), call);
        event
    }

    /// What is known of the call, with what `news` adds.
    fn call(&mut self, news: &Value) -> Value {
        let mut call = self.calls.remove(text(&news["toolCallId"])).unwrap_or_default();
        for (key, value) in news.as_object().into_iter().flatten().filter(|it| !it.1.is_null()) {
            call[key] = value.clone();
        }
        call
    }

    pub fn reply(&mut self, reply: Result<Value>) -> Event {
        let failed = |message: &str| {
            Ending::Failed(Problem::new(Code::AgentError, message, "Look at the conversation."))
        };
        self.is_speaking = false;
        self.tokens = reply.as_ref().ok().and_then(|reply| tokens(&reply["usage"]));
        let ending = match reply {
            Ok(reply) => match text(&reply["stopReason"]) {
                "refusal" => failed("The model refused the prompt."),
                "cancelled" => failed("The agent cancelled its turn."),
                "max_tokens" | "max_turn_requests" => Ending::TimedOut,
                _ => Ending::Answered,
            },
            Err(problem) => spent_or_busy(&problem.message)
                .and_then(|warning| Ending::of_warning(warning, &cause(&problem.message)))
                .unwrap_or(Ending::Failed(problem)),
        };
        Event::Ended(self.trouble.take().unwrap_or(ending))
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |key: &str| usage[key].as_u64().filter(|&count| count < 1 << 48);
    Some(Tokens {
        input: count("inputTokens")? + count("cachedWriteTokens").unwrap_or(0),
        cached: count("cachedReadTokens").unwrap_or(0),
        output: count("outputTokens")?,
        thinking: count("thoughtTokens").unwrap_or(0),
    })
}
