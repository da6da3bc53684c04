//! Where a path leads, and whether it may be read, written or deleted.
//!
//! Paths are text with `/` between names, so that any system can judge those of the others.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use perigee_base::Os;
use regex::{Captures, Regex};

use super::credentials::holds_credentials;
use super::danger::Danger;
use super::evidence::{ProcessList, RunEvidence};
use super::tables::{files, listed, regex};
use super::target::{NOWHERE, Target, below, is_build_output};
use super::unknown::UNKNOWN;
use super::wildcard::{may_be, wildcard};
use super::{AgentLocation, agent_folders};

const MAX_PATH: usize = 4096;
const MAX_LINKS: usize = 40;
const MAX_READ_BYTES: u64 = 1 << 20;

pub static CMD_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"%([A-Za-z_][A-Za-z0-9_()]+)(:[^%]*)?%"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Delete,
}

/// Finds where a path leads, as seen from the agent's location.
pub struct PathResolver {
    pub os: Os,
    /// Whether the paths are this machine's, so that links can be followed.
    local: bool,
    project: String,
    home: String,
    perigee: Vec<String>,
    temps: Vec<String>,
    run: RunEvidence,
    processes: OnceLock<Option<ProcessList>>,
}

fn has_drive(path: &str) -> bool {
    path.split_once(':').is_some_and(|(drive, _)| {
        (drive.len() == 1 && drive.starts_with(|c: char| c.is_ascii_alphabetic()))
            || listed(files::POWERSHELL_DRIVES, &drive.to_lowercase())
    })
}

