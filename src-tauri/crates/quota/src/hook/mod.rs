//! The hook: it answers from the stored reading, and never waits.
//!
//! It runs twice for each model call, so while quota is healthy it reads three small files and
//! writes none.

mod decide;
pub mod failures;
mod limits;
mod refresh;
mod turns;
mod waiver;

use std::path::Path;

use jiff::Timestamp;
use perigee_antigravity::hooks::{Answer, HookEvent, HookInput};
use perigee_base::settings::QuotaSettings;
use perigee_base::{Folders, Result};

use crate::LatestReadings;
use decide::Call;
pub use limits::{LimitOverrides, configured_threshold, percentage};
pub use waiver::waive_reserve;

/// The caller turns a problem into the healthy answer.
pub fn answer(
    folders: &Folders,
    event: HookEvent,
    input: &HookInput,
    settings: &QuotaSettings,
    overrides: &LimitOverrides,
) -> Result<Answer> {
    let now = Timestamp::now();
    let put_up_with = |problem| failures::note(folders, &problem, now);
    // As in the original plugin, a threshold that cannot be read gives way to the next.
    let configured = || configured_threshold(Path::new("")).map_err(put_up_with).ok().flatten();
    let mut limits = overrides.over(configured, settings);
    if limits.reserve > 0.0 && waiver::is_reserve_waived(folders, input) {
        limits.reserve = 0.0;
    }
    if limits.are_off() {
        return Ok(Answer::Healthy);
    }

    let current = LatestReadings::cached(folders);
    let reading = current.as_ref().ok().and_then(|current| current.of(input.client()));
    let answer = reading.map_or(Ok(Answer::Healthy), |reading| {
        let call = Call { event, input, reading, limits, now };
        let (answer, warned) = call.decide(|| turns::warned(folders, &input.conversation_id));
        if answer != Answer::Healthy {
            failures::check_store(folders)?;
        }
        if let Some(warned) = warned {
            turns::remember(folders, &input.conversation_id, &warned)?;
        }
        Ok(answer)
    });
    if reading.is_none_or(|reading| reading.is_stale(now)) {
        let read_at = reading.map(|reading| reading.read_at);
        refresh::start_if_due(folders, read_at, now).unwrap_or_else(put_up_with);
    }
    current.and(answer)
}
