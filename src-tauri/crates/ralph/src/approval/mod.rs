//! Auto-accept: what to click, what to put to a person, and the log of both.

mod acceptor;
pub mod log;
mod model;

pub use acceptor::{
    Acceptor, ApprovalEffects, ApprovalSubject, ApprovalTimeouts, PendingApproval,
    PermissionRequest, Reply, Ruling,
};
pub use model::{Approval, ApprovalKind, ApprovalState, Decider};
