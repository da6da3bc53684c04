//! Remembers with which versions each check last passed, and so which update broke it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use perigee_antigravity::agy::Agy;

use super::{DoctorCheck, Health, Patient};
use crate::{Folders, Perigee, Result, files};

/// The checks that an update of Antigravity can break.
const EXPOSED: [&str; 8] =
    ["panel", "agy", "history", "trace", "quota", "plugin", "status_line", "hook"];
/// A window that has just opened has no panel yet, and the tray mends a stale shadow meanwhile.
const SECOND_LOOK: Duration = Duration::from_secs(10);

/// By product.
pub type Versions = BTreeMap<String, String>;

fn file(folders: &Folders) -> PathBuf {
    folders.data.join("last-passed.json")
}

/// Sets `broke_after`, and notes those that pass.
pub fn compare(folders: &Folders, now: &Versions, checks: &mut [DoctorCheck]) {
    let stored = files::read_bytes(&file(folders)).ok().flatten().unwrap_or_default();
    let mut passed: BTreeMap<String, Versions> =
        serde_json::from_slice(&stored).unwrap_or_default();
    for check in checks.iter_mut().filter(|check| EXPOSED.contains(&check.name)) {
        let then = passed.get(check.name).into_iter().flatten();
        let updates = then.filter_map(|(name, old)| {
            now.get(name).filter(|&new| new != old).map(|new| format!("{name} {old} → {new}"))
        });
        let updates = updates.collect::<Vec<_>>().join(", ");
        match check.state {
            Health::Ok => drop(passed.insert(check.name.into(), now.clone())),
            Health::Off => {}
            Health::Warning | Health::Failed => {
                check.broke_after = Some(updates).filter(|it| !it.is_empty())
            }
        }
    }
    let bytes = serde_json::to_vec(&passed).unwrap_or_default();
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
        if !Patient::gather(false).await?.examine().iter().any(is_news) {
            return Ok(Vec::new());
        }
        tokio::time::sleep(SECOND_LOOK).await;
        let mut broken = Patient::gather(false).await?.examine();
        broken.retain(is_news);
        broken.iter().filter_map(notice).try_for_each(|it| self.store().mark_notice_shown(&it))?;
        Ok(broken)
    }
}
