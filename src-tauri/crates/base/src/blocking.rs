//! Lets code that may be called from an async task wait without holding up the other tasks.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Does a job that may block. On a runtime's worker, the worker's other tasks move elsewhere first.
pub fn in_place<T>(job: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(job),
        _ => job(),
    }
}
