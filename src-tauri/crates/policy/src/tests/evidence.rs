//! Commands whose answer depends on real files and processes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;

struct Project {
    root: TempDir,
    folder: PathBuf,
    location: AgentLocation,
}

impl Project {
    /// A project whose files `script` makes.
    fn new(script: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap();
        let folder = home.join("app");
        fs::create_dir(&folder).unwrap();
        let location =
            AgentLocation { project: Some(folder.clone()), home, ..location(Os::CURRENT) };
        let project = Self { root, folder, location };
        project.shell(script);
        project
    }

    fn begin_turn(&self) {
        self.location.run.begin_turn(&self.folder);
    }

    fn shell(&self, script: &str) {
        self.wait_for_file_clock();
        let status = Command::new("sh").args(["-ec", script]).current_dir(&self.folder).status();
        assert!(status.unwrap().success(), "{script}");
    }

    /// Runs `script` as a tool of the agent's that writes these files, or any.
    fn tool(&self, files: Option<&[&str]>, script: &str) {
        let work = self.endless_tool(files, script);
        let ended = crate::Work { ended_at: Some(SystemTime::now()), ..work };
        self.location.run.note_work(script, ended);
    }

    fn endless_tool(&self, files: Option<&[&str]>, script: &str) -> crate::Work {
        // Longer than a file's time may lag, so that what was written before is not the tool's.
        std::thread::sleep(Duration::from_millis(20));
        let files = files.map(|files| files.iter().map(PathBuf::from).collect());
        let work = crate::Work { started_at: SystemTime::now(), ended_at: None, files };
        self.location.run.note_work(script, work.clone());
        self.shell(script);
        work
    }

    /// Files are dated by a clock that lags by some milliseconds.
    fn wait_for_file_clock(&self) {
        let (now, probe) = (SystemTime::now(), self.root.path().join("clock"));
        loop {
            fs::write(&probe, "tick").unwrap();
            if fs::metadata(&probe).unwrap().modified().unwrap() > now {
                return;
            }
        }
    }

    #[track_caller]
    fn check(&self, expected: Decision, table: &str) {
        check(&policy(Level::Standard), &self.location, expected, table);
    }
}

