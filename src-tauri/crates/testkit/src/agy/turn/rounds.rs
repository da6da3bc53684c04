//! Where a turn meets the hooks: around each tool, and each time that it wants to stop.

use std::ops::ControlFlow::Break;

use super::{End, Status, Tool, Turn};
use crate::Step;
use crate::agy::hooks::ToolRuling;

impl Turn<'_> {
    /// Takes `steps`, and further ones for as long as a Stop hook sends the agent back.
    pub(super) async fn take_rounds(&mut self, mut steps: Vec<Step>) -> End {
        loop {
            let mut end = End::Done;
            for step in steps {
                if let Break(early) = self.step(step.0).await {
                    end = early;
                    break;
                }
            }
            self.end_answer();
            let error = match &end {
                End::TimedOut => return end,
                _ if self.skips_stop => return end,
                End::Error(text) => Some(text.as_str()),
                End::Done => None,
            };
            let is_fully_idle = self.background.is_empty();
            let Some(message) = self.hooks.stop(error, is_fully_idle).await else { return end };
            self.shared.state().continuations.push(message.clone());
            steps = self.shared.agent.steps(&message);
            self.prompt.text = message;
        }
    }

    /// Whether a tool may run. If not, its call has ended. `asks` is whether agy itself would ask.
    pub(super) async fn is_permitted(&mut self, tool: &Tool, asks: bool) -> bool {
        let ruling = self.hooks.before_tool(tool).await;
        let is_permitted = match ruling {
            ToolRuling::Blocked => false,
            ToolRuling::Prompt => self.reporter.insist_on_asking(tool).await,
            ToolRuling::NoOpinion => !asks || self.reporter.ask(tool).await,
        };
        if !is_permitted {
            self.skips_stop |= ruling != ToolRuling::Blocked;
            self.finish(tool.clone(), Status::Denied, (0, String::new()));
            self.hooks.next_model_call().await;
        }
        is_permitted
    }

    /// Ends the call of a tool that has run.
    pub(super) async fn complete(&mut self, tool: Tool, result: (u64, String)) {
        self.finish(tool.clone(), Status::Done, result);
        self.hooks.after_tool(&tool).await;
        self.hooks.next_model_call().await;
    }
}
