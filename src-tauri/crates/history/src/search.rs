//! Finds text anywhere in a word or a sentence, whatever its letter case. Trigrams say which
//! conversations may have it, and their text decides.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;
use perigee_antigravity::conversation::Kind;
use perigee_base::{Code, Problem, Result};
use rusqlite::Connection;
use serde::Serialize;
use ts_rs::TS;

use crate::filter::IsWanted;
use crate::index::{Index, KINDS, OnProgress, PLACE_BITS, SkippedConversations};
use crate::trigrams::{self, fold};
use crate::{ConversationFilter, ConversationOrder, ConversationSummary, History, list};

const MOST_CHARACTERS: usize = 1000;
const SNIPPETS: usize = 3;
/// Bytes of context, which is fewer characters in the scripts that take more room.
const BEFORE: usize = 40;
const AFTER: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ConversationSearch")]
pub struct SearchResults {
    /// Unless they are ordered by tokens, those with the exact text come before those that only
    /// have all its words.
    pub conversations: Vec<SearchHit>,
    /// Whether the limit left any out.
    pub more: bool,
    #[serde(flatten)]
    pub skipped: SkippedConversations,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ConversationHit")]
pub struct SearchHit {
    #[serde(flatten)]
    pub summary: ConversationSummary,
    /// Empty if only the title or the project matched.
    pub snippets: Vec<Snippet>,
}

/// A match and its surroundings, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "ConversationSnippet")]
pub struct Snippet {
    /// The step's index.
    pub step: i64,
    pub kind: Kind,
    pub before: String,
    pub matched: String,
    pub after: String,
}

impl History {
    /// `text` has no syntax: every character stands for itself.
    pub fn search(
        &self,
        text: &str,
        filter: &ConversationFilter,
        progress: OnProgress,
    ) -> Result<SearchResults> {
        let text = SearchText::new(text)?;
        self.ask(progress, |index| text.find(index, filter, &|_| true))
    }
}

/// What is searched for, with its letter case folded.
pub struct SearchText(String);

impl SearchText {
    pub fn new(text: &str) -> Result<Self> {
        let folded = fold(text);
        if folded.trim().is_empty() || text.chars().count() > MOST_CHARACTERS {
            let message = format!("A search takes 1 to {MOST_CHARACTERS} characters.");
            return Err(Problem::new(Code::Usage, message, "Give a few words, a name or a path."));
        }
        Ok(Self(folded))
    }

    pub fn find(
        &self,
        index: &Index,
        filter: &ConversationFilter,
        is_wanted: IsWanted,
    ) -> rusqlite::Result<SearchResults> {
        let words: Vec<_> = self.0.split_whitespace().collect();
        let phrase = words.join(" ");
        let mut ways = match filter.order {
            ConversationOrder::LastActive => vec![vec![phrase.as_str()], words],
            ConversationOrder::MostTokens => vec![words],
        };
        ways.dedup();
        let (db, skipped) = (&index.db, index.skipped.clone());
        let mut found = SearchResults { conversations: Vec::new(), more: false, skipped };
        let mut shown = HashSet::new();
        for words in &ways {
            for key in filter.keys(db, Some(&trigrams::query(words)), is_wanted)? {
                let Some(snippets) = snippets(db, key, words)? else { continue };
                if !shown.insert(key) {
                    continue;
                }
                if found.conversations.len() == filter.most() {
                    return Ok(SearchResults { more: true, ..found });
                }
                found.conversations.push(SearchHit { summary: list::summary(db, key)?, snippets });
            }
        }
        Ok(found)
    }
}

/// `None` unless the conversation has all the words.
fn snippets(db: &Connection, key: i64, words: &[&str]) -> rusqlite::Result<Option<Vec<Snippet>>> {
    let mut passages =
        db.prepare_cached("SELECT step, kind, text FROM passages WHERE key >= ? AND key < ?")?;
    let mut rows = passages.query((key << PLACE_BITS, (key + 1) << PLACE_BITS))?;
    let (mut missing, mut snippets) = (words.to_vec(), Vec::new());
    while let Some(row) = rows.next()? {
        let text = row.get_ref(2)?.as_str()?;
        let folded = fold(text);
        let place = |word: &&str| {
            memmem::find(folded.as_bytes(), word.as_bytes()).map(|at| at..at + word.len())
        };
        let another =
            || if snippets.len() < SNIPPETS { words.iter().find_map(place) } else { None };
        let Some(matched) = missing.iter().find_map(place).or_else(another) else { continue };
        missing.retain(|word| place(word).is_none());
        let kind = row.get::<_, Option<u8>>(1)?.and_then(|kind| KINDS.get(usize::from(kind)));
        if let (Some(step), Some(&kind)) = (row.get(0)?, kind) {
            snippets.push(Snippet::new(step, kind, text, matched));
        }
        if missing.is_empty() && snippets.len() >= SNIPPETS {
            break;
        }
    }
    Ok(missing.is_empty().then_some(snippets))
}

impl Snippet {
    fn new(step: i64, kind: Kind, text: &str, matched: Range<usize>) -> Self {
        let start = text.ceil_char_boundary(matched.start.saturating_sub(BEFORE));
        let end = text.floor_char_boundary(matched.end + AFTER);
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let one_line = |text: &str| {
            let mut characters: Vec<_> =
                text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
            characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
            String::from_iter(characters)
        };
        Self {
            step,
            kind,
            before: cut(start > 0).to_owned() + one_line(&text[start..matched.start]).trim_start(),
            after: one_line(&text[matched.end..end]).trim_end().to_owned() + cut(end < text.len()),
            matched: one_line(&text[matched]),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str =
        r#"(a|B|ab|É|é|Σ|ς|İ|K|认|证|😀|OR|NEAR|["'*^:()\-\\%_]|[ \n\x00\u{3000}])"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

        #[test]
        fn a_search_finds_just_what_reading_every_text_would(
            texts in prop::collection::vec(prop::string::string_regex(&format!("{PIECES}{{0,30}}")).unwrap(), 8),
            from in 0_usize..20,
            length in 1_usize..7,
        ) {
            let query = fold(&texts[0].chars().skip(from).take(length).collect::<String>());
            let words: Vec<_> = query.split_whitespace().collect();
            if words.is_empty() {
                return Ok(());
            }
            let db = crate::index::of(&texts);
            let trigrams = trigrams::query(&words);
            let mut found = ConversationFilter::default().keys(&db, Some(&trigrams), &|_| true).unwrap();
            found.retain(|&key| snippets(&db, key, &words).unwrap().is_some());
            let has_all = |text: &String| words.iter().all(|word| fold(text).contains(word));
            let expected: Vec<_> = (1..).zip(&texts).filter(|it| has_all(it.1)).map(|it| it.0).collect();
            prop_assert_eq!(found[0], 1);
            prop_assert_eq!(found, expected);
        }
    }
}
