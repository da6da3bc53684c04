//! The rules and variables of a Makefile or a justfile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;

/// Entries that change how every recipe runs.
const GLOBAL_ENTRIES: [&str; 8] =
    [".IGNORE", ".ONESHELL", ".SHELLFLAGS", ".DEFAULT_GOAL", "MAKEFLAGS", "PATH", "SHELL", "set"];

/// A rule with its recipe, a variable, or any other line.
struct Block<'a> {
    /// Empty for a comment or a directive.
    name: &'a str,
    is_rule: bool,
    text: String,
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:export +|override +)?@?([\w./-]+)[^:=#]*?(?:([:?+]*=)|:)"));
    let mut all: Vec<Block> = Vec::new();
    let mut is_continued = false;
    for line in text.lines() {
        let is_comment_or_blank = line.trim().is_empty() || line.starts_with('#');
        let is_inside = is_continued || line.starts_with([' ', '\t']);
        is_continued = line.ends_with('\\');
        if is_comment_or_blank {
            continue;
        }
        match (all.last_mut(), HEAD.captures(line)) {
            (Some(block), _) if is_inside => block.text += &format!("{line}\n"),
            (_, head) => all.push(Block {
                name: head.as_ref().and_then(|head| head.get(1)).map_or("", |it| it.as_str()),
                is_rule: head.is_some_and(|head| head.get(2).is_none()),
                text: format!("{line}\n"),
            }),
        }
    }
    all
}

/// The rule that runs when none is named.
pub fn first_target(text: &str) -> Option<String> {
    let is_plain_rule = |block: &Block| block.is_rule && !block.name.starts_with('.');
    blocks(text).into_iter().find(is_plain_rule).map(|block| block.name.to_owned())
}

/// What each rule or variable leads to. A prerequisite that only builds the program is left out,
/// since how that is done is the agent's to mend.
pub fn commands_by_name(text: &str) -> BTreeMap<String, String> {
    let is_check = |need: &&str| {
        !need.contains('.') && ["test", "check", "lint", "spec"].iter().any(|it| need.contains(it))
    };
    let mut all = BTreeMap::<String, String>::new();
    for block in blocks(text).into_iter().filter(|block| !block.name.is_empty()) {
        let commands = all.entry(block.name.to_owned()).or_default();
        let (head, body) = block.text.split_once(['\n', ';']).unwrap_or((&block.text, ""));
        let after_name = head.split_once([':', '=']).map_or("", |(_, rest)| rest);
        if block.is_rule {
            for need in after_name.split_whitespace().filter(is_check) {
                *commands += &format!(" {need}");
            }
        } else {
            *commands += &format!(" {}", after_name.trim_start_matches('='));
        }
        *commands += &format!(" {body}");
    }
    all
}

/// The current file with the `reached` entries as they were. `None` if those are unchanged.
pub fn with_original_entries(
    original: &str,
    current: &str,
    reached: &BTreeSet<String>,
) -> Option<String> {
    let is_reached =
        |block: &Block| reached.contains(block.name) || GLOBAL_ENTRIES.contains(&block.name);
    let (original, current) = (blocks(original), blocks(current));
    let texts = |blocks: &[Block]| -> Vec<String> {
        blocks.iter().filter(|it| is_reached(it)).map(|it| it.text.clone()).collect()
    };
    if reached.is_empty() || texts(&original) == texts(&current) {
        return None;
    }
    let mut waiting: Vec<&Block> = original.iter().filter(|it| is_reached(it)).collect();
    let mut text = String::new();
    for block in &current {
        if !is_reached(block) {
            text += &block.text;
        } else if let Some(at) = waiting.iter().position(|it| it.name == block.name) {
            text += &waiting.remove(at).text;
        }
    }
    text.extend(waiting.iter().map(|block| block.text.as_str()));
    Some(text)
}
