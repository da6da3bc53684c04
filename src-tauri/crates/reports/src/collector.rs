//! Gathers the runs of a check from each source.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::hooks::Hooks;
use crate::output::OutputReader;
use crate::project::Project;
use crate::{Report, run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

/// Collects the results of one run of a check.
pub struct ReportCollector {
    project: Project,
    hooks: Hooks,
    variables: Vec<(String, OsString)>,
    output: OutputReader,
}

impl ReportCollector {
    /// Prepares for a run of `command` in `dir`. Call it just before the check starts.
    ///
    /// `inherited` looks up a variable of the check's environment, so that the user's own options
    /// are kept. Scratch files go in a private temporary folder, which is removed on drop.
    pub fn new(
        command: &str,
        dir: &Path,
        inherited: &dyn Fn(&str) -> Option<OsString>,
    ) -> io::Result<Self> {
        let hooks = Hooks::install()?;
        let variables = hooks.variables(inherited);
        Ok(Self {
            project: Project::new(dir),
            hooks,
            variables,
            output: OutputReader::new(command),
        })
    }

    /// Gives the variables to set for the check.
    pub fn variables(&self) -> Vec<(String, OsString)> {
        self.variables.clone()
    }

    /// Reads more of the check's output, in chunks of any size.
    pub fn push(&mut self, stream: OutputStream, bytes: &[u8]) {
        self.output.push(stream, bytes);
    }

    /// Reads the report files, once the check has ended. This blocks.
    pub fn finish(self) -> Report {
        let mut runs = self.output.finish();
        runs.extend(self.hooks.read(&self.project).into_iter().map(|recorded| recorded.run));
        run::join(runs, &self.project)
    }
}
