//! Checks that say what has stopped working, and what to do about it.

use jiff::{SignedDuration, Timestamp};
use perigee_base::settings;
use perigee_quota::hook::failures;
use perigee_quota::{Current, words};
use serde::Serialize;
use ts_rs::TS;

use crate::plugin::plugin;
use crate::quota::QuotaSource;
use crate::{Code, Folders, PartState, Perigee, PluginStatus, Problem, Result};

/// A failure of the hook that is older than this has not come back.
const FAILURE_COUNTS_FOR: SignedDuration = SignedDuration::from_hours(24);
const INSTALL: &str = "Run `perigee plugin install`.";

/// Scripts branch on the names, so a released one never changes. A problem fails its check.
const CHECKS: &[(&str, Examine)] = &[
    ("settings", check_settings),
    ("store", check_store),
    ("quota", check_quota),
    ("plugin", check_plugin),
    ("status_line", check_status_line),
    ("hook", check_hook),
];

type Examine = fn(&Patient) -> Result<Finding>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct DoctorCheck {
    pub name: &'static str,
    pub state: Health,
    pub found: String,
    pub fix: Option<String>,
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

/// Needs no [`Perigee`], since opening the store may be what fails.
pub fn doctor() -> Result<Vec<DoctorCheck>> {
    let folders = Folders::find()?;
    let patient = Patient {
        perigee: Perigee::open(),
        plugin: plugin(&folders).map(|plugin| plugin.status()),
        now: Timestamp::now(),
        folders,
    };
    let check = |&(name, examine): &(_, Examine)| {
        let Finding(state, found, fix) =
            examine(&patient).unwrap_or_else(|problem| Finding::of(Health::Failed, problem));
        DoctorCheck { name, state, found, fix }
    };
    Ok(CHECKS.iter().map(check).collect())
}

/// What several checks look at.
struct Patient {
    folders: Folders,
    perigee: Result<Perigee>,
    plugin: Result<PluginStatus>,
    now: Timestamp,
}

impl Patient {
    fn ago(&self, time: Timestamp) -> String {
        format!("{} ago", words::duration(self.now.duration_since(time)))
    }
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

fn check_settings(Patient { folders, .. }: &Patient) -> Result<Finding> {
    settings::load(folders)?;
    Ok(Finding::ok(match folders.settings() {
        path if path.exists() => format!("{} is valid.", path.display()),
        path => format!("The defaults apply; there is no {}.", path.display()),
    }))
}

fn check_store(patient: &Patient) -> Result<Finding> {
    let (store, path) = (patient.perigee.clone()?.store, patient.folders.database());
    let verdict: String =
        store.write(|db| db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)))?;
    if verdict != "ok" {
        let message = format!("{} is damaged: {verdict}.", path.display());
        return Err(Problem::new(Code::Store, message, "Quit Perigee and move that file aside."));
    }
    Ok(Finding::ok(format!("{} is sound.", path.display())))
}

fn check_quota(patient: &Patient) -> Result<Finding> {
    let Ok(perigee) = &patient.perigee else {
        return Ok(Finding::new(Health::Warning, "It is kept in the store.", "Mend that first."));
    };
    Current::cached(&patient.folders)?;
    let status = perigee.quota()?;
    let latest = status.accounts.first();
    let read = latest.map(|account| {
        let source = match account.source {
            QuotaSource::StatusLine => "agy's status line",
            QuotaSource::Usage => "agy's /usage",
            QuotaSource::Summary | QuotaSource::UserStatus => "Antigravity's language server",
            QuotaSource::Trace => "an error in a trace",
        };
        format!("Read {}, from {source}.", patient.ago(account.read_at))
    });
    Ok(match (read, status.problem) {
        (Some(read), Some(Problem { message, fix, .. })) => {
            Finding::new(Health::Warning, format!("{read} Refreshing fails: {message}"), fix)
        }
        (None, Some(problem)) => Finding::of(Health::Warning, problem),
        (read, None) => Finding::ok(read.unwrap_or_default()),
    })
}

fn check_plugin(patient: &Patient) -> Result<Finding> {
    let status = patient.plugin.clone()?;
    let folder = status.folder.display();
    Ok(match (status.hook, &status.original, status.problem) {
        (PartState::Unknown, _, Some(problem)) => return Err(problem),
        (PartState::On, None, _) => Finding::ok(format!("Installed in {folder}.")),
        (PartState::On | PartState::Missing, Some(original), _) => Finding::new(
            Health::Warning,
            format!(
                "Perigee replaces {}, which is silent since agy 1.2.2.",
                original.folder.display()
            ),
            "Run `perigee plugin install --remove-original`.",
        ),
        (PartState::Outdated, ..) => Finding::new(
            Health::Warning,
            format!("{folder} was written by a Perigee in another place, or edited since."),
            INSTALL,
        ),
        (PartState::Off, ..) => Finding::new(Health::Off, "Turned off in Antigravity.", INSTALL),
        _ => Finding::new(Health::Off, "Not installed, so no agent is warned.", INSTALL),
    })
}

fn check_status_line(patient: &Patient) -> Result<Finding> {
    let status = patient.plugin.clone()?;
    Ok(match (status.status_line, status.problem) {
        (PartState::Unknown, Some(problem)) => return Err(problem),
        (PartState::On, _) => Finding::ok("It is set to feed readings to Perigee."),
        (PartState::Outdated, _) => {
            Finding::new(Health::Warning, "It feeds a Perigee in another place.", INSTALL)
        }
        (PartState::Off, _) => {
            Finding::new(Health::Off, "Turned off in agy.", "Run /statusline in agy.")
        }
        _ => {
            let state = if status.installed { Health::Warning } else { Health::Off };
            Finding::new(state, "It does not feed readings to Perigee.", INSTALL)
        }
    })
}

fn check_hook(patient: &Patient) -> Result<Finding> {
    let Some(last) = failures::last(&patient.folders) else {
        return Ok(Finding::ok("It has noted no failure."));
    };
    let found = format!("It failed {}: {}", patient.ago(last.at), last.problem.message);
    Ok(match patient.now.duration_since(last.at) < FAILURE_COUNTS_FOR {
        true => Finding::new(Health::Warning, found, last.problem.fix),
        false => Finding::ok(found),
    })
}
