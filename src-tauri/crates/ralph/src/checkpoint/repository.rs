//! A run's private git directory. It has no commits or refs, only trees, which nothing collects.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use perigee_base::{Folders, Os, Problem, Result, files};

use super::model::{Delta, Entry, Name, text};
use super::{Snapshot, Uncovered};
use crate::git::{self, Git};

/// Outranks every `.gitattributes`, so that bytes go in and come out as they are.
const ATTRIBUTES: &str = "* -text -eol -filter -ident -working-tree-encoding !diff !merge\n";

/// A git that is older than one of these passes it over.
const SETTINGS: [&str; 9] = [
    "core.autocrlf=false",
    "core.compression=1",
    "core.excludesFile=/dev/null",
    "core.fsync=loose-object",
    "core.fsyncMethod=batch",
    "core.longpaths=true",
    "index.skipHash=true",
    "index.version=4",
    // Elsewhere git would leave out names such as `git~1`.
    if matches!(Os::CURRENT, Os::Windows) {
        "core.protectNTFS=true"
    } else {
        "core.protectNTFS=false"
    },
];

/// The ignore rules. It is written last, so a repository without it is half made.
pub const IGNORED: &str = "ignored";
/// Paths that the user's repository tracks although a rule matches them.
pub const TRACKED: &str = "tracked";
const UNCOVERED: &str = "uncovered.json";

pub struct Repository {
    path: PathBuf,
    pub project: PathBuf,
}

pub fn folder(folders: &Folders) -> PathBuf {
    folders.data.join("checkpoints")
}

impl Repository {
    pub fn of(folders: &Folders, run: &str, project: &Path) -> Self {
        Self { path: folder(folders).join(run), project: project.to_owned() }
    }

    pub fn exists(&self) -> bool {
        self.file(IGNORED).exists()
    }

    /// Makes all but the file [`IGNORED`].
    pub async fn create(&self) -> Result<()> {
        self.remove()?;
        files::create_private_folder(&self.path)
            .map_err(|e| Problem::io("create", &self.path, &e))?;
        self.objects().args(["init", "--quiet", "--bare", "--template="]).run().await?;
        self.write("info/attributes", ATTRIBUTES.as_bytes())
    }

    pub fn remove(&self) -> Result<()> {
        self.discard(IGNORED)?;
        unless_missing(fs::remove_dir_all(&self.path))
            .map_err(|e| Problem::io("remove", &self.path, &e))
    }

    /// Git with the project as its work tree, and the run's index.
    pub fn git(&self) -> Git {
        self.isolated(&self.project).env("GIT_WORK_TREE", ".")
    }

    /// Git for what is stored. It needs no project, and cannot disturb a live run.
    pub fn objects(&self) -> Git {
        self.isolated(&self.path).env("GIT_INDEX_FILE", self.file("no-index"))
    }

    fn isolated(&self, dir: &Path) -> Git {
        let git = Git::at(dir).settings(&SETTINGS).env("GIT_DIR", &self.path);
        // Before 2.32 git finds the user's settings by the home folder alone.
        let git = git.env("HOME", &self.path).env("XDG_CONFIG_HOME", &self.path);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.file(name);
        unless_missing(fs::read(&path)).map_err(|e| Problem::io("read", &path, &e))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.file(name);
        files::replace(&path, bytes).map_err(|e| Problem::io("write", &path, &e))
    }

    pub fn discard(&self, name: &str) -> Result<()> {
        let path = self.file(name);
        unless_missing(fs::remove_file(&path)).map_err(|e| Problem::io("remove", &path, &e))
    }

    pub fn uncovered(&self) -> Result<Vec<Uncovered>> {
        Ok(serde_json::from_slice(&self.read(UNCOVERED)?).unwrap_or_default())
    }

    pub fn add_uncovered(&self, more: impl Iterator<Item = Uncovered>) -> Result<()> {
        let known = self.uncovered()?;
        let mut all: Vec<Uncovered> = known.iter().cloned().chain(more).collect();
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all.dedup_by(|a, b| a.path == b.path);
        if all == known {
            return Ok(());
        }
        self.write(UNCOVERED, serde_json::json!(all).to_string().as_bytes())
    }

    pub async fn entry(&self, at: &Snapshot, path: &str) -> Result<Option<Entry>> {
        // Git takes a path that leads outside for an error.
        if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Ok(None);
        }
        let list = self.objects().args(["--literal-pathspecs", "ls-tree", "-z", &at.0, "--", path]);
        Ok(match text(&list.run().await?).splitn(4, [' ', '\t']).collect::<Vec<_>>()[..] {
            [mode, "blob", blob, _] => Some(Entry { mode: mode.into(), blob: blob.into() }),
            _ => None,
        })
    }

    pub async fn blob(&self, entry: &Entry) -> Result<Vec<u8>> {
        self.objects().args(["cat-file", "blob", &entry.blob]).run().await
    }

    /// `git diff-tree` for all files, to which the caller adds a format.
    pub fn compare(&self, from: &Snapshot, to: &Snapshot) -> Git {
        self.objects().args(["diff-tree", "-r", "--no-renames", &from.0, &to.0])
    }

    pub async fn deltas(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<Delta>> {
        if from == to {
            return Ok(Vec::new());
        }
        Ok(deltas(&self.compare(from, to).args(["-z", "--raw"]).run().await?))
    }

    /// An index of its own that holds just `entries`.
    pub async fn index_of(&self, entries: &[(&Name, &Entry)]) -> Result<Scratch> {
        let index = self.scratch();
        let line = |(name, entry): &(&Name, &Entry)| {
            [format!("{} {}\t", entry.mode, entry.blob).as_bytes(), name].concat()
        };
        let input = git::joined(entries.iter().map(line));
        let fill = self.objects().env("GIT_INDEX_FILE", &index.0).input(input);
        fill.args(["update-index", "-z", "--index-info"]).run().await?;
        Ok(index)
    }

    pub fn scratch(&self) -> Scratch {
        Scratch(self.file(&format!("scratch-{}", uuid::Uuid::new_v4())))
    }
}

/// A file that is removed when this is dropped.
pub struct Scratch(pub PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// The records with which git's `-z --raw` output begins.
pub fn deltas(output: &[u8]) -> Vec<Delta> {
    let mut fields = git::fields(output);
    std::iter::from_fn(|| Delta::parse(fields.next()?, fields.next()?)).collect()
}

pub fn unless_missing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}
