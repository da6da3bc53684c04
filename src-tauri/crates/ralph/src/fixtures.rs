//! Values that several test modules start from.

use std::fs;
use std::path::{Path, PathBuf};

use perigee_base::{Folders, Store};
use perigee_checkpoints::{Author, Checkpoints};

use crate::check::{CheckResult, CheckStatus};
use crate::run::{AgentSpec, IfPassing, RunSpec, RunWindow, Until, ledger};

pub fn spec() -> RunSpec {
    let window = RunWindow { id: "w".into(), title: "shop".into(), ..RunWindow::default() };
    RunSpec {
        task: "Make the tests pass".into(),
        dir: "/src/shop".into(),
        until: Until::Tests,
        check: Some("make test".into()),
        max_iterations: 10,
        if_passing: IfPassing::Ask,
        agent: AgentSpec::Ide { window, port: None },
        ..RunSpec::default()
    }
}

pub fn check_result(status: CheckStatus) -> CheckResult {
    CheckResult {
        command: "make test".into(),
        status,
        exit_code: Some((status != CheckStatus::Passed).into()),
        duration_ms: 1,
        output: String::new(),
        output_bytes: 0,
    }
}

/// A folder with no git, and a run's checkpoints of it.
pub struct Watched {
    pub dir: PathBuf,
    pub checkpoints: Checkpoints,
    pub iterations: u32,
    _own: tempfile::TempDir,
}

/// A path and its text, where `GONE` removes the file.
pub type Files<'a> = &'a [(&'a str, &'a str)];
pub const GONE: &str = "\0gone";

impl Watched {
    pub async fn new(files: Files<'_>) -> Self {
        Self::prepared(files, |dir| dir.to_owned()).await
    }

    /// `prepare` gets the folder with the files, which is in the home folder, and returns the
    /// project's.
    pub async fn prepared(files: Files<'_>, prepare: impl FnOnce(&Path) -> PathBuf) -> Self {
        let own = tempfile::tempdir().unwrap();
        let dir = own.path().join("project");
        fs::create_dir(&dir).unwrap();
        write(&dir, files);
        let dir = prepare(&dir);
        let store = Store::open(&Folders::within(own.path(), &own.path().join("data"))).unwrap();
        ledger::create(&store, "run", &spec()).unwrap();
        let checkpoints = Checkpoints::open(&store, "run", &dir).await.unwrap();
        Self { dir, checkpoints, iterations: 0, _own: own }
    }

    /// The agent's next iteration.
    pub async fn turn(&mut self, files: Files<'_>) {
        self.iterations += 1;
        self.checkpoints.begin(self.iterations, Author::Agent).await.unwrap();
        write(&self.dir, files);
        self.checkpoints.end().await.unwrap();
    }

    /// As the user.
    pub fn edit(&self, files: Files<'_>) {
        write(&self.dir, files);
    }
}

pub fn write(dir: &Path, files: Files<'_>) {
    for &(name, text) in files {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if text == GONE { fs::remove_file(path) } else { fs::write(path, text) }.unwrap();
    }
}
