//! Keeps an undo from deleting the only copy of something that the run did not make.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::gaps::{self, Gap, Gaps};
use super::model::{Entry, Name, folders_of, last_part, parent_of, text};
use super::scope::Scope;
use super::undo::FileUndo;
use super::{Author, listing, repository};

const ARCHIVES: [&str; 12] =
    ["7z", "bak", "bz2", "dump", "gz", "lz4", "rar", "tar", "tgz", "xz", "zip", "zst"];

/// Has each file stay that is or looks like such a copy, and sets aside those that have no file
/// left. `new_folders` are the folders that the undo removes, and it goes back to `since`.
pub fn spare(
    files: &mut [FileUndo],
    new_folders: &HashSet<Name>,
    scope: &Scope,
    gaps: &Gaps,
    since: Timestamp,
) {
    // The contents that must not vanish with a file that the run added, because their own file
    // does not come back.
    let mut precious = Vec::new();
    // What was moved in from where no checkpoint looks, and has not stayed in that file.
    let mut moved_on = BTreeMap::new();
    // All empty files have the same contents, so such a one is known by its age instead.
    let mut has_empty_file_moved_on = false;
    for (at, file) in files.iter_mut().enumerate() {
        if file.wanted.is_none() || file.is_left_out {
            let earlier = file.edits.iter().filter(|edit| edit.author.is_none()).map(|it| &it.new);
            precious.extend(earlier.chain([&file.edits[0].old]).filter_map(|it| it.0.clone()));
        }
        for original in originals_of(file) {
            if is_to_be_deleted(file)
                && file.now.as_ref().is_some_and(|it| it.blob == original.blob)
            {
                keep_in_place(file);
            } else if original.is_empty() {
                has_empty_file_moved_on = true;
            } else if file.wanted.as_ref().is_none_or(|wanted| wanted.blob != original.blob) {
                moved_on.insert(original.blob.clone(), (at, original));
            }
        }
    }
    let precious: HashSet<_> =
        precious.into_iter().filter(|it| !it.is_empty()).map(|entry| entry.blob).collect();
    let wanted = files.iter().flat_map(|file| file.wanted.iter().chain(&file.set_aside));
    let mut surviving: HashSet<String> = wanted.map(|entry| entry.blob.clone()).collect();
    // A tool may remove its own clones at any time, and that is no reason to leave files in place.
    let is_clone = |gap: &Gap| [gaps::REPOSITORY, gaps::MANY_REPOSITORIES].contains(&&*gap.why);
    let gone: Vec<_> = gaps.values().filter(|gap| !is_clone(gap) && is_gone(gap, scope)).collect();

    for file in files.iter_mut().filter(|file| is_to_be_deleted(file)) {
        let Some(now) = file.now.clone() else { continue };
        let is_only_copy = moved_on.contains_key(&now.blob)
            || precious.contains(&now.blob) && !surviving.contains(&now.blob)
            || has_empty_file_moved_on && now.is_empty() && is_older(&file.name, scope, since);
        let is_in_new_folder = new_folders.contains(parent_of(&file.name));
        let is_like = |gap: &&Gap| looks_like_copy(&file.name, is_in_new_folder, gap, scope);
        if is_only_copy || gone.iter().any(is_like) {
            surviving.insert(now.blob);
            keep_in_place(file);
        }
    }
    for (blob, (at, entry)) in moved_on {
        if !surviving.contains(&blob) {
            files[at].set_aside.push(entry);
        }
    }
}

/// The files that hold work of the run's which the undo deletes or overwrites. Once something that
/// no checkpoint holds is lost, any of them may be all that is left of it.
pub fn losing_work(files: &mut [FileUndo]) -> Vec<&mut FileUndo> {
    let loses_work = |file: &&mut FileUndo| {
        let Some(now) = &file.now else { return false };
        !now.is_empty()
            && file.wanted.iter().chain(&file.set_aside).all(|kept| kept.blob != now.blob)
            && file.edits.iter().any(|it| matches!(it.author, Some(Author::Agent | Author::Check)))
    };
    files.iter_mut().filter(loses_work).collect()
}

/// Those of `new_folders` that are empty, and were moved in with a folder whose files stay.
pub fn empty_folders_moved_in(
    files: &[FileUndo],
    new_folders: &HashSet<Name>,
    scope: &Scope,
    since: Timestamp,
) -> HashSet<Name> {
    let is_older = |folder: &[u8]| is_older(folder, scope, since);
    let spared = files.iter().filter(|file| file.is_spared);
    let mut moved_in: HashSet<&[u8]> = spared.flat_map(|file| folders_of(&file.name)).collect();
    moved_in.retain(|folder| new_folders.contains(*folder) && is_older(folder));
    let mut empty = new_folders.clone();
    empty.retain(|folder| {
        folders_of(folder).any(|above| moved_in.contains(above))
            && is_older(folder)
            && repository::children(&scope.path_of(folder)).next().is_none()
    });
    empty
}

fn is_older(name: &[u8], scope: &Scope, time: Timestamp) -> bool {
    let found = scope.path_of(name).symlink_metadata().ok();
    found.and_then(|found| listing::made_at(&found)).is_some_and(|at| at <= time)
}

/// The versions of a file that were moved in from where no checkpoint looks.
fn originals_of(file: &FileUndo) -> Vec<Entry> {
    file.edits.iter().filter(|edit| edit.is_original).filter_map(|it| it.new.0.clone()).collect()
}

fn is_to_be_deleted(file: &FileUndo) -> bool {
    file.wanted.is_none() && !file.discards_mine
}

fn keep_in_place(file: &mut FileUndo) {
    file.wanted = file.now.clone();
    file.is_spared = true;
}

/// Whether something of the user's that no checkpoint holds is gone or emptied.
pub fn is_gone(gap: &Gap, scope: &Scope) -> bool {
    let path = scope.path_of(gap.path.as_bytes());
    let is_whole = match (path.symlink_metadata(), gap.size) {
        (Ok(found), Some(size)) => found.len() >= size,
        (Ok(_), None) => !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()),
        (Err(_), _) => false,
    };
    gap.is_users && !is_whole
}

/// Whether a new file looks like a copy or an archive of what is gone. Such a file stays in its
/// place, where any other is set aside.
fn looks_like_copy(name: &[u8], is_in_new_folder: bool, gone: &Gap, scope: &Scope) -> bool {
    let path = text(name);
    let is_archive = path.rsplit_once('.').is_some_and(|(_, end)| ARCHIVES.contains(&end));
    let is_copy = match gone.size {
        Some(size) => scope.path_of(name).symlink_metadata().is_ok_and(|it| it.len() == size),
        None => is_in_new_folder,
    };
    let stem = last_part(&gone.path).split('.').find(|part| !part.is_empty());
    is_archive
        || is_copy
        || stem.is_some_and(|stem| last_part(&path).split('.').any(|it| it == stem))
}
