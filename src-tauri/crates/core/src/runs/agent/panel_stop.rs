//! Stops the agent in a panel, and says truthfully how that went.

use std::time::{Duration, Instant};

use perigee_antigravity::panel::{Action, OfferKind, Panel, PanelSnapshot, PanelState};
use perigee_ralph::turn::{Turn, is_active};
use tokio::time::sleep;

use super::connection::{AgentStop, EventSink, Pace};
use super::window_connection::WindowConnection;

const STOP_TIME: Duration = Duration::from_secs(8);
const BETWEEN_STOPS: Duration = Duration::from_secs(3);

/// Clicks Stop until `turn` is over. `settle` is how long an idle panel may only be between tools.
pub async fn stop(
    window: &mut WindowConnection,
    turn: &Turn,
    settle: Duration,
    sink: &mut dyn EventSink,
) -> AgentStop {
    // Stopping matters more than who is in charge.
    let _ = window.lock().await;
    let began = Instant::now();
    let mut clicked_at = None::<Instant>;
    while began.elapsed() < STOP_TIME.max(settle * 2) {
        let reading = window.read(sink).await.ok().filter(|reading| turn.is_ours(reading));
        match reading.zip(window.panel()) {
            Some((reading, panel)) if is_working(&reading) => {
                let is_due = clicked_at.is_none_or(|at| at.elapsed() >= BETWEEN_STOPS);
                if is_due && click_stop(panel, &reading).await {
                    clicked_at = Some(Instant::now());
                }
            }
            Some((reading, _)) if clicked_at.is_some() || began.elapsed() >= settle => {
                return match reading.state() {
                    PanelState::Background | PanelState::Approval => AgentStop::LeftRunning,
                    _ if clicked_at.is_some() => AgentStop::Stopped,
                    _ => AgentStop::WasIdle,
                };
            }
            None if began.elapsed() >= BETWEEN_STOPS => break,
            _ => {}
        }
        sleep(Pace::Working.between_steps()).await;
    }
    AgentStop::OutOfReach
}

/// Whether the agent is at work. A plan that waits for Proceed does nothing by itself.
fn is_working(reading: &PanelSnapshot) -> bool {
    is_active(reading) && (reading.working || reading.turn_state() != PanelState::Plan)
}

/// Returns whether Stop may have been clicked.
async fn click_stop(panel: &mut Panel, reading: &PanelSnapshot) -> bool {
    if panel.act(reading, &Action::Stop).await != Ok(false) {
        return true;
    }
    // A card can take the place of the editor and its Stop.
    let card = reading.offer(OfferKind::Permission).or(reading.offer(OfferKind::Question));
    if let Some(card) = card {
        let _ = panel.act(reading, &Action::Answer { key: card.key.clone(), allow: false }).await;
    }
    false
}
