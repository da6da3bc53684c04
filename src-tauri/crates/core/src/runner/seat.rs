//! A run's hold on its window: the lock, and a connection that is made again when it drops.

use perigee_antigravity::panel::{self, Panel, Reading, Window};
use perigee_base::Lock;
use perigee_ralph::locks;
use perigee_ralph::run::{RunSpec, RunWindow, ledger};

use crate::{Code, PanelState, Perigee, Problem, Result};

#[derive(Default)]
pub struct Seat {
    panel: Option<Panel>,
    lock: Option<Lock>,
}

impl Seat {
    /// Reads the panel of `run`. After a restart of Antigravity, `spec` gets the new window.
    pub async fn read(
        &mut self,
        perigee: &Perigee,
        run: &str,
        spec: &mut RunSpec,
    ) -> Result<Reading> {
        let mut panel = match self.panel.take() {
            Some(panel) => panel,
            None => self.attach(perigee, run, spec).await?,
        };
        let reading = panel.read().await?;
        // A panel that is loading may come back as another target.
        self.panel = (reading.turn_state() != PanelState::Unknown).then_some(panel);
        Ok(reading)
    }

    /// The panel, if the last reading was a good one.
    pub fn panel(&mut self) -> Option<&mut Panel> {
        self.panel.as_mut()
    }

    async fn attach(&mut self, perigee: &Perigee, run: &str, spec: &mut RunSpec) -> Result<Panel> {
        let mut windows = perigee.find_windows(spec.port).await?;
        let ours = &spec.window;
        windows.retain(|w: &Window| {
            w.id == ours.id || (w.is_standalone(), &w.remote) == (ours.standalone, &ours.remote)
        });
        let window = match windows.iter().find(|window| window.id == ours.id) {
            Some(window) => window,
            None => {
                let window = panel::choose(&windows, &spec.dir)?;
                let moved = RunSpec { window: RunWindow::from(window), ..spec.clone() };
                ledger::claim(perigee.store(), run, &moved)?;
                (*spec, self.lock) = (moved, None);
                window
            }
        };
        if self.lock.is_none() {
            // Auto-accept lets go at its next reading, once it sees the run.
            self.lock = Some(
                Lock::take(perigee.folders(), &locks::window(&window.id))?.ok_or_else(|| {
                    Problem::new(
                        Code::WindowInUse,
                        "Waiting for another Perigee process to let go of the window.",
                        "If this lasts, end `perigee ide accept` or turn auto-accept off.",
                    )
                })?,
            );
        }
        Panel::attach(window).await
    }
}
