//! The Agent Client Protocol: the bridge for editors, and the agents that a loop drives.

pub mod agent;
pub mod bridge;
mod choices;
mod process;
mod rpc;
pub mod sessions;

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Empty for anything but a string.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// None for anything but an array.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
