//! The checks of the quota, its plugin, its hook, and the account.

use jiff::SignedDuration;
use perigee_antigravity::hooks::SILENCES_ORIGINAL_PLUGIN;
use perigee_quota::LatestReadings;
use perigee_quota::hook::failures;

use super::{DoctorInputs, Finding, Health};
use crate::plugin::PartState;
use crate::quota::QuotaSource;
use crate::{Problem, Result};

/// A failure of the hook that is older than this has not come back.
const FAILURE_COUNTS_FOR: SignedDuration = SignedDuration::from_hours(24);
const INSTALL: &str = "Run `perigee plugin install`.";

pub fn account(inputs: &DoctorInputs) -> Result<Finding> {
    let perigee = inputs.perigee()?;
    perigee.find_suspension_in_traces()?;
    Ok(match perigee.suspension()? {
        Some(suspension) => Finding::of(Health::Failed, suspension.problem()),
        None => Finding::ok("Perigee knows of no suspension."),
    })
}

pub fn quota(inputs: &DoctorInputs) -> Result<Finding> {
    let perigee = inputs.perigee()?;
    LatestReadings::cached(&inputs.folders)?;
    let status = perigee.quota()?;
    if status.suspension.is_some() {
        let found = "It is not read while the account is suspended.";
        return Ok(Finding(Health::Off, found.into(), None));
    }
    let latest = status.accounts.first();
    let read = latest.map(|account| {
        let source = match account.source {
            QuotaSource::StatusLine => "agy's status line",
            QuotaSource::Usage => "agy's /usage",
            QuotaSource::Summary | QuotaSource::UserStatus => "Antigravity's language server",
            QuotaSource::Trace => "an error in a trace",
        };
        format!("Read {}, from {source}.", inputs.ago(account.read_at))
    });
    Ok(match (read, status.problem) {
        (Some(read), Some(Problem { message, fix, .. })) => {
            Finding::new(Health::Warning, format!("{read} Refreshing fails: {message}"), fix)
        }
        (None, Some(problem)) => Finding::of(Health::Warning, problem),
        (read, None) => Finding(Health::Ok, read.unwrap_or_default(), status.advice),
    })
}

pub fn plugin(inputs: &DoctorInputs) -> Result<Finding> {
    let status = inputs.plugin.clone()?;
    let folder = status.folder.display();
    Ok(match (status.hook, &status.original, status.problem) {
        (PartState::Unknown, _, Some(problem)) => return Err(problem),
        (PartState::On, None, _) => Finding::ok(format!("Installed in {folder}.")),
        (PartState::On | PartState::Missing, Some(original), _) => Finding::new(
            Health::Warning,
            format!(
                "Perigee replaces {}, which has not worked since agy {SILENCES_ORIGINAL_PLUGIN}.",
                original.folder.display()
            ),
            "Run `perigee plugin install --remove-original`.",
        ),
        (PartState::Outdated, ..) => Finding::new(
            Health::Warning,
            format!(
                "{folder} is out of date: Perigee has moved, or it or the settings were edited."
            ),
            INSTALL,
        ),
        (PartState::Off, ..) => Finding::new(Health::Off, "Turned off in Antigravity.", INSTALL),
        _ => Finding::new(
            Health::Off,
            "Not installed, so the agent is not warned when quota runs low.",
            INSTALL,
        ),
    })
}

pub fn status_line(inputs: &DoctorInputs) -> Result<Finding> {
    let status = inputs.plugin.clone()?;
    Ok(match (status.status_line, status.problem) {
        (PartState::Unknown, Some(problem)) => return Err(problem),
        (PartState::On, _) => Finding::ok("It is set up to report the quota to Perigee."),
        (PartState::Outdated, _) => Finding::new(
            Health::Warning,
            "It reports the quota to another copy of Perigee.",
            INSTALL,
        ),
        (PartState::Off, _) => {
            Finding::new(Health::Off, "Turned off in agy.", "Run /statusline in agy.")
        }
        _ => {
            let state = if status.installed { Health::Warning } else { Health::Off };
            Finding::new(state, "It does not report the quota to Perigee.", INSTALL)
        }
    })
}

pub fn hook(inputs: &DoctorInputs) -> Result<Finding> {
    let Some(last) = failures::last(&inputs.folders) else {
        return Ok(Finding::ok("No failure has been logged."));
    };
    let found = format!("It failed {}: {}", inputs.ago(last.at), last.problem.message);
    Ok(if inputs.now.duration_since(last.at) < FAILURE_COUNTS_FOR {
        Finding::new(Health::Warning, found, last.problem.fix)
    } else {
        Finding::ok(found)
    })
}
