//! Requests for approval: auto-accept, and the queue in which a person answers the rest.

mod always_allow;
mod auto_accept;
pub(crate) mod queue;

pub use perigee_base::settings::{AllowRule, RuleList};
pub use perigee_policy::{Decision, Verdict};
pub use perigee_ralph::approval::{Approval, ApprovalKind, ApprovalState, Decider};
