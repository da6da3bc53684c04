//! The ACP bridge, joined to the quota, the loop and the recorder.

pub use perigee_acp::sessions::BridgeSession;

use crate::{Perigee, Result};

impl Perigee {
    /// Those that an editor has open. The one that changed last comes first.
    pub fn bridge_sessions(&self) -> Result<Vec<BridgeSession>> {
        perigee_acp::sessions::live(self.store())
    }
}
