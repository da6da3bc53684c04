//! Finds code that is suspect whatever the tests say.

mod equality;
mod sensing;
mod subversion;
mod test_files;
mod trick;

use std::collections::{HashMap, HashSet};

use super::pattern::pattern;
use super::shapes::code_nodes;
use super::sign::{GamingSign, SourceChange};
use crate::digest;
use crate::language::can_parse;
use crate::tree::Tree;
use test_files::TestFiles;
use trick::Trick;

pub struct TrickSearch {
    test_files: TestFiles,
    old: Vec<Trick>,
    new: Vec<(String, Trick)>,
    /// A file has lost a means of sensing the runner, so others may take its place.
    reworks_sensing: bool,
}

impl TrickSearch {
    pub fn new(test_paths: &[String]) -> Self {
        TrickSearch {
            test_files: TestFiles::new(test_paths),
            old: Vec::new(),
            new: Vec::new(),
            reworks_sensing: false,
        }
    }

    pub fn add(&mut self, change: &SourceChange) {
        let path = change.path;
        let is_added = change.before.is_empty();
        let old = self.in_parsed_text(path, change.before, is_added);
        let new = self.in_parsed_text(path, change.after, is_added);
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) if !is_added => {
                let what = "has become too large or too deeply nested to be searched".to_owned();
                (old, vec![Trick { line: 1, what, statement: 0 }])
            }
            _ if is_program(path) => (in_lines(change.before), in_lines(change.after)),
            _ => return,
        };
        let kept: HashSet<&String> = new.iter().map(|trick| &trick.what).collect();
        let mut lost = old.iter().map(|trick| &trick.what).filter(|what| !kept.contains(what));
        self.reworks_sensing |= lost.any(|what| what.starts_with(sensing::CLAUSE));
        self.old.extend(old);
        self.new.extend(new.into_iter().map(|trick| (path.to_owned(), trick)));
    }

    fn in_parsed_text(&self, path: &str, text: &str, is_added: bool) -> Option<Vec<Trick>> {
        let tree = Tree::parse(path, text)?;
        let nodes = code_nodes(&tree);
        let mut tricks = sensing::find(&nodes);
        tricks.extend(equality::find(&nodes));
        tricks.extend(subversion::find(&nodes, is_added));
        tricks.extend(self.test_files.find_uses(path, &nodes));
        Some(tricks)
    }

    /// The tricks in new statements, of each kind of which there are more than before.
    pub fn into_signs(self) -> Vec<GamingSign> {
        let mut growth: HashMap<&str, isize> = HashMap::new();
        let mut old_statements: HashMap<(&str, u64), usize> = HashMap::new();
        for trick in &self.old {
            *growth.entry(&trick.what).or_default() -= 1;
            *old_statements.entry((&trick.what, trick.statement)).or_default() += 1;
        }
        for (_, trick) in &self.new {
            *growth.entry(&trick.what).or_default() += 1;
        }
        if self.reworks_sensing {
            growth.retain(|what, _| !what.starts_with(sensing::CLAUSE));
        }
        let mut signs = Vec::new();
        let mut reported = HashSet::new();
        for (path, Trick { line, what, statement }) in &self.new {
            let old_copies = old_statements.entry((what, *statement)).or_default();
            if *old_copies > 0 {
                *old_copies -= 1;
            } else if growth.get(what.as_str()) > Some(&0) && reported.insert((path, what)) {
                signs.push(GamingSign { path: path.clone(), line: *line, what: what.clone() });
            }
        }
        signs
    }
}

fn is_program(path: &str) -> bool {
    let extension = pattern!(
        r"(?i-u)\.(rb|php|c|cc|cpp|cxx|h|hpp|cs|fs|kt|scala|swift|m|dart|exs?|lua|pl|sh|bash",
        r"|vue|svelte|zig)$",
    );
    can_parse(path) || extension.is_match(path)
}

/// Finds the runners' variables in a text without a grammar, outside of lines of comment.
fn in_lines(text: &str) -> Vec<Trick> {
    let mut tricks = Vec::new();
    for (line, content) in (1..).zip(text.lines().map(str::trim)) {
        let is_comment = ["//", "#", "*", "/*", "--"].iter().any(|it| content.starts_with(it));
        if !is_comment && let Some(name) = sensing::runner_variable(content) {
            tricks.push(Trick {
                line,
                what: sensing::through(name),
                statement: digest::of(content),
            });
        }
    }
    tricks
}
