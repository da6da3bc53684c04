//! Reads from the disk the ignored files that no checkpoint holds, such as those in a build folder,
//! so that their copies can be kept private.

use std::collections::{BTreeMap, VecDeque};
use std::fs;

use jiff::Timestamp;
use perigee_base::files;

use super::inventory::Inventory;
use super::model::{last_part, text};
use super::private_contents::{PrivateContents, PrivateFile, PrivateFileKind};
use super::scope::Scope;
use super::texts::is_binary;
use super::{limits, listing};

/// Of each folder, from its top down.
const MAX_ENTRIES: usize = 5000;
const MAX_BYTES: u64 = 16 << 20;
/// Below their top, these hold other people's published work.
const DEPENDENCY_FOLDERS: [&str; 7] =
    [".pnpm-store", ".yarn", "Pods", "bower_components", "deps", "vendor", "venv"];
const WORDS_OF_SETTINGS: [&str; 5] = ["config", "credential", "env", "secret", "settings"];
const SETTINGS_EXTENSIONS: [&str; 11] =
    ["conf", "csv", "ini", "json", "key", "pem", "properties", "toml", "txt", "yaml", "yml"];
/// Among more lost files than this, one has any given size by chance.
const MAX_LOSSES_TOLD_BY_SIZE: usize = 20;

/// Places a time among the steps of a run.
pub struct Timeline {
    pub started_at: Timestamp,
    /// When each iteration began, and the step at which the agent first changed a file in it.
    pub iterations: Vec<(Timestamp, usize)>,
}

struct UnheldFile {
    name: String,
    kind: PrivateFileKind,
    size: u64,
    step: usize,
}

/// A file that was there when the run began, and is gone or overwritten.
pub struct LostFile {
    name: String,
    size: Option<u64>,
}

impl Timeline {
    /// The first step at which a file that was written at `time` is sure to have been there.
    fn step_at(&self, time: Timestamp) -> Option<usize> {
        if time <= self.started_at {
            return Some(0);
        }
        self.iterations.iter().find(|(start, _)| time <= *start).map(|(_, step)| *step)
    }
}

/// Blocks. `places` are the files and folders that are left out.
pub fn contents(scope: &Scope, places: &[String], timeline: &Timeline) -> PrivateContents {
    let mut found = Vec::new();
    for place in places.iter().filter(|place| last_part(place) != ".git") {
        found.extend(files_in(scope, place, timeline));
    }
    found.sort_by_key(|file| (file.kind != PrivateFileKind::Settings, file.size));
    let (mut contents, mut room) = (PrivateContents::default(), MAX_BYTES);
    for UnheldFile { name, kind, size, step } in found {
        if size <= room
            && scope.rules.ignores_file(&name)
            && let Ok(Some(bytes)) = files::read_bytes(&scope.path_of(name.as_bytes()))
        {
            room -= size;
            // A script's short lines are those of any other.
            let kind = if bytes.starts_with(b"#!") { PrivateFileKind::Installed } else { kind };
            if !is_binary(&bytes) {
                contents.add(&PrivateFile { name: &name, step, is_users: true, kind }, &bytes);
            }
        }
    }
    contents
}

fn files_in(scope: &Scope, place: &str, timeline: &Timeline) -> Vec<UnheldFile> {
    let (mut found, mut entries) = (Vec::new(), 0);
    let mut unvisited = VecDeque::from([(place.to_owned(), 0)]);
    let holds_packages = limits::PACKAGE_CACHES.contains(&last_part(place));
    while let Some((name, depth)) = unvisited.pop_front() {
        let path = scope.path_of(name.as_bytes());
        let Ok(metadata) = path.symlink_metadata() else { continue };
        let last = last_part(&name);
        let is_apart = holds_packages || last == ".git" || limits::CACHES.contains(&last);
        if metadata.is_dir() && (depth == 0 || !is_apart) {
            let children = fs::read_dir(&path).into_iter().flatten().flatten();
            for child in children.take(MAX_ENTRIES - entries) {
                let child = text(child.file_name().as_encoded_bytes());
                unvisited.push_back((format!("{name}/{child}"), depth + 1));
                entries += 1;
            }
        } else if metadata.is_file()
            && let Some(step) = listing::written_at(&metadata).and_then(|it| timeline.step_at(it))
        {
            let kind = kind_of(&name[place.len() - last_part(place).len()..], depth);
            found.push(UnheldFile { name, kind, size: metadata.len(), step });
        }
    }
    found
}

/// `name` begins with that of the place, which is `depth` folders above the file.
fn kind_of(name: &str, depth: usize) -> PrivateFileKind {
    let (place, within) = name.split_once('/').unwrap_or(("", name));
    let last = last_part(name).to_lowercase();
    let extension = last.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_named_settings = WORDS_OF_SETTINGS.iter().any(|word| last.contains(word));
    let is_installed = DEPENDENCY_FOLDERS.contains(&place);
    let may_be_settings = match depth {
        0 | 1 => is_named_settings || !last.starts_with('.'),
        2 => !is_installed && (is_named_settings || SETTINGS_EXTENSIONS.contains(&extension)),
        _ => false,
    };
    match PrivateFileKind::of(within) {
        PrivateFileKind::Log => PrivateFileKind::Log,
        PrivateFileKind::Settings if may_be_settings => PrivateFileKind::Settings,
        PrivateFileKind::Code if may_be_settings && is_named_settings => PrivateFileKind::Code,
        _ if is_installed => PrivateFileKind::Installed,
        _ => PrivateFileKind::Built,
    }
}

/// Blocks. The ignored files that the places had at the start, and whose contents are gone.
pub fn losses(scope: &Scope, inventories: &BTreeMap<String, Inventory>) -> Vec<LostFile> {
    let mut all = Vec::new();
    for (_, inventory) in inventories.iter().filter(|(place, _)| last_part(place) != ".git") {
        for (name, size) in inventory.losses(scope) {
            if scope.rules.ignores_file(name) {
                all.push(LostFile { name: last_part(name).to_owned(), size });
            }
        }
    }
    all
}

/// Whether a new file may be the copy of a lost one, with which it can no longer be compared.
pub fn resembles_lost_file(name: &str, size: u64, losses: &[LostFile]) -> bool {
    losses.iter().any(|lost| {
        let has_its_name = lost.name == last_part(name);
        match lost.size {
            Some(known) => {
                known == size && (has_its_name || losses.len() <= MAX_LOSSES_TOLD_BY_SIZE)
            }
            None => has_its_name,
        }
    })
}
