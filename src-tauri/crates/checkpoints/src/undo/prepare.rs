//! Works out what an undo does to each file and folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;
use perigee_base::{Code, Problem, Result, git};

use super::chosen_paths::ChosenPaths;
use super::file_undo::FileUndo;
use super::moved_folders::{self, Stranded};
use super::plan::{Mine, Restored};
use super::{UndoPlan, UndoRequest, UndoTarget};
use crate::model::{Name, child_of, folders_of, is_within, text};
use crate::permissions::{self, NoteSubject};
use crate::restore::{self, Restoration};
use crate::{Checkpoints, Edit, FileChangeKind, Snapshot, Uncovered};
use crate::{gaps, layout, only_copies, package_losses, repository, rewind};

const AFTER_LOSS: &str =
    "it may have lost data, so what the undo takes out is kept in .perigee-kept";

impl Checkpoints {
    pub(super) async fn prepare(
        &self,
        request: &UndoRequest,
        target: &UndoTarget<'_>,
        present: &Snapshot,
    ) -> Result<(UndoPlan, Restoration)> {
        let stories = self.edits(target.snapshot, target.later, Some(present)).await?;
        let excepted = self.excepted(request, &stories.keys().collect::<Vec<_>>())?;
        let chosen = ChosenPaths::of(request, self.scope(), &stories)?;
        let (mut files, mut notes) = (Vec::new(), Vec::new());
        for (name, edits) in stories {
            let is_chosen = chosen.contains(subject(&name)) || chosen.needs_folder(&name, &edits);
            let mut file = self.undo_of(name, edits, request, target).await?;
            let is_excepted = excepted.iter().any(|it| is_within(&text(subject(&file.name)), it));
            let is_kept = request.keep_command_changes && file.is_during_command();
            if !is_chosen || is_excepted || is_kept {
                file.is_left_out = file.wanted != file.now || !file.set_aside.is_empty();
                file.wanted = file.now.clone();
                file.set_aside = Vec::new();
                file.mine = None;
            }
            if permissions::is_note(&file.name) { notes.push(file) } else { files.push(file) }
        }
        let removed_notes = notes.iter().filter(|note| note.wanted.is_none());
        let removed = removed_notes.map(|note| subject(&note.name).to_vec());
        let new_folders = removed.filter(|name| chosen.contains(name)).collect();
        let scope = self.scope();
        let since = target.later.first().map_or_else(Timestamp::now, |first| first.started_at);
        only_copies::spare(&mut files, &new_folders, scope, &gaps::load(&self.folder)?, since);
        let places = gaps::inventories(&self.folder)?.into_keys().collect();
        let stranded = moved_folders::stranded(&files, &new_folders, &places, scope, since);
        let lost = self.set_aside_after_loss(&mut files, &stranded, since)?;
        let staying = only_copies::empty_folders_moved_in(&files, &new_folders, scope, since);
        for note in notes.iter_mut().filter(|note| staying.contains(subject(&note.name))) {
            note.wanted = note.now.clone();
        }
        self.drop_needless(&mut notes, &files, &stranded);

        let mut plan = UndoPlan { to: target.iteration, ..UndoPlan::default() };
        let mut restoration = Restoration::default();
        for file in &files {
            self.add_file(file, &mut plan, &mut restoration);
        }
        if !request.paths.is_empty() {
            // The other files stay where they stand, which goes without saying.
            plan.to = self.spans()?.last().map_or(0, |span| span.iteration);
            plan.left_out.clear();
        }
        self.add_stranded(stranded, &mut plan, &mut restoration);
        let replaces_files = restoration.deltas.iter().any(|delta| delta.old.is_some());
        self.add_notes(&notes, &mut plan, &mut restoration);
        restoration.saved_in = layout::free_undone_folder(self.store.folders(), &self.folder.run);
        if replaces_files || !plan.is_empty() && !restoration.earlier.is_empty() {
            plan.saved_in = Some(restoration.saved_in.display().to_string());
        }
        // The user has moved or deleted the project, or its drive is not there.
        if plan.changes.is_empty() && !self.scope().project_folder().exists() {
            plan.set_aside = Vec::new();
            restoration.set_aside = Vec::new();
        }
        plan.uncovered = self.uncovered()?;
        plan.uncovered.retain(|it| !lost.contains(&it.path));
        let told = lost.into_iter().map(|path| Uncovered { path, why: AFTER_LOSS.into() });
        plan.uncovered.extend(told);
        Ok((plan, restoration))
    }

