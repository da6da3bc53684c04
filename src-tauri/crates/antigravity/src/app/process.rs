//! Picks an install's main process out of the many that look like it.

use std::collections::HashMap;
use std::iter;
use std::path::{Path, PathBuf};

use perigee_base::process::{bare, is_alive};
use perigee_base::{Code, Problem, Result};
use sysinfo::{Pid, Process, ProcessesToUpdate, Signal, System, UpdateKind};

use super::Install;
use super::arguments::Arguments;

/// Names the distribution of WSL in which the 2.x app works.
pub const WSL_DISTRO_VARIABLE: &str = "ANTIGRAVITY_WSL_DISTRO";

/// A packaged executable may be a script, which then shows as the first argument of one of these.
const INTERPRETERS: [&str; 5] = ["sh", "bash", "dash", "node", "python3"];

/// A main process.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    pub pid: u32,
    pub children: Vec<u32>,
    pub arguments: Arguments,
    /// The value of [`WSL_DISTRO_VARIABLE`] in its environment.
    pub wsl_distro_variable: Option<String>,
    /// This process descends from it.
    pub hosts_us: bool,
}

pub struct Processes {
    parents: HashMap<u32, u32>,
    /// The user's own live processes that could be Antigravity's.
    candidates: Vec<Candidate>,
}

#[derive(Default)]
struct Candidate {
    pid: u32,
    started: u64,
    program: PathBuf,
    arguments: Arguments,
    wsl_distro_variable: Option<String>,
    /// Electron running as Node: the command-line launcher, or a tool of an extension.
    node_mode: bool,
}

impl Processes {
    /// Command lines cost most, so they are read only where the executable's name fits.
    pub fn list() -> Result<Self> {
        let mut system = system()?;
        let brief = bare().with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, brief);

        let us = Pid::from_u32(std::process::id());
        let fitting = system.processes().values().filter(|p| p.exe().is_some_and(could_be_ours));
        let pids: Vec<_> = fitting.map(Process::pid).chain([us]).collect();
        let full = bare()
            .with_cmd(UpdateKind::Always)
            .with_cwd(UpdateKind::Always)
            .with_environ(UpdateKind::Always)
            .with_user(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, full);

        let user = system.process(us).and_then(Process::user_id);
        let candidates = (pids.iter().filter_map(|&pid| system.process(pid)))
            .filter(|process| process.user_id() == user && is_alive(process))
            .filter_map(Candidate::of)
            .collect();
        let parents = (system.processes().values())
            .filter_map(|process| Some((process.pid().as_u32(), process.parent()?.as_u32())))
            .collect();
        Ok(Self { parents, candidates })
    }

    /// Leads to installs in unusual places.
    pub fn executables(&self) -> impl Iterator<Item = PathBuf> {
        self.mains().map(|candidate| candidate.program.clone())
    }

    /// The main process of an install. If it runs more than once, the one with the usual data
    /// folder, then the oldest.
    pub fn main_of(&self, install: &Install) -> Option<Instance> {
        // What runs an AppImage's own file is its mount, and ending that would crash the app.
        if install.executable.extension().is_some_and(|end| end.eq_ignore_ascii_case("appimage")) {
            return None;
        }
        let own: Vec<_> = self.mains().filter(|one| one.program == install.executable).collect();
        let is_child = |pid| self.ancestors(pid).any(|above| own.iter().any(|o| o.pid == above));
        let main = (own.iter().filter(|one| !is_child(one.pid)))
            .min_by_key(|one| (one.arguments.data_folder().is_some(), one.started, one.pid))?;
        let children = self.parents.iter().filter(|&(_, &parent)| parent == main.pid);
        Some(Instance {
            pid: main.pid,
            children: children.map(|(&child, _)| child).collect(),
            arguments: main.arguments.clone(),
            wsl_distro_variable: main.wsl_distro_variable.clone(),
            hosts_us: self.ancestors(std::process::id()).any(|above| above == main.pid),
        })
    }

    fn mains(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|one| !one.node_mode && !one.arguments.are_a_helpers())
    }

    /// Bounded, because Windows reuses the ids of dead parents, which can close a circle.
    fn ancestors(&self, pid: u32) -> impl Iterator<Item = u32> {
        iter::successors(self.parents.get(&pid), |pid| self.parents.get(pid))
            .copied()
            .take_while(move |&above| above != pid)
            .take(64)
    }
}

impl Candidate {
    fn of(process: &Process) -> Option<Self> {
        let words: Vec<_> = process.cmd().iter().map(|w| w.to_string_lossy().into()).collect();
        let cwd = process.cwd().unwrap_or(Path::new(""));
        let (program, arguments) = command(process.exe()?, &words, cwd)?;
        let is_node_mode = |entry: &str| {
            entry.strip_prefix("ELECTRON_RUN_AS_NODE=").is_some_and(|value| !value.is_empty())
        };
        let variables = process.environ().iter().filter_map(|entry| entry.to_str());
        let mut variables = variables.filter_map(|entry| entry.split_once('='));
        let wsl_distro = variables.find(|(name, _)| *name == WSL_DISTRO_VARIABLE);
        Some(Self {
            pid: process.pid().as_u32(),
            started: process.start_time(),
            program: dunce::canonicalize(program).ok()?,
            arguments,
            wsl_distro_variable: wsl_distro.map(|(_, value)| value.to_owned()),
            node_mode: process.environ().iter().filter_map(|e| e.to_str()).any(is_node_mode),
        })
    }
}

