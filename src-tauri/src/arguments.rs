//! The app's command line. A second launch hands its arguments to the first.

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use perigee_core::tray::{Action, View};

/// Perigee's tray app. If it is running already, this opens its window.
#[derive(Parser)]
#[command(version, after_help = "Example: perigee-app --project ~/code/shop")]
pub struct Arguments {
    /// Open this view or section of the window
    #[arg(long, value_name = "VIEW", num_args = 0..=1, default_missing_value = "runs")]
    #[arg(ignore_case = true)]
    show: Option<ViewName>,
    /// Open "New loop" for this project
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Open this trace; several are shown as one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["show", "project"])]
    trace: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ViewName {
    New,
    Runs,
    Quota,
    Usage,
    #[value(alias = "history")]
    Conversations,
    Traces,
    Check,
    Editors,
    Antigravity,
    #[value(alias = "doctor")]
    Diagnostics,
    Welcome,
    Log,
    Settings,
    Actions,
}

impl Arguments {
    /// Gives the action that the arguments ask for. `folder` is where the app was launched from.
    pub fn action(self, folder: &Path) -> Option<Action> {
        let absolute = |path: PathBuf| folder.join(path).components().collect();
        if !self.trace.is_empty() {
            let files = self.trace.into_iter().map(absolute).collect();
            return Some(View::Traces { files }.into());
        }
        let project = self.project.map(absolute);
        let name = match self.show {
            Some(name) => name,
            None if project.is_some() => ViewName::New,
            None => return None,
        };
        let view = match name {
            ViewName::New => View::New { project },
            ViewName::Runs => View::RUNS,
            ViewName::Quota => View::Quota,
            ViewName::Usage => View::Usage,
            ViewName::Conversations => View::Conversations,
            ViewName::Traces => View::TRACES,
            ViewName::Check => View::Check { start: false },
            ViewName::Antigravity => View::Antigravity,
            ViewName::Editors => View::Editors,
            ViewName::Diagnostics => View::Doctor,
            ViewName::Welcome => View::Welcome,
            ViewName::Log => View::Log,
            ViewName::Settings => View::Settings,
            ViewName::Actions => return Some(Action::Actions),
        };
        Some(view.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, expected: Option<View>) {
        let arguments = Arguments::try_parse_from(line.split(' ')).unwrap();
        assert_eq!(arguments.action(Path::new("/code")), expected.map(Action::from));
    }

    #[test]
    fn arguments_choose_the_view() {
        check("app", None);
        check("app --show", Some(View::RUNS));
        check("app --show Log", Some(View::Log));
        check("app --show history", Some(View::Conversations));
        check("app --show conversations", Some(View::Conversations));
        check("app --show doctor", Some(View::Doctor));
        check("app --show diagnostics", Some(View::Doctor));
        let files = vec!["/code/a.html".into(), "/b.html".into()];
        check("app --trace a.html --trace /b.html", Some(View::Traces { files }));
    }

    #[test]
    fn a_project_opens_the_wizard_and_is_found_from_the_launch_folder() {
        check("app --project ./shop", Some(View::New { project: Some("/code/shop".into()) }));
        check("app --show new --project .", Some(View::New { project: Some("/code".into()) }));
    }
}
