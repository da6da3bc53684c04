//! What is ignored when a run begins, as one list of patterns that no later edit can change.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use globset::Glob;
use perigee_base::{Folders, Problem, Result, files};

use super::model::text;
use super::repository::{self, IGNORED, Repository, TRACKED};
use crate::git::{self, Git};
use crate::worktree;

/// Never anyone's work, so ignored also in a project that has no rules yet.
const CACHES: &str = "node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n.mypy_cache/\n\
    .ruff_cache/\n.tox/\n.gradle/\n.DS_Store\n";

/// Writes the files [`TRACKED`] and [`IGNORED`].
pub async fn fix(repository: &Repository, folders: &Folders) -> Result<()> {
    let project = &repository.project;
    let project = dunce::canonicalize(project).map_err(|e| Problem::io("open", project, &e))?;
    let own = own_files(folders, &project);
    let mut rules = [CACHES.into(), inherited(&project, &folders.home).await?].concat();

    // A `.gitignore` counts also if it ignores itself.
    let list = ["--exclude-per-directory=.gitignore", "--exclude=!.gitignore"];
    let found = listed(repository, &[&rules[..], &own].concat(), &list).await?;
    let mut nested: Vec<PathBuf> = git::fields(&found).map(git::path).collect();
    nested.retain(|file| file.ends_with(".gitignore") && !project.join(file).is_symlink());
    nested.sort_by_key(|file| file.iter().count());
    for file in nested {
        let folder = git::name(file.parent().unwrap_or(&file));
        rules.extend(patterns(&read(&project.join(file))?).flat_map(|it| it.below(&folder)));
    }
    rules.extend(own);

    let tracked = Git::at(&project).args(["ls-files", "-z"]).answer().await?.unwrap_or_default();
    let seen = listed(repository, &rules, &[]).await?;
    let seen: HashSet<&[u8]> = git::fields(&seen).collect();
    let is_file =
        |name| project.join(git::path(name)).symlink_metadata().is_ok_and(|it| !it.is_dir());
    let unseen = git::fields(&tracked).filter(|name| !seen.contains(name) && is_file(name));
    repository.write(TRACKED, &git::joined(unseen))?;
    repository.write(IGNORED, &rules)
}

/// The files that `rules` let through.
async fn listed(repository: &Repository, rules: &[u8], more: &[&str]) -> Result<Vec<u8>> {
    let draft = "ignored-draft";
    repository.write(draft, rules)?;
    let list = repository.git().args(["ls-files", "-z", "--others"]).args(more);
    let found = list.arg("--exclude-from").arg(repository.file(draft)).run().await?;
    repository.discard(draft).map(|()| found)
}

/// The rules from outside the project's folder, weakest first.
async fn inherited(project: &Path, home: &Path) -> Result<Vec<u8>> {
    let top = project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project);
    let named = |line: Option<Vec<u8>>| Some(top.join(git::path(line?.trim_ascii_end())));
    let config = env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty());
    let config = config.map_or_else(|| home.join(".config"), PathBuf::from);
    let global =
        named(Git::at(top).args(["config", "--path", "core.excludesFile"]).answer().await?);
    let local =
        named(Git::at(top).args(["rev-parse", "--git-path", "info/exclude"]).answer().await?);
    let mut sources = vec![
        (top, global.unwrap_or_else(|| config.join("git/ignore"))),
        (top, local.unwrap_or_else(|| top.join(".git/info/exclude"))),
    ];
    let above: Vec<&Path> = project.ancestors().skip(1).filter(|it| it.starts_with(top)).collect();
    sources.extend(above.iter().rev().map(|&folder| (folder, folder.join(".gitignore"))));

    // A project that is ignored whole, as under a home folder kept in git, is still to be covered.
    let whole = Git::at(top).args(["check-ignore", "--quiet", "--"]).arg(project);
    let is_outcast = top != project && whole.answer().await?.is_some();
    let mut rules = Vec::new();
    for (folder, file) in sources {
        let way = project.strip_prefix(folder).unwrap_or(project);
        let way: Vec<&Path> = way.iter().map(Path::new).collect();
        for pattern in patterns(&read(&file)?).flat_map(|pattern| pattern.seen_from(&way)) {
            if !(is_outcast && pattern.matches_all()) {
                rules.extend(pattern.below(b""));
            }
        }
    }
    Ok(rules)
}

/// As git does, takes what is no file, such as `/dev/null`, for an empty one.
fn read(file: &Path) -> Result<Vec<u8>> {
    if !file.is_file() {
        return Ok(Vec::new());
    }
    Ok(files::read_bytes(file).map_err(|e| Problem::io("read", file, &e))?.unwrap_or_default())
}

