//! Reads a Markdown checklist. Each box is a task, and one with boxes below it comes after them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use perigee_base::words::{excerpt, unmasked_excerpt};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::marks::{self, Checkbox};
use super::model::{Entry, List, ListError, Omission, Parsed, State, line_of, require_few};
use super::splice::Edit;
use super::surroundings::Surroundings;
use super::{Task, stray_boxes, task_checks};

const MAX_DEPTH: usize = 16;
const TITLE_CHARS: usize = 200;

/// A list item that has a box, or has one below it.
struct Item<'a> {
    range: Range<usize>,
    parent: Option<usize>,
    /// Where the list that it is an item of begins.
    list: usize,
    heading: Option<&'a str>,
    title: String,
    /// Its box, and the number of that in the file.
    checkbox: Option<(Checkbox, usize)>,
    checks: Vec<String>,
}

#[derive(Default)]
struct Outline<'a> {
    /// Each comes before those below it.
    items: Vec<Item<'a>>,
    /// The places in `items`, each after those below it.
    order: Vec<usize>,
    /// Each heading with all that is under it, if a box is.
    sections: Vec<Range<usize>>,
    fenced_code: Vec<Range<usize>>,
    html: Vec<Range<usize>>,
    /// Where each box begins.
    boxes: Vec<usize>,
    /// Where a check's command is not in backticks.
    bare_check: Option<usize>,
    /// Where code after "check:" was taken for part of a note, and that code.
    notes: Vec<(usize, String)>,
}

pub fn parse(text: &str, path: &Path) -> Parsed<List> {
    let outline = Outline::read(text)?;
    let mut list = List::default();
    add_entries(text, &outline, marks::is_from_kiro(text, path), &mut list);
    stray_boxes::note(text, &outline.boxes, &outline.fenced_code, &outline.html, &mut list);
    for (start, code) in &outline.notes {
        let code = excerpt(code, 80);
        let what = format!("`{code}` is not run, as the line reads as a note and not as a check");
        list.omissions.push(Omission { start: *start, what });
    }
    if let (None, Some(place)) = (&list.refusal, outline.bare_check) {
        let message = format!("the check on line {} is not in backticks", line_of(text, place));
        let fix = "Write it as check: `npm test`, or begin a note with another word.";
        list.refusal = Some(ListError(message, fix));
    }
    Ok(list)
}

impl<'a> Outline<'a> {
    fn read(text: &'a str) -> Parsed<Self> {
        let labels = task_checks::labels(text);
        let mut outline = Self::default();
        let (mut open_items, mut open_lists) = (Vec::<usize>::new(), Vec::new());
        let (mut open_sections, mut heading) = (Vec::new(), None);
        let mut begins_item = false;
        for (event, range) in Parser::new(text).into_offset_iter() {
            let is_words = !matches!(event, Event::End(_) | Event::Start(Tag::CodeBlock(_)));
            if std::mem::take(&mut begins_item) && is_words {
                outline.begin_item(text, range.start)?;
            }
            let task =
                open_items.iter().rfind(|at| outline.items[**at].checkbox.is_some()).copied();
            match event {
                Event::Start(Tag::Heading { level, .. }) if open_items.is_empty() => {
                    outline.end_sections(&mut open_sections, level, range.start);
                    open_sections.push((level, range.start));
                    let line = text[range].lines().next();
                    heading = line.map(|line| line.trim_start_matches('#'));
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    outline.fenced_code.push(range);
                }
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => outline.html.push(range),
                Event::Start(Tag::List(_)) => open_lists.push(range.start),
                Event::End(TagEnd::List(_)) => drop(open_lists.pop()),
                Event::Start(Tag::Item) if open_items.len() == MAX_DEPTH => {
                    let message = format!("its lists are nested more than {MAX_DEPTH} deep");
                    return Err(ListError(message, "Flatten them."));
                }
                Event::Start(Tag::Item) => {
                    outline.items.push(Item {
                        range,
                        parent: open_items.last().copied(),
                        list: open_lists.last().copied().unwrap_or_default(),
                        heading,
                        title: String::new(),
                        checkbox: None,
                        checks: Vec::new(),
                    });
                    open_items.push(outline.items.len() - 1);
                    begins_item = true;
                }
                Event::End(TagEnd::Item) => {
                    if let Some(at) = open_items.pop() {
                        outline.end_item(at);
                    }
                }
                Event::Code(code) if labels.contains_key(&range.start) => {
                    let Some(task) = task else { continue };
                    let is_lower_case = labels[&range.start];
                    if task_checks::is_command(code.trim(), &text[range.end..], is_lower_case) {
                        outline.items[task].checks.push(code.trim().to_owned());
                    } else if outline.items[task].is_unticked() {
                        outline.notes.push((range.start, code.to_string()));
                    }
                }
                Event::Text(words) if words.starts_with("check:") && !open_items.is_empty() => {
                    let code = outline.fenced_code.last();
                    if !code.is_some_and(|code| code.contains(&range.start)) {
                        let label = range.clone().find(|at| labels.get(at) == Some(&true));
                        outline.bare_check = outline.bare_check.or(label);
                    }
                }
                _ => {}
            }
        }
        outline.end_sections(&mut open_sections, HeadingLevel::H1, text.len());
        Ok(outline)
    }

