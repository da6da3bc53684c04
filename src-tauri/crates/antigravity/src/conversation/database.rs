//! A whole conversation, from its database.

use std::path::Path;

use prost::Message;
use rusqlite::Connection;

use super::calls::{self, Generation};
use super::model::given;
use super::row::{self, Row};
use super::snapshot::Database;
use super::{Conversation, Step, UnknownStep, Unreadable, fields, proto, uri};

const VERSION: i64 = 1;

/// `thin` may drop from each step what the caller does not need, before the next is read.
pub fn read(path: &Path, thin: fn(&mut Step)) -> Result<Conversation, Unreadable> {
    if path.is_file() && path.extension().is_some_and(|it| it == "pb") {
        return Err(Unreadable::Encrypted);
    }
    let mut conversation = Database::new(path).read(|db| conversation(db, thin))?;
    if conversation.id.is_empty() {
        conversation.id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(conversation)
}

/// The statement, if the database has what it names.
pub fn prepare<'a>(db: &'a Connection, sql: &str) -> Result<rusqlite::Statement<'a>, Unreadable> {
    if let Ok(statement) = db.prepare(sql) {
        return Ok(statement);
    }
    let has_tables = db.prepare("SELECT 1 FROM sqlite_schema")?.exists([])?;
    Err(if has_tables { Unreadable::Foreign } else { Unreadable::Empty })
}

fn conversation(db: &Connection, thin: fn(&mut Step)) -> Result<Conversation, Unreadable> {
    let mut it = Conversation::default();
    let version: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > VERSION {
        it.flaws.push(format!("its format, {version}, is newer than Perigee supports"));
    }
    match add_steps(db, &mut it, thin) {
        Err(why) if it.steps.is_empty() => return Err(why),
        Err(why) => it.flaws.push(format!("its last steps are missing, because {why}")),
        Ok(()) => {}
    }
    let mut generations = Vec::new();
    if add_generations(db, &mut generations) != Ok(true) {
        it.flaws.push("its list of model calls is damaged".into());
    }
    it.calls = calls::join(it.calls, generations);
    calls::attach(&it.calls, &mut it.steps);
    if it == Conversation::default() {
        return Err(Unreadable::Empty);
    }

    let id = db.query_row("SELECT cascade_id FROM trajectory_meta", [], |row| row.get(0));
    it.id = id.unwrap_or_default();
    let about = db.query_row("SELECT data FROM trajectory_metadata_blob", [], decode);
    let about: proto::Trajectory = about.ok().flatten().unwrap_or_default();
    let old = about.workspaces.into_iter().map(|workspace| workspace.uri);
    it.workspace = about.workspace_uris.into_iter().chain(old).find_map(|at| given(uri::path(&at)));
    it.parent = given(about.parent_conversation_id);
    it.created_at = fields::time(about.created_at).or(it.steps.iter().find_map(|step| step.at));
    Ok(it)
}

fn add_steps(
    db: &Connection,
    it: &mut Conversation,
    thin: fn(&mut Step),
) -> Result<(), Unreadable> {
    let mut senseless = 0;
    for row in prepare(db, &format!("{} ORDER BY idx", row::SELECT))?.query_map([], Row::read)? {
        let (index, Some(mut row)) = row? else {
            senseless += 1;
            continue;
        };
        for step in &mut row.steps {
            thin(step);
        }
        it.steps.extend(row.steps);
        it.calls.extend(row.call);
        // A later checkpoint sums up the work; it does not rename it.
        it.title = it.title.take().or(row.title);
        it.unknown_steps.extend(row.unknown_type.map(|step_type| UnknownStep { index, step_type }));
    }
    it.flaws
        .extend((senseless > 0).then(|| format!("{senseless} of its steps could not be decoded")));
    Ok(())
}

/// Whether every row made sense.
fn add_generations(db: &Connection, all: &mut Vec<Generation>) -> rusqlite::Result<bool> {
    let (mut rows, mut is_whole) =
        (db.prepare("SELECT data FROM gen_metadata ORDER BY idx")?, true);
    for generation in rows.query_map([], decode::<proto::Generation>)? {
        match generation? {
            Some(generation) => all.push(generation.into()),
            None => is_whole = false,
        }
    }
    Ok(is_whole)
}

fn decode<T: Message + Default>(row: &rusqlite::Row) -> rusqlite::Result<Option<T>> {
    Ok(row.get_ref(0)?.as_bytes().ok().and_then(|bytes| T::decode(bytes).ok()))
}
