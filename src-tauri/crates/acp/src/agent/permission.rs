//! What an ACP agent asks for, in the approval policy's terms.

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionId, PermissionOptionKind, RequestPermissionOutcome,
    RequestPermissionResponse, SelectedPermissionOutcome, ToolKind,
};
use perigee_antigravity::Request;
use perigee_antigravity::agy::native;

use super::calls::KnownCall;
use crate::rpc::Id;

#[derive(Clone, Debug, PartialEq)]
pub struct Permission {
    pub(super) id: Id,
    /// The id of the tool call that waits for it.
    pub call: String,
    /// What it asks for, of which there is at least one.
    pub requests: Vec<Request>,
    /// The options that count for this once. A lasting one is never chosen.
    allow_once: Option<PermissionOptionId>,
    reject_once: Option<PermissionOptionId>,
}

impl Permission {
    pub(super) fn new(id: Id, call: &KnownCall, options: &[PermissionOption]) -> Self {
        let option_of_kind = |kind| {
            let option = options.iter().find(|option| option.kind == kind)?;
            Some(option.option_id.clone())
        };
        Self {
            id,
            call: call.id.clone(),
            requests: requests(call),
            allow_once: option_of_kind(PermissionOptionKind::AllowOnce),
            reject_once: option_of_kind(PermissionOptionKind::RejectOnce),
        }
    }

    pub fn key(&self) -> String {
        self.id.to_string()
    }

    pub fn can_allow(&self) -> bool {
        self.allow_once.is_some()
    }

    pub(super) fn response(&self, allow: bool) -> RequestPermissionResponse {
        let option = if allow { &self.allow_once } else { &self.reject_once };
        RequestPermissionResponse::new(match option.clone() {
            Some(id) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(id)),
            None => RequestPermissionOutcome::Cancelled,
        })
    }
}

fn requests(call: &KnownCall) -> Vec<Request> {
    let write = match call.kind {
        ToolKind::Read | ToolKind::Search => Some(false),
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => Some(true),
        _ => None,
    };
    let in_input = native::request(&call.input, write).or_else(|| request_in_input(call, write));
    let mut requests = Vec::from_iter(in_input);
    if let Some(write) = write {
        for file in call.locations.iter().chain(&call.diffed_files) {
            requests.push(Request::File { path: file.to_string_lossy().into_owned(), write });
        }
    }
    requests.dedup();
    // A title is the agent's prose, and never stands in for the command.
    if requests.is_empty() {
        let text = call.title.as_deref().unwrap_or("An unnamed tool").to_owned();
        requests.push(Request::Other { text });
    }
    requests
}

/// Reads the input of another maker's tool. `write` is what its kind does to files.
fn request_in_input(call: &KnownCall, write: Option<bool>) -> Option<Request> {
    let first_of =
        |keys: &[&str]| keys.iter().find_map(|key| call.argument(key)).map(str::to_owned);
    match call.kind {
        ToolKind::Execute => {
            let command = first_of(&["command", "cmd"]).or_else(|| command_given_as_words(call))?;
            Some(Request::Command { command, folder: first_of(&["cwd", "workdir"]) })
        }
        ToolKind::Fetch => Some(Request::Url { url: first_of(&["url"])? }),
        _ => Some(Request::File { path: first_of(&["file_path", "path"])?, write: write? }),
    }
}

fn command_given_as_words(call: &KnownCall) -> Option<String> {
    let words = call.input.get("command")?.as_array()?;
    let words = words.iter().map(|word| word.as_str().unwrap_or_default());
    shlex::try_join(words).ok().filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::calls::{OpenCalls, call_from_json};

    #[test]
    fn a_request_is_read_from_its_input_and_never_from_its_title() {
        let command = |line: &str| Request::Command { command: line.into(), folder: None };
        let file = |path: &str| Request::File { path: path.into(), write: true };
        for (call, expected) in [
            (
                json!({"kind": "execute", "title": "ls", "rawInput": {"command": "rm x"}}),
                vec![command("rm x")],
            ),
            (
                json!({"kind": "execute", "rawInput": {"command": ["sh", "-c", "a; b"]}}),
                vec![command("sh -c 'a; b'")],
            ),
            (json!({"kind": "execute", "title": "ls"}), vec![Request::Other { text: "ls".into() }]),
            (
                json!({"kind": "move", "rawInput": {"path": "a"}, "locations": [{"path": "a"}, {"path": "/b"}]}),
                vec![file("a"), file("/b")],
            ),
        ] {
            let call = OpenCalls::default().update(call_from_json(call));
            assert_eq!(requests(&call), expected);
        }
    }

    #[test]
    fn a_lasting_option_is_never_chosen() {
        let options = [
            PermissionOption::new("a", "Always", PermissionOptionKind::AllowAlways),
            PermissionOption::new("r", "Never", PermissionOptionKind::RejectAlways),
        ];
        let permission = Permission::new(1.into(), &KnownCall::default(), &options);
        assert!(!permission.can_allow());
        assert_eq!(permission.response(false).outcome, RequestPermissionOutcome::Cancelled);
    }
}
