//! The commands of the Quota view.

use jiff::Timestamp;
use perigee_core::Result;
use perigee_core::quota::QuotaSeries;

use crate::commands::declare::commands;
use crate::state::State;

commands!(
    async fn quota_history(state: State<'_>, from: Timestamp) -> Result<Vec<QuotaSeries>> {
        state.core()?.quota_history(from, Timestamp::now())
    }
);
