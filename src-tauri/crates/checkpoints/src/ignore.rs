//! What git ignored when a run began. No later edit of a `.gitignore` changes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use perigee_base::{Os, files};
use serde::{Deserialize, Serialize};

/// Paths are from the top of what is covered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IgnoreRules {
    /// By the folder in which they apply, the weakest first.
    files: BTreeMap<String, Vec<IgnoreFile>>,
    /// The nested repositories, in which no rule from above applies.
    repositories: BTreeSet<String>,
    /// What a repository tracks although a rule matches it, and perhaps more that it tracks.
    tracked: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IgnoreFile {
    text: String,
    /// For a file above all that is covered, the way down from its folder, ending in `/`.
    way_down: String,
    #[serde(skip)]
    compiled: OnceLock<(GlobSet, Vec<Rule>)>,
}

#[derive(Clone, Copy, Debug)]
struct Rule {
    is_negated: bool,
    is_for_folders: bool,
}

impl IgnoreRules {
    /// Adds a file that outranks those that `folder` has so far.
    pub fn add(&mut self, folder: &str, file: IgnoreFile) {
        if !file.text.is_empty() {
            self.files.entry(folder.into()).or_default().push(file);
        }
    }

    pub fn add_repository(&mut self, folder: &str) {
        self.repositories.insert(folder.into());
    }

    pub fn add_tracked(&mut self, name: String) {
        self.tracked.insert(name);
    }

    pub fn is_repository(&self, folder: &str) -> bool {
        self.repositories.contains(folder)
    }

    pub fn is_tracked(&self, name: &str) -> bool {
        self.tracked.contains(name)
    }

    /// Whether `folder` is or holds something that is tracked although a rule matches it.
    pub fn tracks_within(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        let next = self.tracked.range(start.clone()..).next();
        self.is_tracked(folder) || next.is_some_and(|name| name.starts_with(&start))
    }

    /// Whether a file is ignored, by itself or with a folder.
    pub fn ignores_file(&self, name: &str) -> bool {
        let mut folders = above(name).take_while(|it| !it.is_empty() && !self.is_repository(it));
        !self.is_tracked(name)
            && (self.matches(name, false) || folders.any(|folder| self.matches(folder, true)))
    }

    /// Whether a rule ignores this very path, whatever holds for its folder.
    pub fn matches(&self, name: &str, is_folder: bool) -> bool {
        if self.files.is_empty() {
            return false;
        }
        for folder in above(name) {
            let within = name[folder.len()..].trim_start_matches('/');
            for file in self.files.get(folder).into_iter().flatten().rev() {
                if let Some(is_ignored) = file.verdict(within, is_folder) {
                    return is_ignored;
                }
            }
            if self.is_repository(folder) {
                break;
            }
        }
        false
    }

    /// Whether the `.gitignore` files under `root`, as they are now, ignore a file.
    pub fn now_ignore(root: &Path, file: &str) -> bool {
        let mut present = Self::default();
        for folder in above(file) {
            present.add(folder, IgnoreFile::read(&root.join(folder).join(".gitignore")));
        }
        present.ignores_file(file)
    }
}

/// The folders above `name`, from the nearest to the top, which is empty.
fn above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(at, _)| &name[..at]).chain([""])
}

impl IgnoreFile {
    pub fn of(bytes: &[u8]) -> Self {
        Self { text: files::decode(bytes), ..Self::default() }
    }

    /// Reads an ignore file.
    ///
    /// As git does, takes what cannot be read, or is no file, for an empty one.
    pub fn read(path: &Path) -> Self {
        Self::of(&files::read_bytes(path).ok().flatten().unwrap_or_default())
    }

    /// As it applies in the folder to which `way` leads from its own.
    pub fn seen_from(self, way: &str) -> Self {
        Self { way_down: if way.is_empty() { String::new() } else { format!("{way}/") }, ..self }
    }

    /// Without the rules that ignore all that is in a folder, whatever its name.
    pub fn without_blanket_rules(self) -> Self {
        let is_blanket = |line: &str| {
            let last = line.trim_end().trim_end_matches('/').rsplit('/').next();
            last.is_some_and(|last| last.chars().all(|it| it == '*'))
        };
        let kept: Vec<&str> = self.text.lines().filter(|line| !is_blanket(line)).collect();
        Self { text: kept.join("\n"), ..self }
    }

    /// For each rule that ignores, a pattern for one part of every path that it matches. `folder`
    /// is the name of the file's own, which stands in for a rule such as `*`. `None` if there is no
    /// such pattern for a rule.
    pub fn names_in_rules(&self, folder: Option<&str>) -> Option<Vec<String>> {
        let is_plain = |name: &&str| !name.contains(['\\', '[', '*', '?']);
        let mut names = Vec::new();
        for line in self.text.lines().map(without_trailing_spaces) {
            if line.is_empty() || line.starts_with(['#', '!']) {
                continue;
            }
            let named = line.rsplit('/').find(|part| part.chars().any(|it| it != '*'));
            let name = named.or(folder.filter(is_plain))?;
            names.push(if name.starts_with('!') { format!("\\{name}") } else { name.into() });
        }
        Some(names)
    }

    /// What the last rule that matches says.
    fn verdict(&self, name: &str, is_folder: bool) -> Option<bool> {
        let (globs, rules) = self.compiled.get_or_init(|| compile(&self.text));
        let matching = globs.matches(self.way_down.clone() + name).into_iter();
        let last = matching.filter(|&at| is_folder || !rules[at].is_for_folders).max()?;
        Some(!rules[last].is_negated)
    }
}

fn compile(text: &str) -> (GlobSet, Vec<Rule>) {
    let (mut globs, mut rules) = (GlobSetBuilder::new(), Vec::new());
    for (glob, rule) in text.lines().filter_map(parse) {
        globs.add(glob);
        rules.push(rule);
    }
    let globs = globs.build().unwrap_or_else(|error| {
        // Taking all for ignored shows nobody a secret.
        tracing::warn!("A file of ignore rules is too large to use: {error}");
        rules = vec![Rule { is_negated: false, is_for_folders: false }];
        Glob::new("**").and_then(|all| GlobSetBuilder::new().add(all).build()).unwrap_or_default()
    });
    (globs, rules)
}

fn without_trailing_spaces(mut line: &str) -> &str {
    while line.ends_with(' ') && !line.ends_with("\\ ") {
        line = &line[..line.len() - 1];
    }
    line
}

/// `None` for a comment, a blank line, or a pattern that git could not use either.
fn parse(line: &str) -> Option<(Glob, Rule)> {
    let line = without_trailing_spaces(line);
    let body = line.strip_prefix('!').unwrap_or(line);
    let path = body.strip_suffix('/').unwrap_or(body);
    if line.starts_with('#') || path.is_empty() {
        return None;
    }
    let depth = if path.contains('/') { "" } else { "**/" };
    // Braces mean nothing to git.
    let pattern = path.trim_start_matches('/').replace("\\{", "{").replace("\\}", "}");
    let mut pattern = format!("{depth}{}", pattern.replace('{', "\\{").replace('}', "\\}"));
    if pattern.ends_with("/**") {
        pattern += "/*";
    }
    let mut glob = GlobBuilder::new(&pattern);
    glob.literal_separator(true).backslash_escape(true).case_insensitive(Os::CURRENT != Os::Linux);
    Some((glob.build().ok()?, Rule { is_negated: body != line, is_for_folders: path != body }))
}
