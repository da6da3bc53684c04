//! Task runners. A target is offered only if the project defines it.

use super::SuggestionKind::{self, Build, Lint, Test, Types};
use super::project::Project;

/// The usual names of targets, the likeliest first.
const TARGETS: [(SuggestionKind, &[&str]); 4] = [
    (Test, &["test", "tests"]),
    (Build, &["build"]),
    (Lint, &["lint"]),
    (Types, &["typecheck", "type-check"]),
];
/// Below the build of a language's own tool.
const BUILD_PRIORITY: u8 = 4;
const MAX_INCLUDES: usize = 20;

fn offer(project: &mut Project, prefix: &str, test_priority: u8, defined: &[&str]) {
    for (kind, names) in TARGETS {
        if let Some(name) = names.iter().find(|name| defined.contains(name)) {
            let priority = if kind == Test { test_priority } else { BUILD_PRIORITY };
            project.offer(kind, priority, format!("{prefix}{name}"));
        }
    }
}

pub fn make(project: &mut Project) {
    let Some(mut text) = project.read(&["GNUmakefile", "makefile", "Makefile"]) else { return };
    let includes =
        text.lines().filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
    let files = includes.flat_map(str::split_whitespace).filter(|file| !file.contains(['$', '*']));
    for file in files.take(MAX_INCLUDES).map(str::to_owned).collect::<Vec<_>>() {
        text += &format!("\n{}", project.text(file).unwrap_or_default());
    }
    let text = text.replace("\\\n", " ");
    let targets = make_targets(&text);

    // `make` alone runs the first target.
    let is_chore = |target: &&str| {
        ["test", "tests", "check", "lint", "help", "clean", "install", "run", "deploy"]
            .contains(target)
    };
    if !targets.contains(&"build") && targets.first().is_some_and(|first| !is_chore(first)) {
        project.offer(Build, BUILD_PRIORITY, "make");
    }
    offer(project, "make ", 6, &targets);
    if targets.contains(&"check") {
        project.test(6, "make check");
    }
}

fn make_targets(makefile: &str) -> Vec<&str> {
    let mut targets = Vec::new();
    let mut in_define = false;
    for line in makefile.lines().filter(|line| !line.starts_with('\t')) {
        let line = line.split('#').next().unwrap_or_default();
        match line.split_whitespace().next() {
            Some("define") => in_define = true,
            Some("endef") => in_define = false,
            _ => {}
        }
        let Some((names, rest)) = line.split_once(':') else { continue };
        // This covers `A := b` and `target: A = b`, which only sets a variable for the target.
        let sets_variable = rest.split([';', '$']).next().is_some_and(|rest| rest.contains('='));
        let is_call = ["$(info ", "$(warning ", "$(error "].iter().any(|call| names.contains(call));
        if !(in_define || sets_variable || is_call || names.contains('=')) {
            targets.extend(names.split_whitespace().filter(|name| !name.starts_with('.')));
        }
    }
    targets
}

pub fn just(project: &mut Project) {
    let Some(text) = project.read(&["justfile", "Justfile", ".justfile", "JUSTFILE"]) else {
        return;
    };
    let recipes: Vec<&str> = text.lines().filter_map(just_recipe).collect();
    offer(project, "just ", 7, &recipes);
}

/// The name that this line defines, if it can be run without arguments.
fn just_recipe(line: &str) -> Option<&str> {
    if line.starts_with([' ', '\t', '#']) {
        return None;
    }
    let (head, rest) = line.split_once(':')?;
    if rest.starts_with('=') {
        return head.strip_prefix("alias ").map(str::trim);
    }
    let mut words = head.trim_start_matches('@').split_whitespace();
    let name = words.next()?;
    // Optional parameters come last, so the first one decides.
    words.next().is_none_or(|first| first.starts_with('*') || first.contains('=')).then_some(name)
}

pub fn task(project: &mut Project) {
    let files = [
        "Taskfile.yml",
        "taskfile.yml",
        "Taskfile.yaml",
        "taskfile.yaml",
        "Taskfile.dist.yml",
        "Taskfile.dist.yaml",
    ];
    let Some(text) = project.read(&files) else { return };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines =
        text.lines().filter(|line| !matches!(line.trim_start().chars().next(), None | Some('#')));
    let section = lines.skip_while(|line| key(line) != Some("tasks")).skip(1);
    let section: Vec<&str> = section.take_while(|line| indent(line) > 0).collect();
    let outermost = section.iter().filter(|line| indent(line) == indent(section[0]));
    let tasks: Vec<&str> = outermost.filter_map(|line| key(line.trim_start())).collect();
    offer(project, "task ", 7, &tasks);
}

pub fn earthly(project: &mut Project) {
    let Some(text) = project.read(&["Earthfile"]) else { return };
    let targets: Vec<&str> = text.lines().filter_map(key).collect();
    offer(project, "earthly +", 7, &targets);
}

/// What stands before `: ` or a closing `:`, with its indentation. `test:unit:` is one key.
fn key(line: &str) -> Option<&str> {
    let key = line.split_once(": ").map(|(key, _)| key).or(line.trim_end().strip_suffix(':'))?;
    Some(key.trim_end().trim_matches(['"', '\'']))
}