    /// Reads the box and the title of the latest item, whose content begins at `start`.
    fn begin_item(&mut self, text: &str, start: usize) -> Parsed<()> {
        let Some(item) = self.items.last_mut() else { return Ok(()) };
        let checkbox = Checkbox::at(text, start);
        let words_start = checkbox.as_ref().map_or(start, |checkbox| checkbox.end);
        let words = text.get(words_start..item.range.end).unwrap_or_default().trim_start();
        let words = &words[..words.floor_char_boundary(8 * TITLE_CHARS)];
        item.title = unmasked_excerpt(words.lines().next().unwrap_or_default(), TITLE_CHARS);
        if let Some(checkbox) = checkbox {
            self.boxes.push(checkbox.range.start);
            item.checkbox = Some((checkbox, self.boxes.len()));
        }
        require_few(self.boxes.len())
    }

    fn end_item(&mut self, at: usize) {
        if self.items[at].checkbox.is_some() {
            self.order.push(at);
        } else if at + 1 == self.items.len() {
            self.items.pop();
        }
    }

    /// Ends the sections that a heading of this level ends.
    fn end_sections(
        &mut self,
        open: &mut Vec<(HeadingLevel, usize)>,
        level: HeadingLevel,
        end: usize,
    ) {
        while let Some((_, start)) = open.pop_if(|(inner, _)| *inner >= level) {
            if self.boxes.last().is_some_and(|last| *last >= start) {
                self.sections.push(start..end);
            }
        }
    }

    /// The items that hold `item`, the nearest first.
    fn parents(&self, item: &Item) -> impl Iterator<Item = &Item<'a>> {
        let places = std::iter::successors(item.parent, |at| self.items[*at].parent);
        places.map(|at| &self.items[at])
    }

    /// Where the lists begin that only explain the marks.
    fn legends(&self) -> Vec<usize> {
        let mut lists = HashMap::<usize, Vec<(&Checkbox, &str)>>::new();
        for item in &self.items {
            if let Some((checkbox, _)) = &item.checkbox {
                lists.entry(item.list).or_default().push((checkbox, &item.title));
            }
        }
        let has_bare_boxes = lists.values().flatten().any(|(one, _)| !one.is_in_backticks);
        lists.retain(|_, list| marks::is_legend(list, has_bare_boxes));
        lists.into_keys().collect()
    }
}

impl Item<'_> {
    fn is_unticked(&self) -> bool {
        self.checkbox.as_ref().is_some_and(|(checkbox, _)| !marks::is_tick(&checkbox.mark))
    }

    fn is_cancelled(&self, is_kiro: bool) -> bool {
        self.checkbox.as_ref().is_some_and(|(checkbox, _)| {
            checkbox.mark == "-" && checkbox.state(&self.title, is_kiro) != State::Open
        })
    }
}

fn add_entries(text: &str, outline: &Outline, is_kiro: bool, list: &mut List) {
    let item_ranges = outline.items.iter().map(|item| &item.range);
    let surroundings =
        Surroundings::new(text, item_ranges.chain(&outline.sections).cloned().collect());
    let legends = outline.legends();
    let mut occurrences = HashMap::<&str, usize>::new();
    for item in outline.order.iter().map(|at| &outline.items[*at]) {
        let Some((checkbox, number)) = &item.checkbox else { continue };
        let start = checkbox.range.start;
        if item.title.is_empty() {
            if item.is_unticked() {
                list.omissions.push(Omission { start, what: "a checkbox has no text".into() });
            }
            continue;
        }
        let mut state = checkbox.state(&item.title, is_kiro);
        let set_to = |text: &str| vec![Edit { range: checkbox.range.clone(), text: text.into() }];
        let tick = if state == State::Done { Vec::new() } else { set_to("[x]") };
        let reopen = if state == State::Open { Vec::new() } else { set_to("[ ]") };
        if state != State::Done && legends.contains(&item.list) {
            state = State::SetAside("seems only to explain a mark".into());
        } else if state == State::Open && outline.parents(item).any(|one| one.is_cancelled(is_kiro))
        {
            state = State::SetAside("is part of a task that is marked [-]".into());
        }

        let occurrence = occurrences.entry(&item.title).or_default();
        *occurrence += 1;
        let task = Task {
            id: if *occurrence == 1 {
                number.to_string()
            } else {
                format!("{number}#{occurrence}")
            },
            title: item.title.clone(),
            text: own_text(text, outline, item, checkbox) + &surroundings.of(&item.range),
            check: Some(item.checks.join(" && ")).filter(|check| !check.is_empty()),
        };
        let depends_on = Vec::new();
        list.entries.push(Entry { task, state, start, priority: None, depends_on, tick, reopen });
    }
}

/// All of an item's text, and the titles of what it is a part of.
fn own_text(text: &str, outline: &Outline, item: &Item, checkbox: &Checkbox) -> String {
    let mut lines = text[checkbox.end..item.range.end].trim().lines().map(str::trim_end);
    let first = lines.next().unwrap_or_default();
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.clone().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    let below = lines.map(|line| line.get(margin..).unwrap_or_default());
    let mut body = std::iter::once(first).chain(below).collect::<Vec<_>>().join("\n");
    if checkbox.is_optional {
        body += "\n\nThe list marks this task as optional.";
    }

    let mut above: Vec<String> = outline.parents(item).map(|parent| parent.title.clone()).collect();
    if let Some(heading) = item.heading {
        let start = &heading[..heading.floor_char_boundary(8 * TITLE_CHARS)];
        above.push(unmasked_excerpt(start, TITLE_CHARS));
    }
    above.reverse();
    if !above.is_empty() {
        body += &format!("\n\nThis is part of: {}", above.join(" > "));
    }
    body
}