/// Rules for those of Perigee's files that are inside the project.
fn own_files(folders: &Folders, project: &Path) -> Vec<u8> {
    let data = dunce::canonicalize(&folders.data).unwrap_or_else(|_| folders.data.clone());
    let folders = Folders { data, ..folders.clone() };
    let database = ["db", "db-wal", "db-shm"].map(|it| folders.database().with_extension(it));
    let mut own = vec![folders.data.clone(), folders.traces()];
    if folders.data == project {
        own.extend([folders.logs(), folders.locks(), folders.cache(), folders.change_signal()]);
        own.extend([repository::folder(&folders), worktree::folder(&folders)]);
        own.extend(database);
    }
    let inside = own.iter().filter_map(|path| path.strip_prefix(project).ok()).map(git::name);
    inside.filter(|name| !name.is_empty()).flat_map(|name| exactly(&name)).collect()
}

/// The rule for one path.
pub fn exactly(name: &[u8]) -> Vec<u8> {
    [b"/", &escaped(name)[..], b"\n"].concat()
}

fn escaped(name: &[u8]) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        // No rule can hold a line break.
        b'\n' | b'\r' => vec![b'?'],
        b'*' | b'?' | b'[' | b'\\' | b' ' => vec![b'\\', byte],
        _ => vec![byte],
    };
    name.iter().flat_map(escape).collect()
}

/// A line of an ignore file.
#[derive(Clone)]
struct Pattern<'a> {
    negated: bool,
    /// From the file's folder. A pattern for any depth starts with `**`.
    parts: Vec<&'a [u8]>,
    folders_only: bool,
}

fn patterns(file: &[u8]) -> impl Iterator<Item = Pattern<'_>> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    file.split(|&byte| byte == b'\n').filter_map(Pattern::parse)
}

impl<'a> Pattern<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut line = line.strip_suffix(b"\r").unwrap_or(line);
        while line.ends_with(b" ") && !line.ends_with(b"\\ ") {
            line = &line[..line.len() - 1];
        }
        let body = line.strip_prefix(b"!").unwrap_or(line);
        let path = body.strip_suffix(b"/").unwrap_or(body);
        if line.starts_with(b"#") || path.is_empty() {
            return None;
        }
        let mut parts: Vec<&[u8]> = path.split(|&byte| byte == b'/').collect();
        match parts[..] {
            [_] => parts.insert(0, b"**"),
            [b"", ..] => drop(parts.remove(0)),
            _ => {}
        }
        Some(Self { negated: body != line, parts, folders_only: path != body })
    }

    fn matches_all(&self) -> bool {
        self.parts.iter().all(|part| part.iter().all(|&byte| byte == b'*'))
    }

    /// What it says about the inside of the folder to which `way` leads.
    fn seen_from(&self, way: &[&Path]) -> Vec<Self> {
        // How many of the parts may have been used up on the way.
        let mut used = vec![0];
        for folder in way {
            let mut next = Vec::new();
            while let Some(at) = used.pop() {
                match self.parts.get(at) {
                    Some(&b"**") => {
                        next.push(at);
                        used.push(at + 1);
                    }
                    Some(part) if fits(part, folder) => next.push(at + 1),
                    _ => {}
                }
            }
            next.sort_unstable();
            next.dedup();
            used = next;
        }
        let rest = used.into_iter().filter(|&at| at < self.parts.len());
        rest.map(|at| Self { parts: self.parts[at..].to_vec(), ..*self }).collect()
    }

    /// As a line for the project's top folder, if its file is in `folder`.
    fn below(&self, folder: &[u8]) -> Vec<u8> {
        let path = match self.parts[..] {
            // Git matches a bare name much faster.
            [b"**", name] if folder.is_empty() && !matches!(name, [] | [b'#' | b'!', ..]) => {
                name.into()
            }
            _ if folder.is_empty() => [b"/", &self.parts.join(&b'/')[..]].concat(),
            _ => [&b""[..], &escaped(folder), &self.parts.join(&b'/')].join(&b'/'),
        };
        let start: &[u8] = if self.negated { b"!" } else { b"" };
        let end: &[u8] = if self.folders_only { b"/\n" } else { b"\n" };
        [start, &path, end].concat()
    }
}

fn fits(part: &[u8], name: &Path) -> bool {
    // Braces mean nothing to git.
    let glob = text(part).replace('{', "[{]").replace('}', "[}]");
    Glob::new(&glob).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}
