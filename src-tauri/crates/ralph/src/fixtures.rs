//! Values that several test modules start from.

use crate::check::{CheckResult, CheckStatus};
use crate::run::{AgentSpec, IfPassing, RunSpec, RunWindow, Until};

pub fn spec() -> RunSpec {
    let window = RunWindow { id: "w".into(), title: "shop".into(), ..RunWindow::default() };
    RunSpec {
        task: "Make the tests pass".into(),
        dir: "/src/shop".into(),
        until: Until::Tests,
        checks: vec!["make test".to_owned().into()],
        max_iterations: 10,
        if_passing: IfPassing::Ask,
        agent: AgentSpec::Ide { window, port: None },
        ..RunSpec::default()
    }
}

pub fn check_result(status: CheckStatus) -> CheckResult {
    CheckResult {
        name: String::new(),
        command: "make test".into(),
        status,
        exit_code: Some((status != CheckStatus::Passed).into()),
        duration_ms: 1,
        output: String::new(),
        output_bytes: 0,
        tests: None,
        doubt: None,
        reused: false,
    }
}
