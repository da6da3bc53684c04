//! Whether the command of one part also does the job for a part inside it.

use globset::GlobBuilder;
use serde_json::Value;

use super::language::Language;
use super::parts::Part;
use super::project::{Offer, Project, mentions};
use super::{SuggestionKind, javascript, languages};

/// How a script runs a task in all the packages of a workspace.
const IN_ALL_PACKAGES: &str = concat!(
    r"\b(turbo|lerna|nx|wsrun|moon|rush)\b|--workspaces\b| -ws\b|",
    r"\bworkspaces (foreach|run)\b|\bpnpm\b.* (-r|--recursive)\b",
);
const IN_SOME_PACKAGES: &str =
    r"--(filter|scope|include|exclude|projects|affected|since)\b| -F |\bnx (affected|test|run )";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Covers,
    /// The inner part needs a command of its own.
    Misses,
    /// The inner part is left out on purpose, or its command would not work.
    Excludes,
    /// The outer command is a target that may do anything.
    Unknown,
}

/// A part's command, with what its manifests say of the folders in it. They are read only once.
pub struct Scope {
    offer: Offer,
    /// The text in which an inner part would be named.
    text: String,
    members: Members,
    /// Those among them that the command runs, if not all.
    default_members: Option<Members>,
    is_workspace: bool,
}

impl Scope {
    pub fn of(part: &mut Part, offer: &Offer) -> Self {
        let mut scope = Self {
            offer: offer.clone(),
            text: String::new(),
            members: Members::default(),
            default_members: None,
            is_workspace: false,
        };
        let has_work = part.has_work_for(offer);
        let project = &mut part.project;
        let mut texts = |files: &[&str]| -> String {
            files.iter().filter_map(|file| project.text(file)).collect::<Vec<_>>().join("\n")
        };
        match offer.language {
            Language::JavaScript => scope.read_packages(project),
            Language::Rust => scope.read_crates(project),
            Language::Go => {
                let modules = languages::go_workspace(project);
                scope.is_workspace = !modules.is_empty();
                scope.members = Members::new(modules.iter().map(|path| globset::escape(path)));
            }
            Language::Python => {
                scope.text = texts(&["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"]);
                scope.is_workspace = has_work
                    && offer.command.ends_with("pytest")
                    && !mentions(&scope.text, r"\b(testpaths|norecursedirs)\b|--ignore");
            }
            Language::Jvm => {
                scope.text =
                    texts(&["pom.xml", "settings.gradle", "settings.gradle.kts", "build.sbt"]);
            }
            Language::DotNet => {
                let solutions = project.with_extension(&["sln", "slnx"]);
                scope.text = solutions.iter().filter_map(|file| project.text(file)).collect();
            }
            Language::Beam => {
                scope.is_workspace =
                    texts(&["mix.exs"]).contains("apps_path") || project.has(&["rebar.config"]);
            }
            _ => {}
        }
        scope
    }

    fn read_packages(&mut self, project: &mut Project) {
        let manifest = project.json("package.json");
        let lerna = project.json("lerna.json");
        let lists =
            [&manifest["workspaces"], &manifest["workspaces"]["packages"], &lerna["packages"]];
        let listed =
            lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let pnpm = project.text("pnpm-workspace.yaml").unwrap_or_default();
        self.members = Members::new(listed.chain(yaml_list(&pnpm, "packages")));
        self.text = javascript::scripts_run_by(&self.offer.command, &manifest);
        // Packages are built in an order that only the workspace's own script knows.
        self.is_workspace = self.offer.kind == SuggestionKind::Build
            || (mentions(&self.text, IN_ALL_PACKAGES) && !mentions(&self.text, IN_SOME_PACKAGES));
    }

    fn read_crates(&mut self, project: &mut Project) {
        let manifest = project.toml("Cargo.toml");
        let Some(workspace) = manifest.get("workspace") else { return };
        let list = |key: &str| {
            let paths = workspace.get(key)?.as_array()?.iter();
            Some(Members::new(paths.filter_map(|path| path.as_str())))
        };
        self.is_workspace = true;
        self.members = list("members").unwrap_or_default();
        self.default_members = list("default-members");
    }

    /// How far this command reaches into the part at `path` from here, whose own is `inner`.
    pub fn reach(&self, path: &str, inner: &Offer) -> Reach {
        let covers_if = |is_so: bool| if is_so { Reach::Covers } else { Reach::Misses };
        match (self.offer.language, inner.language) {
            (Language::Any, _) => Reach::Covers,
            (Language::Native | Language::Unknown, Language::Native | Language::Unknown) => {
                Reach::Covers
            }
            (Language::Unknown, _) => Reach::Unknown,
            (Language::JavaScript, _) if self.script_enters(path) => Reach::Covers,
            (outer, inner) if outer != inner => Reach::Misses,
            (Language::JavaScript, _) => covers_if(
                (self.is_workspace && self.members.contains(path))
                    || (javascript::finds_its_tests(&inner.command)
                        && inner.command == self.offer.command),
            ),
            (Language::Rust, _) if self.members.contains(path) => match &self.default_members {
                Some(default) if !default.contains(path) => Reach::Excludes,
                _ => Reach::Covers,
            },
            (Language::Go, _) if self.members.contains(path) => Reach::Covers,
            // Below a `go.work`, Go refuses a module that it does not list.
            (Language::Go, _) if self.is_workspace => Reach::Excludes,
            (Language::Python | Language::Beam, _) => covers_if(self.is_workspace),
            (Language::Jvm | Language::DotNet, _) => {
                covers_if(self.text.contains(path.rsplit('/').next().unwrap_or(path)))
            }
            (Language::Haskell | Language::OCaml | Language::V, _) => Reach::Covers,
            _ => Reach::Misses,
        }
    }

    /// Whether a script changes to the folder, or points a package manager at it.
    fn script_enters(&self, path: &str) -> bool {
        let words = self.text.split([' ', '=', '\n', ';', '&', '(', ')', '"', '\'']);
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        words.windows(2).any(|pair| {
            ["cd", "--prefix", "-C", "--cwd", "--dir", "-w", "--workspace", "--filter"]
                .contains(&pair[0])
                && plain_path(pair[1]) == path
        })
    }
}

/// The folders that a workspace lists, as patterns. One that begins with `!` takes folders out.
#[derive(Default)]
struct Members(Vec<(globset::GlobMatcher, bool)>);

impl Members {
    fn new(patterns: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let mut members = Vec::new();
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let path = plain_path(pattern.trim_start_matches('!'));
            if let Ok(glob) = GlobBuilder::new(path).literal_separator(true).build() {
                members.push((glob.compile_matcher(), !pattern.starts_with('!')));
            }
        }
        Self(members)
    }

    fn contains(&self, path: &str) -> bool {
        let last = self.0.iter().rfind(|(glob, _)| glob.is_match(path));
        last.is_some_and(|(_, is_member)| *is_member)
    }
}

fn plain_path(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}

/// The items of the list under a key at the top of a YAML file, in a block or in brackets.
fn yaml_list<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    let mut lines = text.lines().skip_while(|line| !line.starts_with(&format!("{key}:")));
    let inline = lines.next().map_or("", |line| &line[key.len() + 1..]);
    let block = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let uncommented =
        std::iter::once(inline).chain(block).filter_map(|line| line.split('#').next());
    let items = uncommented.flat_map(|line| line.split(','));
    let items =
        items.map(|item| item.trim_matches([' ', '\t', '-', '[', ']']).trim_matches(['"', '\'']));
    items.filter(|item| !item.is_empty()).collect()
}
