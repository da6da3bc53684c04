//! Results go to stdout, as text or as one JSON value. Progress goes to stderr.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use perigee_core::{Code, Problem};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    pub fn is_json(self) -> bool {
        self.json
    }

    /// A reader that has gone, such as `head`, is no error.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) {
        let _ = self.try_result(value, text);
    }

    /// For a command that goes on only while it has a reader.
    pub fn try_result(
        self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> std::io::Result<()> {
        let mut stdout = stdout().lock();
        if self.json {
            serde_json::to_writer(&mut stdout, value)
                .map_err(Into::into)
                .and_then(|()| writeln!(stdout))
        } else {
            writeln!(stdout, "{}", printable(text().trim_end()))
        }
    }

    /// The result of a command whose stdout is another program's.
    pub fn aside(self, value: &impl Serialize, text: impl FnOnce() -> String) {
        self.progress(&if self.json {
            serde_json::to_string(value).unwrap_or_default()
        } else {
            text()
        });
    }

    pub fn warnings(self, warnings: &[String]) {
        for warning in warnings {
            self.progress(&format!("warning: {warning}"));
        }
    }

    pub fn progress(self, text: &str) {
        let _ = writeln!(stderr(), "{}", printable(text));
    }

    pub fn problem(self, problem: &Problem) -> ExitCode {
        let problem = problem.masked();
        if self.json {
            self.result(&serde_json::json!({ "error": problem }), String::new);
        } else {
            self.progress(&format!("error: {}\n{}", problem.message, problem.fix));
        }
        ExitCode::from(if problem.code == Code::Usage { 2 } else { 1 })
    }
}

/// Text from a model or a command must not steer the terminal, or reorder what a person approves.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(steers, "\u{fffd}")
}
