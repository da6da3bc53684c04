//! Checks that say what has stopped working, since which update, and what to do about it.

mod antigravity;
mod leftovers;
mod own;
mod quota;
mod report;
mod updates;
mod versions;

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_antigravity::agy::{Agy, Version};
use perigee_base::process::login_path;
use perigee_quota::words;
use serde::Serialize;
use ts_rs::TS;

pub use self::report::bug_report;
use self::updates::Versions;
use crate::apps::{AppStatus, WindowStatus};
use crate::install::Editors;
use crate::quota::PluginStatus;
use crate::quota::plugin::plugin;
use crate::{Code, Folders, Perigee, Problem, Result};

/// Scripts branch on the names, so a released one never changes. A problem fails its check.
const CHECKS: &[(&str, Examine)] = &[
    ("settings", own::settings),
    ("store", own::store),
    ("selectors", own::selectors),
    ("git", own::git),
    ("checkpoints", own::checkpoints),
    ("antigravity", antigravity::installs),
    ("panel", antigravity::panel),
    ("remote", antigravity::remote),
    ("agy", antigravity::agy),
    ("versions", versions::versions),
    ("account", quota::account),
    ("history", antigravity::history),
    ("trace", antigravity::trace),
    ("quota", quota::quota),
    ("plugin", quota::plugin),
    ("status_line", quota::status_line),
    ("hook", quota::hook),
    ("editors", antigravity::editors),
    ("runs", own::runs),
    ("leftovers", own::leftovers),
];

type Examine = fn(&Patient) -> Result<Finding>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Diagnosis {
    pub checks: Vec<DoctorCheck>,
    /// What was repaired before the checks, a sentence each.
    pub repaired: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct DoctorCheck {
    pub name: &'static str,
    pub state: Health,
    pub found: String,
    pub fix: Option<String>,
    /// The update since which it has not passed, as in "agy 1.5.0 → 1.5.1".
    pub broke_after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Not set up, which may be what the user wants.
    Off,
    Warning,
    Failed,
}

/// With `fix`, first repairs what Perigee itself has left. It needs no [`Perigee`], since opening
/// the store may be what fails.
pub async fn diagnose(fix: bool) -> Result<Diagnosis> {
    let mut repaired = Vec::new();
    if fix && let Ok(perigee) = Perigee::open() {
        repaired = leftovers::repair(&perigee).await?;
    }
    Ok(Diagnosis { checks: Patient::gather(true).await?.examine(), repaired })
}

/// What several checks look at, or what takes a wait to get.
struct Patient {
    folders: Folders,
    perigee: Result<Perigee>,
    plugin: Result<PluginStatus>,
    apps: Result<Vec<AppStatus>>,
    windows: Result<Vec<WindowStatus>>,
    agy: Result<(Agy, Version)>,
    editors_agy: Option<Version>,
    /// `None` if it was not asked for.
    models: Option<Result<usize>>,
    editors: Result<Editors>,
    git: Option<PathBuf>,
    now: Timestamp,
}

impl Patient {
    /// Only a `thorough` one has `agy` go to the network.
    async fn gather(thorough: bool) -> Result<Self> {
        let (folders, perigee) = (Folders::find()?, Perigee::open());
        let usable = || usable(&perigee);
        let (apps, windows, agy, editors_agy, editors, models) = tokio::join!(
            async { usable()?.apps().await },
            async { usable()?.windows(None).await },
            async { usable()?.find_agy().await },
            versions::version_of_editors_agy(&folders),
            async { usable()?.editors().await },
            async {
                if !thorough {
                    return None;
                }
                Some(usable().ok()?.agy().await.map(|it| it.models.len()))
            },
        );
        if let Ok(perigee) = usable() {
            for problem in windows.iter().flatten().filter_map(|window| window.problem.as_ref()) {
                perigee.note_if_suspension(problem);
            }
        }
        let git = which::which_in("git", Some(login_path().await), &folders.home).ok();
        let plugin = plugin(&folders).map(|plugin| plugin.status());
        Ok(Self {
            folders,
            perigee,
            plugin,
            apps,
            windows,
            agy,
            editors_agy,
            models,
            editors,
            git,
            now: Timestamp::now(),
        })
    }

    fn examine(&self) -> Vec<DoctorCheck> {
        let check = |&(name, examine): &(_, Examine)| {
            let Finding(state, found, fix) = examine(self).unwrap_or_else(|problem| {
                Finding::of(
                    if problem == unusable() { Health::Off } else { Health::Failed },
                    problem,
                )
            });
            DoctorCheck { name, state, found, fix, broke_after: None }
        };
        let mut checks: Vec<_> = CHECKS.iter().map(check).collect();
        updates::compare(&self.folders, &self.versions(), self.now, &mut checks);
        checks
    }

    fn versions(&self) -> Versions {
        let products = versions::installed_products(self).into_iter();
        products.map(|product| (product.name, product.version.to_string())).collect()
    }

    fn perigee(&self) -> Result<&Perigee> {
        usable(&self.perigee)
    }

    fn ago(&self, time: Timestamp) -> String {
        format!("{} ago", words::duration(self.now.duration_since(time)))
    }
}

fn usable(perigee: &Result<Perigee>) -> Result<&Perigee> {
    perigee.as_ref().ok().filter(|perigee| perigee.settings().is_ok()).ok_or_else(unusable)
}

/// One cause is told once.
fn unusable() -> Problem {
    Problem::new(
        Code::Store,
        "Not checked, since that needs the settings and the store.",
        "Mend those first.",
    )
}

/// What was found, and the fix.
struct Finding(Health, String, Option<String>);

impl Finding {
    fn ok(found: impl Into<String>) -> Self {
        Self(Health::Ok, found.into(), None)
    }

    fn new(state: Health, found: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(state, found.into(), Some(fix.into()))
    }

    fn of(state: Health, problem: Problem) -> Self {
        Self::new(state, problem.message, problem.fix)
    }
}
