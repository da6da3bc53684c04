//! What an ACP agent asks for, in the approval policy's terms.

use perigee_antigravity::Request;
use perigee_antigravity::agy::native;
use serde_json::{Value, json};

use crate::rpc::Id;
use crate::{items, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Permission {
    pub(super) id: Id,
    /// The id of the tool call that waits for it.
    pub call: String,
    /// At least one.
    pub requests: Vec<Request>,
    /// The ids of the options that count for this once. A lasting one is never chosen.
    allow: Option<String>,
    reject: Option<String>,
}

impl Permission {
    pub(super) fn new(id: Id, call: &Value, options: &Value) -> Self {
        let option = |kind: &str| {
            let found = items(options).iter().find(|option| option["kind"] == kind)?;
            found["optionId"].as_str().map(str::to_owned)
        };
        Self {
            id,
            call: text(&call["toolCallId"]).to_owned(),
            requests: requests(call),
            allow: option("allow_once"),
            reject: option("reject_once"),
        }
    }

    pub fn key(&self) -> String {
        self.id.to_string()
    }

    pub fn can_allow(&self) -> bool {
        self.allow.is_some()
    }

    pub(super) fn outcome(&self, allow: bool) -> Value {
        match if allow { &self.allow } else { &self.reject } {
            Some(id) => json!({"outcome": {"outcome": "selected", "optionId": id}}),
            None => json!({"outcome": {"outcome": "cancelled"}}),
        }
    }
}

fn requests(call: &Value) -> Vec<Request> {
    let (input, kind) = (&call["rawInput"], text(&call["kind"]));
    let write = match kind {
        "read" | "search" => Some(false),
        "edit" | "delete" | "move" => Some(true),
        _ => None,
    };
    let field = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).map(str::to_owned);
    let own = native::request(input, write).or_else(|| match kind {
        "execute" => {
            let words = items(&input["command"]).iter().map(text);
            let joined = shlex::try_join(words).ok().filter(|line| !line.is_empty());
            let command = field(&["command", "cmd"]).or(joined)?;
            Some(Request::Command { command, folder: field(&["cwd", "workdir"]) })
        }
        "fetch" => field(&["url"]).map(|url| Request::Url { url }),
        _ => Some(Request::File { path: field(&["file_path", "path"])?, write: write? }),
    });
    let named = items(&call["locations"]).iter().chain(items(&call["content"]));
    let files = named
        .filter_map(|it| Some(Request::File { path: it["path"].as_str()?.into(), write: write? }));
    let mut all: Vec<_> = own.into_iter().chain(files).collect();
    all.dedup();
    // A title is the agent's prose, and never stands in for the command.
    if all.is_empty() {
        all.push(Request::Other {
            text: call["title"].as_str().unwrap_or("An unnamed tool").into(),
        });
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(requests(&call), expected);
        }
    }

    #[test]
    fn a_lasting_option_is_never_chosen() {
        let options = json!([{"optionId": "a", "kind": "allow_always"}, {"optionId": "r", "kind": "reject_always"}]);
        let permission = Permission::new(1.into(), &Value::Null, &options);
        assert!(!permission.can_allow());
        assert_eq!(permission.outcome(false)["outcome"]["outcome"], "cancelled");
    }
}
