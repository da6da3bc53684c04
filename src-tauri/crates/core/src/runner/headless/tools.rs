//! Tells the checkpoints when the tools of an agent with no window run.

use std::collections::VecDeque;

use jiff::Timestamp;
use perigee_acp::agent::{AgentRequest, Event};
use perigee_ralph::checkpoint::ToolRun;

use crate::Result;
use crate::runner::Runner;

impl Runner {
    pub(super) fn tick(&mut self) {
        self.beat();
        if let Some(tools) = &mut self.tools {
            tools.tick(Timestamp::now());
        }
    }

    pub(super) fn note_tool(&mut self, event: &Event) {
        let Some(tools) = &mut self.tools else { return };
        if let Event::Tool { id, is_running, effect, .. } = event {
            tools.report(id, *is_running, effect.clone(), Timestamp::now());
            self.reports_tools = true;
            self.save_tool_news();
        } else {
            tools.hear(Timestamp::now());
        }
    }

    pub(super) fn note_waiting_tools(&mut self, asks: &VecDeque<AgentRequest>) {
        let Some(tools) = &mut self.tools else { return };
        let mut waiting = Vec::new();
        for request in asks {
            if let AgentRequest::Permission(permission) = request {
                waiting.push(permission.call.as_str());
            }
        }
        tools.set_waiting(&waiting, Timestamp::now());
        self.save_tool_news();
    }

    /// What cannot be saved now is saved with all the rest at the turn's end.
    fn save_tool_news(&mut self) {
        let news = self.tools.as_mut().map(|tools| tools.take_news()).unwrap_or_default();
        if !news.is_empty()
            && let Err(problem) = self.record_tools(&news)
        {
            tracing::warn!("Run {} could not note a tool call: {problem}", self.id);
        }
    }

    /// An agent that has never told of a tool may write without one, so its silence proves nothing.
    pub(in crate::runner) fn record_tools(&self, tools: &[ToolRun]) -> Result<()> {
        match &self.checkpoints {
            Some(checkpoints) if self.reports_tools => checkpoints.record_tools(tools),
            _ => Ok(()),
        }
    }
}
