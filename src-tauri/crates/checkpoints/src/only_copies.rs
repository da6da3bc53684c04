//! Keeps an undo from deleting the only copy of something that the run did not make.

use std::collections::{HashMap, HashSet};

use super::coverage::last_part;
use super::gaps::{Gap, Gaps};
use super::model::{Name, parent_of, text};
use super::scope::Scope;
use super::undo::FileUndo;

const ARCHIVES: [&str; 12] =
    ["7z", "bak", "bz2", "dump", "gz", "lz4", "rar", "tar", "tgz", "xz", "zip", "zst"];

/// Has each file stay that may be such a copy, and sets aside those that have no file left.
/// `new_folders` are the folders that the undo removes.
pub fn spare(files: &mut [FileUndo], new_folders: &HashSet<Name>, scope: &Scope, gaps: &Gaps) {
    let wanted = files.iter().flat_map(|file| file.wanted.iter().chain(&file.set_aside));
    let mut surviving: HashSet<String> = wanted.map(|entry| entry.blob.clone()).collect();
    // The contents that must not vanish with a file that the run added, because their own file
    // does not come back, or they had none that a checkpoint holds.
    let mut precious = Vec::new();
    let mut originals = HashMap::new();
    for (at, file) in files.iter().enumerate() {
        if file.wanted.is_none() || file.is_left_out {
            let earlier = file.edits.iter().filter(|edit| edit.author.is_none()).map(|it| &it.new);
            precious.extend(earlier.chain([&file.edits[0].old]).filter_map(|it| it.0.clone()));
        }
        for edit in file.edits.iter().filter(|edit| edit.is_original) {
            originals.extend(edit.new.0.clone().map(|entry| (entry.blob.clone(), (at, entry))));
        }
    }
    let precious: HashSet<_> =
        precious.into_iter().filter(|it| !it.is_empty()).map(|entry| entry.blob).collect();
    let lost: Vec<&Gap> = gaps.values().filter(|gap| is_lost(gap, scope)).collect();

    for file in files.iter_mut().filter(|file| file.wanted.is_none()) {
        if file.discards_mine {
            continue;
        }
        let Some(now) = file.now.clone() else { continue };
        let is_only_copy = (precious.contains(&now.blob) || originals.contains_key(&now.blob))
            && !surviving.contains(&now.blob);
        let is_in_new_folder = new_folders.contains(parent_of(&file.name));
        let may_hold = |gap: &&Gap| may_hold(&file.name, is_in_new_folder, gap, scope);
        if is_only_copy || lost.iter().any(may_hold) {
            surviving.insert(now.blob.clone());
            file.wanted = Some(now);
            file.is_spared = true;
        }
    }
    for (blob, (at, entry)) in originals {
        if !surviving.contains(&blob) && !entry.is_empty() {
            files[at].set_aside.push(entry);
        }
    }
}

/// Whether something of the user's that no checkpoint holds is gone or emptied.
fn is_lost(gap: &Gap, scope: &Scope) -> bool {
    let path = scope.path_of(gap.path.as_bytes());
    let is_whole = match (path.symlink_metadata(), gap.size) {
        (Ok(found), Some(size)) => found.len() >= size,
        (Ok(_), None) => !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()),
        (Err(_), _) => false,
    };
    gap.is_users && !is_whole
}

/// Whether a new file may be a copy of what was lost, or of a part, or an archive of it.
fn may_hold(name: &[u8], is_in_new_folder: bool, lost: &Gap, scope: &Scope) -> bool {
    let path = text(name);
    let is_archive = path.rsplit_once('.').is_some_and(|(_, end)| ARCHIVES.contains(&end));
    let is_copy = match lost.size {
        Some(size) => scope.path_of(name).symlink_metadata().is_ok_and(|it| it.len() == size),
        None => is_in_new_folder,
    };
    let stem = last_part(&lost.path).split('.').find(|part| !part.is_empty());
    is_archive
        || is_copy
        || stem.is_some_and(|stem| last_part(&path).split('.').any(|it| it == stem))
}
