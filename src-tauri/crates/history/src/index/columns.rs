//! How keys, kinds, times and tokens are held in the index's columns.

use jiff::Timestamp;
use perigee_antigravity::conversation::Kind;
use perigee_antigravity::wire::Tokens;
use rusqlite::Row;

/// The low bits of a passage's key, which hold its place in its conversation.
pub const PLACE_BITS: u32 = 24;

pub const KINDS: [Kind; 5] = [Kind::User, Kind::Assistant, Kind::Thinking, Kind::Tool, Kind::Error];

pub fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?).unwrap_or_default())
}

/// Reads the tokens from the four columns that begin at `first`.
pub fn tokens(row: &Row, first: usize) -> rusqlite::Result<Option<Tokens>> {
    let Some(input) = row.get::<_, Option<u32>>(first)?.map(u64::from) else { return Ok(None) };
    let next = |offset| row.get::<_, u32>(first + offset).map(u64::from);
    Ok(Some(Tokens { input, cached: next(1)?, output: next(2)?, thinking: next(3)? }))
}
