//! Asks for a run again.

use perigee_ralph::run::{RunSpec, ledger};

use super::RunRequest;
use crate::{Perigee, Result};

impl Perigee {
    /// What the user asked for when they started a run. Whatever they left to the project's file
    /// and the settings is left to those again.
    pub async fn request_of(&self, id: &str) -> Result<RunRequest> {
        let spec = ledger::find(self.store(), id)?.spec;
        let mut request = spec.request.clone().unwrap_or_else(|| request_for(&spec));
        if request.window.is_some() {
            // A window has another id after each start of Antigravity.
            let open = self.find_windows(request.port).await.unwrap_or_default();
            let id = spec.agent.window().map(|window| window.id.clone());
            request.window = id.filter(|id| open.iter().any(|window| window.id == *id));
        }
        Ok(request)
    }
}

/// The request that would give the same terms, for a run that has kept none.
fn request_for(spec: &RunSpec) -> RunRequest {
    let own_worktree = spec.own_worktree.as_ref();
    RunRequest {
        task: spec.task.clone(),
        dir: spec.project().to_owned(),
        until: spec.until,
        checks: Some(spec.checks.clone()),
        max_iterations: Some(spec.max_iterations),
        port: None,
        window: None,
        if_passing: spec.if_passing,
        agent: spec.agent.kind(),
        sign_in: Some(spec.agent.sign_in()),
        model: spec.model.clone(),
        fallback_model: spec.fallback_model.clone(),
        tasks: spec.list.as_ref().map(|list| list.path.clone()),
        reserve: Some(spec.budget.reserve),
        max_wait_seconds: Some(spec.budget.max_wait_seconds),
        max_seconds: spec.budget.max_seconds,
        max_tokens: spec.budget.max_tokens,
        max_cost: spec.budget.max_cost,
        protect: spec.rules.protect.clone(),
        allow_test_changes: spec.rules.allow_test_changes,
        worktree: own_worktree.is_some(),
        setup: own_worktree.and_then(|own_worktree| own_worktree.setup.clone()),
    }
}
