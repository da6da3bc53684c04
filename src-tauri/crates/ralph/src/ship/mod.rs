//! Takes a run's work to a commit of the user's, and on to a pull request.
//!
//! `from_checkpoints` and `from_branch` say what the commit is to hold, `commit` makes it beside
//! the user's index, and `pull_request` pushes it.

mod carried_lines;
mod checkout;
mod commit;
mod entries;
mod from_branch;
mod from_checkpoints;
mod message;
mod new_secrets;
mod plan;
mod pull_request;
mod since_check;
mod users_program;

pub use self::checkout::Checkout;
pub use self::commit::{CommitTarget, MadeCommit};
pub use self::from_branch::BranchWork;
pub use self::message::{message, subject};
pub use self::plan::{Choices, CommitContents, CommittedFile, LeftOut, SharedFile};
pub use self::pull_request::{Gh, PushTarget};
