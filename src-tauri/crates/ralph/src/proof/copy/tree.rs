//! Decides for each file and folder whether the copy gets its contents, a link to it, or nothing.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use perigee_base::files::without_dots;
use perigee_checkpoints::holds_too_much;
use walkdir::WalkDir;

use super::cargo::{self, PrivateTargets};
use super::links::link;
use super::python;
use super::scratch::ScratchFolder;
use crate::proof::project_files::ProjectFiles;

/// Large files and large ignored folders are copied until they add up to this.
const ROOM_FOR_LARGE: u64 = 2 << 30;
const LARGE_FILE_BYTES: u64 = 32 << 20;
/// What a file costs at least, so that a great many small ones count as large too.
const LEAST_FILE_BYTES: u64 = 16 << 10;
const MAX_DEPTH: usize = 200;

/// Caches that would answer for other files, and that cost little to make again.
const LEFT_OUT: [&str; 7] =
    [".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".DS_Store"];
/// Files by which a build folder is known that holds the project's own path.
const PATH_BOUND_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];
/// Folders of dependencies, which are linked if they are too large to copy.
const DEPENDENCIES: [&str; 6] =
    [".yarn", ".pnpm-store", "Pods", "bower_components", "deps", "vendor"];

pub struct TreeCopier<'a> {
    files: &'a ProjectFiles,
    copy_root: &'a Path,
    /// The real paths of the files that will be replaced in the copy.
    restored_paths: Vec<PathBuf>,
    cargo_targets: PrivateTargets,
    room_for_large: u64,
    /// Whether the folder at hand has been given its room as a whole.
    is_in_large_folder: bool,
    /// What found no room, by its paths from the root.
    pub left_out: Vec<String>,
}

impl<'a> TreeCopier<'a> {
    pub fn new(
        files: &'a ProjectFiles,
        copy_root: &'a Path,
        real_dir: &Path,
        restored_paths: Vec<PathBuf>,
    ) -> Self {
        Self {
            files,
            copy_root,
            restored_paths,
            cargo_targets: PrivateTargets::new(real_dir),
            room_for_large: ROOM_FOR_LARGE,
            is_in_large_folder: false,
            left_out: Vec::new(),
        }
    }

    /// Returns where Cargo is to build, and the folders that must live as long as the copy.
    pub fn finish(self) -> io::Result<(PathBuf, Vec<ScratchFolder>)> {
        let dir = self.in_copy(self.cargo_targets.real_dir());
        self.cargo_targets.finish(&dir)
    }

