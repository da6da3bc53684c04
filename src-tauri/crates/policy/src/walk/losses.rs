//! Whether deleting, emptying or replacing a file loses anything.

use std::path::Path;

use super::Walk;
use crate::danger::Danger;
use crate::protection::Extent;
use crate::resolver::Access;
use crate::tables::{files, listed};
use crate::target::{Target, below};
use crate::unknown::UNKNOWN;
use crate::wildcard::split_at_glob;

impl Walk<'_> {
    /// What speaks against this access, given what the run and the command line have made.
    pub(super) fn danger_of(&mut self, target: &Target, access: Access) -> Option<Danger> {
        if self.in_container {
            return self.resolver.danger_in_container(target, access);
        }
        let danger = self.resolver.danger(target, access);
        if danger == Some(Danger::Deletes) && self.is_new(target) {
            self.changes.deleted.push(target.path.clone());
            return self.resolver.danger(target, Access::Write);
        }
        if access == Access::Write && self.resolver.is_missing(target) {
            self.changes.created.push(target.path.clone());
        }
        danger
    }

    /// Whether all at `target` comes from the run or from the command line itself.
    fn is_new(&mut self, target: &Target) -> bool {
        let is_in_reach = target.inside.is_some() || target.in_agent_folder.is_some();
        if !is_in_reach
            || target.path.contains(UNKNOWN)
            || !self.afford(self.changes.created.len() + self.changes.filled.len())
            || self.changes.filled.iter().any(|filled| may_overlap(filled, &target.path))
        {
            return false;
        }
        if self.resolver.is_missing(target) {
            let is_agents_file =
                target.in_agent_folder.is_some() && Path::new(&target.path).extension().is_some();
            return is_agents_file || self.changes.creates(&target.path);
        }
        self.resolver.is_made_by_run(target, &mut self.changes.entries_left)
    }

    /// Judges moving `sources` to `destination`, which may be a folder.
    pub(super) fn move_files(&mut self, sources: &[&str], destination: &str) {
        // Moving a file to the temp folder takes it out of the project for good.
        let is_away = |to: &Target| to.scratch || to.in_agent_folder.is_some();
        let leaves = self.targets(destination).iter().any(is_away);
        for source in sources {
            self.respect_protection(source, Extent::WithContents);
            let stays = self.targets(source).iter().all(|from| from.in_agent_folder.is_some());
            self.touch(source, if leaves && !stays { Access::Delete } else { Access::Write });
            if !self.targets(source).iter().all(|from| self.is_new(from)) {
                let arrival = self.arrival(source, destination);
                self.note_older_files_at(&arrival);
            }
        }
    }

    /// The path that `source` gets when it is copied or moved to `destination`.
    fn arrival(&mut self, source: &str, destination: &str) -> String {
        let is_folder = self.targets(destination).iter().all(|to| self.resolver.is_folder(to));
        match source.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next() {
            Some(name) if is_folder => format!("{destination}/{name}"),
            _ => destination.to_owned(),
        }
    }

    pub(super) fn note_older_files_at(&mut self, path: &str) {
        for target in self.targets(path) {
            // A loop or a trap may delete it afterwards.
            if self.changes.deleted.iter().any(|deleted| may_overlap(deleted, &target.path)) {
                self.flag(Danger::Deletes);
            }
            self.afford(self.changes.deleted.len());
            self.changes.filled.push(target.path);
        }
    }

    /// Judges what is written over when `sources` are copied or moved to `destination`.
    pub(super) fn replace_at(&mut self, sources: &[&str], destination: &str) {
        for source in sources {
            let arrival = self.arrival(source, destination);
            self.respect_protection(&arrival, Extent::Itself);
            self.replace_content(&arrival, listed("/dev/null nul NUL", source));
        }
    }

    /// Judges writing over `path`: with nothing if `is_emptied`, and otherwise with other content.
    pub(super) fn replace_content(&mut self, path: &str, is_emptied: bool) {
        let extension = path.rsplit_once('.').map_or(String::new(), |(_, end)| end.to_lowercase());
        let is_database = listed(files::DATABASE_EXTENSIONS, &extension);
        if !is_database && (!is_emptied || listed(files::LOG_EXTENSIONS, &extension)) {
            return;
        }
        for target in self.targets(path) {
            let may_hold_data = self.in_container || self.resolver.may_hold_data(&target);
            if may_hold_data && self.danger_of(&target, Access::Delete) == Some(Danger::Deletes) {
                self.flag(Danger::Overwrites(self.resolver.shown(&target)));
            }
        }
    }
}

/// Whether one path may lie in the other. A glob stands for all of its folder.
fn may_overlap(one: &str, other: &str) -> bool {
    let (one, other) = (split_at_glob(one).0, split_at_glob(other).0);
    below(one, other).is_some() || below(other, one).is_some()
}
