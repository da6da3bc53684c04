//! Files as git holds them in trees and indexes, and merging them without touching the checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use perigee_base::git::{self, Git};
use perigee_base::{Problem, Result};
use tempfile::TempDir;

use super::Checkout;

/// A path from the top of the checkout, as git writes it. It need not be text.
pub type Name = Vec<u8>;
pub type Entries = BTreeMap<Name, Entry>;
/// What each file is to be. `None` is deleted.
pub type Updates = BTreeMap<Name, Option<Entry>>;

pub const IN_OTHER_REPOSITORY: &str = "it is in a submodule or a nested repository";
pub const BEHIND_LINK: &str = "its folder is now a link";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub const LINK: &str = "120000";
    pub const SUBMODULE: &str = "160000";

    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// An index beside the user's own.
pub struct SpareIndex<'a> {
    checkout: &'a Checkout,
    pub folder: TempDir,
}

impl<'a> SpareIndex<'a> {
    /// Starts as `HEAD` is.
    pub async fn new(checkout: &'a Checkout) -> Result<Self> {
        let index = Self { checkout, folder: checkout.scratch()? };
        index
            .git()
            .arg("read-tree")
            .arg(checkout.head.as_deref().unwrap_or("--empty"))
            .run()
            .await?;
        Ok(index)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self) -> Git {
        let git = self.checkout.git_with_filters().env("GIT_INDEX_FILE", self.path());
        git.settings(&["core.splitIndex=false", "index.sparse=false", "core.safecrlf=false"])
    }
}

impl Checkout {
    /// Each file, link and submodule of a commit. With none, there are none.
    pub(super) async fn tree(&self, commit: Option<&str>) -> Result<Entries> {
        let Some(commit) = commit else { return Ok(Entries::new()) };
        Ok(parse(&self.git().args(["ls-tree", "-r", "-z", commit]).run().await?, 2))
    }

    /// Why git cannot hold a file under this name, if it cannot.
    pub(super) fn obstacle(&self, head: &Entries, name: &[u8]) -> Option<&'static str> {
        for above in folders_of(name) {
            let folder = self.top.join(git::path(above));
            if folder.is_symlink() {
                return Some(BEHIND_LINK);
            }
            let is_submodule = head.get(above).is_some_and(|it| it.mode == Entry::SUBMODULE);
            if is_submodule || folder.join(".git").exists() {
                return Some(IN_OTHER_REPOSITORY);
            }
        }
        None
    }

    /// What the user's index holds, without the files that are only meant to be added.
    pub(super) async fn staged(&self, head: &Entries) -> Result<Entries> {
        let mut staged = entries_of(self.git()).await?;
        let empty = self.git().args(["hash-object", "--stdin"]).line().await?;
        staged.retain(|name, entry| entry.id != empty || head.contains_key(name));
        Ok(staged)
    }

    /// These files of the working tree, as `git add` would store them.
    pub(super) async fn working(&self, names: &[&Name]) -> Result<Entries> {
        let is_there = |name: &&&Name| {
            self.top.join(git::path(name)).symlink_metadata().is_ok_and(|found| !found.is_dir())
        };
        let present: Vec<&&Name> = names.iter().filter(is_there).collect();
        let index = SpareIndex::new(self).await?;
        let add = index.git().args(["update-index", "--add", "--replace", "-z", "--stdin"]);
        add.input(git::joined(&present)).run().await?;
        let mut all = entries_of(index.git()).await?;
        Ok(present.into_iter().filter_map(|name| all.remove_entry(*name)).collect())
    }

    /// Stores contents as `git add` would under this name, and returns their id.
    pub(super) async fn store_cleaned(&self, name: &[u8], bytes: Vec<u8>) -> Result<String> {
        let store = self.git_with_filters().settings(&["core.safecrlf=false"]);
        let store = store.args(["hash-object", "-w", "--stdin", "--path"]).arg(git::path(name));
        store.input(bytes).line().await
    }

    pub(super) async fn store(&self, bytes: Vec<u8>) -> Result<String> {
        self.git().args(["hash-object", "-w", "--stdin", "--no-filters"]).input(bytes).line().await
    }

    /// `onto`, changed as from `old` to `new`. `None` if it has another change in the same place.
    pub(super) async fn merged(
        &self,
        onto: Option<&Entry>,
        old: Option<&Entry>,
        new: Option<&Entry>,
    ) -> Result<Option<Option<Entry>>> {
        if let Some(entry) = pick(onto, old, new) {
            return Ok(Some(entry.cloned()));
        }
        let (Some(onto), Some(old), Some(new)) = (onto, old, new) else { return Ok(None) };
        let versions = [onto, old, new];
        let Some(mode) = pick(&onto.mode, &old.mode, &new.mode) else { return Ok(None) };
        if !versions.iter().all(|entry| entry.is_file()) {
            return Ok(None);
        }
        let id = match pick(&onto.id, &old.id, &new.id) {
            Some(id) => Some(id.clone()),
            None => self.merged_lines(versions).await?,
        };
        Ok(id.map(|id| Some(Entry { mode: mode.clone(), id })))
    }

    async fn merged_lines(&self, versions: [&Entry; 3]) -> Result<Option<String>> {
        let folder = self.scratch()?;
        let copies = ["onto", "old", "new"].map(|name| folder.path().join(name));
        for (entry, copy) in versions.iter().zip(&copies) {
            let bytes = self.git().args(["cat-file", "blob", &entry.id]).run().await?;
            fs::write(copy, bytes).map_err(|error| Problem::io("write", copy, &error))?;
        }
        match self.git().args(["merge-file", "--stdout"]).args(&copies).answer().await? {
            Some(merged) => self.store(merged).await.map(Some),
            None => Ok(None),
        }
    }
}

