//! What a request says of itself.

use serde_json::Value;

use super::Purpose;

/// What older clients send as `sessionId` in every conversation.
const NO_SESSION: &str = "-3750763034362895579";

/// Only the agent that judges a command has this tool.
const VERDICT_TOOL: &str = "submit_verdict";

const TITLE_PROMPTS: [&str; 2] =
    ["Generate a short conversation title", "You are a conversation title generator"];

/// Whether a request to `endpoint` calls a model. `endpoint` is a path, with or without its query.
pub fn is_model_call(endpoint: &str) -> bool {
    matches!(split(endpoint), Some((_, "streamGenerateContent" | "generateContent")))
}

/// The resource and the method.
fn split(endpoint: &str) -> Option<(&str, &str)> {
    endpoint.split('?').next()?.rsplit_once(':')
}

/// The request without Cloud Code's envelope.
fn inner(request: &Value) -> &Value {
    request.get("request").unwrap_or(request)
}

pub fn system_prompt(request: &Value) -> Option<&Value> {
    inner(request).get("systemInstruction")
}

fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content["parts"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str())
}

/// The first thing that the user typed, or else the first text of the history.
pub fn prompt(request: &Value) -> Option<&str> {
    let history = inner(request)["contents"].as_array()?;
    let said = || history.iter().filter(|content| content["role"] != "model").flat_map(texts);
    let typed = said().find_map(|text| text.split_once("<USER_REQUEST>"));
    let typed = typed.and_then(|(_, rest)| rest.split("</USER_REQUEST>").next());
    typed.or_else(|| said().next()).map(str::trim).filter(|text| !text.is_empty())
}

pub(super) fn model<'a>(endpoint: &'a str, request: &'a Value) -> Option<&'a str> {
    let in_path = || Some(split(endpoint)?.0.rsplit_once("/models/")?.1);
    request["model"].as_str().or_else(in_path)
}

pub(super) fn label<'a>(request: &'a Value, name: &str) -> Option<&'a str> {
    inner(request)["labels"][name].as_str().filter(|value| !value.is_empty())
}

fn cascade_in_id(request: &Value) -> Option<&str> {
    cascade(request["requestId"].as_str()?)
}

/// The conversation's id in a `requestId` of the form `KIND/CASCADE/TIME/TRAJECTORY/STEP`.
pub fn cascade(request_id: &str) -> Option<&str> {
    let mut parts = request_id.split('/');
    parts.nth(1).filter(|cascade| !cascade.is_empty() && parts.count() == 3)
}

/// An agent shares it with the calls that title its conversation and judge its commands.
pub fn session(request: &Value) -> Option<&str> {
    inner(request)["sessionId"].as_str().filter(|id| !["", NO_SESSION].contains(id))
}

pub(super) fn conversation(request: &Value, purpose: Purpose) -> Option<&str> {
    // A request made with an API key has nothing else to go by.
    let is_bare = request.get("request").is_none() && purpose != Purpose::Title;
    label(request, "cascade_id").or_else(|| cascade_in_id(request)).or(if is_bare {
        session(request)
    } else {
        None
    })
}

pub(super) fn purpose(request: &Value) -> Purpose {
    let body = inner(request);
    let tools = body["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let functions = tools.iter().filter_map(|tool| tool["functionDeclarations"].as_array());
    let is_judge = functions.flatten().any(|function| function["name"] == VERDICT_TOOL);
    let mut opening = texts(&body["systemInstruction"]).chain(texts(&body["contents"][0]));
    let asks_for_title =
        opening.any(|text| TITLE_PROMPTS.iter().any(|prompt| text.starts_with(prompt)));
    let has_parent = label(request, "parent_cascade_id").is_some();
    match request["requestType"].as_str() {
        Some("agent_monitoring") => Purpose::Review,
        Some("checkpoint") if !asks_for_title && cascade_in_id(request).is_some() => {
            Purpose::Compaction
        }
        Some("checkpoint") => Purpose::Title,
        Some("agent") if has_parent => Purpose::Subagent,
        Some("agent") if is_judge => Purpose::Review,
        Some("agent") => Purpose::Agent,
        None if !tools.is_empty() => Purpose::Agent,
        _ if asks_for_title => Purpose::Title,
        _ => Purpose::Other,
    }
}
