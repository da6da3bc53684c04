//! The runtime for the few hooks that need one.

use tokio::runtime::Builder;

use crate::{Code, Problem, Result};

/// Does a job on a runtime of its own, and does not wait for any work that the job has given up.
pub fn block_on<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| {
        let message = format!("The guard could not start: {error}.");
        Problem::new(Code::Io, message, "Close some programs and try again.")
    })?;
    let result = runtime.block_on(Box::pin(job));
    runtime.shutdown_background();
    result
}
