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
    /// A rule's targets, or a variable's name. None for a directive.
    names: Vec<&'a str>,
    is_rule: bool,
    text: String,
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:export +|override +)?@?([\w./-][^:=#]*?)(?:([:?+]*=)|:)"));
    let mut all: Vec<Block> = Vec::new();
    let mut is_continued = false;
    for line in text.lines() {
        let is_comment_or_blank = line.trim().is_empty() || line.starts_with('#');
        let is_inside = is_continued || line.starts_with([' ', '\t']);
        is_continued = line.ends_with('\\');
        if is_comment_or_blank {
            continue;
        }
        if is_inside && let Some(block) = all.last_mut() {
            block.text += &format!("{line}\n");
            continue;
        }
        let head = HEAD.captures(line);
        let names = head.as_ref().and_then(|head| head.get(1)).map_or("", |it| it.as_str());
        all.push(Block {
            names: names.split_whitespace().collect(),
            is_rule: head.is_some_and(|head| head.get(2).is_none()),
            text: format!("{line}\n"),
        });
    }
    all
}

/// Whether it can bring in or switch off any rule.
fn is_directive(block: &Block) -> bool {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^([-s]?include|import|ifn?(eq|def)|else|endif|define)\b|^\$[({](eval|shell|call)")
    });
    DIRECTIVE.is_match(&block.text)
}

/// The rule that runs when none is named.
pub fn first_target(text: &str) -> Option<String> {
    let rules = blocks(text).into_iter().filter(|block| block.is_rule);
    rules.flat_map(|rule| rule.names).find(|name| !name.starts_with('.')).map(str::to_owned)
}

/// What each rule or variable leads to. A prerequisite that only builds the program is left out,
/// since how that is done is the agent's to mend.
pub fn commands_by_name(text: &str) -> BTreeMap<String, String> {
    let is_check = |need: &&str| {
        !need.contains('.') && ["test", "check", "lint", "spec"].iter().any(|it| need.contains(it))
    };
    let mut all = BTreeMap::<String, String>::new();
    for block in blocks(text) {
        let mut commands = String::new();
        let (head, body) = block.text.split_once(['\n', ';']).unwrap_or((&block.text, ""));
        let after_name = head.split_once([':', '=']).map_or("", |(_, rest)| rest);
        if block.is_rule {
            for need in after_name.split_whitespace().filter(is_check) {
                commands += &format!(" {need}");
            }
        } else {
            commands += &format!(" {}", after_name.trim_start_matches('='));
        }
        commands += &format!(" {body}");
        for name in block.names {
            *all.entry(name.to_owned()).or_default() += &commands;
        }
    }
    all
}

/// The current file with the `reached` entries as they were. `None` if those are unchanged.
pub fn with_original_entries(
    original: &str,
    current: &str,
    reached: &BTreeSet<String>,
) -> Option<String> {
    let is_reached = |block: &Block| {
        block.names.iter().any(|name| reached.contains(*name) || GLOBAL_ENTRIES.contains(name))
    };
    let whole_original = original.to_owned();
    let (original, current) = (blocks(original), blocks(current));
    let differs_in = |is_chosen: &dyn Fn(&Block) -> bool| {
        let chosen_now = current.iter().filter(|it| is_chosen(it)).map(|it| &it.text);
        !original.iter().filter(|it| is_chosen(it)).map(|it| &it.text).eq(chosen_now)
    };
    if !reached.is_empty() && differs_in(&is_directive) {
        return Some(whole_original);
    }
    if reached.is_empty() || !differs_in(&is_reached) {
        return None;
    }
    let mut waiting: Vec<&Block> = original.iter().filter(|it| is_reached(it)).collect();
    let mut text = String::new();
    for block in &current {
        if !is_reached(block) {
            text += &block.text;
        } else if let Some(at) = waiting.iter().position(|it| it.names == block.names) {
            text += &waiting.remove(at).text;
        }
    }
    text.extend(waiting.iter().map(|block| block.text.as_str()));
    Some(text)
}
