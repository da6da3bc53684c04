//! Looks through a project's folders for manifests and test files, within bounds.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::ignored::Ignored;
use super::language::{self, Language};

pub const MAX_ENTRIES: usize = 300_000;
const MAX_DEPTH: usize = 24;

/// Folders that hold nothing of the project's own code or tests, wherever they are.
const FOREIGN: &str = "node_modules bower_components vendor vendored third_party third-party \
    thirdparty 3rdparty site-packages pods carthage testdata test-data test_data fixture fixtures \
    test-fixtures test_fixtures __fixtures__ __snapshots__ __mocks__ __pycache__ example examples \
    sample samples";
/// The same, unless they stand among [`PACKAGES`].
const USUALLY_FOREIGN: &str = "build dist out target tmp temp deps external extern subprojects \
    demo demos playground playgrounds template templates fuzz bench benches benchmark benchmarks \
    doc docs";
const PACKAGES: &str = "packages crates apps libs modules services pkgs";
const TESTS: &str = "test tests __tests__ spec testing";
/// Files that mark an environment or a tool's output.
const GENERATED: &str = "pyvenv.cfg conda-meta cachedir.tag cmakecache.txt";
/// What Flutter and React Native generate for each system.
const PLATFORMS: &str = "android ios linux macos windows";
const CROSS_PLATFORM: &str = "pubspec.yaml metro.config.js app.json";

/// A folder that has a manifest or test files.
pub struct Folder {
    /// From the top, with `/`. The top's is empty.
    pub path: String,
    pub has_manifest: bool,
    /// The languages of the test files right in it.
    pub tests: Vec<Language>,
}

pub struct Walk {
    /// The shallower first.
    pub folders: Vec<Folder>,
    pub is_complete: bool,
}

/// Reads at most `most` names below the first of `enclosing`, and follows no link.
pub fn walk(enclosing: &[PathBuf], most: usize) -> Walk {
    let mut walk = Walk { folders: Vec::new(), is_complete: true };
    let Some((top, above)) = enclosing.split_first() else { return walk };
    let mut ignored = Ignored::default();
    if let Some(repository) = enclosing.last().filter(|dir| dir.join(".git").exists()) {
        ignored.add(repository, ".git/info/exclude");
        for dir in above.iter().rev() {
            ignored.add(dir, ".gitignore");
        }
    }
    if above.iter().any(|dir| ignored.contains(dir)) || ignored.contains(top) {
        // The repository around this project does not take it for its own.
        ignored = Ignored::default();
    }

    let (mut queue, mut left) = (VecDeque::from([(String::new(), ignored)]), most);
    while let Some((path, mut ignored)) = queue.pop_front() {
        let dir = top.join(&path);
        let entries = entries(&dir, left + 1);
        let Some(rest) = left.checked_sub(entries.len()) else {
            walk.is_complete = false;
            break;
        };
        left = rest;
        if !path.is_empty() && is_foreign_by_content(&path, &entries) {
            continue;
        }
        if entries.iter().any(|(name, _)| name == ".gitignore") {
            ignored.add(&dir, ".gitignore");
        }
        let is_cross_platform = entries.iter().any(|(name, _)| is_among(name, CROSS_PLATFORM));
        let mut folder = Folder { path, has_manifest: false, tests: Vec::new() };
        for (name, is_folder) in &entries {
            folder.has_manifest |= language::is_manifest(name);
            if !is_folder {
                let language = Language::of_test_file(name);
                folder.tests.extend(language.filter(|one| !folder.tests.contains(one)));
                continue;
            }
            let is_platform = is_cross_platform && is_among(name, PLATFORMS);
            if is_platform
                || is_foreign_by_name(&folder.path, name)
                || ignored.contains(&dir.join(name))
            {
                continue;
            }
            if folder.path.matches('/').count() < MAX_DEPTH {
                let separator = if folder.path.is_empty() { "" } else { "/" };
                queue.push_back((format!("{}{separator}{name}", folder.path), ignored.clone()));
            } else {
                walk.is_complete = false;
            }
        }
        if folder.has_manifest || !folder.tests.is_empty() {
            walk.folders.push(folder);
        }
    }
    walk
}

/// The sorted names in a folder, each with whether it is a folder.
fn entries(dir: &Path, most: usize) -> Vec<(String, bool)> {
    let mut names = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().take(most).flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        names.push((entry.file_name().to_string_lossy().into_owned(), is_folder));
    }
    names.sort();
    names
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|one| one.eq_ignore_ascii_case(name))
}

fn is_foreign_by_name(parent: &str, name: &str) -> bool {
    if name.starts_with('.') {
        return true;
    }
    // There the folders are the names of packages, such as com.example.demo.
    if parent.contains("src/test/") {
        return false;
    }
    let is_package = is_among(parent.rsplit('/').next().unwrap_or_default(), PACKAGES);
    let bare = name.trim_start_matches('_');
    is_among(name, FOREIGN)
        || is_among(bare, FOREIGN)
        || (is_among(bare, USUALLY_FOREIGN) && !is_package)
}

/// Whether a folder is generated, a submodule, or a project that tests use as their data.
fn is_foreign_by_content(path: &str, entries: &[(String, bool)]) -> bool {
    let is_below_tests = path.rsplit('/').skip(1).any(|name| is_among(name, TESTS));
    entries.iter().any(|(name, is_folder)| {
        let is_project = language::is_manifest(name) && !language::is_dotnet_manifest(name);
        is_among(name, GENERATED)
            || (name == ".git" && !is_folder)
            || (is_below_tests && is_project)
    })
}