impl PathResolver {
    pub fn new(location: &AgentLocation) -> Self {
        let local = location.project.is_some() && location.os == Os::CURRENT;
        let mut resolver = Self {
            os: location.os,
            local,
            project: NOWHERE.to_owned(),
            home: String::new(),
            perigee: Vec::new(),
            temps: Vec::new(),
            run: location.run.clone(),
            processes: OnceLock::new(),
        };
        let real = |path: &Path| resolver.resolve(&dunce::simplified(path).to_string_lossy());
        let home = real(&location.home);
        let project = location.project.as_deref().map_or(NOWHERE.to_owned(), real);
        let mut temps: Vec<_> = files::temp_folders(location.os)
            .iter()
            .map(|folder| real(Path::new(&folder.replacen('~', &home, 1))))
            .collect();
        temps.extend(local.then(|| real(&std::env::temp_dir())));
        let perigee = location.perigee.iter().map(|folder| real(folder)).collect();
        (resolver.project, resolver.home, resolver.perigee, resolver.temps) =
            (project, home, perigee, temps);
        resolver
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    /// The value of a variable that names a well-known folder.
    pub fn variable(&self, name: &str) -> Option<String> {
        let (_, value) = files::VARIABLES.iter().find(|(names, _)| listed(names, name))?;
        Some(value.replacen('~', &self.home, 1).replacen("<temp>", &self.temps[0], 1))
    }

    /// Where a command starts, from the folder that the panel shows.
    pub fn starting_folder(&self, shown: Option<&str>) -> String {
        let shown = shown.unwrap_or_default().trim().replace('\\', "/");
        let known = self.project != NOWHERE;
        let Some(tail) = shown.strip_prefix('…').or(shown.strip_prefix("...")) else {
            // With no project to compare it with, the folder shown is the best guess at it.
            return if known { self.locate(&self.project, &shown).written } else { NOWHERE.into() };
        };
        let tail = self.fold(tail.trim_matches('/'));
        let ends = tail.match_indices('/').map(|(at, _)| at).chain([tail.len()]);
        let overlap = ends.rev().find(|end| self.project.ends_with(&format!("/{}", &tail[..*end])));
        // A tail that shares nothing with the project may still be a folder deep inside it.
        format!("{}{}", self.project, overlap.map_or("", |end| &tail[end..]))
    }

    /// The folder after `cd to`. One that is reached by leaving the project keeps its `..`.
    pub fn step(&self, folder: &str, to: &str) -> String {
        let target = self.locate(folder, to);
        if target.inside.is_some() { target.path } else { target.written }
    }

    pub fn is_file(&self, target: &Target) -> bool {
        self.local && Path::new(&target.path).is_file()
    }

    pub fn is_folder(&self, target: &Target) -> bool {
        self.local && Path::new(&target.path).is_dir()
    }

    /// Whether the project's files can be looked at.
    fn is_visible(&self) -> bool {
        self.local && Path::new(&self.project).is_dir()
    }

    /// Whether it is one path, and nothing is there.
    pub fn is_missing(&self, target: &Target) -> bool {
        let is_own = target.inside.is_some() || target.in_agent_folder.is_some();
        is_own
            && self.is_visible()
            && !target.path.contains(['*', '?', '[', UNKNOWN])
            && fs::symlink_metadata(&target.path).is_err_and(|it| it.kind() == ErrorKind::NotFound)
    }

    /// Whether it is a file with content, or may be one.
    pub fn may_hold_data(&self, target: &Target) -> bool {
        !self.is_visible()
            || fs::metadata(&target.path).is_ok_and(|it| it.is_file() && it.len() > 0)
    }

    pub fn is_made_by_run(&self, target: &Target, allowance: &mut usize) -> bool {
        self.local && self.run.made(&target.path, &self.project, allowance)
    }

    /// The machine's processes.
    ///
    /// `None` outside a run, and for a project on another machine.
    pub fn processes(&self) -> Option<&ProcessList> {
        let list = || if self.local { self.run.processes(&self.project) } else { None };
        self.processes.get_or_init(list).as_ref()
    }

    /// The start of a file in a place where the agent works.
    pub fn read(&self, target: &Target) -> Option<String> {
        if !target.is_workplace() || !self.is_file(target) {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(&target.path).ok()?.take(MAX_READ_BYTES).read_to_end(&mut bytes).ok()?;
        // Without its zeros, the UTF-16 that PowerShell writes reads as ASCII.
        Some(String::from_utf8_lossy(&bytes).replace(['\0', '\u{feff}', '\u{fffd}'], ""))
    }

    fn fold(&self, path: &str) -> String {
        if self.os == Os::Linux { path.to_owned() } else { path.to_lowercase() }
    }

    fn with_cmd_variables(&self, path: &str) -> String {
        if !path.contains('%') {
            return path.to_owned();
        }
        let expanded = CMD_VARIABLE.replace_all(path, |found: &Captures| {
            let plain = found.get(2).is_none();
            let value = if plain { self.variable(&found[1].to_uppercase()) } else { None };
            value.unwrap_or(UNKNOWN.into())
        });
        expanded.into_owned()
    }

    pub fn locate(&self, folder: &str, path: &str) -> Target {
        let path = self.with_cmd_variables(path).replace('\\', "/");
        let written = match below(&path, "~") {
            Some(rest) => format!("{}/{rest}", self.home),
            // Another user's home, or the previous folder.
            None if path.starts_with('~') => format!("/{path}"),
            None if path.starts_with(['/', UNKNOWN]) || has_drive(&path) => path.clone(),
            None => format!("{folder}/{path}"),
        };
        let written = if written.len() > MAX_PATH { UNKNOWN.into() } else { self.fold(&written) };
        let real = self.resolve(&written);
        let in_home = below(&real, &self.home).map(|rest| format!("~/{rest}"));
        // A project that holds the whole home folder does not own the settings kept there.
        let personal = below(&self.home, &self.project).is_some()
            && in_home.as_ref().is_some_and(|path| path.starts_with("~/."));
        let inside = if personal { None } else { below(&real, &self.project).map(str::to_owned) };
        let device =
            listed(files::DEVICES, &path) || (path.eq_ignore_ascii_case("nul") && inside.is_some());
        let scratch = device || self.is_temporary(&written, &real);
        let ignores_case = self.os != Os::Linux;
        let in_agent_folder = if inside.is_none() { agent_folders::locate(&real) } else { None };
        Target { written, path: real, inside, in_home, in_agent_folder, scratch, ignores_case }
    }

    /// The project, the home folder and Perigee's may lie in the temp folder; that does not
    /// make scratch of them, of what holds them, or of what is reached by climbing out of them.
    fn is_temporary(&self, written: &str, real: &str) -> bool {
        self.temps.iter().any(|temp| {
            let Some(rest) = below(real, temp) else { return false };
            let top = rest.split('/').next().unwrap_or_default();
            [&self.project, &self.home].into_iter().chain(&self.perigee).all(|own| {
                match below(own, temp) {
                    Some(own_rest) => {
                        !wildcard(top, own_rest.split('/').next().unwrap_or_default())
                            && below(written, own).is_none()
                    }
                    None => true,
                }
            })
        })
    }

    /// Removes `.` and `..` and follows the links that exist, dangling ones too.
    fn resolve(&self, written: &str) -> String {
        let mut path = written.replace('\\', "/");
        if self.os == Os::Windows && path.starts_with('/') && matches!(path.get(2..3), Some("/")) {
            // Git Bash writes `C:/` as `/c/`.
            path = format!("{}:{}", &path[1..2], &path[2..]);
        }
        'path: for _ in 0..MAX_LINKS {
            let (root, rest) = path.split_once('/').unwrap_or((&path, ""));
            let share = root.is_empty() && rest.starts_with('/') && self.os == Os::Windows;
            let mut real = if share { "/".to_owned() } else { root.to_owned() };
            // Looking at a path on a network share would connect to its server.
            let follows = self.local && !share && !root.contains(UNKNOWN);
            let mut names = rest.split('/');
            while let Some(name) = names.next() {
                let parent = real.len();
                match name {
                    "" | "." => continue,
                    ".." if real.contains(UNKNOWN) => return UNKNOWN.into(),
                    ".." => {
                        real.truncate(real.rfind('/').unwrap_or(parent));
                        continue;
                    }
                    name => real.extend(["/", name]),
                }
                if follows && let Ok(link) = fs::read_link(&real) {
                    let link = dunce::simplified(&link).to_string_lossy().replace('\\', "/");
                    let absolute = link.starts_with('/') || has_drive(&link);
                    let base = if absolute { "" } else { &real[..=parent] };
                    path = format!("{base}{link}/{}", names.collect::<Vec<_>>().join("/"));
                    continue 'path;
                }
            }
            return self.fold(if real.is_empty() { "/" } else { &real });
        }
        UNKNOWN.into()
    }

    /// The path as a person would write it.
    pub fn shown(&self, target: &Target) -> String {
        if let Some(rest) = below(&target.written, NOWHERE) {
            return rest.to_owned();
        }
        target.inside.as_ref().or(target.in_home.as_ref()).unwrap_or(&target.path).clone()
    }

    pub fn danger(&self, target: &Target, access: Access) -> Option<Danger> {
        let shown = || self.shown(target);
        if holds_credentials(target) {
            return Some(Danger::Credentials(shown()));
        }
        if access == Access::Read {
            return None;
        }
        if self.is_perigees(target) {
            return Some(Danger::ChangesPerigee);
        }
        let unknown = target.path.contains(UNKNOWN);
        match &target.inside {
            _ if unknown && access == Access::Delete => Some(Danger::Deletes),
            _ if unknown => Some(Danger::UnknownTarget),
            Some(path) if access == Access::Delete && !is_build_output(path) && !target.scratch => {
                Some(Danger::Deletes)
            }
            Some(path) if path.split('/').any(|name| may_be(name, ".git")) => {
                Some(Danger::WritesGit(shown()))
            }
            Some(_) => None,
            None if let Some(rest) = &target.in_agent_folder => match access {
                Access::Delete if !agent_folders::is_throwaway(rest) => Some(Danger::Deletes),
                _ if agent_folders::is_writable(rest) => None,
                _ => Some(Danger::WritesOutside(shown())),
            },
            None if access == Access::Delete && !self.is_own_scratch(target) => {
                Some(Danger::Deletes)
            }
            None if target.scratch => None,
            None => Some(Danger::WritesOutside(shown())),
        }
    }

    /// A container's paths are its own, but a volume or the project may be mounted at any of them.
    pub fn danger_in_container(&self, target: &Target, access: Access) -> Option<Danger> {
        if holds_credentials(target) {
            return Some(Danger::Credentials(self.shown(target)));
        }
        let is_expendable = !target.path.contains(UNKNOWN)
            && (target.scratch || is_build_output(target.path.trim_start_matches("/usr/src")));
        (access == Access::Delete && !is_expendable).then_some(Danger::Deletes)
    }

    fn is_perigees(&self, target: &Target) -> bool {
        let matches = |patterns: &str, path: &str| {
            patterns.split_whitespace().any(|pattern| wildcard(pattern, &path.to_lowercase()))
        };
        let in_folder = |folder: &String| {
            // A folder that also holds the user's own files is not Perigee's alone.
            let shared = [&self.project, &self.home].iter().any(|own| below(own, folder).is_some());
            below(&target.path, folder)
                .is_some_and(|rest| !shared || matches(files::PERIGEE_FILES, rest))
        };
        self.perigee.iter().any(in_folder)
            || (target.inside.is_none() && matches(files::PERIGEE, &target.path))
    }

    /// The temp folder is shared: deleting all of it, or `*` in it, reaches others' files.
    fn is_own_scratch(&self, target: &Target) -> bool {
        let everything = |rest: &str| rest.is_empty() || rest.starts_with(['*', '?', '[']);
        target.scratch
            && !self.temps.iter().filter_map(|temp| below(&target.path, temp)).any(everything)
    }
}
