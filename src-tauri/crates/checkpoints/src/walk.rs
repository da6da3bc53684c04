//! Goes through the project's folders, and finds what differs from how it was last seen.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use perigee_base::{Problem, Result};
use tokio::runtime::Handle;

use super::coverage::{Candidate, Coverage, FileRuling, Reach};
use super::gaps::{self, Gap, Gaps};
use super::inventory::{Detail, Inventory};
use super::listing::{self, Listing};
use super::model::{Name, child_of, last_part, parent_of, text};
use super::scope::Scope;
use super::seen::{Seen, SeenFile, SeenFolder, UNSURE};
use super::{limits, permissions};

/// The listings of so many folders are in memory at a time.
const FOLDERS_AT_A_TIME: usize = 512;

pub struct Walk {
    /// The run's first walk completes it.
    pub scope: Arc<Scope>,
    pub is_first: bool,
    pub home: PathBuf,
    pub gaps: Gaps,
    pub seen: Arc<Seen>,
    /// Files that stay as they were last seen, if they are still there.
    pub postponed: HashSet<Name>,
    pub started_at: Timestamp,
}

#[derive(Default)]
pub struct Differences {
    /// All folders, as they are now.
    pub folders: HashMap<Name, SeenFolder>,
    pub changed_files: Vec<ChangedFile>,
    /// The folders that are new or have other permissions.
    pub changed_folders: Vec<(Name, Metadata)>,
    pub removed_files: Vec<Name>,
    pub removed_folders: Vec<Name>,
    /// The identities of the files that were changed or removed.
    pub displaced: HashSet<u64>,
    pub gaps: Vec<Gap>,
    /// Whether `folders` are not as they were seen.
    pub is_news: bool,
}

pub struct ChangedFile {
    pub name: Name,
    pub is_new: bool,
}

impl Walk {
    /// Blocks. It returns the scope too, to which the first walk adds the rules that it meets.
    pub fn run(mut self, runtime: &Handle) -> Result<(Arc<Scope>, Differences)> {
        let mut found = Differences::default();
        let with_gaps: BTreeSet<Name> =
            self.gaps.keys().map(|gap| parent_of(gap.as_bytes()).to_vec()).collect();
        let mut waiting = vec![(Name::new(), Reach::Source)];
        while !waiting.is_empty() {
            let some = waiting.split_off(waiting.len().saturating_sub(FOLDERS_AT_A_TIME));
            let paths: Vec<_> = some.iter().map(|(name, _)| self.scope.path_of(name)).collect();
            for ((name, reach), listing) in some.into_iter().zip(listing::read_all(&paths)) {
                match listing {
                    Ok(listing) => {
                        if self.is_first && reach == Reach::Source {
                            self.learn_rules(&name, &listing, runtime)?;
                        }
                        let has_gap = with_gaps.contains(&name);
                        waiting.extend(self.subfolders(&name, reach, &listing, &mut found));
                        self.compare(name, reach, has_gap, listing, &mut found);
                    }
                    Err(error) if listing::is_gone(&error) => {}
                    Err(error) if name.is_empty() => {
                        return Err(Problem::io("read", &self.scope.root, &error));
                    }
                    Err(_) => found.add_gap(&name, gaps::UNREADABLE, None),
                }
            }
        }
        for (name, folder) in &self.seen.folders {
            if !found.folders.contains_key(name) {
                found.removed_folders.push(name.clone());
                found.note_removed(name, folder.files());
                found.is_news = true;
            }
        }
        let too_large = [gaps::TOO_LARGE, gaps::IGNORED_AND_LARGE, gaps::IGNORED_AND_FULL];
        for gap in found.gaps.iter_mut().filter(|gap| too_large.contains(&gap.why.as_str())) {
            gap.inventory = Some(Inventory::take(&self.scope, &gap.path, Detail::NamesAndVersions));
        }
        Ok((self.scope, found))
    }

    fn learn_rules(&mut self, folder: &[u8], listing: &Listing, runtime: &Handle) -> Result<()> {
        let (scope, name) = (Arc::make_mut(&mut self.scope), text(folder));
        let mut is_repository = listing.folders.iter().any(|it| it == ".git");
        let mut has_rules = false;
        for file in &listing.files {
            match file.name.as_encoded_bytes() {
                b".git" => is_repository = true,
                b".gitignore" => has_rules = file.found.is_file(),
                _ => {}
            }
        }
        if is_repository && !folder.is_empty() {
            runtime.block_on(scope.add_repository(folder, &self.home))?;
        }
        if has_rules {
            runtime.block_on(scope.add_rules_of(folder))?;
        }
        if limits::is_output_name(last_part(&name)) {
            scope.source_folders.insert(name);
        }
        Ok(())
    }

