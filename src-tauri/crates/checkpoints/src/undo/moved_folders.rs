//! Finds what no checkpoint holds, such as a `.git`, in a folder that the run has moved.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;
use perigee_base::git;

use super::FileUndo;
use crate::model::{Name, child_of, text};
use crate::scope::Scope;
use crate::{listing, repository};

/// What is older than the run, and would be left behind in a folder that the undo removes.
pub struct Stranded {
    pub name: Name,
    /// Where it was, if that is known and the place is free.
    pub origin: Option<Name>,
}

/// `new_folders` are those that the undo removes, and `places` the names of what no checkpoint
/// held when the run began.
pub fn stranded(
    files: &[FileUndo],
    new_folders: &HashSet<Name>,
    places: &HashSet<String>,
    scope: &Scope,
    since: Timestamp,
) -> Vec<Stranded> {
    let covered: HashSet<&[u8]> = files.iter().map(|file| &file.name[..]).collect();
    let mut all = Vec::<Stranded>::new();
    let mut folders: Vec<_> = new_folders.iter().collect();
    folders.sort();
    for folder in folders {
        for child in repository::children(&scope.path_of(folder)) {
            let last = git::name(Path::new(child.file_name().unwrap_or_default()));
            let name = child_of(folder, &last);
            if covered.contains(&name[..]) || new_folders.contains(&name) {
                continue;
            }
            let Ok(found) = child.symlink_metadata() else { continue };
            let is_older = listing::made_at(&found).is_some_and(|at| at <= since);
            // The `.git` of a submodule is a file, whose path is right in only one place.
            if !(is_older && found.is_dir() || last == b".git") {
                continue;
            }
            let is_origin = |origin: &Name| {
                // An undo that is taken back leads away from the place, and not to it.
                (places.contains(&text(origin)) || places.contains(&text(&name)))
                    && scope.path_of(origin).symlink_metadata().is_err()
                    && all.iter().all(|other| other.origin.as_ref() != Some(origin))
            };
            let mut origin = None;
            if is_older && found.is_dir() {
                let former = former_name(folder, files);
                origin = former.map(|former| child_of(&former, &last)).filter(is_origin);
            }
            all.push(Stranded { name, origin });
        }
    }
    all
}

/// The folder in which the undo restores the most of the files that it deletes from `folder`.
fn former_name(folder: &[u8], files: &[FileUndo]) -> Option<Name> {
    let start = child_of(folder, b"");
    let deleted = files.iter().filter(|file| file.wanted.is_none());
    let deleted: HashSet<_> = deleted.filter_map(|it| it.name.strip_prefix(&start[..])).collect();
    let mut votes = HashMap::<&[u8], usize>::new();
    for file in files.iter().filter(|file| file.now.is_none() && file.wanted.is_some()) {
        let name = &file.name[..];
        let cuts = (0..name.len()).filter(|&at| at == 0 || name[at - 1] == b'/');
        for at in cuts.filter(|&at| deleted.contains(&name[at..])) {
            *votes.entry(&name[..at.saturating_sub(1)]).or_default() += 1;
        }
    }
    let most = votes.values().copied().max().unwrap_or(0);
    votes.retain(|_, count| *count == most);
    // Of two that are equally likely, the wrong one would get another repository's history.
    if votes.len() == 1 { votes.into_keys().map(Vec::from).next() } else { None }
}
