//! Gathers a turn's plans, thoughts and tool calls, in their order, until they are reported.

use std::hash::{DefaultHasher, Hash, Hasher};

use perigee_antigravity::conversation::{Kind, Status, Step};
use perigee_base::Result;
use perigee_ralph::run::feed::{FeedKind, FeedNews, FeedState, MAX_READ_BYTES};

use super::connection::{AgentEvent, EventSink};

#[derive(Default)]
pub struct FeedBuffer {
    unreported: Vec<FeedNews>,
    /// The thought that still grows.
    thought: Option<FeedNews>,
    /// The hash of the latest plan. A panel shows the same one at every look.
    plan: Option<u64>,
}

impl FeedBuffer {
    /// Adds a piece to the present thought, or begins one.
    pub fn add_to_thought(&mut self, piece: &str) {
        let mut thought = self.thought.take().unwrap_or_else(|| FeedNews {
            kind: FeedKind::Thought,
            id: uuid::Uuid::new_v4().to_string(),
            state: FeedState::Running,
            text: String::new(),
        });
        if !piece.is_empty() && thought.text.len() <= MAX_READ_BYTES {
            thought.text += piece;
            self.add(thought.clone());
        }
        self.thought = Some(thought);
    }

    /// Takes the latest thought as a panel shows it, which is all of it so far.
    pub fn show_thought(&mut self, shown: &str) {
        let known = self.thought.as_ref().map_or("", |thought| &thought.text);
        let added = shown.strip_prefix(known);
        if added.is_none() {
            self.end_thought();
        }
        self.add_to_thought(added.unwrap_or(shown));
    }

    pub fn end_thought(&mut self) {
        if let Some(thought) = self.thought.take_if(|thought| !thought.text.is_empty()) {
            self.add(FeedNews { state: FeedState::Done, ..thought });
        }
    }

    pub fn add_plan(&mut self, steps: &[String]) {
        let mut hasher = DefaultHasher::new();
        steps.hash(&mut hasher);
        let hash = hasher.finish();
        if self.plan.replace(hash) != Some(hash) {
            let (id, text) = (hash.to_string(), steps.join("\n"));
            self.add(FeedNews { kind: FeedKind::Plan, id, state: FeedState::Done, text });
        }
    }

    /// Notes how a call of the tool `name` stands. `subject` is its command, its file or its title.
    pub fn add_tool(&mut self, id: &str, name: &str, subject: &str, state: FeedState) {
        let text = match (name, subject) {
            ("", "") => "A tool with no name".to_owned(),
            (name, "") => name.to_owned(),
            (name, subject) if subject.contains(name) => subject.to_owned(),
            (name, subject) => format!("{name}: {subject}"),
        };
        self.add(FeedNews { kind: FeedKind::Tool, id: id.to_owned(), state, text });
    }

    /// Notes a step of Antigravity's conversation, if it is a thought or a tool call.
    pub fn add_step(&mut self, step: &Step) {
        let id = step.index.to_string();
        let exit_code = step.call.as_ref().and_then(|call| call.exit_code);
        let state = match step.status {
            Status::Unfinished | Status::Waiting => FeedState::Running,
            Status::Unknown => FeedState::Unknown,
            _ if step.kind == Kind::Thinking => FeedState::Done,
            Status::Done if exit_code.is_none_or(|code| code == 0) => FeedState::Done,
            Status::Done | Status::Cancelled | Status::Failed => FeedState::Failed,
        };
        match step.kind {
            Kind::Thinking => {
                self.add(FeedNews { kind: FeedKind::Thought, id, state, text: step.text.clone() });
            }
            Kind::Tool => {
                let name = step.tool.as_deref().unwrap_or_default();
                let subject = step.call.as_ref().and_then(|call| call.subject.as_deref());
                self.add_tool(&id, name, subject.unwrap_or_default(), state);
            }
            Kind::User | Kind::Assistant | Kind::Error => {}
        }
    }

    pub async fn report(&mut self, sink: &mut dyn EventSink) -> Result<()> {
        if self.unreported.is_empty() {
            return Ok(());
        }
        sink.report(AgentEvent::Feed(&std::mem::take(&mut self.unreported))).await
    }

    fn add(&mut self, news: FeedNews) {
        self.unreported.pop_if(|last| {
            last.state == FeedState::Running && last.kind == news.kind && last.id == news.id
        });
        self.unreported.push(news);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_thought_in_a_panel_is_one_entry() {
        let mut feed = FeedBuffer::default();
        for shown in ["", "Le", "Leap years", "Leap years", "Test", "Fix", ""] {
            feed.show_thought(shown);
        }
        let entries = Vec::from_iter(feed.unreported.iter().map(|it| (&*it.text, it.state)));
        assert_eq!(entries, ["Leap years", "Test", "Fix"].map(|text| (text, FeedState::Done)));
    }
}
