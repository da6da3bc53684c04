//! Google's real engine, and the replies of the scripted model behind it.

use std::path::Path;

use perigee_testkit::{Engine, Sandbox};
use serde_json::{Value, json};

use crate::{installed, shared};

pub fn start_engine(sandbox: &Sandbox, project: &Path, replies: &Value) -> Engine {
    let python = installed("PERIGEE_ENGINE_PYTHON");
    Engine::start(sandbox, &python, &shared("tools/real_engine.py"), project, replies)
}

pub fn tool(name: &str, mut args: Value) -> Value {
    args["toolSummary"] = name.into();
    args["toolAction"] = name.into();
    json!({ "name": name, "args": args })
}

pub fn write(file: &str, contents: &str) -> Value {
    let file = format!("${{WORKSPACE}}/{file}");
    let args = json!({ "TargetFile": file, "CodeContent": contents, "Overwrite": true, "Description": "An edit" });
    tool("write_to_file", args)
}
