//! The agent panel, read and driven over CDP.
//!
//! `page/` holds the script that runs in Antigravity's page, and its selectors as data.

mod cdp;
mod choose;
mod permission;
mod reading;
mod script;
mod session;
mod structure;
mod title;
mod window;
mod workspace;

pub use choose::{Remembered, choose, find_again, names_project};
pub use reading::{
    Background, Generation, Offer, OfferKind, PanelState, Place, Reading, Suspension, Trouble,
    unknown_panel,
};
pub use script::Overrides;
pub use session::{Action, Panel};
pub use window::{Window, windows};