    /// Sets the run's work aside if something that no checkpoint holds is lost, and returns the
    /// paths of what is.
    fn set_aside_after_loss(
        &self,
        files: &mut [FileUndo],
        stranded: &[Stranded],
        since: Timestamp,
    ) -> Result<BTreeSet<String>> {
        let (scope, mut lost) = (self.scope(), BTreeSet::new());
        let losing = only_copies::losing_work(files);
        if losing.is_empty() {
            return Ok(lost);
        }
        for gap in gaps::load(&self.folder)?.values() {
            if only_copies::is_gone(gap, scope) {
                lost.insert(scope.shown(gap.path.as_bytes()));
            }
        }
        for (place, inventory) in gaps::inventories(&self.folder)? {
            let comes_back = |it: &Stranded| it.origin.as_deref() == Some(place.as_bytes());
            if stranded.iter().any(comes_back) {
                continue;
            }
            let path = scope.path_of(place.as_bytes());
            if inventory.has_loss(scope) || package_losses::has_loss(&path, since) {
                lost.insert(scope.shown(place.as_bytes()));
            }
        }
        if !lost.is_empty() {
            for file in losing {
                file.set_aside.extend(file.now.clone());
            }
        }
        Ok(lost)
    }

    /// The names of what the request leaves out. A path with no change is probably mistyped, and
    /// going on would undo the very file that was to stay.
    fn excepted(&self, request: &UndoRequest, changed: &[&Name]) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for path in &request.except {
            let names = self.scope().names_of(Path::new(path));
            let has_change = |it: &String| changed.iter().any(|name| is_within(&text(name), it));
            if !names.iter().any(has_change) {
                let message =
                    format!("{path} has not changed since then, so it cannot be left out.");
                let fix = "Give the path relative to the project's folder, as the undo lists it.";
                return Err(Problem::new(Code::Usage, message, fix));
            }
            all.extend(names);
        }
        Ok(all)
    }

    async fn undo_of(
        &self,
        name: Name,
        edits: Vec<Edit>,
        request: &UndoRequest,
        target: &UndoTarget<'_>,
    ) -> Result<FileUndo> {
        let then = edits.first().and_then(|first| first.old.0.clone());
        let now = edits.last().and_then(|last| last.new.0.clone());
        let mut file = FileUndo {
            wanted: then.clone(),
            set_aside: Vec::new(),
            is_left_out: false,
            is_spared: false,
            discards_mine: false,
            mine: None,
            name,
            edits,
            now,
        };
        if file.edits.iter().all(|edit| edit.author.is_some()) {
            return Ok(file);
        }
        let rewound =
            rewind::rewind(self.repository(), &file.name, &file.edits, target.first_span()).await?;
        // What only others have changed in another package is not this run's to discard or list.
        let is_elsewhere = !is_within(&text(&file.name), &self.scope().project)
            && file.edits.iter().all(|edit| edit.author.is_none());
        file.discards_mine = request.discard_mine && !is_elsewhere;
        if rewound.file != then && !is_elsewhere {
            let (path, kept) = (self.scope().shown(&file.name), !file.discards_mine);
            file.mine = Some(Mine { path, kept, mixed: kept && rewound.is_mixed });
        }
        if !file.discards_mine {
            file.wanted = rewound.file;
            file.set_aside = rewound.overwritten;
        }
        Ok(file)
    }

    /// Leaves the permissions of files that stay as the run made them, and folders that will not
    /// be empty.
    fn drop_needless(&self, notes: &mut [FileUndo], files: &[FileUndo], stranded: &[Stranded]) {
        let by_name: HashMap<&[u8], _> = files.iter().map(|file| (&file.name[..], file)).collect();
        let deleted = files.iter().filter(|file| file.wanted.is_none());
        let mut gone: HashSet<Name> = deleted.map(|file| file.name.clone()).collect();
        gone.extend(stranded.iter().filter(|it| it.origin.is_some()).map(|it| it.name.clone()));
        // A folder comes after what is in it.
        notes.sort_by(|a, b| subject(&b.name).cmp(subject(&a.name)));
        for note in notes.iter_mut().filter(|note| note.wanted != note.now) {
            let stays = match permissions::subject_of(&note.name) {
                Some(NoteSubject::File(name)) => by_name.get(name).is_some_and(|file| {
                    let is_added = !file.edits[0].old.exists() && file.wanted == file.now;
                    file.is_left_out || is_added && file.wanted.is_some() && note.wanted.is_none()
                }),
                Some(NoteSubject::Folder(name)) if note.wanted.is_none() => {
                    let mut children = repository::children(&self.scope().path_of(name));
                    let is_emptied = children.all(|child| {
                        let last = child.file_name().unwrap_or_default();
                        gone.contains(&child_of(name, &git::name(Path::new(last))))
                    });
                    if is_emptied {
                        gone.insert(name.to_vec());
                    }
                    !is_emptied
                }
                _ => false,
            };
            if stays {
                note.wanted = note.now.clone();
            }
        }
    }

    fn add_file(&self, file: &FileUndo, plan: &mut UndoPlan, restoration: &mut Restoration) {
        let path = self.scope().shown(&file.name);
        if let Some(delta) = file.delta() {
            let (kind, during_command) = (delta.kind(), file.is_during_command());
            plan.changes.push(Restored { path: path.clone(), kind, during_command });
            restoration.deltas.push(delta);
        }
        for entry in &file.set_aside {
            let copy = git::path(&restore::kept_path(&file.name, entry));
            if self.scope().project_folder().join(copy).symlink_metadata().is_err() {
                plan.set_aside.push(self.set_aside(&file.name, entry));
                restoration.set_aside.push((file.name.clone(), entry.clone()));
            }
        }
        for version in file.overwritten_in_doubt() {
            restoration.earlier.push((file.name.clone(), version));
        }
        plan.mine.extend(file.mine.clone());
        if file.is_left_out {
            plan.left_out.push(path);
        } else if file.is_spared {
            plan.only_copies.push(path);
        }
    }

    /// Has each go back to where it was, or else lists it as staying.
    fn add_stranded(&self, all: Vec<Stranded>, plan: &mut UndoPlan, restoration: &mut Restoration) {
        for Stranded { name, origin } in all {
            let Some(origin) = origin else {
                plan.only_copies.push(self.scope().shown(&name));
                continue;
            };
            for (name, kind) in [(&origin, FileChangeKind::Added), (&name, FileChangeKind::Deleted)]
            {
                let path = format!("{}/", self.scope().shown(name));
                plan.changes.push(Restored { path, kind, during_command: false });
            }
            restoration.moves.push((name, origin));
        }
    }

    /// A note is listed only where no file's change implies it.
    fn add_notes(&self, notes: &[FileUndo], plan: &mut UndoPlan, restoration: &mut Restoration) {
        let mut implied: HashSet<Name> = HashSet::new();
        let imply = |implied: &mut HashSet<Name>, name: &[u8]| {
            implied.extend(folders_of(name).chain([name, b""]).map(Vec::from));
        };
        for delta in &restoration.deltas {
            imply(&mut implied, &delta.name);
        }
        for note in notes {
            let Some(delta) = note.delta() else { continue };
            let name = subject(&note.name);
            if !implied.contains(name) {
                let (mut path, mut kind) = (self.scope().shown(name), delta.kind());
                match permissions::subject_of(&note.name) {
                    Some(NoteSubject::Folder(_)) => path.push('/'),
                    _ => kind = FileChangeKind::Modified,
                }
                plan.changes.push(Restored {
                    path,
                    kind,
                    during_command: note.is_during_command(),
                });
                imply(&mut implied, name);
            }
            restoration.deltas.push(delta);
        }
    }
}

/// The file or folder that `name` is, or is the note of.
fn subject(name: &[u8]) -> &[u8] {
    match permissions::subject_of(name) {
        Some(NoteSubject::File(subject) | NoteSubject::Folder(subject)) => subject,
        None => name,
    }
}