    /// `is_in_cargo_project` has every file look new, since Cargo goes by the times of files.
    pub fn copy_folder(&mut self, folder: &Path, is_in_cargo_project: bool) -> io::Result<()> {
        if folder.components().count() > MAX_DEPTH {
            return Err(io::Error::other(format!("it is more than {MAX_DEPTH} folders deep")));
        }
        fs::create_dir(self.in_copy(folder))?;
        let is_in_cargo_project = is_in_cargo_project || folder.join("Cargo.toml").exists();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if LEFT_OUT.iter().any(|name| entry.file_name() == *name) {
                continue;
            }
            match self.copy_entry(&entry, is_in_cargo_project) {
                // It went meanwhile, or is closed to the real check too.
                Err(error) if is_unreadable(&error) => {}
                copied => copied?,
            }
        }
        Ok(())
    }

    fn copy_entry(&mut self, entry: &fs::DirEntry, is_in_cargo_project: bool) -> io::Result<()> {
        let (real, metadata) = (entry.path(), entry.metadata()?);
        let copy = self.in_copy(&real);
        if metadata.is_symlink() {
            return self.copy_link(&real);
        }
        if metadata.is_dir() {
            return self.copy_or_link_folder(&real, is_in_cargo_project);
        }
        if !metadata.is_file() {
            return link(&real, &copy);
        }
        let is_large = metadata.len() > LARGE_FILE_BYTES && !self.is_in_large_folder;
        if is_large && !self.take_room(&real, [metadata.len()]) {
            return Ok(());
        }
        fs::copy(&real, &copy)?;
        let modified_at =
            if is_in_cargo_project { std::time::SystemTime::now() } else { metadata.modified()? };
        // With the time of the copy, a build only does more than it needs to.
        let _ = set_modified(&copy, modified_at);
        Ok(())
    }

    fn copy_or_link_folder(&mut self, real: &Path, is_in_cargo_project: bool) -> io::Result<()> {
        let copy = self.in_copy(real);
        let has = |name: &str| real.join(name).exists();
        let is_named = |name: &str| real.ends_with(name);
        let is_made_by_tools = self.files.is_made_by_tools(real);
        let holds_dependencies = is_made_by_tools && DEPENDENCIES.into_iter().any(is_named);
        if self.restored_paths.iter().any(|path| path.starts_with(real)) {
            self.copy_folder(real, is_in_cargo_project)
        } else if is_named("node_modules") {
            self.link_packages(real)
        } else if cargo::is_target_folder(real) {
            self.cargo_targets.add(real, &copy)
        } else if python::is_environment(real) {
            python::make_layer(real, &copy)
        } else if has("conda-meta") || (holds_dependencies && holds_too_much(real)) {
            link(real, &copy)
        } else if is_made_by_tools && !is_named(".tox") && !is_named(".nox") {
            // A link would let the copy's build overwrite the project's.
            let is_built_anew = PATH_BOUND_MARKS.into_iter().any(has) || holds_too_much(real);
            if is_built_anew { Ok(()) } else { self.copy_folder(real, is_in_cargo_project) }
        } else if !is_made_by_tools && self.files.is_ignored(real) && holds_too_much(real) {
            self.copy_large_folder(real, is_in_cargo_project)
        } else {
            self.copy_folder(real, is_in_cargo_project)
        }
    }

    fn copy_large_folder(&mut self, real: &Path, is_in_cargo_project: bool) -> io::Result<()> {
        let sizes = WalkDir::new(real).into_iter().flatten().filter_map(|it| it.metadata().ok());
        if !self.take_room(real, sizes.map(|found| found.len().max(LEAST_FILE_BYTES))) {
            return Ok(());
        }
        self.is_in_large_folder = true;
        let copied = self.copy_folder(real, is_in_cargo_project);
        self.is_in_large_folder = false;
        copied
    }

    /// Whether there is room for something of these sizes. If not, it is noted as left out, since
    /// through a link the original tests could overwrite it.
    fn take_room(&mut self, real: &Path, sizes: impl IntoIterator<Item = u64>) -> bool {
        let room_after = sizes.into_iter().try_fold(self.room_for_large, u64::checked_sub);
        match room_after {
            Some(room) => self.room_for_large = room,
            None => {
                let relative = real.strip_prefix(&self.files.root).unwrap_or(real);
                self.left_out.push(relative.display().to_string());
            }
        }
        room_after.is_some()
    }

    /// Links each package by itself. A workspace's own packages then lead into the copy, and a
    /// check that empties the folder removes only links.
    fn link_packages(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir(self.in_copy(folder))?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (real, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name == ".cache" || name.starts_with(".vite") {
                continue;
            }
            if entry.file_type()?.is_symlink() {
                self.copy_link(&real)?;
            } else if entry.file_type()?.is_file() {
                fs::copy(&real, self.in_copy(&real))?;
            } else if name.starts_with('@') || name == ".bin" || name == ".pnpm" {
                self.link_packages(&real)?;
            } else {
                link(&real, &self.in_copy(&real))?;
            }
        }
        Ok(())
    }

    /// A link into the project leads to the same place in the copy.
    fn copy_link(&self, real: &Path) -> io::Result<()> {
        let written = fs::read_link(real)?;
        let target = without_dots(&real.parent().unwrap_or(real).join(written));
        link(&self.in_copy(&target), &self.in_copy(real))
    }

    /// A path outside the project stays as it is.
    fn in_copy(&self, real: &Path) -> PathBuf {
        match real.strip_prefix(&self.files.root) {
            Ok(relative) => self.copy_root.components().chain(relative.components()).collect(),
            Err(_) => real.to_owned(),
        }
    }
}

fn is_unreadable(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}

fn set_modified(path: &Path, time: std::time::SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(time)
}
