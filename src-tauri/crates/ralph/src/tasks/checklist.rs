//! Reads a Markdown checklist. Each box is a task, and one with boxes below it comes after them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use perigee_base::words::{pattern, unmasked_excerpt};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::model::{Entry, ListError, Parsed, require_few};
use super::{Edit, Task};

const MAX_DEPTH: usize = 16;
const TITLE_CHARS: usize = 200;

/// What its writer meant as an open box, whether or not Markdown takes it for one.
static BOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[\s>&&[^\n]]*(?:(?:[-*+•–]|\d+[.)])[^\S\n]*)?(\[[^\S\n]*\])[^\S\n]*[^\s(\[]")
});
/// A line that names a check, and what follows the colon.
static CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t>*+_-]*((?i)check)[*_]*:[*_]*[ \t]*(\S)"));

/// A list item that the reader is inside.
struct Item {
    range: Range<usize>,
    /// The place of its box, whether that is ticked, and its number in the file.
    mark: Option<(Range<usize>, bool, usize)>,
    checks: Vec<String>,
}

#[derive(Default)]
struct Checklist {
    entries: Vec<Entry>,
    /// Fenced code and HTML, where nothing is a task.
    literal: Vec<Range<usize>>,
    /// Where each box begins.
    boxes: Vec<usize>,
    /// Where a check's command is not in backticks.
    bare_check: Option<usize>,
}

pub fn parse(text: &str) -> Parsed<Vec<Entry>> {
    Ok(read(&with_line_feeds(text))?.entries)
}

/// Parses a checklist.
///
/// Also refuses a line that would be passed over though it is meant as a task or a check.
pub fn parse_strictly(text: &str) -> Parsed<Vec<Entry>> {
    let text = &with_line_feeds(text);
    let list = read(text)?;
    let line = |at: usize| text[..at].matches('\n').count() + 1;
    let is_literal = |at: &usize| {
        let next = list.literal.partition_point(|range| range.end <= *at);
        list.literal.get(next).is_some_and(|range| range.contains(at))
    };
    let mut meant = BOX.captures_iter(text).filter_map(|found| Some(found.get(1)?.start()));
    if let Some(at) = meant.find(|at| list.boxes.binary_search(at).is_err() && !is_literal(at)) {
        let fix = "Write it as `- [ ] What to do`, indented no further than its list.";
        return Err(ListError(format!("line {} is not quite a checklist item", line(at)), fix));
    }
    if let Some(at) = list.bare_check {
        let message = format!("the check on line {} is not in backticks", line(at));
        return Err(ListError(message, "Write it as check: `npm test`."));
    }
    Ok(list.entries)
}

/// The entry that `task` has become, in a file that may have been edited since it was read.
pub fn find<'a>(entries: &'a [Entry], task: &Task, all: &[(&Task, bool)]) -> Option<&'a Entry> {
    let (number, occurrence) = task.id.split_once('#').unwrap_or((&task.id, "1"));
    let titled: Vec<&Entry> = entries.iter().filter(|at| at.task.title == task.title).collect();
    let alike: Vec<&Entry> =
        titled.iter().copied().filter(|at| at.task.text == task.text).collect();
    if let [only] = alike[..] {
        return Some(only);
    }
    // An agent likes to add "(done)" to a title, or to strike it out.
    let is_reworded = |entry: &&Entry| {
        entry.task.id == number
            && entry.task.title.contains(&task.title)
            && all.iter().all(|(other, _)| other.title != entry.task.title)
    };
    let same = titled.get(occurrence.parse::<usize>().ok()?.checked_sub(1)?).copied();
    same.or_else(|| entries.iter().find(is_reworded))
}

/// Ends every line with a line feed, and moves no character.
fn with_line_feeds(text: &str) -> String {
    if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") }
}

