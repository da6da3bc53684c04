//! Which processes a run started.

use std::iter;
use std::path::Path;
use std::time::UNIX_EPOCH;

use listeners::SocketState;
use perigee_antigravity::AGENT_COMMAND_MARK;
use perigee_base::process::{Tree, bare, is_alive};
use regex::Regex;
use sysinfo::{Pid, Process, ProcessesToUpdate, System, UpdateKind};

use super::RunEvidence;

/// The list is not read in one instant, so reused ids could form a circle.
const MAX_ANCESTORS: usize = 64;

/// How a command chooses processes.
pub enum Selector {
    Id(u32),
    Name(Regex),
    CommandLine(Regex),
    /// Those that listen on the port.
    Listening(u16),
    /// Those at either end of a connection too, such as a browser.
    UsingPort(u16),
}

pub struct ProcessList {
    system: System,
    /// In seconds since 1970.
    run_began_at: u64,
    project: String,
}

impl RunEvidence {
    /// The processes of this machine. `None` outside a run.
    pub(crate) fn processes(&self, project: &str) -> Option<ProcessList> {
        let began_at = self.history().as_ref()?.began_at;
        let run_began_at = began_at.duration_since(UNIX_EPOCH).ok()?.as_secs();
        let always = UpdateKind::Always;
        let details = bare().with_environ(always).with_cmd(always).with_cwd(always);
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        system.process(Pid::from_u32(std::process::id()))?;
        Some(ProcessList { system, run_began_at, project: project.to_lowercase() })
    }
}

impl ProcessList {
    /// Whether `selector` reaches no process but those that the run started.
    pub fn reaches_only_own(&self, selector: &Selector) -> bool {
        let mut all = self.system.processes().values().filter(|process| is_alive(process));
        match selector {
            Selector::Id(id) => self.is_own_id(*id),
            Selector::Name(pattern) => {
                all.all(|process| !has_name(process, pattern) || self.is_own(process))
            }
            Selector::CommandLine(pattern) => {
                all.all(|process| !pattern.is_match(&command_line(process)) || self.is_own(process))
            }
            Selector::Listening(port) => self.owns_port(*port, true),
            Selector::UsingPort(port) => self.owns_port(*port, false),
        }
    }

    fn owns_port(&self, port: u16, spares_clients: bool) -> bool {
        let Ok(sockets) = listeners::get_all() else { return false };
        sockets.iter().filter(|socket| socket.socket.port() == port).all(|socket| {
            let has_client = socket.state == SocketState::Established;
            self.is_own_id(socket.process.pid) && (spares_clients || !has_client)
        })
    }

    fn is_own_id(&self, id: u32) -> bool {
        self.system.process(Pid::from_u32(id)).is_some_and(|process| self.is_own(process))
    }

    fn is_own(&self, process: &Process) -> bool {
        let perigee = Pid::from_u32(std::process::id());
        // Perigee's child is the agent itself.
        if process.pid() == perigee || process.parent() == Some(perigee) {
            return false;
        }
        // A program that rewrites its title may hide its variables, so its parents count too.
        iter::successors(Some(process), |child| self.system.process(child.parent()?))
            .take(MAX_ANCESTORS)
            .take_while(|one| one.pid() != perigee && self.is_younger_than_run(one))
            .any(|one| self.is_agents_command(one))
    }

    /// The system gives the time in whole seconds, and may be off by one.
    fn is_younger_than_run(&self, process: &Process) -> bool {
        process.start_time() + 1 >= self.run_began_at
    }

    fn is_agents_command(&self, process: &Process) -> bool {
        let variables = process.environ();
        let folder = process.cwd().map(|folder| folder.to_string_lossy().to_lowercase());
        let is_in_project =
            folder.is_some_and(|folder| Path::new(&folder).starts_with(&self.project));
        variables.iter().any(|variable| Tree::is_own_mark(variable))
            || (is_in_project && variables.iter().any(|variable| variable == AGENT_COMMAND_MARK))
    }
}

/// Systems differ in whether a name is the kernel's or that of the first argument.
fn has_name(process: &Process, pattern: &Regex) -> bool {
    let program = process.cmd().first().and_then(|program| Path::new(program).file_name());
    iter::once(process.name()).chain(program).any(|name| pattern.is_match(&name.to_string_lossy()))
}

fn command_line(process: &Process) -> String {
    let words: Vec<_> = process.cmd().iter().map(|word| word.to_string_lossy()).collect();
    if words.is_empty() { process.name().to_string_lossy().into_owned() } else { words.join(" ") }
}
