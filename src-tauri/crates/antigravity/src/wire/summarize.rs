//! Sums up a model call from its request and its response.

use serde_json::Value;

use super::{Summary, request, response};

/// Sums up an exchange. `None` unless it is a model call.
pub fn summarize(
    endpoint: &str,
    request: Option<&Value>,
    response: Option<&Value>,
) -> Option<Summary> {
    if !request::is_model_call(endpoint) {
        return None;
    }
    let (request, response) = (request.unwrap_or(&Value::Null), response.unwrap_or(&Value::Null));
    let purpose = request::purpose(request);
    let conversation = request::conversation(request, purpose);
    let root = request::label(request, "root_cascade_id")
        .or_else(|| request::label(request, "parent_cascade_id"));
    Some(Summary {
        purpose,
        model: request::model(endpoint, request)
            .or_else(|| response::model(response))
            .map(Into::into),
        conversation: conversation.map(Into::into),
        root: root.filter(|root| Some(*root) != conversation).map(Into::into),
        tokens: response::tokens(response),
        gist: response::gist(response),
        refusal: response::refusal(response),
    })
}
