//! Constructed conversation databases, with the tables, journal and field numbers of Google's
//! engine. The messages are encoded here field by field, apart from the reader's `.proto`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use prost::encoding::{WireType, encode_key, encode_varint};
use rusqlite::Connection;
use serde_json::Value;

use crate::Sandbox;

const SCHEMA: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; BEGIN;
    PRAGMA user_version = 1;
    CREATE TABLE trajectory_meta (trajectory_id text PRIMARY KEY, cascade_id text);
    CREATE TABLE steps (idx integer PRIMARY KEY, step_payload blob);
    CREATE TABLE gen_metadata (idx integer PRIMARY KEY, data blob);
    CREATE TABLE trajectory_metadata_blob (id text PRIMARY KEY, data blob); COMMIT";

/// A protocol buffer. Of two values of a field the later wins, and two messages merge.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<u8>);

impl Fields {
    pub fn number(mut self, field: u32, value: u64) -> Self {
        encode_key(field, WireType::Varint, &mut self.0);
        encode_varint(value, &mut self.0);
        self
    }

    pub fn bytes(mut self, field: u32, value: impl AsRef<[u8]>) -> Self {
        encode_key(field, WireType::LengthDelimited, &mut self.0);
        encode_varint(value.as_ref().len() as u64, &mut self.0);
        self.0.extend(value.as_ref());
        self
    }

    /// A value inside messages: `[20, 1]` is field 1 of field 20.
    pub fn at(self, path: &[u32], value: impl AsRef<[u8]>) -> Self {
        match path {
            [] => self,
            [field] => self.bytes(*field, value),
            [field, rest @ ..] => self.bytes(*field, Self::default().at(rest, value)),
        }
    }

    /// A step that is done, and has no payload yet.
    pub fn step(step_type: u64) -> Self {
        Self::default().number(1, step_type).status(3)
    }

    /// 2 running, 3 done, 6 cancelled, 7 failed, 8 generating, 9 waiting.
    pub fn status(self, status: u64) -> Self {
        self.number(4, status)
    }

    pub fn prompt(text: &str) -> Self {
        Self::step(14).at(&[19, 2], text)
    }

    pub fn answer(text: &str) -> Self {
        Self::step(15).at(&[20, 1], text)
    }

    pub fn thinking(self, text: &str) -> Self {
        self.at(&[20, 3], text)
    }

    pub fn tool(step_type: u64, name: &str, arguments: &Value) -> Self {
        Self::step(step_type).at(&[5, 4, 2], name).at(&[5, 4, 3], arguments.to_string())
    }

    /// A tool's step as newer versions write it, with only the text of its result.
    pub fn generic(name: &str, arguments: &Value, result: &str) -> Self {
        Self::tool(132, name, arguments).at(&[140, 2, 1], result)
    }

    /// Puts a typed step into a generic one.
    pub fn wrapping(self, typed: Self) -> Self {
        self.at(&[140, 2, 6, 1], "type.googleapis.com/gemini_coder.Step").at(&[140, 2, 6, 2], typed)
    }

    pub fn command(line: &str, output: &str, exit_code: u64) -> Self {
        Self::tool(21, "run_command", &serde_json::json!({ "CommandLine": line }))
            .at(&[28, 21, 1], output)
            .bytes(28, Self::default().number(6, exit_code))
    }

    pub fn subagent(id: &str) -> Self {
        Self::tool(127, "invoke_subagent", &serde_json::json!({})).at(&[143, 10, 1], id)
    }
}

impl AsRef<[u8]> for Fields {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A conversation that is being written. Until it is dropped, all of it is in its `-wal` file.
pub struct Conversation {
    pub db: Connection,
    pub path: PathBuf,
    /// In seconds since 1970: when the next step is created. Each takes a second.
    pub clock: u64,
    /// Of the calls to come.
    pub model: &'static str,
    id: String,
    nanos: u64,
}

impl Conversation {
    /// 2026-12-01 at noon, UTC.
    pub const START: u64 = 1_796_126_400;