fn read(text: &str) -> Parsed<Checklist> {
    let labels: HashMap<usize, bool> = (CHECK.captures_iter(text))
        .filter_map(|found| Some((found.get(2)?.start(), &found[1] == "check")))
        .collect();
    let mut list = Checklist::default();
    let (mut items, mut heading) = (Vec::<Item>::new(), None);
    let mut titles = HashMap::<String, usize>::new();
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) if items.is_empty() => {
                heading = text[range].strip_prefix('#').map(|rest| rest.trim_start_matches('#'));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)) | Tag::HtmlBlock)
            | Event::InlineHtml(_) => list.literal.push(range),
            Event::Start(Tag::Item) if items.len() == MAX_DEPTH => {
                let message = format!("its lists are nested more than {MAX_DEPTH} deep");
                return Err(ListError(message, "Flatten them."));
            }
            Event::Start(Tag::Item) => items.push(Item { range, mark: None, checks: Vec::new() }),
            Event::TaskListMarker(done) => {
                let start = range.end - "[ ]".len();
                list.boxes.push(start);
                require_few(list.boxes.len())?;
                if let Some(item) = items.last_mut() {
                    item.mark = Some((start..range.end, done, list.boxes.len()));
                }
            }
            Event::Code(command) if labels.contains_key(&range.start) => {
                if let Some(task) = items.iter_mut().rfind(|item| item.mark.is_some()) {
                    task.checks.push(command.trim().to_owned());
                }
            }
            Event::Text(words) if words.starts_with("check:") && !items.is_empty() => {
                let is_fenced = list.literal.last().is_some_and(|code| code.contains(&range.start));
                let label = range.clone().find(|at| labels.get(at) == Some(&true));
                if !is_fenced {
                    list.bare_check = list.bare_check.or(label);
                }
            }
            Event::End(TagEnd::Item) => {
                let entry = items.pop().and_then(|item| entry(text, item, &items, heading));
                if let Some(mut entry) = entry {
                    let occurrence = titles.entry(entry.task.title.clone()).or_default();
                    *occurrence += 1;
                    if *occurrence > 1 {
                        entry.task.id += &format!("#{occurrence}");
                    }
                    list.entries.push(entry);
                }
            }
            _ => {}
        }
    }
    Ok(list)
}

fn entry(text: &str, item: Item, parents: &[Item], heading: Option<&str>) -> Option<Entry> {
    let title = title(text, &item);
    if title.is_empty() {
        return None;
    }
    let (mark, done, number) = item.mark?;
    let mut lines = text[mark.end..item.range.end].trim().lines().map(str::trim_end);
    let first = lines.next()?;
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.clone().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    let below = lines.map(|line| line.get(margin..).unwrap_or_default());
    let mut body = std::iter::once(first).chain(below).collect::<Vec<_>>().join("\n");

    let heading = heading.map(|heading| unmasked_excerpt(heading, TITLE_CHARS));
    let above: Vec<String> =
        heading.into_iter().chain(parents.iter().map(|item| self::title(text, item))).collect();
    if !above.is_empty() {
        body += &format!("\n\nThis is part of: {}", above.join(" > "));
    }
    let check = Some(item.checks.join(" && ")).filter(|check| !check.is_empty());
    let toggle =
        Edit { range: mark.start + 1..mark.end - 1, text: if done { " " } else { "x" }.into() };
    let task = Task { id: number.to_string(), title, text: body, check };
    Some(Entry { task, done, priority: None, depends_on: Vec::new(), toggle })
}

fn title(text: &str, item: &Item) -> String {
    let words = match &item.mark {
        Some((mark, ..)) => text.get(mark.end..item.range.end).unwrap_or_default(),
        None => text[item.range.clone()].trim_start().split_once(' ').unwrap_or_default().1,
    };
    let words = words.trim_start();
    let start = &words[..words.floor_char_boundary(8 * TITLE_CHARS)];
    unmasked_excerpt(start.lines().next().unwrap_or_default(), TITLE_CHARS)
}
