//! The kinds of detail that are masked, and what stands in for each.

use perigee_base::redact;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum MaskKind {
    Secret,
    Email,
    Name,
    UserName,
    HomeFolder,
    HostName,
    Project,
    InstanceId,
}

impl MaskKind {
    pub(super) fn mask(self) -> &'static str {
        match self {
            Self::Secret => redact::MASK,
            Self::Email => "[EMAIL]",
            Self::Name => "[NAME]",
            Self::UserName => "[USER]",
            Self::HomeFolder => "[HOME]",
            Self::HostName => "[HOST]",
            Self::Project => "[PROJECT]",
            Self::InstanceId => "[INSTANCE]",
        }
    }
}
