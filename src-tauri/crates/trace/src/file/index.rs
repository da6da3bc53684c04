//! Lists the records of a file as its lines are read, and ties each delta to its base.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use perigee_antigravity::wire::{self, Purpose, Summary};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::Value;
use serde_json::value::RawValue;

use super::damage::damage;
use super::entry::{Dialect, Entry, Form, ORPHANED, Span, Stored};
use super::record::{FIELDS, FORMAT, REQUEST, RESPONSE};
use super::{name, original};
use crate::recorder::secrets;
use crate::{Call, CallOverview};

pub struct Index {
    pub entries: Vec<Entry>,
    pub titles: Titles,
    pub too_new: bool,
    places_by_id: HashMap<u64, usize>,
    replay: original::Replay,
}

/// What a file could be called, the best first.
#[derive(Default)]
pub struct Titles {
    given: Option<String>,
    in_name: Option<String>,
    prompt: Option<String>,
    file: String,
}

/// The fields that tie a record into its file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordLinks {
    id: Option<u64>,
    title: Option<String>,
    base: HashMap<String, u64>,
}

impl Index {
    pub fn new(path: &Path) -> Self {
        let named = name::parse(path);
        let titles = Titles {
            in_name: named.and_then(|(_, title)| title).map(Into::into),
            file: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            ..Titles::default()
        };
        let replay = original::Replay::new(named.map(|(begun, _)| begun));
        Self { entries: Vec::new(), titles, too_new: false, places_by_id: HashMap::new(), replay }
    }

    /// Takes the line that begins at `offset`, or says what is wrong with it. Bodies are only
    /// checked and skipped, unless another tool wrote them and left out the summary.
    pub fn add(
        &mut self,
        text: &[u8],
        offset: u64,
        line: u64,
        in_page: bool,
    ) -> Result<(), String> {
        let mut object: BTreeMap<String, &RawValue> =
            serde_json::from_slice(text).map_err(damage)?;
        let dialect = match object.get("format").and_then(|raw| raw.get().parse().ok()) {
            Some(..=FORMAT) => Dialect::Perigee,
            Some(format) => {
                self.too_new = true;
                return Err(format!("It is in format {format}. Update Perigee to read it."));
            }
            None if in_page => Dialect::Original,
            None => Dialect::Plain,
        };
        let raw = FIELDS.map(|name| object.remove(name));
        let pairs = || MapDeserializer::new(object.iter().map(|(key, &raw)| (key.as_str(), raw)));
        let head = CallOverview::deserialize(pairs()).map_err(damage)?;
        let whole = |raw: &RawValue| {
            let offset = offset + (raw.get().as_ptr().addr() - text.as_ptr().addr()) as u64;
            let span = Span { offset, length: raw.get().len() };
            Stored { span, form: Form::Whole, last_used_by: None }
        };
        let mut entry = Entry { head, line, dialect, fields: raw.map(|raw| raw.map(whole)) };
        if dialect == Dialect::Perigee {
            self.tie(&mut entry, RecordLinks::deserialize(pairs()).map_err(damage)?);
        } else {
            let body = |at: usize| raw[at].map(|raw| dialect.parse(raw.get())).transpose();
            self.adopt(&mut entry, [body(REQUEST)?, body(RESPONSE)?]);
        }
        let place = self.entries.len();
        for (field, stored) in entry.fields.iter().enumerate() {
            if let Some(Stored { form: Form::Delta(base), .. }) = stored
                && let Some(base) = &mut self.entries[*base].fields[field]
            {
                base.last_used_by = Some(place);
            }
        }
        self.entries.push(entry);
        Ok(())
    }

    /// Adds an entry with no bodies, for calls that are missing at the end of the file.
    pub fn add_gap(&mut self, head: CallOverview, line: u64) {
        self.entries.push(Entry { head, line, dialect: Dialect::Perigee, fields: [None; 4] });
    }

    pub fn note_damage(&mut self) {
        self.replay.note_damage();
    }

    /// The root conversation, if Perigee wrote the file for one. The original mixes them.
    pub fn conversation(&self) -> Option<&str> {
        let own = self.entries.iter().take_while(|entry| entry.dialect == Dialect::Perigee);
        own.filter_map(|entry| entry.head.summary.as_ref()).find_map(Summary::root_conversation)
    }

    fn tie(&mut self, entry: &mut Entry, links: RecordLinks) {
        for (at, name) in FIELDS.into_iter().enumerate() {
            let Some(id) = links.base.get(&format!("/{name}")) else { continue };
            let Some(stored) = &mut entry.fields[at] else { continue };
            let base = self.places_by_id.get(id).filter(|&&base| {
                self.entries[base].fields[at].is_some_and(|base| base.form != Form::Orphan)
            });
            stored.form = base.map_or(Form::Orphan, |&base| Form::Delta(base));
            if base.is_none() {
                entry.head.incomplete = Some(ORPHANED.into());
            }
        }
        self.places_by_id.extend(links.id.map(|id| (id, self.entries.len())));
        self.titles.given = links.title.or(self.titles.given.take());
    }

    /// Gives another tool's record the head that Perigee would have written.
    fn adopt(&mut self, entry: &mut Entry, bodies: [Option<Value>; 2]) {
        let [request, response] = match entry.dialect {
            Dialect::Original => self.replay.add(entry, self.entries.len(), bodies),
            _ => &bodies,
        };
        let events = response.as_ref().and_then(original::events);
        let (request, response) = (request.as_ref(), events.as_ref().or(response.as_ref()));
        let mut call = Call { head: entry.head.clone(), ..Call::default() };
        let summary = call.head.summary.take();
        call.head.summary =
            summary.or_else(|| wire::summarize(&call.head.endpoint, request, response));
        match call.head.summary.as_ref().map(|summary| summary.purpose) {
            Some(Purpose::Title) if self.titles.given.is_none() => {
                self.titles.given = response.and_then(name::answered_title);
            }
            Some(Purpose::Agent) if self.titles.prompt.is_none() => {
                self.titles.prompt = request.and_then(wire::prompt).and_then(name::prompt_title);
            }
            _ => {}
        }
        secrets::remove(&mut call);
        entry.head = call.head;
    }
}

impl Titles {
    pub fn best(&self) -> &str {
        let known = self.given.as_ref().or(self.in_name.as_ref()).or(self.prompt.as_ref());
        known.unwrap_or(&self.file)
    }
}
