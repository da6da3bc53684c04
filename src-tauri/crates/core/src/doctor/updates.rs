//! Remembers with which versions each check last passed, and so which update broke it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::agy::Agy;
use serde::{Deserialize, Serialize};

use super::{DoctorCheck, DoctorInputs, Health};
use crate::{Folders, Perigee, Result, files};

/// The checks that an update of Antigravity can break.
const EXPOSED: [&str; 8] =
    ["panel", "agy", "history", "trace", "quota", "plugin", "status_line", "hook"];
/// These look at what use has left on disk, which just after an update is the old version's.
const LATE: [&str; 4] = ["history", "trace", "quota", "hook"];
const PROBATION: SignedDuration = SignedDuration::from_hours(24);
/// A window that has just opened has no panel yet, and the tray mends a stale shadow meanwhile.
const SECOND_LOOK: Duration = Duration::from_secs(10);

/// By product.
pub type Versions = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    /// By check.
    passed: BTreeMap<String, Versions>,
    installed: Versions,
    installed_since: Timestamp,
}

fn file(folders: &Folders) -> PathBuf {
    folders.data.join("last-passed.json")
}

/// Sets `broke_after`, and notes those that pass.
pub fn compare(folders: &Folders, now: &Versions, at: Timestamp, checks: &mut [DoctorCheck]) {
    let stored = files::read_bytes(&file(folders)).ok().flatten().unwrap_or_default();
    let mut notes: Notes = serde_json::from_slice(&stored).unwrap_or_default();
    if notes.installed != *now {
        (notes.installed, notes.installed_since) = (now.clone(), at);
    }
    let is_new = at.duration_since(notes.installed_since) < PROBATION;
    let passed = &mut notes.passed;
    for check in checks.iter_mut().filter(|check| EXPOSED.contains(&check.name)) {
        let then = passed.get(check.name).into_iter().flatten();
        let updates = then.filter_map(|(name, old)| {
            let new =
                now.get(name).map(String::as_str).or((name == check.name).then_some("unknown"));
            new.filter(|&new| new != old).map(|new| format!("{name} {old} → {new}"))
        });
        let updates = updates.collect::<Vec<_>>().join(", ");
        match check.state {
            Health::Ok if is_new && LATE.contains(&check.name) && !updates.is_empty() => {}
            Health::Ok => drop(passed.insert(check.name.into(), now.clone())),
            Health::Off => {}
            Health::Warning | Health::Failed => {
                check.broke_after = Some(updates).filter(|it| !it.is_empty())
            }
        }
    }
    let bytes = serde_json::to_vec(&notes).unwrap_or_default();
    if bytes != stored
        && let Err(error) = files::replace(&file(folders), &bytes)
    {
        tracing::warn!("The doctor's notes were not saved: {error}");
    }
}

impl Perigee {
    /// Changes when `agy` is updated, and costs no process.
    pub fn agy_stamp(&self) -> Option<std::time::SystemTime> {
        let agy = Agy::find(self.folders(), &self.settings().ok()?.antigravity).ok()?;
        agy.path.metadata().and_then(|it| it.modified()).ok()
    }

    /// For the tray, when a version has changed: what has broken, unless the user was told so.
    pub async fn checkup(&self) -> Result<Vec<DoctorCheck>> {
        let notice = |check: &DoctorCheck| {
            Some(format!("{} broke after {}", check.name, check.broke_after.as_ref()?))
        };
        let is_news = |check: &DoctorCheck| {
            notice(check).is_some_and(|it| self.store().notice_was_shown(&it) == Ok(false))
        };
        if !DoctorInputs::gather(false).await?.examine().iter().any(is_news) {
            return Ok(Vec::new());
        }
        tokio::time::sleep(SECOND_LOOK).await;
        let mut broken = DoctorInputs::gather(false).await?.examine();
        broken.retain(is_news);
        for name in broken.iter().filter_map(notice) {
            self.store().mark_notice_shown(&name)?;
        }
        Ok(broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look is an hour, the version of `agy`, and whether the check passes.
    fn blamed(name: &'static str, looks: &[(i64, &str, bool)]) -> Option<String> {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders {
            home: home.path().into(),
            data: home.path().into(),
            config: home.path().into(),
        };
        let look = |&(hour, version, passes): &(i64, &str, bool)| {
            let state = if passes { Health::Ok } else { Health::Failed };
            let mut checks =
                [DoctorCheck { name, state, found: String::new(), fix: None, broke_after: None }];
            let now = (!version.is_empty()).then(|| ("agy".into(), version.into()));
            let at = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour);
            compare(&folders, &now.into_iter().collect(), at, &mut checks);
            checks[0].broke_after.take()
        };
        looks.iter().map(look).collect::<Vec<_>>().pop().unwrap()
    }

    #[test]
    fn old_files_that_still_read_do_not_clear_an_update() {
        let soon = [(0, "1", true), (50, "2", true), (52, "2", false)];
        assert_eq!(blamed("history", &soon).unwrap(), "agy 1 → 2");
        assert_eq!(blamed("agy", &soon), None);
        let later = [(0, "1", true), (50, "2", true), (80, "2", true), (81, "2", false)];
        assert_eq!(blamed("history", &later), None);
        assert_eq!(blamed("agy", &[(0, "1", true), (1, "", false)]).unwrap(), "agy 1 → unknown");
    }
}
