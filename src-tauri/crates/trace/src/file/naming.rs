//! What a call, or a file so far, tells of the conversation that it is about.

use perigee_antigravity::wire::{self, Purpose};

use super::name;
use crate::Call;

/// How much of a prompt is kept, to pair a conversation with the call that asks for its title.
const PROMPT_BYTES: usize = 1024;

const UNTITLED: &str = "Other calls";

#[derive(Default)]
pub struct Naming {
    session: Option<String>,
    prompt: Option<String>,
    title: Option<String>,
}

impl Naming {
    pub fn of(call: &Call) -> Self {
        let summary = call.head.summary.as_ref().filter(|summary| summary.root.is_none());
        let (Some(summary), Some(request)) = (summary, &call.request) else {
            return Self::default();
        };
        let answer = if summary.purpose == Purpose::Title { call.response.as_ref() } else { None };
        let title = answer.and_then(name::answered_title);
        let has_prompt = summary.purpose == Purpose::Agent || title.is_some();
        let prompt = if has_prompt { wire::prompt(request) } else { None };
        Self {
            session: wire::session(request).map(Into::into),
            prompt: prompt.map(|text| start(text, PROMPT_BYTES).into()),
            title,
        }
    }

    pub fn has_title(&self) -> bool {
        self.title.is_some()
    }

    /// Whether this call, which names no conversation, was made for that one. Older clients give
    /// no session, but a request for a title quotes the first prompt.
    pub fn serves(&self, conversation: &Self) -> bool {
        let Some(prompt) = &conversation.prompt else { return false };
        match (&self.session, &conversation.session, &self.prompt) {
            (Some(own), Some(its), _) => own == its,
            (_, _, Some(asked)) if self.has_title() && !conversation.has_title() => {
                asked.contains(start(prompt, PROMPT_BYTES / 2))
            }
            _ => false,
        }
    }

    /// What came first stays.
    pub fn learn(&mut self, news: Self) {
        self.session = self.session.take().or(news.session);
        self.prompt = self.prompt.take().or(news.prompt);
        self.title = self.title.take().or(news.title);
    }

    pub fn shown(&self) -> String {
        let words = || name::prompt_title(self.prompt.as_ref()?);
        self.title.clone().or_else(words).unwrap_or_else(|| UNTITLED.into())
    }
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
