//! Finds the commands that test, build and lint a project, from the files in its top folder.
//!
//! Nothing is run, and a command is offered only for the job that it does.

mod javascript;
mod languages;
mod native;
mod project;
mod python;
mod runners;
mod suggestion;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::path::Path;

use perigee_base::{Os, Result};
use serde::Serialize;
use ts_rs::TS;

use self::project::Project;
pub use self::suggestion::{Suggestion, SuggestionKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Commands {
    pub test: Option<String>,
    pub build: Option<String>,
    /// Linters, type checks, and the tests and builds that lost on priority.
    pub others: Vec<Suggestion>,
    pub warnings: Vec<String>,
}

/// Between equal priorities, the earlier one wins.
const DETECTORS: [fn(&mut Project); 22] = [
    javascript::package,
    javascript::deno,
    python::detect,
    languages::rust,
    languages::go,
    languages::java,
    languages::ruby,
    languages::dotnet,
    languages::php,
    native::swift,
    native::xcode,
    languages::dart,
    languages::by_marker,
    languages::clojure,
    native::conan,
    native::cmake,
    native::meson,
    native::zig,
    runners::make,
    runners::just,
    runners::task,
    runners::earthly,
];

/// The commands of the project in `dir`, spelled for the shell of `os`.
pub fn detect(dir: &Path, os: Os) -> Result<Commands> {
    Ok(commands(Project::open(dir, os)?))
}

fn commands(mut project: Project) -> Commands {
    for detector in DETECTORS {
        detector(&mut project);
    }
    let (mut offers, warnings) = project.finish();
    offers.sort_by_key(|(priority, _)| Reverse(*priority));

    let mut commands = Commands { warnings, ..Commands::default() };
    for (_, offer) in offers {
        let best = match offer.kind {
            SuggestionKind::Test => Some(&mut commands.test),
            SuggestionKind::Build => Some(&mut commands.build),
            SuggestionKind::Lint | SuggestionKind::Types => None,
        };
        let is_best =
            best.is_some_and(|best| *best.get_or_insert(offer.command.clone()) == offer.command);
        if !is_best && !commands.others.contains(&offer) {
            commands.others.push(offer);
        }
    }
    commands
}
