//! An agent's process, and the connection to it.

use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_client_protocol::JsonRpcMessage;
use futures::{FutureExt, StreamExt};
use perigee_antigravity::agy::{last_words, native};
use perigee_antigravity::suspension;
use perigee_base::process::{Tail, Tree};
use perigee_base::{Code, Problem, locked};
use serde::Serialize;
use serde_json::Value;
use tokio::process::Command;
use tokio::time::{interval, timeout};

use crate::rpc::{Answer, Message, Peer, fault, read_lines, to_json};

/// For anything but a prompt. A cold start takes about 15 seconds.
const ANSWER_TIME: Duration = Duration::from_secs(120);
/// What it left running may hold its pipes open, so its exit is looked for too.
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// A running agent. Dropping it ends the agent and all that it started.
pub struct Process {
    pub peer: Peer,
    name: String,
    patience: Duration,
    tree: Arc<Mutex<Option<Tree>>>,
}

impl Process {
    /// Starts an agent. `listen` gets its requests and notifications. `stall` is how long it may be
    /// silent.
    pub fn start(
        mut command: Command,
        name: &str,
        stall: Duration,
        mut listen: impl FnMut(&Peer, Message) + Send + 'static,
    ) -> Result<Self, Problem> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let not_started =
            |error: io::Error| failed(name, &format!("could not be started: {error}"));
        let mut tree = Tree::spawn_with_input(command).map_err(not_started)?;
        let pipes = tree.stdin().zip(tree.stdout());
        let (stdin, stdout) = pipes.ok_or_else(|| not_started(io::ErrorKind::BrokenPipe.into()))?;
        let mut stderr = Tail::new(tree.stderr());
        let (peer, writing) = Peer::new(stdin);
        let tree = Arc::new(Mutex::new(Some(tree)));
        let process = Self { peer, name: name.into(), patience: stall.min(ANSWER_TIME), tree };

        let (peer, name, tree) = (process.peer.clone(), name.to_owned(), process.tree.clone());
        tokio::spawn(writing);
        tokio::spawn(async move {
            let has_exited =
                || locked(&tree).as_mut().is_none_or(|tree| tree.wait().now_or_never().is_some());
            let (mut lines, mut looks) = (pin!(read_lines(stdout)), interval(BETWEEN_LOOKS));
            let (mut printed, mut had_exited) = (String::new(), false);
            while !peer.is_closed() {
                tokio::select! {
                    biased;
                    line = lines.next() => match line.map(|line| (peer.receive(&line), line)) {
                        Some((Ok(Some(message)), _)) => listen(&peer, message),
                        Some((Ok(None), _)) => {}
                        Some((Err(_), line)) => printed = line,
                        None => break,
                    },
                    () = stderr.read(), if stderr.is_open() => {}
                    // One more round lets its last lines arrive.
                    _ = looks.tick() => if std::mem::replace(&mut had_exited, has_exited()) { break },
                }
            }
            let rest = async {
                while stderr.is_open() {
                    stderr.read().await;
                }
            };
            let _ = timeout(BETWEEN_LOOKS, rest).await;
            let output = format!("{printed}\n{}", stderr.text());
            drop(locked(&tree).take());
            if native::prints_suspension(&output) {
                peer.close(&suspension::problem());
            } else {
                peer.close(&failed(&name, &format!("has stopped: {}", last_words(&output))));
            }
        });
        Ok(process)
    }

    /// Sends a request and waits for its answer. Ends the agent if it does not answer in time.
    pub async fn call(&self, method: &str, params: Value) -> Answer {
        timeout(self.patience, self.peer.call(method, params)).await.unwrap_or_else(|_| {
            let seconds = self.patience.as_secs();
            let problem = failed(&self.name, &format!("did not answer {method} in {seconds} s"));
            self.end(&problem);
            Err(fault(&problem))
        })
    }

    /// Calls with one of the protocol's requests. The answer is whole, with any extensions.
    pub async fn request(&self, request: &(impl JsonRpcMessage + Serialize + Sync)) -> Answer {
        self.call(request.method(), to_json(request)).await
    }

    /// Ends the agent. Each request that waits gets `why`, once the processes have gone.
    pub fn end(&self, why: &Problem) {
        drop(locked(&self.tree).take());
        self.peer.close(why);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end(&failed(&self.name, "was ended"));
    }
}

fn failed(name: &str, what: &str) -> Problem {
    let message = format!("`{name}` {}.", what.trim_end_matches('.'));
    Problem::new(Code::AgyFailed, message, "Start it in a terminal to see what is wrong.")
}
