//! Starts a program that lives on whatever happens to us.

use std::io;
use std::process::{Command, Stdio};
use std::thread;

use process_wrap::std::{ChildWrapper, CommandWrap};

/// Starts `command` in a session of its own, with no terminal and no input or output, and
/// returns its process id.
pub fn spawn_detached(mut command: Command) -> io::Result<u32> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = spawn(command.into())?;
    let id = child.id();
    // Unless someone waits, it stays listed as a zombie for as long as we run.
    thread::spawn(move || child.wait());
    Ok(id)
}

#[cfg(unix)]
fn spawn(mut command: CommandWrap) -> io::Result<Box<dyn ChildWrapper>> {
    command.wrap(process_wrap::std::ProcessSession).spawn()
}

#[cfg(windows)]
fn spawn(mut command: CommandWrap) -> io::Result<Box<dyn ChildWrapper>> {
    use std::os::windows::process::CommandExt;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;

    let mut spawn_with = |flags| {
        let apart = super::CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
        command.command_mut().creation_flags(apart | flags);
        command.spawn()
    };
    // The job that we are in may forbid leaving it.
    spawn_with(CREATE_BREAKAWAY_FROM_JOB).or_else(|_| spawn_with(0))
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::{Duration, Instant};

    use sysinfo::{Pid, ProcessesToUpdate, System};

    use super::*;

    #[test]
    fn it_leads_its_own_session_and_leaves_no_zombie() {
        let mut command = Command::new("sleep");
        command.arg("120");
        let pid = Pid::from_u32(spawn_detached(command).unwrap());
        let mut system = System::new().unwrap();
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
        let process = system.process(pid).unwrap();
        let session = process.session_id();
        process.kill();
        assert_eq!(session, Some(pid));

        let deadline = Instant::now() + Duration::from_secs(60);
        while system.process(pid).is_some() {
            assert!(Instant::now() < deadline, "nobody reaped it");
            thread::sleep(Duration::from_millis(20));
            system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
        }
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = spawn_detached(Command::new("/no/such/program")).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
