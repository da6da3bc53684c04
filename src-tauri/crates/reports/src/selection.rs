//! Chooses which of the runs that were seen are the check's own.
//!
//! The others were started or imitated by a test, or are a second report of the same run.

use crate::command::CheckCommand;
use crate::hooks::{Place, RecordedRun};
use crate::project::Project;
use crate::run::{Ending, Run, Runner};

pub fn choose(
    recorded: Vec<RecordedRun>,
    printed: Vec<Run>,
    command: &CheckCommand,
    project: &Project,
) -> Vec<Run> {
    let is_one_runner = command.is_one_runner();
    let among = |runner| printed.iter().any(|run| run.runner == runner);
    let has_nextest = among(Runner::Nextest);
    let has_crates = (has_nextest || among(Runner::Cargo)) && project.has_manifest("Cargo.toml");
    let has_modules = among(Runner::Go) && project.has_manifest("go.mod");
    let named: Vec<_> = Runner::ALL.into_iter().filter(|it| command.names(*it)).collect();
    let was_recorded = |runner: &Runner| recorded.iter().any(|it| it.run.runner == *runner);
    let hooked: Vec<_> = Runner::ALL.into_iter().filter(was_recorded).collect();
    let is_hidden = |runner: &Runner| !hooked.contains(runner) && command.may_hide_hook(*runner);
    let hidden: Vec<_> = Runner::ALL.into_iter().filter(is_hidden).collect();

    let mut expected = Vec::new();
    let mut unexpected = Vec::new();
    for RecordedRun { run, place } in recorded {
        let is_named = named.contains(&run.runner);
        let is_own = match place {
            Place::Project => is_named || !is_one_runner,
            Place::Elsewhere => is_named,
            Place::BelowCargo => is_named && !has_crates,
        };
        if is_own {
            expected.push(run);
        } else {
            unexpected.push(run);
        }
    }
    for run in printed {
        let is_named = named.contains(&run.runner);
        let is_whole = run.ending == Ending::Whole;
        let fits_project = match run.runner {
            // Without capture, nextest lets each test's own harness print.
            Runner::Cargo if has_nextest && !is_named => continue,
            // Any script may say that it is running some tests.
            Runner::Cargo if !is_whole && !is_named && !has_crates => continue,
            Runner::Cargo | Runner::Nextest => has_crates,
            Runner::Go => has_modules,
            // Node's runners have TAP reporters, and TAP alone shows that `node --test` ended.
            Runner::Tap if hooked.iter().any(|it| it.is_in_node()) && is_whole => continue,
            Runner::Tap => hooked.contains(&Runner::Node),
            // A summary with no record, where nothing hid the hook, is not the runner's.
            runner if !hidden.contains(&runner) => continue,
            _ => false,
        };
        let shows_node_ended = run.runner == Runner::Tap && fits_project;
        if is_named || shows_node_ended || (fits_project && !is_one_runner) {
            expected.push(run);
        } else {
            unexpected.push(run);
        }
    }
    if expected.is_empty() { unexpected } else { expected }
}
