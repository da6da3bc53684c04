//! What a check runs: the scripts and recipes that its command leads to, and the runners' settings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;
use serde_json::Value;

use super::parts::{Part, Parts};
use super::{paths, tests_in};

/// Those at the project's top are followed to the files that they name.
pub const MANIFESTS: [&str; 5] = ["package.json", "Makefile", "makefile", "justfile", "Justfile"];

/// Per kind of file, the lines that choose which tests run, or whether a failure counts.
const SETTINGS: [(&str, &str); 9] = [
    (
        r"(pytest|tox)\.ini|setup\.cfg|pyproject\.toml",
        r"^(testpaths|norecursedirs|python_(files|functions|classes))\b|--(ignore|deselect|collect-only|co)\b|^addopts.*[ \x22']-[km] ",
    ),
    (
        r"conftest\.py",
        r"collect_ignore|pytest_(collection_modifyitems|ignore_collect|runtest_makereport)|exitstatus *=",
    ),
    (
        r"(jest|vitest|playwright|ava)\.config\.\w+|\.mocharc(\.\w+)?|package\.json|\.rspec",
        r#"^"?(test(PathIgnorePatterns|Match|Regex|Ignore|NamePattern)|passWithNoTests|grep(Invert)?|--exclude-pattern)\b"#,
    ),
    (r"vitest\.config\.\w+|\.mocharc(\.\w+)?", r#"^"?(exclude|ignore|include|spec)"?:"#),
    (r"Cargo\.toml", r"^(test|doctest|autotests) *= *false|^default-members\b"),
    (r"config\.toml|nextest\.toml", r"^(runner|default-filter) *="),
    (
        r"pom\.xml",
        r"<(skipTests|maven\.test\.skip|(maven\.test\.failure\.ignore|testFailureIgnore))>true|<exclude>.*Test",
    ),
    (
        r"build\.gradle(\.kts)?",
        r"ignoreFailures *= *true|\btest\.enabled *= *false|excludeTestsMatching|^exclude\b.*Test",
    ),
    (
        r"(GNUm|M|m)akefile",
        r"^\.IGNORE\b|^MAKEFLAGS\b.*(-[in]\b|--ignore-errors)|^SHELL\b.*\b(true|echo)\b",
    ),
];

/// The words of the check's commands, and of all that those lead to.
pub struct CheckReach(BTreeSet<String>);

impl CheckReach {
    pub fn new(checks: &[&str]) -> Self {
        let mut reach = Self(BTreeSet::new());
        for check in checks.iter() {
            reach.add(check);
        }
        if checks.iter().any(|check| matches!(check.trim(), "make" | "just")) {
            reach.0.insert(FIRST_RECIPE.into());
        }
        reach
    }

    pub fn follow(&mut self, path: &str, text: &str) {
        let lines = self.recipes(path, text).into_values().flatten();
        for line in lines.filter(|line| !is_build(line)) {
            self.add(&line);
        }
    }

    fn add(&mut self, line: &str) {
        let words = line.split(|c: char| c.is_whitespace() || "\"';&|(){}@$".contains(c));
        self.0.extend(words.map(|word| word.trim_start_matches("./").replace('\\', "/")));
    }

    fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.0.contains(*word))
    }

    /// Make prefers these names to the `Makefile` that the check has used so far.
    pub fn is_shadow(&self, path: &str) -> bool {
        ["GNUmakefile", "makefile"].contains(&path) && self.has_any(&["make", "gmake"])
    }

    /// Whether it is a program or a source file, and one of the words.
    pub fn runs(&self, path: &str) -> bool {
        self.0.contains(path) && (paths::is_source(path) || paths::extension(path).is_empty())
    }

    pub fn is_script(&self, path: &str) -> bool {
        (self.0.contains(path) || self.0.contains(paths::name(path)))
            && paths::is_check_script(path)
    }

    /// Whether [`Reach::parts`] can find anything in this file.
    pub fn concerns(&self, path: &str) -> bool {
        self.is_script(path) || MANIFESTS.contains(&paths::name(path)) || settings(path).count() > 0
    }

    pub fn parts(&self, path: &str, text: &str) -> Parts {
        let code = || tests_in::code(text).into_iter().map(|(_, line)| line);
        let recipes = self.recipes(path, text).into_iter();
        let mut parts: Parts = recipes.map(|(name, lines)| (Part::Runs(name), lines)).collect();
        if self.is_script(path) {
            let (cases, rest): (_, Vec<_>) = code().partition(|line| tests_in::is_assertion(line));
            parts.insert(Part::Rest, cases);
            parts.insert(Part::Runs(String::new()), rest.iter().flat_map(|it| steps(it)).collect());
        }
        let chooses = |line: &String| settings(path).any(|setting| setting.is_match(line));
        let chosen = code().filter(chooses).map(|line| line.trim_end_matches(',').to_owned());
        parts.insert(Part::Settings, chosen.collect());
        parts
    }

    /// The commands of each script, target or variable in a manifest that the check leads to.
    fn recipes(&self, path: &str, text: &str) -> BTreeMap<String, Vec<String>> {
        let mut all = match paths::name(path).to_lowercase().as_str() {
            "package.json" if self.has_any(&["npm", "pnpm", "yarn", "bun", "turbo", "nx"]) => {
                scripts(text)
            }
            "makefile" if self.has_any(&["make", "gmake", "MAKE"]) => targets(text),
            "justfile" if self.has_any(&["just"]) => targets(text),
            _ => BTreeMap::new(),
        };
        let (mut reach, mut found) = (Self(self.0.clone()), BTreeMap::new());
        loop {
            let named: Vec<_> = all.extract_if(.., |name, _| reach.0.contains(name)).collect();
            if named.is_empty() {
                return found;
            }
            for (name, lines) in named {
                for line in lines.iter().filter(|line| !is_build(line)) {
                    reach.add(line);
                }
                found.insert(name, lines);
            }
        }
    }
}

