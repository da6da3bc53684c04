//! What a step of a turn asks to have done.

use perigee_antigravity::panel::Action;
use perigee_base::Problem;

use super::end::TurnEnd;
use crate::approval::ApprovalEffects;
use crate::run::RunStatus;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TurnStep {
    Go(Box<TurnEffects>),
    End(TurnEnd),
    Fail(Problem),
}

/// What to do now, and what to tell the user meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TurnEffects {
    pub action: Option<Action>,
    /// `None` leaves a standing ask as it is, as while the conversation is out of sight.
    pub approval: Option<ApprovalEffects>,
    pub status: RunStatus,
    pub activity: String,
    pub problem: Option<Problem>,
    /// Something is about to happen, so look again soon.
    pub soon: bool,
}

impl TurnEffects {
    pub(super) fn new(status: RunStatus, activity: impl Into<String>) -> Self {
        let approval = Some(ApprovalEffects::default());
        Self {
            action: None,
            approval,
            status,
            activity: activity.into(),
            problem: None,
            soon: false,
        }
    }

    pub(super) fn about(status: RunStatus, problem: Problem) -> Self {
        Self { problem: Some(problem.clone()), ..Self::new(status, problem.message) }
    }

    pub(super) fn doing(activity: &str, action: Option<Action>) -> Self {
        Self { action, soon: true, ..Self::new(RunStatus::Running, activity) }
    }
}

impl From<TurnEffects> for TurnStep {
    fn from(effects: TurnEffects) -> Self {
        Self::Go(Box::new(effects))
    }
}
