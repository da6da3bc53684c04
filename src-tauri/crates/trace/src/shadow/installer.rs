//! Turns tracing of the IDE on and off, for every editor at once.

use std::thread;
use std::time::{Duration, Instant};

use perigee_antigravity::extension::Editor;
use perigee_base::{Code, Lock, Problem, Result, Store};

use super::location::{LOCK, Occupant, ShadowLocation};
use super::status::{self, Repair, ShadowState, ShadowStatus};
use super::steps::{INSTALL, Install, UNINSTALL};
use super::{Shim, leftovers};

const LOCK_PATIENCE: Duration = Duration::from_secs(120);

pub struct Installer<'a> {
    pub store: &'a Store,
    pub shim: &'a Shim,
}

impl Installer<'_> {
    /// Reports on each shadow, and changes nothing.
    pub fn status(&self) -> ShadowStatus {
        let places = ShadowLocation::all(&self.store.folders().home);
        ShadowStatus::of(
            places.filter_map(|(product, at)| status::inspect(self.store, self.shim, product, at)),
        )
    }

    /// Builds each shadow anew. A refusal for any editor comes before a change to any.
    pub fn install(&self, editors: &[Editor], verbose: bool, replace_original: bool) -> Result<()> {
        let _only_one = self.lock()?;
        let mut jobs = Vec::new();
        for (product, place) in ShadowLocation::all(&self.store.folders().home) {
            let Some(editor) = editors.iter().find(|e| e.product == product) else { continue };
            let job = Install::plan(self.store, place, &editor.bundled, self.shim, verbose)?;
            if job.place.occupant() == Occupant::Original && !replace_original {
                return Err(Problem::new(
                    Code::OriginalInstalled,
                    format!(
                        "antigravity-trace has its shadow extension at {}.",
                        job.place.shadow().display()
                    ),
                    "Add --replace-original to set it aside until `perigee trace uninstall`.",
                ));
            }
            jobs.push(job);
        }
        for job in &jobs {
            self.carry_out(job)?;
        }
        Ok(())
    }

    /// Removes every shadow. It needs neither the app nor the journal. Returns whether there was a
    /// shadow.
    pub fn uninstall(&self) -> Result<bool> {
        let _only_one = self.lock()?;
        let (mut found, mut result) = (false, Ok(()));
        for (_, place) in ShadowLocation::all(&self.store.folders().home) {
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
        for (product, place) in ShadowLocation::all(&self.store.folders().home) {
            if place.occupant() != Occupant::Ours {
                continue;
            }
            let is_unsupported = match editors.iter().find(|editor| editor.product == product) {
                Some(editor) => !editor.takes_shadow(),
                None => status::inspect(self.store, self.shim, product, place.clone())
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
        for (product, place) in ShadowLocation::all(&self.store.folders().home) {
            let Some((_, Some((repair, job)))) =
                status::inspect(self.store, self.shim, product, place)
            else {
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

    /// Takes the steps of an install. A failure leaves the shadow that was there, or else nothing.
    fn carry_out(&self, job: &Install) -> Result<()> {
        for step in INSTALL {
            if let Err(problem) = step(job, self.store) {
                leftovers::sweep(&job.place);
                if job.place.occupant() != Occupant::Ours {
                    let _ = self.remove(&job.place);
                }
                return Err(problem);
            }
        }
        Ok(())
    }

    fn remove(&self, place: &ShadowLocation) -> Result<()> {
        for step in UNINSTALL {
            if let Err(mut problem) = step(place, self.store) {
                if problem.code == Code::ExtensionsUnreadable {
                    problem.message =
                        format!("The shadow extension is removed, but {}", problem.message);
                }
                return Err(problem);
            }
        }
        Ok(())
    }

    fn lock(&self) -> Result<Lock> {
        let started = Instant::now();
        while started.elapsed() < LOCK_PATIENCE {
            if let Some(lock) = Lock::take(self.store.folders(), LOCK)? {
                return Ok(lock);
            }
            perigee_base::blocking::in_place(|| thread::sleep(Duration::from_millis(50)));
        }
        let message = "Another Perigee is still changing the shadow extension.";
        Err(Problem::new(Code::FolderInUse, message, "Wait for it to end, then try again."))
    }
}