    fn coverage(&self) -> Coverage<'_> {
        Coverage { scope: &self.scope, gaps: &self.gaps, is_first: self.is_first }
    }

    /// Those that are to be entered.
    fn subfolders(
        &mut self,
        folder: &[u8],
        reach: Reach,
        listing: &Listing,
        found: &mut Differences,
    ) -> Vec<(Name, Reach)> {
        let mut entered = Vec::new();
        for child in &listing.folders {
            let name = child_of(folder, child.as_encoded_bytes());
            let is_covered = !self.is_first && self.seen.folders.contains_key(&name);
            let candidate = Candidate { name: &text(&name), reach, is_covered };
            let path = self.scope.path_of(&name);
            let mut ruling = self.coverage().of_folder(&candidate, &path);
            if ruling.gap == Some(gaps::UNLISTED) {
                self.survey(candidate.name, &path, found);
                ruling = self.coverage().of_folder(&candidate, &path);
            } else if let Some(why) = ruling.gap {
                found.add_gap(&name, why, None);
            }
            entered.extend(ruling.reach.map(|reach| (name, reach)));
        }
        entered
    }

    /// Notes what a folder holds that is left out, and covers or names each repository in it.
    fn survey(&mut self, folder: &str, path: &Path, found: &mut Differences) {
        let detail = Detail::of_folder(folder, path);
        let mut inventory = Inventory::take(&self.scope, folder, detail);
        let mut repositories = std::mem::take(&mut inventory.repositories);
        if repositories.len() > limits::MAX_REPOSITORIES_IN_FOLDER {
            found.add_gap(folder.as_bytes(), gaps::MANY_REPOSITORIES, None);
            repositories.clear();
        }
        for repository in repositories {
            let top = self.scope.path_of(repository.as_bytes());
            if detail == Detail::NamesAndVersions && !limits::holds_too_much(&top) {
                inventory.forget(&repository);
                // From here on it is entered as a submodule is.
                Arc::make_mut(&mut self.scope).rules.add_tracked(repository);
            } else {
                found.add_gap(repository.as_bytes(), gaps::REPOSITORY, None);
            }
        }
        let (path, why, inventory) = (folder.into(), gaps::UNLISTED.into(), Some(inventory));
        found.gaps.push(Gap { path, why, size: None, is_users: false, inventory });
    }

    fn compare(
        &self,
        folder: Name,
        reach: Reach,
        has_gap: bool,
        listing: Listing,
        found: &mut Differences,
    ) {
        let before = self.seen.folders.get(&folder);
        let permissions = permissions::of(&listing.own);
        let is_same_folder = before.is_some_and(|before| before.permissions == permissions);
        let mut is_plain = reach != Reach::OnlyTracked && !has_gap;
        if let Some(before) = before
            && is_same_folder
            && is_plain
            && before.digest == listing.digest
        {
            found.folders.insert(folder, before.clone());
            return;
        }

        let mut earlier = before.map(SeenFolder::files).unwrap_or_default();
        let mut files = BTreeMap::new();
        for file in &listing.files {
            let (last, size) = (file.name.as_encoded_bytes(), file.found.len());
            let (name, was) = (child_of(&folder, last), earlier.get(last).copied());
            let is_covered = !self.is_first && was.is_some();
            let candidate = Candidate { name: &text(&name), reach, is_covered };
            let ruling = self.coverage().of_file(&candidate, size);
            is_plain &= matches!(ruling, FileRuling::AlwaysTake | FileRuling::AlwaysSkip);
            if let FileRuling::Gap(why) = ruling {
                found.add_gap(&name, why, Some(size));
            }
            if !matches!(ruling, FileRuling::AlwaysTake | FileRuling::Take) {
                continue;
            }
            earlier.remove(last);
            let now = match was {
                Some(was) if was.stamp == file.stamp || self.postponed.contains(&name) => was,
                _ => {
                    found.displaced.extend(was.map(|was| was.identity));
                    found.changed_files.push(ChangedFile { name, is_new: was.is_none() });
                    let stamp = if self.is_fresh(&file.found) { UNSURE } else { file.stamp };
                    SeenFile { stamp, identity: listing::identity(&file.found) }
                }
            };
            is_plain &= now.stamp == file.stamp;
            files.insert(last, now);
        }
        found.note_removed(&folder, earlier);
        let digest = if is_plain { listing.digest } else { UNSURE };
        let now = SeenFolder::new(digest, permissions, &files);
        found.is_news |= before != Some(&now);
        if !is_same_folder {
            found.changed_folders.push((folder.clone(), listing.own));
        }
        found.folders.insert(folder, now);
    }

    /// Whether the file could be written again and keep its times.
    fn is_fresh(&self, found: &Metadata) -> bool {
        listing::changed_at(found).is_none_or(|at| listing::at_the_latest(at) >= self.started_at)
    }
}

impl Differences {
    pub fn add_gap(&mut self, name: &[u8], why: &str, size: Option<u64>) {
        self.gaps.push(Gap {
            path: text(name),
            why: why.into(),
            size,
            is_users: false,
            inventory: None,
        });
    }

    fn note_removed(&mut self, folder: &[u8], files: BTreeMap<&[u8], SeenFile>) {
        for (name, file) in files {
            self.removed_files.push(child_of(folder, name));
            self.displaced.insert(file.identity);
        }
    }
}
