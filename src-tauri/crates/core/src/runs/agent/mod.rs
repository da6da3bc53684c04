//! The ways of working with an agent, behind one trait: Antigravity's panel, ACP and print mode.

mod acp;
mod awake_clock;
mod connection;
mod connector;
mod feed_buffer;
mod headless_turn;
mod panel;
mod panel_stop;
pub mod panel_tools;
mod print;
#[cfg(test)]
pub mod scripted;
mod step_follower;
mod tool_log;
mod window_connection;

pub use connection::{AgentConnection, AgentEvent, AgentStop, EventSink, Pace, UserInput};
pub use connector::{AgentConnector, DriverContext, InstalledAgents};
