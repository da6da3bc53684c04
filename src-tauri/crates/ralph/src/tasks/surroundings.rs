//! What a Markdown file says around a task: its headings, the text under them and its parent
//! items, without the other tasks.

use std::cmp::Reverse;
use std::ops::Range;

const INTRODUCTION: &str = "\n\nAround this task, the list says:\n\n";
const THIS_TASK: &str = "(this task)";
const MORE: &str = "[… more in the list's file …]";
/// Of more than this, what is nearest to the task is kept.
const BYTES_BEFORE: usize = 8000;
const BYTES_AFTER: usize = 4000;

/// A task's text without what [`Surroundings::of`] gave, which changes with any note in the file.
pub fn without(task_text: &str) -> &str {
    task_text.split_once(INTRODUCTION).map_or(task_text, |(own, _)| own)
}

/// The file, or a section or list item with a box in it.
struct Scope {
    range: Range<usize>,
    parent: Option<usize>,
    /// Its text that is in no inner scope.
    prose: Vec<Range<usize>>,
}

pub struct Surroundings<'a> {
    text: &'a str,
    /// In the order in which they begin, the outer before the inner.
    scopes: Vec<Scope>,
}

impl<'a> Surroundings<'a> {
    /// `ranges` are the sections and the list items that hold a box.
    pub fn new(text: &'a str, mut ranges: Vec<Range<usize>>) -> Self {
        ranges.push(0..text.len());
        ranges.sort_by_key(|range| (range.start, Reverse(range.end)));
        ranges.dedup();
        let mut all = Self { text, scopes: Vec::new() };
        let (mut open, mut reached) = (Vec::<usize>::new(), 0);
        for range in ranges {
            while let Some(&inner) = open.last() {
                let end = all.scopes[inner].range.end;
                all.add_prose(inner, &mut reached, end.min(range.start));
                if end >= range.end {
                    break;
                }
                open.pop();
            }
            all.scopes.push(Scope { range, parent: open.last().copied(), prose: Vec::new() });
            open.push(all.scopes.len() - 1);
        }
        while let Some(inner) = open.pop() {
            all.add_prose(inner, &mut reached, all.scopes[inner].range.end);
        }
        all
    }

    fn add_prose(&mut self, scope: usize, reached: &mut usize, end: usize) {
        let prose = self.text.get(*reached..end).unwrap_or_default();
        if prose.contains(char::is_alphanumeric) {
            self.scopes[scope].prose.push(*reached..end);
        }
        *reached = end.max(*reached);
    }

    /// What to add to the text of the task whose list item has this range.
    pub fn of(&self, item: &Range<usize>) -> String {
        let key = |range: &Range<usize>| (range.start, Reverse(range.end));
        let own = self.scopes.binary_search_by_key(&key(item), |scope| key(&scope.range));
        let parent = own.ok().and_then(|own| self.scopes[own].parent);
        let mut prose: Vec<&Range<usize>> = Vec::new();
        for outer in std::iter::successors(parent, |scope| self.scopes[*scope].parent) {
            prose.extend(&self.scopes[outer].prose);
        }
        if prose.is_empty() {
            return String::new();
        }
        prose.sort_by_key(|range| range.start);
        let (before, after) = prose.split_at(prose.partition_point(|one| one.start < item.start));

        let mut parts = self.nearest(before.iter().rev().copied(), BYTES_BEFORE);
        parts.reverse();
        parts.push(THIS_TASK);
        parts.extend(self.nearest(after.iter().copied(), BYTES_AFTER));
        format!("{INTRODUCTION}{}", parts.join("\n\n").replace("\r\n", "\n"))
    }

    /// The texts of these ranges, as far as there is room.
    fn nearest<'b>(
        &self,
        ranges: impl Iterator<Item = &'b Range<usize>>,
        mut room: usize,
    ) -> Vec<&'a str> {
        let mut parts = Vec::new();
        for range in ranges {
            let prose = self.text[range.clone()].trim();
            if prose.len() > room {
                parts.extend([&prose[..prose.floor_char_boundary(room)], MORE]);
                break;
            }
            room -= prose.len();
            parts.push(prose);
        }
        parts
    }
}
