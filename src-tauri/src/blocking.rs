//! Keeps slow work off the runtime's few threads.

use perigee_core::Result;
use tauri::async_runtime;

use crate::problems::could_not;

/// Runs a job that reads or writes much, or that waits for the user, on a thread of its own.
pub async fn run_blocking<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match async_runtime::spawn_blocking(job).await {
        Ok(result) => result,
        Err(error) => Err(could_not(
            "finish that",
            error,
            "Try again, and report a bug if it keeps happening.",
        )),
    }
}
