//! Checks that say what has stopped working, since which update, and what to do about it.

mod antigravity;
mod finding;
mod guard;
mod inputs;
mod leftovers;
mod own;
mod quota;
mod report;
mod updates;
mod versions;

use self::finding::Finding;
pub use self::finding::{Diagnosis, DoctorCheck, Health};
use self::inputs::{DoctorInputs, unusable};
pub use self::report::bug_report;
use self::updates::Versions;
use crate::{Perigee, Result};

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
    ("guard", guard::guard),
    ("seat_belt", guard::seat_belt),
    ("editors", antigravity::editors),
    ("runs", own::runs),
    ("leftovers", own::leftovers),
];

type Examine = fn(&DoctorInputs) -> Result<Finding>;

/// With `fix`, first repairs what Perigee itself has left. It needs no [`Perigee`], since opening
/// the store may be what fails.
pub async fn diagnose(fix: bool) -> Result<Diagnosis> {
    let mut repaired = Vec::new();
    if fix && let Ok(perigee) = Perigee::open() {
        repaired = leftovers::repair(&perigee).await?;
    }
    Ok(Diagnosis { checks: DoctorInputs::gather(true).await?.examine(), repaired })
}

impl DoctorInputs {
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
}
