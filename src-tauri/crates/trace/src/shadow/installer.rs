//! Turns tracing of the IDE on and off, for every editor at once.

use std::thread;
use std::time::{Duration, Instant};

use perigee_antigravity::extension::Editor;
use perigee_base::{Code, Lock, Problem, Result, Store};

use super::place::{LOCK, Occupant, Place};
use super::status::{self, Repair, ShadowState, ShadowStatus};
use super::steps::{INSTALL, Install, UNINSTALL};
use super::{Shim, leftovers};

const LOCK_PATIENCE: Duration = Duration::from_secs(120);

pub struct Installer<'a> {
    pub store: &'a Store,
    pub shim: &'a Shim,
}

impl Installer<'_> {
    /// Changes nothing.
    pub fn status(&self) -> ShadowStatus {
        let places = Place::all(&self.store.folders().home);
        ShadowStatus::of(places.filter_map(|(product, at)| status::inspect(self, product, at)))
    }

    /// Builds each shadow anew. A refusal for any editor comes before a change to any.
    pub fn install(&self, editors: &[Editor], verbose: bool, replace_original: bool) -> Result<()> {
        let _only_one = self.lock()?;
        let mut jobs = Vec::new();
        for (product, place) in Place::all(&self.store.folders().home) {
            let Some(editor) = editors.iter().find(|e| e.product == product) else { continue };
            let job = Install::plan(self.store, place, &editor.bundled, self.shim, verbose)?;
            if job.place.occupant() == Occupant::Original && !replace_original {
                return Err(Problem::new(
                    Code::OriginalInstalled,
                    format!(
                        "antigravity-trace has its shadow at {}.",
                        job.place.shadow().display()
                    ),
                    "Add --replace-original to set it aside until `perigee trace uninstall`.",
                ));
            }
            jobs.push(job);
        }
        jobs.iter().try_for_each(|job| self.carry_out(job))
    }

    /// Needs neither the app nor the journal. Returns whether there was a shadow.
    pub fn uninstall(&self) -> Result<bool> {
        let _only_one = self.lock()?;
        let (mut found, mut result) = (false, Ok(()));
        for (_, place) in Place::all(&self.store.folders().home) {
            found |= place.occupant() == Occupant::Ours;
            result = result.and(self.remove(&place));
        }
        result.map(|()| found)
    }

    /// Removes each shadow whose editor can no longer use one: as the shadow's own status says, or
    /// as one of `editors` does, which may have been installed beside the old version. Returns
    /// whether there was one.
    pub fn retire(&self, editors: &[Editor]) -> Result<bool> {
        let _only_one = self.lock()?;
        let mut retired = false;
        for (product, place) in Place::all(&self.store.folders().home) {
            if place.occupant() != Occupant::Ours {
                continue;
            }
            let is_unsupported = match editors.iter().find(|editor| editor.product == product) {
                Some(editor) => !editor.takes_shadow(),
                None => status::inspect(self, product, place.clone())
                    .is_some_and(|(shadow, _)| shadow.state == ShadowState::Unsupported),
            };
            if is_unsupported {
                self.remove(&place)?;
                retired = true;
            }
        }
        Ok(retired)
    }

    /// Brings installed shadows up to date with Antigravity and with Perigee. Returns whether one
    /// was rebuilt, so that the editor must be reloaded.
    pub fn mend(&self) -> Result<bool> {
        let _only_one = self.lock()?;
        let mut rebuilt = false;
        for (product, place) in Place::all(&self.store.folders().home) {
            let Some((_, Some((repair, job)))) = status::inspect(self, product, place) else {
                continue;
            };
            match repair {
                Repair::Rebuild => self.carry_out(&job)?,
                Repair::Shim => job.refresh_shim().inspect_err(|_| leftovers::sweep(&job.place))?,
                Repair::Entry => {}
            }
            job.register(self.store)?;
            leftovers::sweep(&job.place);
            rebuilt |= repair == Repair::Rebuild;
        }
        Ok(rebuilt)
    }

    /// A failure leaves the shadow that was there, or else nothing.
    fn carry_out(&self, job: &Install) -> Result<()> {
        INSTALL.iter().try_for_each(|step| step(job, self.store)).inspect_err(|_| {
            leftovers::sweep(&job.place);
            if job.place.occupant() != Occupant::Ours {
                let _ = self.remove(&job.place);
            }
        })
    }

    fn remove(&self, place: &Place) -> Result<()> {
        UNINSTALL.iter().try_for_each(|step| step(place, self.store)).map_err(|mut problem| {
            if problem.code == Code::ExtensionsUnreadable {
                problem.message = format!("The shadow is removed, but {}", problem.message);
            }
            problem
        })
    }

    fn lock(&self) -> Result<Lock> {
        let started = Instant::now();
        while started.elapsed() < LOCK_PATIENCE {
            if let Some(lock) = Lock::take(self.store.folders(), LOCK)? {
                return Ok(lock);
            }
            thread::sleep(Duration::from_millis(50));
        }
        let message = "Another Perigee is still changing the shadow extension.";
        Err(Problem::new(Code::FolderInUse, message, "Wait for it to end, then try again."))
    }
}