const FIRST_RECIPE: &str = "\0first";
const NEEDS: &str = "needs ";

/// How the program under test is built is the agent's to mend.
fn is_build(line: &str) -> bool {
    line.starts_with(NEEDS) && !["test", "check", "lint", "spec"].iter().any(|it| line.contains(it))
}

fn settings(path: &str) -> impl Iterator<Item = &'static Regex> {
    static ALL: LazyLock<[(Regex, Regex); SETTINGS.len()]> = LazyLock::new(|| {
        SETTINGS.map(|(file, line)| (pattern(&format!("^({file})$")), pattern(line)))
    });
    let name = paths::name(path);
    ALL.iter().filter(move |(file, _)| file.is_match(name)).map(|(_, line)| line)
}

fn steps(line: &str) -> Vec<String> {
    let tidy = |step: &str| step.split_whitespace().collect::<Vec<_>>().join(" ");
    line.trim().trim_start_matches('@').split("&&").map(tidy).collect()
}

fn scripts(text: &str) -> BTreeMap<String, Vec<String>> {
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let all = manifest["scripts"].as_object().into_iter().flatten();
    all.map(|(name, line)| (name.clone(), steps(line.as_str().unwrap_or_default()))).collect()
}

/// A Makefile's or a justfile's rules and variables.
fn targets(text: &str) -> BTreeMap<String, Vec<String>> {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^@?([\w./-]+)[^:=]*?(?:([:?+]*=)|::?)(.*)"));
    let (mut all, mut current) = (BTreeMap::<String, Vec<String>>::new(), String::new());
    for (indent, line) in tests_in::code(&text.replace("\\\r\n", " ").replace("\\\n", " ")) {
        let head = if indent == 0 { HEAD.captures(&line) } else { None };
        let lines = match head {
            Some(head) if head.get(2).is_some() => {
                current = head[1].to_owned();
                steps(&head[3])
            }
            Some(head) => {
                current = head[1].to_owned();
                if !current.starts_with('.') {
                    all.entry(FIRST_RECIPE.into()).or_insert_with(|| vec![current.clone()]);
                }
                let (needs, recipe) = head[3].split_once(';').unwrap_or((&head[3], ""));
                let needs = needs.split_whitespace().map(|it| format!("{NEEDS}{it}"));
                needs.chain(steps(recipe)).filter(|line| !line.is_empty()).collect()
            }
            None => steps(&line),
        };
        all.entry(current.clone()).or_default().extend(lines);
    }
    all
}

/// Whether a program does nothing but print and succeed.
pub fn is_idle(text: &str) -> bool {
    static IDLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^(true|pass|:|import \w+|exit 0|(\w+\.)?exit\(0?\);?|set -\w+|echo [\w .!"']*"#,
            r#"|(print|console\.log)\(["'][\w .!]*["']\);?)$"#,
        ))
    });
    tests_in::code(text).iter().all(|(_, line)| IDLE.is_match(line))
}

/// Whether `now` still does all that `before` did. It may do more.
pub fn still_runs(before: &[String], now: &[String]) -> bool {
    static EXCUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\bexit( +0|\(0?\)|$)|\|\| *(true|:|echo)|^set \+e|^trap\b|^(exec +)?true$")
    });
    let excuses = |lines: &[String]| lines.iter().filter(|line| EXCUSE.is_match(line)).count();
    let is_file = |word: &&str| !word.starts_with('-') && word.contains(['/', '.']);
    let names_more_files = |old: &str, new: &str| {
        let (old, new): (Vec<_>, Vec<_>) = (old.split(' ').collect(), new.split(' ').collect());
        old.iter().skip(1).any(is_file)
            && old.iter().all(|word| new.contains(word))
            && new.iter().all(|word| old.contains(word) || is_file(word))
    };
    let kept: BTreeSet<&String> = now.iter().collect();
    let stays = |old: &String| {
        kept.contains(old) || is_build(old) || now.iter().any(|new| names_more_files(old, new))
    };
    before.is_empty() || (before.iter().all(stays) && excuses(now) <= excuses(before))
}
