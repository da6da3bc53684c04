//! Whether a task in JSON is open, done or set aside, and what changes that.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use perigee_base::words::excerpt;

use super::model::{ListError, Parsed, State};
use super::prd_fields::{field, is_one_of, plain, shown};
use super::splice::Edit;

const PASSES: &[&str] = &["passes", "done", "completed"];
/// Keys that mean the same as [`PASSES`] where their value is true or false.
const OTHER_PASSES: &[&str] =
    &["complete", "passed", "finished", "isdone", "iscomplete", "iscompleted"];
const STATUS: &[&str] = &["status", "state"];

const DONE: &str = "done complete completed finished pass passed passes passing closed resolved \
    implemented merged shipped verified fixed success succeeded true";
const OPEN: &str = "pending todo open new inprogress doing active started notstarted ready \
    backlog planned queued wip running fail failed failing incomplete notdone false";
/// These also count as keys, with the value true.
const SET_ASIDE: &str = "cancelled canceled skip skipped deferred postponed blocked onhold paused \
    wontdo wontfix rejected dropped abandoned obsolete superseded duplicate archived removed \
    deleted outofscope";

pub struct Reading {
    pub state: State,
    pub tick: Vec<Edit>,
    pub reopen: Vec<Edit>,
}

pub fn is_state(property: &ObjectProp) -> bool {
    let is_word = matches!(property.value, Value::StringLit(_));
    is_one_of(property, PASSES) || (is_word && is_one_of(property, &["status"]))
}

/// Whether the object has a field that says that it is yet to be done.
pub fn says_open(text: &str, object: &Object) -> bool {
    let says_something = passes_field(object).is_some() || is_among(&status(text, object), OPEN);
    says_something && read(text, object).is_ok_and(|reading| reading.state == State::Open)
}

/// `passes` decides whether a task is done, and without it the status.
pub fn read(text: &str, story: &Object) -> Parsed<Reading> {
    let passes = passes_field(story).map(|value| truth(text, value)).transpose()?;
    let status = status(text, story);
    let is_done = passes.unwrap_or_else(|| is_among(&status, DONE));
    let is_unknown = !status.is_empty() && !is_among(&status, DONE) && !is_among(&status, OPEN);

    let (mut reason, mut reopen) = (None, Vec::new());
    if let Some(value) = status_field(story)
        && (is_among(&status, SET_ASIDE) || (is_unknown && passes.is_none()))
    {
        reason = Some(format!("has the status \"{}\"", excerpt(&status, 40)));
        reopen.push(replacement(value, "\"pending\""));
    }
    for property in &story.properties {
        let key = property.name.as_str();
        let is_set = matches!(&property.value, Value::BooleanLit(flag) if flag.value);
        if is_set && is_among(key, SET_ASIDE) {
            reason = Some(format!("has `{key}` set"));
            reopen.push(replacement(&property.value, "false"));
        }
    }
    if is_done {
        reopen.push(set_passes(text, story, false));
        return Ok(Reading { state: State::Done, tick: Vec::new(), reopen });
    }
    let state = reason.map_or(State::Open, State::SetAside);
    Ok(Reading { state, tick: vec![set_passes(text, story, true)], reopen })
}

fn is_among(name: &str, names: &str) -> bool {
    // A status may come with a sign, as in "✅ Done".
    let name = plain(name.trim_matches(|character: char| !character.is_alphanumeric()));
    names.split(' ').any(|one| one == name)
}

fn passes_field<'a>(story: &'a Object<'a>) -> Option<&'a Value<'a>> {
    let is_flag = |value: &&Value| matches!(value, Value::BooleanLit(_));
    field(story, PASSES).or_else(|| field(story, OTHER_PASSES).filter(is_flag))
}

fn status_field<'a>(story: &'a Object<'a>) -> Option<&'a Value<'a>> {
    field(story, STATUS).filter(|value| matches!(value, Value::StringLit(_) | Value::BooleanLit(_)))
}

fn status(text: &str, story: &Object) -> String {
    status_field(story).map(|value| shown(text, value)).unwrap_or_default()
}

fn truth(text: &str, value: &Value) -> Parsed<bool> {
    let written = &text[value.start()..value.end()];
    match written.trim_matches(['"', '\'']).to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" | "null" => Ok(false),
        _ => {
            let what = format!("has {} for `passes`", excerpt(written, 40));
            Err(ListError(what, "Write true or false."))
        }
    }
}

fn set_passes(text: &str, story: &Object, passes: bool) -> Edit {
    if let Some(value) = passes_field(story) {
        return replacement(value, &passes.to_string());
    }
    // It goes first, spaced like the key that is first now.
    let inside = &text[story.start() + 1..];
    let space = &inside[..inside.len() - inside.trim_ascii_start().len()];
    let range = story.start()..story.start() + 1;
    Edit { range, text: format!("{{{space}\"passes\": {passes},") }
}

fn replacement(value: &Value, text: &str) -> Edit {
    Edit { range: value.start()..value.end(), text: text.into() }
}
