//! Takes a snapshot. The run's index remembers each file's size and times, so only what has
//! changed is read.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use perigee_base::Result;

use super::model::{Name, folders_of, text};
use super::repository::{self, IGNORED, Repository, TRACKED};
use super::{Snapshot, Uncovered, ignore};
use crate::git;

const MAX_FILE_BYTES: u64 = 100 << 20;

const TOO_LARGE: &str = "larger than 100 MiB";
const UNREADABLE: &str = "unreadable";
const NESTED: &str = "a nested repository";
const GENERATED: &str = "build output that was made and ignored during the run";

/// A new folder with one of these names is left out once the project ignores it. Any other rule
/// that is added during a run has no effect, or it could hide a change to the source.
const OUTPUT_FOLDERS: [&str; 17] = [
    ".build",
    ".dart_tool",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".terraform",
    "Pods",
    "_build",
    "bin",
    "build",
    "coverage",
    "dist",
    "obj",
    "out",
    "target",
    "vendor",
    "venv",
];

/// From this many files on, they go into one pack instead of a file each.
const MANY: usize = 500;
/// An older git would make a pack for each.
const PACKS_SINCE: [u32; 2] = [2, 37];

pub struct Present {
    pub snapshot: Snapshot,
    /// Covered files that cannot be taken now. The snapshot has them as they last were.
    pub stale: BTreeSet<Name>,
}

pub async fn present(repository: &Repository) -> Result<Present> {
    // We hold the run's lock, so this is from a git that was killed.
    repository.discard("index.lock")?;
    // A file that is written to while git reads it fails the attempt.
    for _ in 0..2 {
        match attempt(repository).await {
            Ok(present) => return Ok(present),
            Err(problem) => tracing::warn!("a checkpoint is tried again: {}", problem.message),
        }
    }
    // A power cut may have torn the index, which is only a cache.
    if repository.git().args(["ls-files", "--", ".git"]).answer().await?.is_none() {
        repository.discard("index")?;
    }
    attempt(repository).await
}

async fn attempt(repository: &Repository) -> Result<Present> {
    let project = &repository.project;
    let known = repository.git().args(["diff-files", "-z", "--raw"]);
    let new = repository.git().args(["ls-files", "-z", "--others", "--exclude-from"]);
    let (known, new) = tokio::try_join!(known.run(), new.arg(repository.file(IGNORED)).output())?;
    let new = new.checked(project)?;

    let mut found = Found::default();
    let known = repository::deltas(&known);
    for delta in &known {
        match if delta.new.is_some() { look(project, &delta.name) } else { Look::Gone } {
            Look::Fine => found.take.push(delta.name.clone()),
            Look::Gone => found.gone.push(delta.name.clone()),
            Look::Unfit(why) => found.stale.push((delta.name.clone(), why)),
        }
    }
    let (nested, files): (Vec<_>, Vec<_>) =
        git::fields(&new.stdout).partition(|name| name.ends_with(b"/"));
    found.left_out.extend(nested.iter().map(|name| (name[..name.len() - 1].to_vec(), NESTED)));
    found.left_out.extend(closed_folders(&new.stderr).map(|name| (name.to_vec(), UNREADABLE)));
    let generated = generated(repository, &files).await?;
    let files = files.into_iter().filter(|name| !folders_of(name).any(|it| generated.contains(it)));

    let known: BTreeSet<&[u8]> = known.iter().map(|delta| &delta.name[..]).collect();
    let tracked = repository.read(TRACKED)?;
    let is_behind_link = |name| folders_of(name).any(|it| project.join(git::path(it)).is_symlink());
    let tracked =
        git::fields(&tracked).filter(|name| !known.contains(name) && !is_behind_link(name));
    for name in files.chain(tracked) {
        match look(project, name) {
            Look::Fine => found.take.push(name.to_vec()),
            Look::Gone => {}
            Look::Unfit(why) => found.left_out.push((name.to_vec(), why)),
        }
    }
    found.left_out.extend(generated.into_iter().map(|name| (name, GENERATED)));
    found.note_gaps(repository)?;
    found.record(repository).await
}