    /// `product` is a folder in `~/.gemini`, such as `antigravity-cli`.
    pub fn new(sandbox: &Sandbox, product: &str, id: &str) -> Self {
        Self::at(&Self::folder(sandbox, product).join(format!("{id}.db")), id)
    }

    /// Creates it, if need be.
    pub fn folder(sandbox: &Sandbox, product: &str) -> PathBuf {
        let folder = sandbox.home().join(".gemini").join(product).join("conversations");
        fs::create_dir_all(&folder).expect("a folder for conversations");
        folder
    }

    /// Goes on with the database, if there is one.
    pub fn at(path: &Path, id: &str) -> Self {
        let is_new = !path.metadata().is_ok_and(|file| file.len() > 0);
        let db = Connection::open(path).expect("a database");
        if is_new {
            db.execute_batch(SCHEMA).expect("its tables");
            db.execute("INSERT INTO trajectory_meta VALUES (?1, ?1)", [id]).expect("its id");
        }
        let (clock, model) = (Self::START, "gemini-3.8-flash");
        Self { db, path: path.into(), clock, model, id: id.into(), nanos: 0 }
    }

    /// Has the next step created at the present time.
    pub fn now(&mut self) -> &mut Self {
        let now = UNIX_EPOCH.elapsed().expect("a time after 1970");
        (self.clock, self.nanos) = (now.as_secs(), now.subsec_nanos().into());
        self
    }

    /// Field 7 is a workspace's URI, 5 the parent's id.
    pub fn about(&mut self, trajectory: Fields) -> &mut Self {
        let about = "REPLACE INTO trajectory_metadata_blob VALUES ('main', ?)";
        self.db.execute(about, [trajectory.0]).expect("its metadata");
        self
    }

    pub fn add(&mut self, step: Fields) -> &mut Self {
        let step = step.at(&[5, 1], self.time());
        self.clock += 1;
        self.db
            .execute(
                "INSERT INTO steps (idx, step_payload) VALUES (?, ?)",
                (self.next_index(), step.0),
            )
            .expect("a step");
        self
    }

    /// Adds a step with the input, cached and output tokens of the call that wrote it, which
    /// `gen_metadata` then has too.
    pub fn add_call(&mut self, step: Fields, [input, cached, output]: [u64; 3]) -> &mut Self {
        let usage = Fields::default().number(2, input).number(5, cached).number(3, output);
        let usage = usage.bytes(11, format!("{}-{}-{}", self.id, self.clock, self.nanos));
        let generation = Fields::default()
            .number(2, self.next_index().into())
            .at(&[1, 4], &usage)
            .at(&[1, 17, 2], &usage)
            .at(&[1, 9, 4], self.time())
            .at(&[1, 19], self.model);
        self.db
            .execute("INSERT INTO gen_metadata (data) VALUES (?)", [generation.0])
            .expect("a call");
        self.add(step.at(&[5, 9], usage))
    }

    /// A prompt and its answer.
    pub fn turn(&mut self, prompt: &str, answer: &str, tokens: [u64; 3]) -> &mut Self {
        self.add(Fields::prompt(prompt)).add_call(Fields::answer(answer), tokens)
    }

    /// Rewrites a step in place, with `more` merged into it.
    pub fn change(&mut self, index: u32, more: Fields) -> &mut Self {
        let read = "SELECT step_payload FROM steps WHERE idx = ?";
        let old: Vec<u8> = self.db.query_row(read, [index], |row| row.get(0)).expect("the step");
        let step = [old, more.0].concat();
        let write = "UPDATE steps SET step_payload = ? WHERE idx = ?";
        self.db.execute(write, (step, index)).expect("the new step");
        self
    }

    /// Deletes the steps from `index` on.
    pub fn rewind(&mut self, index: u32) -> &mut Self {
        self.db.execute("DELETE FROM steps WHERE idx >= ?", [index]).expect("a rewind");
        self
    }

    fn time(&self) -> Fields {
        Fields::default().number(1, self.clock).number(2, self.nanos)
    }

    pub(crate) fn next_index(&self) -> u32 {
        self.db.query_row("SELECT count(*) FROM steps", [], |row| row.get(0)).expect("the steps")
    }
}
