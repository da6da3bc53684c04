//! The IDE and the app: their installs, their windows, and relaunching them.

pub(crate) mod installs;
pub(crate) mod windows;

pub use installs::{AppStatus, RelaunchPlan, RelaunchRequest, TraceMode};
pub use perigee_antigravity::app::Product;
pub use perigee_antigravity::panel::{Generation, PanelState};
pub use windows::WindowStatus;