/// The folders above `name`, from the top.
pub fn folders_of(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..name.len()).filter(|&at| name[at] == b'/').map(|at| &name[..at])
}

/// The side that has changed, unless both have in different ways.
fn pick<T: PartialEq>(onto: T, old: T, new: T) -> Option<T> {
    if onto == old || onto == new { Some(new) } else { (old == new).then_some(onto) }
}

/// Changes the index that `git` uses.
pub async fn update_index(git: Git, updates: &Updates) -> Result<()> {
    let Some(id_length) = updates.values().flatten().map(|entry| entry.id.len()).next() else {
        let remove = git.args(["update-index", "--force-remove", "-z", "--stdin"]);
        return remove.input(git::joined(updates.keys())).run().await.map(drop);
    };
    let mut lines = Vec::new();
    for (name, entry) in updates {
        let start = match entry {
            Some(Entry { mode, id }) => format!("{mode} {id}\t"),
            None => format!("0 {}\t", "0".repeat(id_length)),
        };
        lines.push([start.as_bytes(), name].concat());
    }
    git.args(["update-index", "-z", "--index-info"]).input(git::joined(lines)).run().await.map(drop)
}

/// What makes `old` into `new`.
pub fn differences(old: &Entries, new: &Entries) -> Updates {
    let names = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
    names.map(|name| (name.clone(), new.get(name).cloned())).collect()
}

async fn entries_of(git: Git) -> Result<Entries> {
    Ok(parse(&git.args(["ls-files", "--stage", "-z"]).run().await?, 1))
}

/// Reads records of three words, a tab and a name. The mode is the first word.
fn parse(output: &[u8], place_of_id: usize) -> Entries {
    let record = |record: &[u8]| {
        let tab = record.iter().position(|&byte| byte == b'\t')?;
        let words: Vec<&str> = str::from_utf8(&record[..tab]).ok()?.split(' ').collect();
        let entry = Entry { mode: (*words.first()?).into(), id: (*words.get(place_of_id)?).into() };
        Some((record[tab + 1..].to_vec(), entry))
    };
    git::fields(output).filter_map(record).collect()
}