/// The program that a process runs, and its switches.
fn command(exe: &Path, words: &[String], cwd: &Path) -> Option<(PathBuf, Arguments)> {
    match (is_interpreter(exe), words) {
        (true, [_, script, rest @ ..]) => {
            Some((cwd.join(script), Arguments::from_words(rest, cwd)))
        }
        (true, _) | (false, []) => None,
        (false, [title]) => Some((exe.into(), Arguments::from_title(title, cwd, Path::is_dir))),
        (false, [_, rest @ ..]) => Some((exe.into(), Arguments::from_words(rest, cwd))),
    }
}

fn could_be_ours(exe: &Path) -> bool {
    let name = exe.file_name().unwrap_or_default().to_string_lossy();
    crate::cloud::is_app_process(&name) || is_interpreter(exe)
}

pub fn is_interpreter(exe: &Path) -> bool {
    exe.file_stem().is_some_and(|stem| INTERPRETERS.iter().any(|name| stem == *name))
}

/// Sends SIGTERM, and says whether that worked.
pub fn terminate(pid: u32) -> Result<bool> {
    let (mut system, pid) = (system()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, bare());
    Ok(system.process(pid).is_some_and(|process| process.kill_with(Signal::Term) == Some(true)))
}

pub fn system() -> Result<System> {
    System::new().map_err(|error| {
        let message = format!("Could not list the running programs: {error}.");
        Problem::new(Code::Io, message, "Run Perigee outside any sandbox that hides them.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::Product;

    const EXE: &str = "/opt/my apps/antigravity";

    /// Rows are pid, parent, executable, and the command line with `|` between its words.
    /// `AG` stands for the install's executable, and `node:` marks Node mode.
    fn main_among(rows: &[(u32, u32, &str, &str)]) -> Option<u32> {
        let candidate = |&(pid, _, exe, line): &(u32, u32, &str, &str)| {
            let words: Vec<_> = line.split('|').map(|word| word.replace("AG", EXE)).collect();
            let (program, arguments) =
                command(Path::new(&exe.replace("AG", EXE)), &words, Path::new("/"))?;
            let node_mode = line.starts_with("node:");
            Some(Candidate { pid, program, arguments, node_mode, ..Candidate::default() })
        };
        let processes = Processes {
            parents: rows.iter().map(|row| (row.0, row.1)).collect(),
            candidates: rows.iter().filter_map(candidate).collect(),
        };
        let install = Install { product: Product::Ide1, path: EXE.into(), executable: EXE.into() };
        processes.main_of(&install).map(|instance| instance.pid)
    }

    #[test]
    fn the_mount_of_an_appimage_is_not_the_main_process() {
        let image = PathBuf::from("/opt/Antigravity.AppImage");
        let (program, arguments) = (image.clone(), Arguments::default());
        let mount = Candidate { pid: 7, program, arguments, ..Candidate::default() };
        let processes = Processes { parents: Default::default(), candidates: vec![mount] };
        let install = Install { product: Product::Ide1, path: image.clone(), executable: image };
        assert!(processes.main_of(&install).is_none());
    }

    #[test]
    fn look_alikes_are_not_the_main_process() {
        let mut rows = vec![
            (11, 90, "AG", "AG|--type=zygote"),
            (12, 11, "AG", "/proc/self/exe --type=utility --lang=en-US"),
            (13, 1, "AG", "node:AG|/opt/my apps/resources/app/out/cli.js|--wait"),
            (14, 12, "/opt/my apps/bin/language_server", "language_server|--app_data_dir|AG"),
            (15, 1, "/usr/bin/vim", "vim|AG"),
            (16, 1, "/usr/bin/dash", "sh|-c|AG"),
            (17, 1, "/opt/other/antigravity", "/opt/other/antigravity"),
        ];
        assert_eq!(main_among(&rows), None);
        rows.push((18, 12, "AG", "tsserver"));
        rows.push((90, 13, "AG", "AG --no-sandbox /my project/a.js"));
        assert_eq!(main_among(&rows), Some(90));
    }

    #[test]
    fn a_script_counts_but_not_its_subshells() {
        let rows = [(9, 1, "/usr/bin/dash", "/bin/sh|AG"), (5, 9, "/usr/bin/dash", "/bin/sh|AG")];
        assert_eq!(main_among(&rows), Some(9));
    }

    #[test]
    fn the_usual_profile_comes_before_a_second_one() {
        let rows = [(5, 1, "AG", "AG|--user-data-dir=/other"), (9, 1, "AG", "AG")];
        assert_eq!(main_among(&rows), Some(9));
    }

    #[test]
    fn parents_in_a_circle_do_not_hide_the_main_process() {
        assert_eq!(main_among(&[(5, 6, "AG", "AG"), (6, 5, "AG", "AG|--type=renderer")]), Some(5));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_zombie_is_gone() {
        use std::time::{Duration, Instant};

        use perigee_base::process::is_running;
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        assert!(is_running(child.id()));
        assert!(terminate(child.id()).unwrap());
        let deadline = Instant::now() + Duration::from_secs(60);
        while is_running(child.id()) {
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(Path::new(&format!("/proc/{}", child.id())).exists());
        child.wait().unwrap();
    }
}
