//! `perigee acp`, as an editor drives it.

mod commands;
mod sessions;
mod trouble;
mod turns;

use serde_json::{Value, json};

/// The params of `session/load` and `session/resume`.
fn reopening(scene: &perigee_testkit::Headless, session: &str) -> Value {
    json!({"sessionId": session, "cwd": scene.project, "mcpServers": []})
}
