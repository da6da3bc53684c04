//! The agent panel, read and driven over CDP.

mod reading;

pub use reading::{Generation, PanelState};
