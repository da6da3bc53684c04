//! The commands that follow a run and change its terms.

use perigee_core::Result;
use perigee_core::runs::{FeedEntry, Terms};
use tauri::AppHandle;

use crate::commands::declare::commands;
use crate::sidecar;
use crate::state::State;

commands!(
    /// The entries of an iteration's feed that have changed after `revision`. 0 gives all.
    async fn feed(
        state: State<'_>,
        id: &str,
        iteration: u32,
        revision: u32,
    ) -> Result<Vec<FeedEntry>> {
        state.core()?.feed(id, iteration, revision)
    }

    async fn terms(state: State<'_>, id: &str) -> Result<Terms> {
        state.core()?.terms(id)
    }

    /// Changes a run's terms, and lets it go on.
    async fn change_terms(app: AppHandle, state: State<'_>, id: &str, terms: Terms) -> Result<()> {
        state.core()?.change_terms(id, terms, None).await?;
        sidecar::resume(&app, id).await
    }
);
