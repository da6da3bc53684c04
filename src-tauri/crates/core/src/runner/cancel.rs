//! Stopping the agent when a run is cancelled or over a limit, and saying truthfully how that went.

use std::time::{Duration, Instant};

use perigee_antigravity::panel::{Action, OfferKind, Panel, PanelState, Reading};
use perigee_ralph::run::Step;
use perigee_ralph::turn::is_active;
use tokio::time::sleep;

use super::{Runner, TICK};

const STOP_TIME: Duration = Duration::from_secs(8);
const BETWEEN_STOPS: Duration = Duration::from_secs(3);

/// What came of an attempt to stop the agent.
pub(super) enum AgentStop {
    WasIdle,
    Stopped,
    /// Its turn is over, but background work goes on.
    LeftRunning,
    OutOfReach,
}

impl Runner {
    /// Stops the agent of a cancelled run, and returns what to tell the user.
    pub(super) async fn stop_agent(&mut self) -> &'static str {
        match self.halt_agent().await {
            AgentStop::WasIdle => "Cancelled.",
            AgentStop::Stopped => "Cancelled, and the agent was stopped.",
            AgentStop::LeftRunning => {
                "Cancelled. Background work is still running: stop it in Antigravity."
            }
            AgentStop::OutOfReach => {
                "Cancelled. If the agent is still working, stop it in Antigravity: \
                 Perigee cannot reach it."
            }
        }
    }

    pub(super) async fn halt_agent(&mut self) -> AgentStop {
        let progress = &self.progress;
        if self.spec.is_headless() {
            self.agent = None;
            return if progress.step == Step::Turn && progress.has_sent() {
                AgentStop::Stopped
            } else {
                AgentStop::WasIdle
            };
        }
        if progress.thread.is_new() && !progress.has_sent() {
            return AgentStop::WasIdle;
        }
        let turn = self.turn.take().unwrap_or_else(|| self.new_turn());
        // Stopping matters more than who is in charge.
        let _ = self.seat.take_charge(&self.perigee, &self.spec).await;
        let began = Instant::now();
        let mut stopped_at = None::<Instant>;
        while began.elapsed() < STOP_TIME.max(self.limits.settle * 2) {
            let reading = self.read().await.ok().filter(|reading| turn.is_ours(reading));
            match reading.zip(self.seat.panel()) {
                Some((reading, panel)) if is_working(&reading) => {
                    let is_due = stopped_at.is_none_or(|at| at.elapsed() >= BETWEEN_STOPS);
                    if is_due && stop(panel, &reading).await {
                        stopped_at = Some(Instant::now());
                    }
                }
                // Before that, it may only be between two tools.
                Some((reading, _))
                    if stopped_at.is_some() || began.elapsed() >= self.limits.settle =>
                {
                    return match reading.state() {
                        PanelState::Background | PanelState::Approval => AgentStop::LeftRunning,
                        _ if stopped_at.is_some() => AgentStop::Stopped,
                        _ => AgentStop::WasIdle,
                    };
                }
                None if began.elapsed() >= BETWEEN_STOPS => break,
                _ => {}
            }
            sleep(TICK).await;
        }
        AgentStop::OutOfReach
    }
}

/// A plan that waits for Proceed does nothing by itself.
fn is_working(reading: &Reading) -> bool {
    is_active(reading) && (reading.working || reading.turn_state() != PanelState::Plan)
}

/// Returns whether Stop may have been clicked.
async fn stop(panel: &mut Panel, reading: &Reading) -> bool {
    if panel.act(reading, &Action::Stop).await != Ok(false) {
        return true;
    }
    // A card can take the place of the editor and its Stop.
    if let Some(offer) = reading.offer(OfferKind::Permission).or(reading.offer(OfferKind::Question))
    {
        let _ = panel.act(reading, &Action::Answer { key: offer.key.clone(), allow: false }).await;
    }
    false
}