#[test]
fn a_run_may_delete_what_it_made_and_nothing_older() {
    let project = Project::new("mkdir src empty; touch src/a.rs src/old.bak edited moved renamed");
    project.begin_turn();
    project.tool(
        None,
        "mkdir -p new/deep box 'pages/[id]' links; touch new/deep/a try_1.py try_2.py a.bak src/b.rs
        touch 'pages/[id]/a'; echo x > copy; mv copy edited; mv moved box; mv renamed other
        ln -s ../src links/src",
    );
    let allowed = r#"rm try_1.py src/b.rs
        rm -rf new
        rm try_*.py
        cd new && rm -rf *
        rm -r 'pages/[id]'
        find . -name 'try_*' -delete
        mv new/deep/a . && rm -r new
        mv try_1.py /tmp/
        python3 -c "import os; os.remove('try_1.py')"
        Remove-Item -Recurse -Force new"#;
    project.check(Allow, allowed);
    let asked = "rm src/a.rs
        rm try_1.py src/a.rs
        rm -r src
        rm -r empty
        rm edited
        rm other
        rm -r box
        rm -r *
        rm -r links/*/
        rm missing
        find . -name '*.bak' -delete
        mv src new && rm -r new
        git mv src new/ && rm -r new
        ln -s ../src new/link && rm -r new/link/
        for i in 1 2; do rm -r new; mv src new; done
        docker exec web rm try_1.py";
    project.check(Ask, asked);
    check(&policy(Level::Strict), &project.location, Ask, "rm try_1.py");
}

#[test]
fn a_file_is_the_runs_only_if_a_tool_named_it_or_a_command_ran_at_its_birth() {
    let project = Project::new("mkdir real; ln -s real alias");
    project.begin_turn();
    project.shell("mkdir mine; touch early mine/notes");
    let named = ["new/deep/a", "./b", "alias/c", "early"];
    project.tool(Some(&named), "mkdir -p new/deep; touch new/deep/a b real/c early meanwhile");
    project.tool(Some(&[]), "touch while_reading");
    project.tool(None, "mkdir box; touch built box/built");
    project.shell("touch late box/mine");
    project.endless_tool(None, "touch while_serving");
    for _ in 0..2 {
        project.check(Allow, "rm -r new\nrm b real/c\nrm built box/built");
        project.check(Ask, "rm early\nrm -r mine\nrm meanwhile\nrm while_reading");
        project.check(Ask, "rm late\nrm -r box\nrm while_serving");
        project.begin_turn();
    }
}

#[test]
fn a_file_that_the_user_wrote_stays_theirs_when_the_agent_writes_it_anew() {
    let project = Project::new("");
    project.begin_turn();
    project.tool(None, "touch own edited");
    project.shell("echo mine > edited; echo mine > created");
    project.check(Ask, "rm edited");
    project.location.run.note_users_files();
    project.shell("echo mine > between_turns");
    let rewrite = |names| format!("for name in {names}; do cp $name copy; mv copy $name; done");
    project.tool(None, &rewrite("own edited created"));
    project.begin_turn();
    project.tool(None, &rewrite("between_turns"));
    project.check(Allow, "rm own");
    project.check(Ask, "rm edited\nrm created\nrm between_turns");
}

#[test]
fn what_appears_while_the_run_is_idle_is_the_users() {
    let project = Project::new("");
    project.begin_turn();
    project.tool(None, "touch before");
    project.location.run.set_idle(true);
    project.tool(None, "touch during");
    project.check(Ask, "rm during");
    project.begin_turn();
    project.tool(None, "touch after");
    project.check(Allow, "rm before after");
    project.check(Ask, "rm during");
}

#[test]
fn outside_a_run_only_what_the_command_line_creates_may_be_deleted() {
    let project = Project::new("mkdir src; touch notes.txt");
    let allowed = "echo x > try.py && python3 try.py; rm try.py
        mkdir work && cp -r src work && rm -rf work";
    project.check(Allow, allowed);
    let asked = "rm try.py
        touch notes.txt && rm notes.txt
        mkdir -p src && rm -r src
        mkdir work && mv src work && rm -rf work
        mv notes.txt gone && rm gone
        touch work; cd work; rm -r src";
    project.check(Ask, asked);
}

#[test]
fn the_agents_scratch_folder_may_hold_other_projects() {
    let scratch = "../.gemini/antigravity/scratch";
    let project = Project::new(&format!("mkdir -p {scratch}/shop; touch {scratch}/old.py"));
    project.begin_turn();
    project.tool(None, &format!("touch {scratch}/new.py"));
    project.check(Allow, &format!("rm {scratch}/new.py\nrm -f {scratch}/missing.png"));
    project.check(Ask, &format!("rm {scratch}/old.py\nrm -r {scratch}/shop\nrm {scratch}/*.py"));
}

#[test]
fn emptying_a_file_or_writing_over_a_database_asks_if_there_is_something_to_lose() {
    let project = Project::new(
        "mkdir saved; touch blank.txt
        for name in db.sqlite3 saved/db.sqlite3 notes.md app.log; do echo rows > $name; done",
    );
    let asked = r#"> db.sqlite3
        : > notes.md
        echo -n "" > notes.md
        cat /dev/null > notes.md
        cp /dev/null notes.md
        tee notes.md < /dev/null
        dd if=/dev/zero of=notes.md count=0
        Set-Content notes.md ''
        New-Item notes.md -Force
        echo x > db.sqlite3
        cp saved/db.sqlite3 .
        mv fresh.db db.sqlite3
        python3 -c "open('db.sqlite3', 'w')""#;
    project.check(Ask, asked);
    let allowed = "> new.txt
        > blank.txt
        > app.log
        echo >> notes.md
        echo text > notes.md
        npm test > notes.md
        cp db.sqlite3 copy.sqlite3
        sqlite3 db.sqlite3 .tables
        New-Item -ItemType Directory -Force saved";
    project.check(Allow, allowed);
}

#[test]
fn a_file_of_statements_is_judged_by_what_it_holds() {
    let project =
        Project::new("echo 'DROP TABLE carts;' > setup.sql; echo 'select 1;' > reset_times.sql");
    project.check(Ask, "psql -f setup.sql\nmysql shop < setup.sql\ncat setup.sql | sqlite3 a.db");
    project.check(Allow, "psql -f reset_times.sql");
}

/// A `sleep` below a shell, as an agent's command would start it. It ends with the shell's input.
struct Sleeper {
    shell: Child,
    id: u32,
}

impl Sleeper {
    /// The sleeper holds `socket` open.
    fn start(mut shell: Command, seconds: &str, socket: TcpListener) -> Self {
        let script = format!("sleep {seconds} >&2 & exec 2>&-; echo $!; read line; kill $!");
        shell.args(["-c", "eval \"$SCRIPT\""]).env("SCRIPT", script);
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(OwnedFd::from(socket));
        let mut shell = shell.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(shell.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { shell, id: line.trim().parse().unwrap() }
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        drop(self.shell.stdin.take());
        self.shell.wait().unwrap();
    }
}

#[test]
fn a_run_may_stop_the_processes_that_its_agent_started_and_no_others() {
    let project = Project::new("");
    project.begin_turn();
    let prefix = format!("600.{}", std::process::id());
    let start = |ending: u8, folder: &PathBuf, is_agents: bool| {
        let mut shell = Command::new("sh");
        shell.current_dir(folder).env("ANTIGRAVITY_AGENT", if is_agents { "1" } else { "" });
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = socket.local_addr().unwrap().port();
        (Sleeper::start(shell, &format!("{prefix}{ending}"), socket), port)
    };
    let (own, own_port) = start(1, &project.folder, true);
    let (users, users_port) = start(2, &project.folder, false);
    let (other_projects, _) = start(3, &project.location.home, true);
    let forms = |id: u32, port: u16| {
        format!(
            "kill {id}
            kill -s TERM {id}
            Stop-Process -Id {id} -Force
            taskkill /F /PID {id}
            Get-Process -Id {id} | Stop-Process
            lsof -ti:{port} | xargs kill -9
            kill $(lsof -t -i tcp:{port} -sTCP:LISTEN)
            fuser -k {port}/tcp
            npx kill-port {port}"
        )
    };
    // Until it has become `sleep`, a pattern would not find it.
    let pattern = format!("pkill -f 'sleep {prefix}2'");
    assert!((0..1000).any(|_| judge_in(&project, &pattern) == Ask));

    project.check(Allow, &forms(own.id, own_port));
    project.check(Allow, &format!("pkill -f 'sleep {prefix}1'\npgrep -f {prefix}1 | xargs kill"));
    project.check(Ask, &forms(users.id, users_port));
    let (id, users, other) = (own.id, users.id, other_projects.id);
    let asked = format!(
        "kill {id} {users}
        kill {other}
        kill -9 -1
        kill 0
        kill {}
        pkill -f 'sleep {prefix}'
        pkill -v -f 'sleep {prefix}1'
        killall sleep
        wsl kill {id}",
        std::process::id()
    );
    project.check(Ask, &asked);

    let outside_a_run = AgentLocation { run: Default::default(), ..project.location.clone() };
    check(&policy(Level::Standard), &outside_a_run, Ask, &format!("kill {id}"));
}

fn judge_in(project: &Project, text: &str) -> Decision {
    policy(Level::Standard).judge(&command(text), &project.location).decision
}
