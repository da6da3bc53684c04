//! The end of a transcript, for a hook, whose cost must not grow with the conversation.
//!
//! Nothing is remembered between two reads, so a compaction that rewrites the file does no harm.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use perigee_base::files;
use serde_json::Value;

use super::transcript::{Line, request};
use crate::agy::native::FileEffect;

const MOST_BYTES: u64 = 256 << 10;

/// The last rows of a transcript, in the order of the file.
#[derive(Debug, Default)]
pub struct TranscriptTail {
    pub rows: Vec<TranscriptRow>,
}

#[derive(Debug, PartialEq)]
pub struct TranscriptRow {
    pub step: i64,
    /// To the second.
    pub at: Option<Timestamp>,
    pub kind: RowKind,
}

#[derive(Debug, PartialEq)]
pub enum RowKind {
    /// What the user typed.
    Prompt(String),
    /// A message that a hook or a program sent in the user's name.
    Injected(String),
    /// What the model said, and what each tool that it called does to files.
    Reply {
        text: String,
        tools: Vec<FileEffect>,
    },
    Other,
}

impl TranscriptTail {
    /// Reads the end of the file. One that is missing or unreadable has no rows.
    pub fn read(path: &Path) -> Self {
        Self::parse(&last_bytes(path).unwrap_or_default())
    }

    fn parse(bytes: &[u8]) -> Self {
        // The first line may have lost its start, and the last may not be whole yet.
        let text = files::decode(bytes);
        let lines = text.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok());
        Self { rows: lines.map(TranscriptRow::from).collect() }
    }

    /// The user's latest prompt, with its text.
    pub fn last_prompt(&self) -> Option<(&TranscriptRow, &str)> {
        self.rows.iter().rev().find_map(|row| match &row.kind {
            RowKind::Prompt(text) => Some((row, text.as_str())),
            _ => None,
        })
    }

    /// The latest thing that the model has said since the user's latest prompt.
    pub fn last_reply(&self) -> Option<&str> {
        let since = self.last_prompt().map_or(i64::MIN, |(prompt, _)| prompt.step);
        let latest_first = self.rows.iter().rev();
        let mut rows = latest_first.take_while(|row| !matches!(row.kind, RowKind::Prompt(_)));
        rows.find_map(|row| match &row.kind {
            RowKind::Reply { text, .. } if row.step > since => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether this text was sent in the user's name by something else.
    pub fn has_injected(&self, text: &str) -> bool {
        let is_it =
            |row: &TranscriptRow| matches!(&row.kind, RowKind::Injected(it) if it.trim() == text);
        self.rows.iter().any(is_it)
    }
}

impl From<Line> for TranscriptRow {
    fn from(line: Line) -> Self {
        let content = line.content.unwrap_or_default();
        let kind = match (line.r#type.as_str(), line.source.as_str()) {
            ("USER_INPUT", "USER_EXPLICIT") => RowKind::Prompt(request(&content).to_owned()),
            ("USER_INPUT", _) => RowKind::Injected(request(&content).to_owned()),
            ("PLANNER_RESPONSE", _) => {
                let mut tools = Vec::new();
                for mut call in line.tool_calls.unwrap_or_default() {
                    // The shorter kind of transcript has each argument as JSON inside a string.
                    for value in call.args.values_mut() {
                        if let Some(Ok(inner)) = value.as_str().map(serde_json::from_str::<String>)
                        {
                            *value = inner.into();
                        }
                    }
                    tools.push(FileEffect::of_tool(&call.name, &Value::Object(call.args)));
                }
                RowKind::Reply { text: content, tools }
            }
            _ => RowKind::Other,
        };
        Self { step: line.step_index, at: line.created_at, kind }
    }
}

fn last_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let found = path.metadata()?;
    // Opening a pipe would wait for ever.
    if found.is_file() {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(found.len().saturating_sub(MOST_BYTES)))?;
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn transcript(rows: &[(&str, &str, &str)]) -> String {
        let line = |(step, (kind, source, content)): (usize, &(&str, &str, &str))| {
            let row =
                json!({"step_index": step, "type": kind, "source": source, "content": content});
            format!("{row}\r\n")
        };
        rows.iter().enumerate().map(line).collect()
    }

    #[test]
    fn only_what_the_user_typed_is_a_prompt_and_only_what_follows_it_a_reply() {
        let mut rows = vec![
            ("USER_INPUT", "USER_EXPLICIT", "<USER_REQUEST>\nFirst\n</USER_REQUEST>\n<MORE/>"),
            ("PLANNER_RESPONSE", "MODEL", "One."),
            ("SYSTEM_MESSAGE", "SYSTEM", "Stop hook blocked termination: go on"),
            ("USER_INPUT", "SYSTEM_SDK", "Quota is low."),
            ("PLANNER_RESPONSE", "MODEL", "Two."),
        ];
        let tail = TranscriptTail::parse(transcript(&rows).as_bytes());
        assert_eq!(tail.last_prompt().map(|(row, text)| (row.step, text)), Some((0, "First")));
        assert_eq!(tail.last_reply(), Some("Two."));
        assert!(tail.has_injected("Quota is low.") && !tail.has_injected("First"));

        rows.push(("USER_INPUT", "USER_EXPLICIT", "Second"));
        assert_eq!(TranscriptTail::parse(transcript(&rows).as_bytes()).last_reply(), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_cut_anywhere_loses_only_the_row_that_it_is_in(said: String, cut: prop::sample::Index) {
            let first = transcript(&[("PLANNER_RESPONSE", "MODEL", &said)]);
            let whole = first.clone() + &transcript(&[("USER_INPUT", "USER_EXPLICIT", "Go")]);
            let tail = TranscriptTail::parse(&whole.as_bytes()[cut.index(first.len())..]);
            prop_assert_eq!(tail.last_prompt().map(|(_, text)| text), Some("Go"));
        }
    }
}
