//! What the tray shows and says, as functions of a [`Snapshot`], and whether it has a display.

mod action;
mod choices;
pub mod display;
pub mod gauge;
mod menu;
mod notifications;
#[cfg(test)]
mod samples;
mod snapshot;
mod text;

pub use action::{Action, View};
pub use choices::{Choice, choices};
pub use menu::{Row, menu};
pub use notifications::{Notification, notifications};

use snapshot::is_at_work;
pub use snapshot::{Desktop, Icon, Snapshot};
