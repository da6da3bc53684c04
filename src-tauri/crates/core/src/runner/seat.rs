//! A run's hold on its window: the lock, and a connection that is made again when it drops.

use std::time::{Duration, Instant};

use perigee_antigravity::panel::{self, Panel, Reading, Remembered};
use perigee_base::Lock;
use perigee_ralph::locks;
use perigee_ralph::run::{RunSpec, RunWindow, ledger};

use tokio::time::sleep;

use crate::{PanelState, Perigee, Result};

/// Auto-accept lets go at its next reading, once it sees that the run no longer waits.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Seat {
    panel: Option<Panel>,
    lock: Option<Lock>,
    moved: bool,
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

    /// Whether the run has got another window since this was last asked.
    pub fn has_moved(&mut self) -> bool {
        std::mem::take(&mut self.moved)
    }

    /// The panel, if the last reading was a good one.
    pub fn panel(&mut self) -> Option<&mut Panel> {
        self.panel.as_mut()
    }

    /// Becomes the one process that may click in the window. Returns false if another stays so.
    pub async fn take_charge(&mut self, perigee: &Perigee, spec: &RunSpec) -> Result<bool> {
        let began = Instant::now();
        while self.lock.is_none() && began.elapsed() < HANDOVER_TIME {
            self.lock = Lock::take(perigee.folders(), &locks::window(&spec.window.id))?;
            if self.lock.is_none() {
                sleep(Duration::from_millis(50)).await;
            }
        }
        Ok(self.lock.is_some())
    }

    /// While the run waits, auto-accept may serve the user's own conversation.
    pub fn stand_back(&mut self) {
        self.lock = None;
    }

    async fn attach(&mut self, perigee: &Perigee, run: &str, spec: &mut RunSpec) -> Result<Panel> {
        let windows = perigee.find_windows(spec.port).await?;
        let remembered = Remembered {
            id: &spec.window.id,
            title: &spec.window.title,
            folders: &spec.window.folders,
            remote: spec.window.remote.as_deref(),
            standalone: spec.window.standalone,
        };
        let window = panel::find_again(&windows, &remembered, &spec.dir)?;
        if window.id != spec.window.id {
            let moved = RunSpec { window: RunWindow::from(window), ..spec.clone() };
            ledger::claim(perigee.store(), run, &moved)?;
            (*spec, self.lock, self.moved) = (moved, None, true);
        }
        Panel::attach(window).await
    }
}
