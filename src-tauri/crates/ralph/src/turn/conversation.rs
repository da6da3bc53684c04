//! What a run knows of its conversation, and how it tells it from the user's others.

use perigee_antigravity::panel::PanelSnapshot;
use serde::{Deserialize, Serialize};

use crate::run::Sent;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConversationState {
    pub delivery: Delivery,
    /// Antigravity's id for it, once that is known.
    #[serde(rename = "conversation")]
    pub id: Option<String>,
    /// Earlier prompts of the run went to other conversations.
    pub(super) since: Sent,
    /// Antigravity has restarted since the conversation was last seen.
    pub(super) restarted: bool,
    /// `None` until the first prompt has arrived.
    pub(super) known: Option<KnownConversation>,
    /// Background tasks that were waited for once, and are not again.
    pub(super) outwaited: Vec<String>,
    pub(super) left_blocked: bool,
}

/// How far the prompt of this iteration has got.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    #[default]
    NotYet,
    /// Saved before Send is clicked, with what the panel showed until then. From here on only
    /// the panel can tell whether it went.
    Clicked {
        progress: String,
    },
    Arrived,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct KnownConversation {
    id: Option<String>,
    title: Option<String>,
    /// Tells the latest user message, which the user may have added, from others.
    last_message: Option<u64>,
}

/// The latest reading of the run's conversation.
#[derive(Default)]
pub(super) struct LastReading {
    pub progress: String,
    pub answer: Option<String>,
    /// The agent was working, and nothing else has been seen since.
    pub working: bool,
}

impl LastReading {
    /// All that there is to go by in the Agent Manager, which shows no title either.
    fn is_continued_by(&self, reading: &PanelSnapshot) -> bool {
        let answers = self.answer.as_ref().zip(reading.answer.as_ref());
        self.working && (reading.working || answers.is_some_and(|(old, new)| new.starts_with(old)))
    }
}

impl ConversationState {
    /// A conversation that is yet to be opened, by a prompt later than `last`.
    pub fn after(last: Sent) -> Self {
        Self { since: Sent { attempt: last.attempt + 1, ..last }, ..Self::default() }
    }

    /// Whether the agent has seen none of the run's prompts in it.
    pub fn is_new(&self) -> bool {
        self.known.is_none() && self.id.is_none()
    }

    /// Whether the panel shows the conversation of `run`.
    ///
    /// `last` is what that conversation showed last. Most panels give no id, and unload old
    /// messages, so a long turn can show none of our markers.
    pub(super) fn is_showing(
        &self,
        run: &str,
        reading: &PanelSnapshot,
        last: &LastReading,
    ) -> bool {
        let place = &reading.place;
        let ids = self.known.as_ref().and_then(|known| known.id.as_ref()).zip(place.id.as_ref());
        if let Some((ours, shown)) = ids {
            return ours == shown;
        }
        if let Some(latest) = place.messages.iter().filter_map(|text| Sent::of(text, run)).max() {
            return latest >= self.since;
        }
        if place.blank {
            return false;
        }
        let Some(known) = &self.known else { return false };
        let unchanged = !last.progress.is_empty() && reading.progress == last.progress;
        let same_title = place.title == known.title;
        match place.messages.last() {
            Some(message) => {
                Some(checksum(message)) == known.last_message && (same_title || unchanged)
            }
            None if place.title.is_some() => same_title || unchanged,
            None => unchanged || (same_title && last.is_continued_by(reading)),
        }
    }

    /// Notes what identifies the conversation that is showing, which must be ours.
    pub(super) fn learn(&mut self, reading: &PanelSnapshot) {
        let (known, place) = (self.known.get_or_insert_default(), &reading.place);
        known.id = place.id.clone().or(known.id.take());
        known.title.clone_from(&place.title);
        self.id = known.id.clone().or(self.id.take());
        self.restarted = false;
        known.last_message =
            place.messages.last().map(|text| checksum(text)).or(known.last_message);
    }
}

/// The same in every release, and keeps the user's words out of the store.
fn checksum(text: &str) -> u64 {
    text.bytes().fold(0, |sum, byte| sum.wrapping_mul(257).wrapping_add(byte.into()))
}
