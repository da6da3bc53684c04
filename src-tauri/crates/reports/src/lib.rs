//! Reads each test's result from one run of a check.
//!
//! Runners in Python and Node write their results to a private folder, through the small `hooks`
//! that the check's environment loads. Other runners are read from their `output`.

mod collector;
mod hooks;
mod limits;
mod lines;
mod output;
mod project;
mod results;
mod run;

pub use collector::{OutputStream, ReportCollector};
pub use results::{Report, TestResult, TestResults, TestStatus};
