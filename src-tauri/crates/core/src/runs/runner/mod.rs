//! The process of one run. `perigee_ralph` decides, and this does what it has decided.

mod account;
mod active_run;
mod agent_slot;
mod agent_turn;
mod baselines;
mod check;
mod closing;
mod control;
mod conversation;
mod drive;
mod event_command;
mod file_evidence;
mod interruption;
mod latest_check;
mod new_terms;
mod proving;
mod quota_meter;
mod recheck;
mod seen_checks;
mod spending_meter;
mod stay_awake;
mod steps;
#[cfg(test)]
mod tests;
mod turn_baselines;
mod turn_recorder;
mod workplace;

pub(crate) use conversation::ConversationRun;
pub(super) use quota_meter::latest_reading;
pub(crate) use workplace::prune_checkpoints;
