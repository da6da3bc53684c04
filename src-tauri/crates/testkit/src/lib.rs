//! Stand-ins for Antigravity, for tests, benchmarks and the demo.
//!
//! Everything blocks, so a test is a plain `#[test]`. A stand-in panics when it cannot do as it is
//! told, and ends its processes and removes its folders when dropped.
//!
//! ```no_run
//! # use perigee_testkit::*;
//! let sandbox = Sandbox::new();
//! let antigravity = Antigravity::start(&sandbox);
//! let page = antigravity.open_file(Host::B, "shop - Antigravity - cart.js", "capture.html");
//! let status = sandbox.command("perigee").args(["ide", "status"]).output();
//! assert_eq!(page.clicks(), []);
//! ```

mod browser;
mod processes;
mod project;
mod sandbox;
mod wait;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tokio::runtime::{Builder, Runtime};

pub use browser::{Antigravity, Click, Host, Page, Relay};
pub use project::{FIRST_FAILURE, RIGHT_FIX, SOURCE_FILE, WRONG_FIX, WRONG_FIX_FAILURE};
pub use sandbox::Sandbox;
pub use wait::{wait_for, wait_until};

fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("a runtime")
    });
    &RUNTIME
}

/// Cleaning up must work after a panic too.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
