//! The seat belt: the approval policy, applied to each tool call of the user's own conversations.

use perigee_base::settings;

use crate::plugin::PartState;
use crate::{Perigee, Result};

impl Perigee {
    /// Turns the seat belt on or off, and brings the plugin up to date. Returns sentences for the
    /// user.
    pub fn set_guard_policy(&self, on: bool) -> Result<Vec<String>> {
        settings::set(self.folders(), "guard", "policy", on)?;
        if !on && self.plugin_status()?.hook == PartState::Missing {
            return Ok(Vec::new());
        }
        self.install_plugin()
    }
}
