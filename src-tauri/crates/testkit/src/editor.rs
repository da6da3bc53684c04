//! An editor that speaks ACP to a real process, line by line.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use serde_json::{Value, json};

use crate::wait::PATIENCE;

pub struct Editor {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<(Instant, String)>,
    /// Each message that it got, oldest first.
    pub heard: Vec<Value>,
    /// When each arrived.
    pub heard_at: Vec<Instant>,
    /// The method of each of its requests; a request's id is its place here.
    pub asked: Vec<String>,
    /// Whether it allows what the agent asks for.
    pub allows: bool,
}

impl Editor {
    pub fn start(mut command: Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.expect("the agent starts");
        let (input, output) = (child.stdin.take(), child.stdout.take().expect("its output"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                if sender.send((Instant::now(), line)).is_err() {
                    break;
                }
            }
        });
        Self {
            child,
            input,
            lines,
            heard: Vec::new(),
            heard_at: Vec::new(),
            asked: Vec::new(),
            allows: true,
        }
    }

    /// Returns the answer to `initialize`.
    #[track_caller]
    pub fn greet(&mut self, shows_notices: bool) -> Value {
        let can = if shows_notices { json!({"session": {"notices": {}}}) } else { json!({}) };
        let us = json!({"name": "Test editor", "version": "1"});
        self.call(
            "initialize",
            json!({"protocolVersion": 1, "clientCapabilities": can, "clientInfo": us}),
        )
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let input = self.input.as_mut().expect("the editor has not left");
        input.write_all(&[line.as_ref(), b"\n"].concat()).expect("the agent reads");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Returns its id.
    pub fn request(&mut self, method: &str, params: Value) -> usize {
        let id = self.asked.len();
        self.asked.push(method.into());
        self.send_line(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        id
    }

    /// The first message, old or new, that `is_it` takes. Anything that is no JSON-RPC panics.
    #[track_caller]
    pub fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        for seen in 0.. {
            if seen == self.heard.len() {
                let (at, line) = self
                    .lines
                    .recv_timeout(PATIENCE)
                    .unwrap_or_else(|e| panic!("{e}: {:#}", json!(self.heard)));
                let message: Value = serde_json::from_str(&line).expect("only JSON on stdout");
                assert_eq!(message["jsonrpc"], "2.0");
                if message["method"] == "session/request_permission" {
                    let options = message["params"]["options"].as_array().expect("options");
                    let kind = if self.allows { "allow_once" } else { "reject_once" };
                    let option =
                        options.iter().find(|option| option["kind"] == kind).expect("the option");
                    let result =
                        json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}});
                    self.send_line(
                        json!({"jsonrpc": "2.0", "id": message["id"], "result": result})
                            .to_string(),
                    );
                }
                self.heard.push(message);
                self.heard_at.push(at);
            }
            if is_it(&self.heard[seen]) {
                return self.heard[seen].clone();
            }
        }
        unreachable!()
    }

    /// The whole response.
    #[track_caller]
    pub fn answer(&mut self, id: usize) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let mut answer = self.answer(id);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    /// Checks that the request fails with this code, and returns the message.
    #[track_caller]
    pub fn refusal(&mut self, code: i32, method: &str, params: Value) -> String {
        let id = self.request(method, params);
        let answer = self.answer(id);
        assert_eq!(answer["error"]["code"], code, "{method}: {answer}");
        answer["error"]["message"].as_str().expect("a message").to_owned()
    }

    /// Returns the session's id.
    #[track_caller]
    pub fn open(&mut self, dir: &Path) -> String {
        let opened = self.call("session/new", json!({"cwd": dir, "mcpServers": []}));
        opened["sessionId"].as_str().expect("an id").to_owned()
    }

    /// The params of a prompt.
    pub fn typed(session: &str, text: &str) -> Value {
        json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]})
    }

    /// Returns the text of the answer.
    #[track_caller]
    pub fn prompt(&mut self, session: &str, text: &str) -> String {
        let before = self.said("agent_message_chunk").len();
        assert_eq!(
            self.call("session/prompt", Self::typed(session, text))["stopReason"],
            "end_turn"
        );
        self.said("agent_message_chunk").split_off(before)
    }

    /// Those of one kind.
    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let all = self.heard.iter().map(|message| &message["params"]["update"]);
        all.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    /// The text of all chunks of one kind.
    pub fn said(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }

    /// Closes the agent's input, and returns whether it then ended well.
    pub fn leave(&mut self) -> bool {
        self.input = None;
        crate::wait_for("the agent to end", || self.child.try_wait().expect("its state")).success()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
