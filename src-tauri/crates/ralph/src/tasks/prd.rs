//! Reads a `prd.json`.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use perigee_base::words::{excerpt, unmasked_excerpt};

use super::model::{Entry, List, ListError, Omission, Parsed, State, line_of, require_few};
use super::prd_fields::{field, is_one_of, plain, shown, words};
use super::{Task, prd_state};

const STORIES: &[&str] = &["userstories", "stories", "tasks"];
const TITLES: &[&str] = &["title", "name", "description", "task", "story"];
const DEPENDS_ON: &[&str] = &["dependson", "dependencies"];
/// Fields that are for Perigee, or that the agent is told in another place.
const BOOKKEEPING: &[&str] = &["id", "check", "priority"];
const NAMED_PRIORITIES: [&str; 4] = ["critical", "high", "medium", "low"];
const PROJECT_CHARS: usize = 6000;

pub fn parse(text: &str) -> Parsed<List> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
            .map_err(|error| {
                ListError(format!("it is not JSON ({error})"), "Correct that place.")
            })?;
    let mut list = List::default();
    let (stories, project) = match &parsed.value {
        Some(Value::Object(root)) => {
            let stories = field(root, STORIES);
            for property in &root.properties {
                if stories.is_none_or(|stories| stories.start() != property.value.start()) {
                    let reason = "is outside the list of tasks";
                    name_unfinished(text, &property.value, reason, &mut list.omissions);
                }
            }
            (stories, project(text, root))
        }
        other => (other.as_ref(), None),
    };
    let Some(Value::Array(stories)) = stories else { return Ok(list) };
    require_few(stories.elements.len())?;
    for (at, story) in stories.elements.iter().enumerate() {
        let entry = entry(text, story, at + 1, project.as_deref());
        let entry = entry.map_err(|ListError(what, fix)| {
            ListError(format!("the task on line {} {what}", line_of(text, story.start())), fix)
        })?;
        if entry.state == State::Done {
            for inner in values_in(story) {
                name_unfinished(text, inner, "is part of a task that is done", &mut list.omissions);
            }
        }
        list.entries.push(entry);
    }
    Ok(list)
}

fn values_in<'a>(value: &'a Value<'a>) -> Vec<&'a Value<'a>> {
    match value {
        Value::Object(object) => object.properties.iter().map(|one| &one.value).collect(),
        Value::Array(array) => array.elements.iter().collect(),
        _ => Vec::new(),
    }
}

/// Names each object in `value` that has a title and says that it is open.
fn name_unfinished(text: &str, value: &Value, reason: &str, omissions: &mut Vec<Omission>) {
    if let Value::Object(object) = value
        && let Some(title) = words(object, TITLES)
        && prd_state::says_open(text, object)
    {
        let what = format!("\"{}\" is not worked on, as it {reason}", excerpt(&title, 200));
        omissions.push(Omission { start: value.start(), what });
        return;
    }
    for inner in values_in(value) {
        name_unfinished(text, inner, reason, omissions);
    }
}

/// What the file says outside its lists of tasks.
fn project(text: &str, root: &Object) -> Option<String> {
    let mut lines = Vec::new();
    for property in &root.properties {
        let about = shown(text, &property.value);
        if !is_one_of(property, STORIES) && !about.is_empty() {
            lines.push(format!("{}: {about}", property.name.as_str()));
        }
    }
    let about = unmasked_excerpt(&lines.join("; "), PROJECT_CHARS);
    (!about.is_empty()).then(|| format!("The project: {about}"))
}

fn entry(text: &str, story: &Value, number: usize, project: Option<&str>) -> Parsed<Entry> {
    let untitled = || ListError("has no title".into(), r#"Write it as {"id": "1", "title": "…"}."#);
    let story = story.as_object().ok_or_else(untitled)?;
    let title = words(story, TITLES).ok_or_else(untitled)?;
    let id = words(story, &["id"]);

    let mut parts = vec![id.as_ref().map_or(title.clone(), |id| format!("{id}: {title}"))];
    parts.extend(details(text, story, &title));
    parts.extend(project.map(str::to_owned));

    let check = match field(story, &["check"]) {
        None | Some(Value::NullKeyword(_) | Value::StringLit(_)) => words(story, &["check"]),
        Some(_) => {
            return Err(ListError(
                "has a `check` that is not a string".into(),
                "Give one command.",
            ));
        }
    };
    let depends_on = match field(story, DEPENDS_ON) {
        Some(Value::Array(list)) => list.elements.iter().map(|id| shown(text, id)).collect(),
        _ => words(story, DEPENDS_ON)
            .map_or(Vec::new(), |ids| ids.split(',').map(|id| id.trim().to_owned()).collect()),
    };
    let prd_state::Reading { state, tick, reopen } = prd_state::read(text, story)?;
    let id = id.unwrap_or_else(|| number.to_string());
    let task = Task { id, title: unmasked_excerpt(&title, 200), text: parts.join("\n\n"), check };
    let (start, priority) = (story.start(), priority(story)?);
    Ok(Entry { task, state, start, priority, depends_on, tick, reopen })
}

/// A paragraph for each field of a story that says something of the work.
fn details(text: &str, story: &Object, title: &str) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for property in &story.properties {
        let (detail, separator) = match &property.value {
            Value::Array(list) => {
                let items = list.elements.iter().map(|item| format!("- {}", shown(text, item)));
                (items.collect::<Vec<_>>().join("\n"), "\n")
            }
            other => (shown(text, other), " "),
        };
        let is_bookkeeping = is_one_of(property, BOOKKEEPING) || prd_state::is_state(property);
        if is_bookkeeping || detail.is_empty() || detail == title {
            continue;
        }
        let key = property.name.as_str();
        paragraphs.push(match plain(key).as_str() {
            "description" | "details" => detail,
            "acceptancecriteria" => format!("Acceptance criteria:{separator}{detail}"),
            _ => format!("{key}:{separator}{detail}"),
        });
    }
    paragraphs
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
