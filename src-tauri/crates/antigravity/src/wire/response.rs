//! What a response holds. It is one event, an array of them, or an error.

use serde_json::Value;

use super::{Refusal, Tokens};

const GIST_CHARS: usize = 80;

fn events(response: &Value) -> &[Value] {
    response.as_array().map_or(std::slice::from_ref(response), Vec::as_slice)
}

/// The events without Cloud Code's envelope.
fn chunks(response: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    events(response).iter().map(|event| event.get("response").unwrap_or(event))
}

fn parts(response: &Value) -> impl Iterator<Item = &Value> {
    chunks(response)
        .filter_map(|chunk| chunk["candidates"][0]["content"]["parts"].as_array())
        .flatten()
}

/// What the model said, without its thoughts.
pub fn answer(response: &Value) -> String {
    let said = parts(response).filter(|part| part["thought"] != true);
    said.filter_map(|part| part["text"].as_str()).collect()
}

/// Whether `content`, an item of history, is this response as the next request repeats it.
pub fn repeats(content: &Value, response: &Value) -> bool {
    let said = answer(response);
    content["parts"].as_array().into_iter().flatten().any(|repeated| {
        let call = repeated.get("functionCall");
        (!said.is_empty() && repeated["text"] == said)
            || (call.is_some() && parts(response).any(|part| part.get("functionCall") == call))
    })
}

/// The pieces in which the thoughts, or else the answer, were streamed.
pub fn pieces_mut(response: &mut Value, thoughts: bool) -> Vec<&mut String> {
    let events = match response {
        Value::Array(events) => events.as_mut_slice(),
        event => std::slice::from_mut(event),
    };
    let parts = events.iter_mut().filter_map(|event| {
        let envelope = if event.get("response").is_some() { "/response" } else { "" };
        event.pointer_mut(&format!("{envelope}/candidates/0/content/parts"))?.as_array_mut()
    });
    let wanted = parts.flatten().filter(|part| (part["thought"] == true) == thoughts);
    let pieces = wanted.filter_map(|part| match part.get_mut("text")? {
        Value::String(text) => Some(text),
        _ => None,
    });
    pieces.collect()
}

pub(super) fn model(response: &Value) -> Option<&str> {
    chunks(response).find_map(|chunk| chunk["modelVersion"].as_str())
}

pub(super) fn gist(response: &Value) -> Option<String> {
    let tools: Vec<_> =
        parts(response).filter_map(|part| part["functionCall"]["name"].as_str()).collect();
    let text = if tools.is_empty() { answer(response) } else { tools.join(", ") };
    let line = text.split_whitespace().take(GIST_CHARS).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(GIST_CHARS) {
        // Half of a name or a key would get past the masking of an export.
        Some((end, _)) => {
            line[..end].rsplit_once(' ').map_or(&line[..end], |cut| cut.0).to_owned() + "…"
        }
        None if line.is_empty() => return None,
        None => line,
    }
    .into()
}

/// Each event repeats the counts so far, and leaves out those that are zero.
pub(super) fn tokens(response: &Value) -> Option<Tokens> {
    let mut usages = chunks(response).rev().map(|chunk| &chunk["usageMetadata"]);
    let usage = usages.find(|usage| usage["promptTokenCount"].is_u64())?;
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    let (cached, thinking) = (count("cachedContentTokenCount"), count("thoughtsTokenCount"));
    Some(Tokens {
        input: count("promptTokenCount").saturating_sub(cached),
        cached,
        output: count("candidatesTokenCount").saturating_add(thinking),
        thinking,
    })
}

pub(super) fn refusal(response: &Value) -> Option<Refusal> {
    let error = events(response).iter().map(|event| &event["error"]).find(|e| e.is_object())?;
    let detail = |pointer: &str| {
        error["details"].as_array()?.iter().find_map(|detail| detail.pointer(pointer)?.as_str())
    };
    let delay = |pointer| detail(pointer).and_then(seconds);
    Some(Refusal {
        code: error["code"].as_u64().and_then(|code| code.try_into().ok()),
        message: error["message"].as_str().or(error["status"].as_str()).unwrap_or_default().into(),
        reason: detail("/reason").map(Into::into),
        resets_at: detail("/metadata/quotaResetTimeStamp").and_then(|time| time.parse().ok()),
        retry_after: delay("/retryDelay").or_else(|| delay("/metadata/quotaResetDelay")),
        appeal_url: detail("/metadata/appeal_url").map(Into::into),
    })
}

/// A delay as Go prints it, such as `71h15m27.79s` or `976.06ms`.
pub(super) fn seconds(delay: &str) -> Option<f64> {
    let delay: jiff::SignedDuration = delay.parse().ok()?;
    (!delay.is_negative()).then(|| delay.as_secs_f64())
}
