//! The commands of the guard's settings. Turning it on and off is an action of the tray.

use std::path::PathBuf;

use perigee_core::Result;
use perigee_core::guard::{GuardVerifyRequest, VerifiedProjectStatus, VerifyingBegun};

use crate::commands::declare::commands;
use crate::state::{Change, State};

commands!(
    /// What verifying a project would run. Nothing is run or saved.
    async fn propose_guard_verify(state: State<'_>, dir: PathBuf) -> Result<VerifiedProjectStatus> {
        state.core()?.propose_guard_verify(&dir).await
    }

    async fn guard_verify(state: State<'_>, request: GuardVerifyRequest) -> Result<VerifyingBegun> {
        let begun = state.core()?.guard_verify(&request, &|_| {}).await?;
        state.report(Change::Data);
        Ok(begun)
    }

    async fn stop_guard_verify(state: State<'_>, dir: PathBuf) -> Result<()> {
        state.core()?.stop_guard_verify(&dir).await?;
        state.report(Change::Data);
        Ok(())
    }

    /// Turns the seat belt on or off, and returns sentences for the user.
    async fn set_guard_policy(state: State<'_>, on: bool) -> Result<Vec<String>> {
        let notes = state.core()?.set_guard_policy(on).await?;
        state.report(Change::Data);
        Ok(notes)
    }
);
