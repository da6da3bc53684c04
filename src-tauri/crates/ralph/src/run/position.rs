//! Where an iteration stands in its run, in words.

use super::{Progress, RunSpec};

impl Progress {
    /// Such as `Iteration 2 of 10`, or in a list `Task 2 of 3, iteration 1`.
    pub fn position_of(&self, spec: &RunSpec, iteration: u32) -> String {
        if iteration == 0 {
            return "Starting".to_owned();
        }
        if spec.agent.is_conversation() {
            return format!("Turn {iteration}");
        }
        if spec.list.is_none() {
            return format!("Iteration {iteration} of {}", self.last_iteration(spec));
        }
        // Version 0.1.0 did not note where each task ended.
        if self.task_ends.len() < self.tasks_done {
            return format!("Iteration {iteration}");
        }
        let done_since = self.task_ends.iter().filter(|end| **end >= iteration).count();
        let tasks_before = self.tasks_done.saturating_sub(done_since);
        let start = self.task_ends.iter().copied().rfind(|end| *end < iteration).unwrap_or(0);
        let (within, tasks) = (iteration - start, spec.tasks().len());
        if tasks_before < tasks {
            format!("Task {} of {tasks}, iteration {within}", tasks_before + 1)
        } else {
            format!("Closing checks, iteration {within}")
        }
    }
}
