//! Which files are too large to keep, and which are nobody's work.

use std::path::Path;

use walkdir::WalkDir;

pub const MAX_FILE_BYTES: u64 = 100 << 20;
pub const MAX_IGNORED_FILE_BYTES: u64 = 10 << 20;
const MAX_IGNORED_FOLDER_BYTES: u64 = 200 << 20;
const MAX_IGNORED_FOLDER_ENTRIES: usize = 10_000;

/// Left out also in a project that has no rules yet, apart from what git tracks in them.
pub const CACHES: [&str; 9] = [
    ".DS_Store",
    ".gradle",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
];

/// The names of dependency and build folders. One is left out if the project ignores it.
const OUTPUT_FOLDERS: [&str; 33] = [
    ".angular",
    ".build",
    ".cache",
    ".dart_tool",
    ".next",
    ".nuxt",
    ".nyc_output",
    ".output",
    ".parcel-cache",
    ".pnpm-store",
    ".stack-work",
    ".svelte-kit",
    ".terraform",
    ".turbo",
    ".yarn",
    ".zig-cache",
    "DerivedData",
    "Pods",
    "_build",
    "bin",
    "bower_components",
    "build",
    "coverage",
    "deps",
    "dist",
    "dist-newstyle",
    "elm-stuff",
    "htmlcov",
    "obj",
    "out",
    "target",
    "vendor",
    "venv",
];

/// Those of them in which people also keep work of their own.
pub const FILLED_BY_HAND_TOO: [&str; 5] = ["bin", "build", "deps", "out", "vendor"];

/// Those of the caches that hold packages, which someone may have edited.
pub const PACKAGE_CACHES: [&str; 2] = [".venv", "node_modules"];

/// A dependency folder with more repositories than this has none of them covered.
pub const MAX_REPOSITORIES_IN_FOLDER: usize = 20;

/// Files by which such a folder is known under any name.
const OUTPUT_MARKS: [&str; 4] = ["CACHEDIR.TAG", "CMakeCache.txt", "conda-meta", "pyvenv.cfg"];

/// Build output that lies among the sources. A restored one would look newer than its source.
const COMPILED: [&str; 7] = ["class", "gcda", "gcno", "o", "pyc", "pyo", "tsbuildinfo"];

pub fn is_output_name(name: &str) -> bool {
    OUTPUT_FOLDERS.contains(&name)
}

pub fn has_output_mark(folder: &Path) -> bool {
    OUTPUT_MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// Whether a folder holds what tools made or fetched. A name such as `build` counts only if
/// `is_ignored`.
pub fn is_dependency_or_output(folder: &Path, is_ignored: bool) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    CACHES.contains(&&*name) || (is_ignored && (is_output_name(&name) || has_output_mark(folder)))
}

pub fn is_compiled(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| COMPILED.contains(&extension))
}

/// Whether an ignored folder holds too much to be kept. It stops counting at the limit.
pub fn holds_too_much(folder: &Path) -> bool {
    let counts = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_apart = || {
            CACHES.contains(&&*name) || is_output_name(&name) || entry.path().join(".git").exists()
        };
        !(entry.file_type().is_dir() && is_apart())
    };
    let entries = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(counts).flatten();
    let mut bytes = 0;
    for (count, entry) in entries.enumerate() {
        let size = entry.metadata().map_or(0, |found| found.len());
        if size <= MAX_IGNORED_FILE_BYTES {
            bytes += size;
        }
        if count >= MAX_IGNORED_FOLDER_ENTRIES || bytes > MAX_IGNORED_FOLDER_BYTES {
            return true;
        }
    }
    false
}

/// Whether checkpoints hold the file or folder `path` of the project `dir`, which git ignores.
pub fn keeps_ignored(dir: &Path, path: &str) -> bool {
    let full = dir.join(path);
    let Ok(found) = full.symlink_metadata() else { return true };
    let folders = if found.is_dir() { path } else { path.rsplit_once('/').map_or("", |it| it.0) };
    if folders.split('/').any(|name| CACHES.contains(&name) || is_output_name(name)) {
        return false;
    }
    if found.is_dir() {
        return !has_output_mark(&full) && !holds_too_much(&full);
    }
    found.len() <= MAX_IGNORED_FILE_BYTES && !is_compiled(path)
}
