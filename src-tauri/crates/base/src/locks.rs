//! The names of the locks that say who is alive and who is in charge.

/// Held by a run's process for as long as it lives.
pub fn run(id: &str) -> String {
    format!("run {id}")
}

/// Held by the one process that may click in a window.
pub fn window(id: &str) -> String {
    format!("window {id}")
}
