//! `perigee acp`: `agy` of any version as an ACP agent, for an editor.
//!
//! The editor's messages are taken one after another, so they reach `agy` in order. A prompt only
//! begins there, and is answered by a task of its own.

mod commands;
mod content;
mod host;
mod images;
mod narration;
mod native;
mod print;
mod suspension;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_client_protocol::v1::schema::InitializeRequest;
use futures::StreamExt;
use jiff::Timestamp;
use perigee_antigravity::agy::{Agy, Backend, cause};
use perigee_antigravity::conversation::{Follower, Location};
use perigee_base::process::Changes;
use perigee_base::{Code, Folders, Problem, settings};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

pub use self::commands::{Chat, Extras, LowQuota};
use self::host::Host;
use self::native::Native;
use self::print::Print;
use crate::rpc::{self, Answer, Id, Message, Peer, fault};
use crate::sessions::{Session, Sessions};
use crate::{items, locked, text};

/// Once its input has ended, for the requests that came before.
const LAST_ANSWERS: Duration = Duration::from_secs(3);
const TITLE_CHARS: usize = 80;

pub struct Options {
    pub folders: Folders,
    pub skip_narration: bool,
    /// For `agy`.
    pub env: Changes,
    pub extras: Arc<dyn Extras>,
}

/// What all parts of a bridge share.
struct Bridge {
    options: Options,
    host: Host,
    sessions: Sessions,
    cancels: Mutex<HashMap<String, watch::Sender<()>>>,
    is_suspended: AtomicBool,
}

enum BackEnd {
    Native(Box<Native>),
    Print(Arc<Print>),
}

