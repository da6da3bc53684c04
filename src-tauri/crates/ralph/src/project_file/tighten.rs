//! Applies a project's limits to a run, wherever they are tighter than the user's own.

use super::{FILE_NAME, ProjectLimits};
use crate::run::{RunRequest, RunSpec};

impl ProjectLimits {
    /// Lowers what `spec` may spend, and raises its reserve. What the user asked for in `request`
    /// stays, and a limit that would let more be spent becomes a warning.
    pub fn tighten(&self, spec: &mut RunSpec, request: &RunRequest) {
        let has_quota = spec.spends_quota();
        let RunSpec { max_iterations, budget, warnings, .. } = spec;
        let mut pass_over = |key: &str, wanted: f64, own: f64| {
            warnings.push(format!(
                "{FILE_NAME} has {key} = {wanted}, but a project cannot let a run spend more, so \
                 your own {own} holds. You can change that for one run, or in your settings."
            ));
        };
        if let (Some(wanted), None) = (self.max_iterations, request.max_iterations) {
            if wanted > *max_iterations {
                let own = f64::from(*max_iterations);
                pass_over("max_iterations", wanted.into(), own);
            }
            *max_iterations = wanted.min(*max_iterations);
        }
        if let (Some(wanted), None, Some(own)) = (self.max_cost, request.max_cost, budget.max_cost)
        {
            if wanted > own {
                pass_over("max_cost", wanted, own);
            }
            budget.max_cost = Some(wanted.min(own));
        }
        if let (Some(wanted), None, true) = (self.reserve, request.reserve, has_quota) {
            if wanted < budget.reserve {
                pass_over("reserve", wanted, budget.reserve);
            }
            budget.reserve = wanted.max(budget.reserve);
        }
        budget.max_seconds = budget.max_seconds.or(self.max_seconds);
        budget.max_tokens = budget.max_tokens.or(self.max_tokens);
    }
}
