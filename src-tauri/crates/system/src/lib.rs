//! The few calls to the system for which there is no safe library. No other crate has unsafe code.

#[cfg(windows)]
pub mod change_times;
pub mod heap;
