//! The program keeps its terminal, signals and exit code, and its recorder for as long as it lives.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use perigee_testkit::{Recorded, Sandbox, wait_for, wait_until};

use super::*;
use crate::cli;

const PERIGEE: &str = env!("CARGO_BIN_EXE_perigee");
const IDLE: &str = "while :; do sleep 0.05; done";

/// A process whose output is collected. It ends with the sandbox.
struct Job<'a> {
    sandbox: &'a Sandbox,
    process: Child,
}

impl<'a> Job<'a> {
    fn start(sandbox: &'a Sandbox, model: &ModelServer, words: &[&str]) -> Self {
        let screen = File::create(sandbox.home().join("screen")).unwrap();
        // Whatever runs the tests may ignore some signals, and that is inherited.
        let mut command = sandbox.command("env");
        command.arg("--default-signal").args(words).env("CLOUD_CODE_URL", model.url());
        command.env("SHELL", "/bin/sh").process_group(0).stdin(Stdio::piped());
        command.stdout(screen.try_clone().unwrap()).stderr(screen);
        Self { sandbox, process: command.spawn().unwrap() }
    }

    fn traced(sandbox: &'a Sandbox, model: &ModelServer, script: &str) -> Self {
        Self::start(sandbox, model, &[PERIGEE, "trace", "run", "--", "sh", "-c", script])
    }

    fn screen(&self) -> String {
        fs::read_to_string(self.sandbox.home().join("screen")).unwrap()
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        wait_until(text, || self.screen().contains(text));
    }

    /// Makes a call to the address that the program has printed as `<URL>`.
    #[track_caller]
    fn call(&self) {
        let port =
            || self.screen().split_once("<http://127.0.0.1:")?.1.split_once('>')?.0.parse().ok();
        greet(&mut Wire::connect(wait_for("the address", port)), MODEL_CALL, "Hi");
    }

    fn keys(&mut self, keys: &str) -> &Self {
        self.process.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    fn signal(&self, name: &str) {
        let mut kill = Command::new("kill");
        assert!(
            kill.args(["-s", name, &self.process.id().to_string()]).status().unwrap().success()
        );
    }

    #[track_caller]
    fn end(&mut self) -> ExitStatus {
        wait_for("the end", || self.process.try_wait().unwrap())
    }

    fn calls(&self) -> usize {
        Recorded::named_in(&cli(self.sandbox), self.screen()).calls.len()
    }
}

#[test]
fn arguments_input_output_and_exit_code_are_the_programs_own() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    fs::write(sandbox.home().join("input"), "in").unwrap();
    let script = r#"cat; printf '|%s' "$@"; exit 42"#;
    let mut command = cli(&sandbox)
        .command(&["trace", "run", "sh", "-c", script, "sh", "--json", "a b", "--", ""]);
    command
        .env("CLOUD_CODE_URL", model.url())
        .stdin(File::open(sandbox.home().join("input")).unwrap());
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(42), &b"in|--json|a b|--|"[..]));
}

#[test]
fn signals_are_passed_on_and_the_recorder_outlasts_them() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let traps = "for s in INT HUP QUIT; do trap \"echo got $s\" $s; done; trap 'exit 7' TERM";
    let mut job =
        Job::traced(&sandbox, &model, &format!("{traps}; echo \"<$CLOUD_CODE_URL>\"; {IDLE}"));
    for name in ["INT", "HUP", "QUIT"] {
        job.call();
        job.signal(name);
        job.shows(&format!("got {name}"));
    }
    job.signal("TERM");
    assert_eq!((job.end().code(), job.calls()), (Some(7), 3));
}

#[test]
fn signals_that_the_caller_ignores_stay_ignored() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let program = "for s in HUP INT QUIT; do kill -s $s $$; done; exit 7";
    let script = format!("trap '' HUP INT QUIT; exec '{PERIGEE}' trace run -- sh -c '{program}'");
    assert_eq!(Job::start(&sandbox, &model, &["sh", "-c", &script]).end().code(), Some(7));
}

#[test]
fn the_json_result_has_a_line_of_its_own() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let words = [PERIGEE, "trace", "run", "--json", "--", "printf", "open line"];
    let mut job = Job::start(&sandbox, &model, &words);
    job.end();
    let last: Value = serde_json::from_str(job.screen().lines().last().unwrap()).unwrap();
    assert_eq!(last["calls"], 0);
}

#[test]
fn death_by_a_signal_is_passed_on() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start());
    let end =
        |name| Job::traced(&sandbox, &model, &format!("ulimit -c 0; kill -s {name} $$")).end();
    assert_eq!(["INT", "TERM", "KILL"].map(|name| end(name).signal()), [2, 15, 9].map(Some));
    assert_eq!(end("SEGV").code(), Some(139));
}

#[test]
fn in_a_terminal_ctrl_c_comes_once_and_the_job_can_be_stopped_and_resumed() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let program = r#"
        count=0; trap 'count=$((count + 1)); echo "interrupt $count"' INT
        echo $$ > pid
        test -t 0 -a -t 1 && echo "<$CLOUD_CODE_URL>"
        while :; do
            read -r word || continue
            case $word in stop) kill -s TSTP $$ ;; quit) exit $((40 + count)) ;; *) echo "read $word" ;; esac
        done"#;
    fs::write(sandbox.home().join("program"), program).unwrap();
    let mut job = Job::start(&sandbox, &model, &["script", "-qfec", "exec sh -i", "/dev/null"]);
    job.keys(&format!("'{PERIGEE}' trace run -- sh program\n")).call();
    job.keys("\x03").shows("interrupt 1");
    job.call();
    for (stops, (keys, word)) in [("\x1a", "one"), ("stop\n", "two")].into_iter().enumerate() {
        job.keys(keys);
        wait_until("the shell to take over", || job.screen().matches("Stopped").count() > stops);
        // Until the program has stopped too, it may read what is typed.
        let pid = fs::read_to_string(sandbox.home().join("pid")).unwrap();
        let status = format!("/proc/{}/status", pid.trim());
        wait_until("the program to stop", || {
            fs::read_to_string(&status).unwrap().contains("(stopped)")
        });
        job.keys(&format!("fg\n{word}\n")).shows(&format!("read {word}"));
        job.call();
    }
    job.keys("quit\necho code=$?; exit\n").shows("code=41");
    job.end();
    assert_eq!(job.calls(), 4);
}

#[test]
fn the_recorder_stays_for_what_a_launcher_hands_over_to() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    // Like a program that rewrites its title, it shows others no variables.
    let app = "env -i /bin/sh -c 'until [ -e quit ]; do sleep 0.05; done'";
    let mut job =
        Job::traced(&sandbox, &model, &format!("echo \"<$CLOUD_CODE_URL>\"; setsid {app} &"));
    job.shows("the recorder stays");
    job.signal("HUP");
    job.call();
    fs::write(sandbox.home().join("quit"), "").unwrap();
    assert_eq!((job.end().code(), job.calls()), (Some(0), 1));
}

#[test]
fn a_server_that_the_agent_left_running_does_not_keep_the_terminal() {
    let (sandbox, model) = (Sandbox::new(), greeting_model());
    let mut job =
        Job::traced(&sandbox, &model, "sleep 600 & echo \"<$CLOUD_CODE_URL>\"; read -r _");
    job.call();
    job.keys("\n");
    assert_eq!((job.end().code(), job.calls()), (Some(0), 1));
}
