//! Reads a `prd.json`.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use perigee_base::words::{excerpt, unmasked_excerpt};

use super::model::{Entry, ListError, Parsed, require_few};
use super::{Edit, Task};

/// Keys are compared in lower case, without `_` and `-`.
const STORIES: &[&str] = &["userstories", "stories", "tasks"];
const PASSES: &[&str] = &["passes", "done", "completed"];
const DEPENDS_ON: &[&str] = &["dependson", "dependencies"];
/// What the agent is told of a story, after its title.
const DETAILS: [(&str, &str); 5] = [
    ("description", ""),
    ("details", ""),
    ("acceptancecriteria", "Acceptance criteria:\n"),
    ("steps", "Steps:\n"),
    ("notes", "Notes:\n"),
];
const NAMED_PRIORITIES: [&str; 4] = ["critical", "high", "medium", "low"];
const PROJECT_CHARS: usize = 2000;

pub fn parse(text: &str) -> Parsed<Vec<Entry>> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
            .map_err(|error| {
                ListError(format!("it is not JSON ({error})"), "Correct that place.")
            })?;
    let (stories, project) = match &parsed.value {
        Some(Value::Object(root)) => (field(root, STORIES), words(root, &["description"])),
        other => (other.as_ref(), None),
    };
    let Some(Value::Array(stories)) = stories else { return Ok(Vec::new()) };
    require_few(stories.elements.len())?;
    let project =
        project.map(|about| format!("The project: {}", unmasked_excerpt(&about, PROJECT_CHARS)));
    let entry = |(at, story): (usize, &Value)| {
        entry(text, story, at + 1, project.as_deref()).map_err(|ListError(what, fix)| {
            let line = text[..story.start()].matches('\n').count() + 1;
            ListError(format!("the task on line {line} {what}"), fix)
        })
    };
    stories.elements.iter().enumerate().map(entry).collect()
}

/// Ids may be places in the list, which an edit moves, so the title has a say.
pub fn find<'a>(entries: &'a [Entry], task: &Task) -> Option<&'a Entry> {
    let titled = || entries.iter().filter(|entry| entry.task.title == task.title);
    let has_id = |entry: &&Entry| entry.task.id == task.id;
    let is_named = |entry: &&Entry| entry.task.text.starts_with(&format!("{}: ", task.id));
    (titled().find(has_id))
        .or_else(|| entries.iter().filter(has_id).find(is_named))
        .or_else(|| if titled().count() == 1 { titled().next() } else { None })
}

fn entry(text: &str, story: &Value, number: usize, project: Option<&str>) -> Parsed<Entry> {
    let untitled = || ListError("has no title".into(), r#"Write it as {"id": "1", "title": "…"}."#);
    let story = story.as_object().ok_or_else(untitled)?;
    let title = words(story, &["title", "name", "description"]).ok_or_else(untitled)?;
    let id = words(story, &["id"]);

    let mut parts = vec![id.as_ref().map_or(title.clone(), |id| format!("{id}: {title}"))];
    for (key, heading) in DETAILS {
        let detail = match field(story, &[key]) {
            Some(Value::Array(list)) => {
                let items = list.elements.iter().map(|item| format!("- {}", shown(text, item)));
                items.collect::<Vec<_>>().join("\n")
            }
            None | Some(Value::NullKeyword(_)) => continue,
            Some(other) => shown(text, other),
        };
        if !detail.is_empty() && detail != title {
            parts.push(format!("{heading}{detail}"));
        }
    }
    parts.extend(project.map(str::to_owned));

    let check = match field(story, &["check"]) {
        None | Some(Value::NullKeyword(_) | Value::StringLit(_)) => words(story, &["check"]),
        Some(_) => {
            return Err(ListError("has a `check` that is no text".into(), "Give one command."));
        }
    };
    let depends_on = match field(story, DEPENDS_ON) {
        Some(Value::Array(list)) => list.elements.iter().map(|id| shown(text, id)).collect(),
        _ => words(story, DEPENDS_ON)
            .map_or(Vec::new(), |ids| ids.split(',').map(|id| id.trim().to_owned()).collect()),
    };
    let (done, toggle) = passes(text, story)?;
    let id = id.unwrap_or_else(|| number.to_string());
    let task = Task { id, title: unmasked_excerpt(&title, 200), text: parts.join("\n\n"), check };
    Ok(Entry { task, done, priority: priority(story)?, depends_on, toggle })
}

fn passes(text: &str, story: &Object) -> Parsed<(bool, Edit)> {
    let Some(value) = field(story, PASSES) else {
        let status = words(story, &["status"]).unwrap_or_default().to_lowercase();
        let done = ["done", "completed"].contains(&status.as_str());
        // It goes first, spaced like the key that is first now.
        let inside = &text[story.start() + 1..];
        let space = &inside[..inside.len() - inside.trim_ascii_start().len()];
        let range = story.start()..story.start() + 1;
        return Ok((done, Edit { range, text: format!("{{{space}\"passes\": {},", !done) }));
    };
    let written = &text[value.start()..value.end()];
    let done = match written.trim_matches(['"', '\'']).to_ascii_lowercase().as_str() {
        "true" | "1" => true,
        "false" | "0" | "null" => false,
        _ => {
            let what = format!("has {} for `passes`", excerpt(written, 40));
            return Err(ListError(what, "Write true or false."));
        }
    };
    Ok((done, Edit { range: value.start()..value.end(), text: (!done).to_string() }))
}

fn priority(story: &Object) -> Parsed<Option<f64>> {
    let Some(written) = words(story, &["priority"]) else { return Ok(None) };
    let named = NAMED_PRIORITIES.iter().position(|name| written.eq_ignore_ascii_case(name));
    let number = written.trim_start_matches(['p', 'P']).parse().ok();
    named.map(|rank| rank as f64).or(number).map(Some).ok_or_else(|| {
        let what = format!("has the priority \"{}\"", excerpt(&written, 40));
        ListError(what, "Write a number; the lowest goes first.")
    })
}

fn field<'a>(object: &'a Object<'a>, keys: &[&str]) -> Option<&'a Value<'a>> {
    let plain = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    let named = |key: &&str| object.properties.iter().rfind(|one| plain(one.name.as_str()) == *key);
    keys.iter().find_map(named).map(|property| &property.value)
}

/// A text or a number, unless it is blank.
fn words(object: &Object, keys: &[&str]) -> Option<String> {
    let words = match field(object, keys)? {
        Value::StringLit(text) => text.value.trim(),
        Value::NumberLit(number) => number.value,
        _ => "",
    };
    (!words.is_empty()).then(|| words.to_owned())
}

fn shown(text: &str, value: &Value) -> String {
    match value {
        Value::StringLit(string) => string.value.trim().to_owned(),
        other => text[other.start()..other.end()].to_owned(),
    }
}