#[derive(Default)]
struct Found {
    take: Vec<Name>,
    gone: Vec<Name>,
    stale: Vec<(Name, &'static str)>,
    left_out: Vec<(Name, &'static str)>,
}

impl Found {
    /// What is left out once stays out. If it were taken later it would count as new, and an undo
    /// would delete it.
    fn note_gaps(&self, repository: &Repository) -> Result<()> {
        let gaps = self.stale.iter().chain(&self.left_out);
        let gaps = gaps.map(|(name, why)| Uncovered { path: text(name), why: (*why).into() });
        repository.add_uncovered(gaps)?;
        if self.left_out.is_empty() {
            return Ok(());
        }
        let left_out: BTreeSet<&[u8]> = self.left_out.iter().map(|(name, _)| &name[..]).collect();
        let tracked = repository.read(TRACKED)?;
        let tracked = git::fields(&tracked).filter(|name| !left_out.contains(name));
        repository.write(TRACKED, &git::joined(tracked))?;
        let mut rules = repository.read(IGNORED)?;
        rules.extend(left_out.into_iter().flat_map(ignore::exactly));
        repository.write(IGNORED, &rules)
    }

    async fn record(self, repository: &Repository) -> Result<Present> {
        if !self.gone.is_empty() {
            let remove = repository.git().args(["update-index", "--force-remove", "-z", "--stdin"]);
            remove.input(git::joined(self.gone)).run().await?;
        }
        if !self.take.is_empty() {
            let pack = self.take.len() >= MANY && version(repository).await?[..] >= PACKS_SINCE[..];
            let add =
                repository.git().settings(if pack { &["core.bigFileThreshold=1"] } else { &[] });
            let add = add.args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
            add.input(git::joined(self.take)).run().await?;
        }
        let snapshot = Snapshot(repository.git().arg("write-tree").line().await?);
        Ok(Present { snapshot, stale: self.stale.into_iter().map(|(name, _)| name).collect() })
    }
}

enum Look {
    Fine,
    /// Or it is neither a file nor a link.
    Gone,
    Unfit(&'static str),
}

fn look(project: &Path, name: &[u8]) -> Look {
    let path = project.join(git::path(name));
    let look = path.symlink_metadata().and_then(|found| match found.file_type() {
        kind if kind.is_symlink() => Ok(Look::Fine),
        kind if !kind.is_file() => Ok(Look::Gone),
        _ if found.len() > MAX_FILE_BYTES => Ok(Look::Unfit(TOO_LARGE)),
        _ => File::open(&path).map(|_| Look::Fine),
    });
    look.unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Look::Gone,
        _ => Look::Unfit(UNREADABLE),
    })
}

/// The folders of which `git ls-files` warned.
fn closed_folders(stderr: &[u8]) -> impl Iterator<Item = &[u8]> {
    stderr.split(|&byte| byte == b'\n').filter_map(|line| {
        let rest = line.strip_prefix(b"warning: could not open directory '")?;
        Some(&rest[..rest.windows(3).rposition(|end| end == b"/':")?])
    })
}

/// The [`OUTPUT_FOLDERS`] among `new` that the project now ignores and that hold no covered file.
async fn generated(repository: &Repository, new: &[&[u8]]) -> Result<BTreeSet<Name>> {
    let is_output = |folder: &&[u8]| {
        let last = folder.rsplit(|&byte| byte == b'/').next();
        OUTPUT_FOLDERS.iter().any(|name| last == Some(name.as_bytes()))
    };
    let folders: BTreeSet<&[u8]> =
        new.iter().filter_map(|name| folders_of(name).find(is_output)).collect();
    if folders.is_empty() {
        return Ok(BTreeSet::new());
    }
    // Git would read a leading colon as an instruction.
    let asked = git::joined(folders.iter().map(|folder| [b"./", *folder].concat()));
    // It passes over a folder that holds a file of the index.
    let check = repository.git().args(["check-ignore", "-z", "--stdin"]).input(asked);
    let ignored = check.answer().await?.unwrap_or_default();
    Ok(git::fields(&ignored).filter_map(|it| it.strip_prefix(b"./")).map(Vec::from).collect())
}

async fn version(repository: &Repository) -> Result<Vec<u32>> {
    let line = repository.objects().arg("version").line().await?;
    Ok(line.split([' ', '.']).filter_map(|part| part.parse().ok()).collect())
}
