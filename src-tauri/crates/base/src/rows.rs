//! Our types as columns of the store.

use std::fmt;

use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::words::excerpt;

/// The result of a query in which each row is read by itself.
pub struct Rows<T> {
    pub readable: Vec<T>,
    pub unreadable: Vec<UnreadableRow>,
}

/// A row that is damaged, or that a newer Perigee wrote. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnreadableRow {
    table: &'static str,
    /// The run that it is, or that it belongs to.
    run: Option<String>,
    cause: String,
}

/// Runs a query on `table`. A row that `read` fails on is set aside, and hides no other.
pub fn read_each<T>(
    db: &Connection,
    table: &'static str,
    sql: &str,
    params: impl Params,
    read: impl Fn(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Rows<T>> {
    let mut result = Rows { readable: Vec::new(), unreadable: Vec::new() };
    let mut statement = db.prepare(sql)?;
    let mut rows = statement.query(params)?;
    while let Some(row) = rows.next()? {
        match read(row) {
            Ok(value) => result.readable.push(value),
            Err(error) => result.unreadable.push(UnreadableRow::new(table, row, &error)),
        }
    }
    Ok(result)
}

impl UnreadableRow {
    fn new(table: &'static str, row: &Row, error: &rusqlite::Error) -> Self {
        let run = row.get(if table == "runs" { "id" } else { "run_id" }).ok();
        let cause = match error {
            rusqlite::Error::FromSqlConversionFailure(_, _, cause) => cause.to_string(),
            other => other.to_string(),
        };
        Self { table, run, cause: excerpt(&cause, 200) }
    }
}

impl fmt::Display for UnreadableRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.table, &self.run) {
            ("runs", Some(run)) => write!(f, "Run {run}")?,
            (table, Some(run)) => write!(f, "One of the {table} of run {run}")?,
            (table, None) => write!(f, "One of the stored {table}")?,
        }
        write!(f, " cannot be read ({}).", self.cause)
    }
}

/// The name of an enum's case, or a time, as it is in JSON but without the quotes.
pub fn word(value: impl Serialize) -> Option<String> {
    serde_json::to_value(value).ok()?.as_str().map(str::to_owned)
}

pub fn json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|e| rusqlite::Error::ToSqlConversionFailure(e.into()))
}

pub fn from_word<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    let text: Option<String> = row.get(column)?;
    serde_json::from_value(text.map_or(Value::Null, Value::String))
        .map_err(|error| unreadable(column, &error))
}

pub fn from_json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    let text: Option<String> = row.get(column)?;
    serde_json::from_str(text.as_deref().unwrap_or("null"))
        .map_err(|error| unreadable(column, &error))
}

fn unreadable(column: &str, error: &serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, format!("{column}: {error}").into())
}