/// Returns when the editor has gone. Its tasks end `agy` when they are dropped with the runtime.
pub async fn serve(
    options: Options,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
) {
    let (peer, writing) = Peer::new(output);
    let (sessions, host) = (Sessions::new(&options.folders), Host::new(peer.clone()));
    let bridge = Arc::new(Bridge {
        options,
        host,
        sessions,
        cancels: Mutex::default(),
        is_suspended: AtomicBool::new(false),
    });
    let (queue, mut messages) = mpsc::unbounded_channel();
    let reading = async {
        let (queue, mut lines) = (queue, pin!(rpc::read_lines(input)));
        while let Some(line) = lines.next().await {
            match peer.receive(&line) {
                Ok(message) => message.into_iter().for_each(|it| drop(queue.send(it))),
                Err(fault) => peer.respond(Id::Null, Err(fault)),
            }
        }
        drop(queue);
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    let working = async {
        let mut desk = Desk { bridge: bridge.clone(), hello: None, back_end: None };
        while let Some(message) = messages.recv().await {
            let id = message.id.clone();
            let answer = bridge.notice_suspension(desk.take(message).await);
            if let (Some(answer), Some(id)) = (answer.transpose(), id) {
                peer.respond(id, answer);
            }
            bridge.host.release();
        }
    };
    let mut writing = pin!(writing);
    tokio::select! {
        () = &mut writing => {}
        _ = futures::future::select(Box::pin(reading), Box::pin(working)) => {
            peer.close(&Problem::new(Code::ConnectionLost, "The editor has gone.", "Start it again."));
            let _ = timeout(LAST_ANSWERS, writing).await;
        }
    }
    bridge.sessions.close_all();
}

/// Takes the editor's messages.
struct Desk {
    bridge: Arc<Bridge>,
    /// The params of its `initialize`.
    hello: Option<Value>,
    back_end: Option<BackEnd>,
}

impl Desk {
    /// `None` if the message is answered elsewhere, or needs no answer.
    async fn take(&mut self, message: Message) -> Answer<Option<Value>> {
        let (bridge, session) =
            (self.bridge.clone(), text(&message.params["sessionId"]).to_owned());
        if message.method == "session/new" {
            // This is how a user tries again after an appeal.
            bridge.is_suspended.store(false, Ordering::Relaxed);
        }
        match (&*message.method, message.id.clone()) {
            ("initialize", Some(_)) => return self.initialize(message.params).await.map(Some),
            ("session/prompt", Some(id)) => {
                return self.prompt(id, session, message).await.map(|()| None);
            }
            ("session/cancel" | "session/close", _) => {
                drop(locked(&bridge.cancels).remove(&session))
            }
            ("session/new" | "session/load" | "session/resume", _) => {
                bridge.options.extras.refresh_quota()
            }
            _ => {}
        }
        match self.back_end().await? {
            BackEnd::Native(native) => native.take(message).await,
            BackEnd::Print(print) => print.take(message).await,
        }
    }

    /// Succeeds without `agy` too, since editors show the error of a later request better.
    async fn initialize(&mut self, params: Value) -> Answer {
        rpc::parse::<InitializeRequest>(&params)?;
        self.bridge.host.meet(&params);
        params["clientInfo"]["name"].as_str().inspect(|name| self.bridge.sessions.set_editor(name));
        (self.hello, self.back_end) = (Some(params), None);
        match self.back_end().await {
            Ok(BackEnd::Native(native)) => native.introduce().await,
            _ => Ok(print::introduction()),
        }
    }

    async fn back_end(&mut self) -> Answer<&mut BackEnd> {
        let found = match self.back_end.take() {
            Some(known) => known,
            None => self.find().await.map_err(|problem| fault(&problem))?,
        };
        Ok(self.back_end.insert(found))
    }

    async fn find(&self) -> Result<BackEnd, Problem> {
        let (bridge, folders) = (self.bridge.clone(), &self.bridge.options.folders);
        let settings = settings::load(folders)?;
        let agy = Agy::find_as_user(folders, &settings.antigravity).await?;
        let (version, stall) =
            (agy.version().await?, Duration::from_secs(settings.ralph.stall_seconds.into()));
        Ok(if Agy::backend(&version) == Backend::Native {
            let mut hello = self.hello.clone().unwrap_or_else(|| json!({"protocolVersion": 1}));
            hello["clientInfo"] = client_info(&hello["clientInfo"]);
            BackEnd::Native(Box::new(Native::new(bridge, agy, version, stall, hello)))
        } else {
            BackEnd::Print(Arc::new(Print::new(bridge, agy, version, stall)))
        })
    }

    async fn prompt(&mut self, id: Id, session: String, message: Message) -> Answer<()> {
        let (bridge, blocks) = (self.bridge.clone(), items(&message.params["prompt"]));
        if blocks.is_empty() {
            return Err(rpc::invalid("`prompt` must be a list of content blocks"));
        }
        let known = bridge.session(&session).await?;
        let typed =
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        if let Some(command) = commands::Command::of(&typed) {
            if matches!(command, commands::Command::Loop(_)) {
                bridge.ensure_not_suspended()?;
            }
            let command = command.with_files(&message.params, &bridge.options.folders)?;
            command.start(Turn::begin(&bridge, id, &session, None), known);
            return Ok(());
        }
        bridge.ensure_not_suspended()?;
        let back_end = self.back_end().await?;
        if let Some(low) = bridge.options.extras.low_quota(known.model_id.as_deref()) {
            bridge.host.warn_once(&session, &low.key, &low.title, &low.detail);
        }
        let turn = Turn::begin(&bridge, id, &session, Some(&typed));
        match back_end {
            BackEnd::Native(native) => native.prompt(turn, message).await,
            BackEnd::Print(print) => drop(tokio::spawn(print.clone().prompt(turn, message.params))),
        }
        Ok(())
    }
}

impl Bridge {
    /// Opens one that was stored, as `agy-acp` does for a prompt with no load before it.
    async fn session(&self, id: &str) -> Answer<Session> {
        let session = self.sessions.find(id).await.ok_or_else(|| unknown_session(id))?;
        if self.sessions.get(id).is_none() {
            self.sessions.open(id, session.clone());
        }
        Ok(session)
    }

    /// agy-acp would show all after `last_step_idx` again.
    fn note_seen(&self, id: &str) {
        let conversation = self.sessions.get(id).and_then(|it| it.conversation_id);
        let file = conversation.and_then(|it| Location::of_id(&self.options.folders.home, &it));
        if let Some(Ok(follower)) = file.map(|it| Follower::from_now(&it.path)) {
            self.change(id, |session| session.last_step_idx = follower.last_index());
        }
    }

    /// Changes an open session, and saves it if that made a difference.
    fn change(&self, id: &str, change: impl FnOnce(&mut Session)) {
        if self.sessions.change(id, change) {
            drop(self.sessions.save(id));
        }
    }
}

/// Tells `agy` who the editor is, and that Perigee is between them.
fn client_info(editor: &Value) -> Value {
    let own_version = env!("CARGO_PKG_VERSION");
    let Some(name) = editor["name"].as_str().filter(|name| !name.is_empty()) else {
        return json!({"name": "perigee", "title": "Perigee (editor bridge)", "version": own_version});
    };
    let title = editor["title"].as_str().unwrap_or(name);
    let mut info = editor.clone();
    info["name"] = format!("{name} via perigee").into();
    info["title"] = format!("{title} via Perigee {own_version}").into();
    info
}

fn unknown_session(id: &str) -> rpc::Fault {
    let message = format!("There is no session \"{}\".", cause(id));
    fault(&Problem::new(Code::ConversationNotFound, message, "Start a new one."))
}

fn lost_conversation() -> rpc::Fault {
    let message = "agy no longer has this session's conversation.";
    fault(&Problem::new(Code::ConversationNotFound, message, "Start a new session."))
}

/// A prompt that awaits its answer.
struct Turn {
    bridge: Arc<Bridge>,
    id: Id,
    session: String,
    /// Its sender is dropped by a cancel.
    cancel: watch::Receiver<()>,
    goes_to_model: bool,
}

impl Turn {
    /// `typed` is what goes to the model, if anything.
    fn begin(bridge: &Arc<Bridge>, id: Id, session: &str, typed: Option<&str>) -> Self {
        bridge.change(session, |session| {
            session.prompts += 1;
            session.updated_at = Some(Timestamp::now());
            let title = typed.map(|typed| cause(typed).chars().take(TITLE_CHARS).collect());
            session.title = session.title.take().or(title);
        });
        let cancel = locked(&bridge.cancels).entry(session.into()).or_default().subscribe();
        Self {
            bridge: bridge.clone(),
            id,
            session: session.into(),
            cancel,
            goes_to_model: typed.is_some(),
        }
    }

    fn cancelled(&self) -> impl Future<Output = ()> + use<> {
        let mut cancel = self.cancel.clone();
        async move { drop(cancel.changed().await) }
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.has_changed().is_err()
    }

    /// The protocol wants `cancelled` after a cancel, whatever came of the turn.
    fn end(self, mut answer: Answer) {
        if self.goes_to_model {
            answer = self.bridge.notice_suspension(answer);
            let is_answered = answer.as_ref().is_ok_and(|it| it["stopReason"] == "end_turn");
            if is_answered && self.bridge.ensure_not_suspended().is_ok() {
                self.bridge.options.extras.note_answered_turn();
            }
        }
        self.bridge.change(&self.session, |it| it.prompts = it.prompts.saturating_sub(1));
        let is_said = answer.as_ref().is_ok_and(|it| it["stopReason"] == "cancelled");
        let answer = if self.is_cancelled() && !is_said { Ok(stop("cancelled")) } else { answer };
        self.bridge.host.peer.respond(self.id, answer);
        self.bridge.options.extras.refresh_quota();
    }
}

fn stop(reason: &str) -> Value {
    json!({ "stopReason": reason })
}

/// What the editor is told of a turn that the model did not finish.
fn unfinished(ending: perigee_antigravity::agy::print::Ending) -> Option<rpc::Fault> {
    use perigee_antigravity::agy::print::Ending;
    Some(fault(&match ending {
        Ending::Answered | Ending::Denied(_) => return None,
        Ending::Lost => return Some(lost_conversation()),
        Ending::Failed(problem) => problem,
        Ending::Quota(said) => Problem::new(
            Code::QuotaExhausted,
            format!("The model's quota is spent. Antigravity says: {said}"),
            "Wait for the reset, or choose a model of another pool. /quota shows them.",
        ),
        Ending::Overloaded(said) => Problem::new(
            Code::AgentError,
            format!("Antigravity is busy: {said}"),
            "Try again in a minute.",
        ),
        Ending::TimedOut => Problem::new(
            Code::AgyFailed,
            "agy cut the turn off at its time limit, so the work may be unfinished.",
            "Tell it to go on, or raise --print-timeout in AGY_EXTRA_ARGS.",
        ),
    }))
}

fn silent(stall: Duration) -> Problem {
    let message = format!("agy showed nothing for {} s, and was ended.", stall.as_secs());
    Problem::new(Code::AgyFailed, message, "Send the prompt again, or raise loop.stall_seconds.")
}
