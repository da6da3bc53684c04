//! Lets Cargo build the copy with the project's compiled dependencies, in a folder of its own.
//!
//! In the project's own `target`, the original tests would replace the current ones, and Cargo
//! would later take them for up to date.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use perigee_base::process::Changes;
use walkdir::WalkDir;

use super::links::link;
use super::scratch::ScratchFolder;

/// The compiler replaces these and never writes into them, so they can be shared by hard links.
const SHARED_ENDINGS: [&str; 5] = ["rlib", "rmeta", "so", "dylib", "dll"];

pub fn is_target_folder(folder: &Path) -> bool {
    folder.join(".rustc_info.json").exists()
}

pub fn variables(target: &Path) -> Changes {
    let names = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
    names.map(|name| (name, Some(target.into()))).into()
}

/// The target folders that were made for one copy.
pub struct PrivateTargets {
    real_dir: PathBuf,
    folders: Vec<ScratchFolder>,
    /// The one beside the project's folder or above it, or else the first.
    main: Option<PathBuf>,
}

impl PrivateTargets {
    pub fn new(real_dir: &Path) -> Self {
        Self { real_dir: real_dir.to_owned(), folders: Vec::new(), main: None }
    }

    pub fn real_dir(&self) -> &Path {
        &self.real_dir
    }

    /// Makes `copy` lead to a private twin of the target folder `real`.
    pub fn add(&mut self, real: &Path, copy: &Path) -> io::Result<()> {
        let twin = self.twin_of(real)?;
        let is_projects = real.parent().is_some_and(|parent| self.real_dir.starts_with(parent));
        if is_projects || self.main.is_none() {
            self.main = Some(twin.clone());
        }
        link(&twin, copy)
    }

    /// Returns where Cargo is to build, and the folders that must live as long as the copy.
    pub fn finish(mut self, copy_dir: &Path) -> io::Result<(PathBuf, Vec<ScratchFolder>)> {
        let chosen = std::env::var_os("CARGO_TARGET_DIR").map(|path| self.real_dir.join(path));
        let is_rust = self.real_dir.ancestors().any(|folder| folder.join("Cargo.toml").exists());
        if let Some(chosen) = chosen.filter(|path| is_rust && is_target_folder(path)) {
            self.main = Some(self.twin_of(&chosen)?);
        }
        Ok((self.main.unwrap_or(copy_dir.join("target")), self.folders))
    }

    /// It lies within the real one, since a hard link cannot leave its disk.
    fn twin_of(&mut self, real: &Path) -> io::Result<PathBuf> {
        let scratch = ScratchFolder::within(real)?;
        let twin = scratch.path().join("target");
        fs::create_dir(&twin)?;
        self.folders.push(scratch);
        for profile in ["debug", "release"] {
            for part in ["deps", ".fingerprint", "build"] {
                // Cargo builds again whatever is missing.
                let _ = share(&real.join(profile).join(part), &twin.join(profile).join(part));
            }
        }
        Ok(twin)
    }
}

fn share(real: &Path, twin: &Path) -> io::Result<()> {
    let is_compiled = real.ends_with("deps");
    for entry in WalkDir::new(real) {
        let entry = entry?;
        let path = twin.join(entry.path().strip_prefix(real).unwrap_or(entry.path()));
        let ending = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_dir() {
            fs::create_dir_all(&path)?;
        } else if is_compiled && SHARED_ENDINGS.iter().any(|shared| ending == *shared) {
            fs::hard_link(entry.path(), &path)?;
        } else if entry.file_type().is_file() && (!is_compiled || ending == "d") {
            let modified_at = entry.metadata()?.modified()?;
            fs::copy(entry.path(), &path)?;
            let _ = File::options().write(true).open(&path).map(|it| it.set_modified(modified_at));
        }
    }
    Ok(())
}
