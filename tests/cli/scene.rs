//! A failing project, open in a live window.

use std::path::PathBuf;

use perigee_testkit::*;
use serde_json::Value;

pub struct Scene {
    pub window: Window,
    pub antigravity: Antigravity,
    pub project: PathBuf,
    pub sandbox: Sandbox,
}

/// The end of a turn that makes the tests pass.
pub fn fix() -> Vec<Step> {
    vec![Step::write(SOURCE_FILE, RIGHT_FIX), Step::say("Fixed.")]
}

/// `steps`, and then the fix.
pub fn fix_after(steps: impl IntoIterator<Item = Step>) -> Vec<Step> {
    steps.into_iter().chain(fix()).collect()
}

impl Scene {
    pub fn new<T: Into<Vec<Step>>>(
        generation: Generation,
        turns: impl IntoIterator<Item = T>,
    ) -> Self {
        Self::with(Options::new(generation), Agent::scripted(turns))
    }

    pub fn with(options: Options, agent: Agent) -> Self {
        let sandbox = Sandbox::new();
        let project = sandbox.failing_project("calendar");
        let antigravity = Antigravity::start(&sandbox);
        antigravity.write_active_port(&sandbox.data_folder("Antigravity"));
        let window = antigravity.open_window_with(options, &project, agent);
        Self { window, antigravity, project, sandbox }
    }

    pub fn cli(&self) -> Cli<'_> {
        crate::cli(&self.sandbox).in_project(&self.project)
    }

    pub fn start_args<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [&["loop", "start", "Make the tests pass", "--dir", self.project.to_str().unwrap()], more]
            .concat()
    }

    /// Starts a run in the background, and returns its id.
    pub fn detach(&self, more: &[&str]) -> String {
        let run = self.cli().json(&self.start_args(&[more, &["--detach"]].concat()));
        run["id"].as_str().unwrap().to_owned()
    }

    /// Waits for the run to end so, with no wrong click on the way, and returns `loop show`.
    #[track_caller]
    pub fn expect(&self, id: &str, outcome: &str, iterations: u32) -> Value {
        let run = self.cli().ended(id);
        assert!(run["outcome"] == outcome && run["iterations"] == iterations, "{run:#}");
        self.window.assert_no_harm();
        run
    }

    /// Waits for the run to have this status, for a reason that has these words in it.
    #[track_caller]
    pub fn wait_for_status(&self, id: &str, status: &str, because: &str) -> Value {
        self.cli().run_when(id, &format!("{status}: {because}"), |run| {
            run["status"] == status && run["activity"].as_str().unwrap().contains(because)
        })
    }

    /// Each prompt's answers, in the order of the prompts.
    pub fn answers(&self) -> Vec<Vec<Answer>> {
        self.window.prompts().into_iter().map(|prompt| prompt.answers).collect()
    }
}
