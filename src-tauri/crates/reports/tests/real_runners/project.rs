//! A small project in which checks really run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use perigee_reports::{OutputStream, Report, ReportCollector};
use tempfile::TempDir;

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub struct Project {
    pub dir: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
    _parent: TempDir,
}

pub fn from_script(variable: &str) -> OsString {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is set by scripts/outside"))
}

impl Project {
    pub fn new(files: Files) -> Self {
        let parent = TempDir::new().unwrap();
        let dir = parent.path().join("my shop");
        let mut path = from_script("PERIGEE_RUNNERS_PATH");
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap());
        let mut variables = BTreeMap::from([("PATH".into(), path), ("CI".into(), "true".into())]);
        for name in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOCACHE"] {
            variables.extend(std::env::var_os(name).map(|value| (name.into(), value)));
        }
        let project = Self { dir, variables, _parent: parent };
        project.write(files);
        let modules = from_script("PERIGEE_RUNNER_MODULES");
        std::os::unix::fs::symlink(modules, project.dir.join("node_modules")).unwrap();
        project
    }

    pub fn write(&self, files: Files) {
        for (name, text) in files {
            let path = self.dir.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    pub fn run(&self, command: &str, added: Vec<(String, OsString)>) -> Output {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(&self.dir).env_clear();
        shell.envs(&self.variables).envs(added).output().unwrap()
    }

    pub fn check(&self, command: &str) -> (Report, Output) {
        let inherited = |name: &str| self.variables.get(&OsString::from(name)).cloned();
        let mut collector = ReportCollector::new(command, &self.dir, &inherited).unwrap();
        let mut output = self.run(command, collector.variables());
        collector.push(OutputStream::Stdout, &output.stdout);
        collector.push(OutputStream::Stderr, &output.stderr);
        output.stdout = collector.shown(OutputStream::Stdout, &output.stdout).into_owned();
        (collector.finish(), output)
    }

    /// Runs a check, and compares its report with these lines.
    #[track_caller]
    pub fn expect(&self, command: &str, expected: &[&str]) -> Report {
        let (report, output) = self.check(command);
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(lines_of(&report), expected, "{command}\n{stdout}\n{stderr}");
        report
    }

    /// Checks that a command prints and exits the same with our variables, apart from its times.
    #[track_caller]
    pub fn expect_unchanged(&self, command: &str) {
        let shown = |output: Output| {
            let text = [output.stdout, output.stderr].concat();
            let mut text = String::from_utf8_lossy(&text).into_owned();
            text.retain(|letter| !letter.is_ascii_digit() && letter != '.');
            (output.status, text)
        };
        assert_eq!(shown(self.check(command).1), shown(self.run(command, Vec::new())));
    }
}

/// Checks a project and a copy of it in another folder, and gives the first.
#[track_caller]
pub fn expect_in_copies(files: Files, command: &str, expected: &[&str]) -> (Project, Report) {
    let project = Project::new(files);
    let report = project.expect(command, expected);
    assert_eq!(Project::new(files).expect(command, expected), report);
    (project, report)
}

#[track_caller]
pub fn name_and_file<'a>(report: &'a Report, id: &str) -> (&'a str, Option<&'a str>) {
    let Report::Read(results) = report else { panic!("{report:?}") };
    (&results.tests[id].name, results.tests[id].file.as_deref())
}

fn lines_of(report: &Report) -> Vec<String> {
    let results = match report {
        Report::None => return Vec::new(),
        Report::Unusable(why) => return vec![why.clone()],
        Report::Read(results) => results,
    };
    let mut lines: Vec<_> = results.runners.iter().cloned().collect();
    lines.extend(results.tests.iter().map(|(id, test)| format!("{:?} {id}", test.status)));
    lines.extend(results.load_errors.iter().map(|name| format!("Not loaded: {name}")));
    let unnamed = [results.unnamed_passed, results.unnamed_failed, results.unnamed_skipped];
    if let [passed, failed, skipped] = unnamed
        && unnamed != [0; 3]
    {
        lines.push(format!("Unnamed: {passed} passed, {failed} failed, {skipped} skipped"));
    }
    lines
}
