//! The agent of a headless run: any that speaks ACP, or an older `agy` in print mode.

mod calls;
mod client;
mod permission;
mod question;
mod sign_in;
mod turn;
mod usage;

use std::path::PathBuf;
use std::time::Duration;

use perigee_antigravity::agy::print::{self, PrintTurn};
use perigee_antigravity::agy::sign_in::Credentials;
use perigee_antigravity::agy::{Agy, Backend, Model, Version, native};
use perigee_antigravity::conversation::Status;
use perigee_antigravity::wire::Tokens;
use perigee_base::process::{self, login_path};
use perigee_base::{Folders, Result};
use serde_json::{Value, json};

use self::client::Client;
pub use self::permission::Permission;
pub use self::question::Question;
pub use perigee_antigravity::agy::native::{Background, FileEffect};
pub use perigee_antigravity::agy::print::Ending;

#[derive(Clone, Debug)]
pub enum Program {
    Agy(Agy, Version),
    /// A command line that speaks ACP.
    Command(String),
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub program: Program,
    pub credentials: Credentials,
    /// Whether a command that turns out to be Antigravity may be used.
    pub is_account_risk_accepted: bool,
    pub folders: Folders,
    pub dir: PathBuf,
    pub stall: Duration,
    /// How long print mode may go on after its result.
    pub background: Duration,
}

#[derive(Debug, PartialEq)]
pub enum Event {
    /// Its id, where only the turn tells it.
    Conversation(String),
    /// More of the answer. `opens` begins a new message.
    Text {
        delta: String,
        opens: bool,
    },
    /// A tool has begun or ended.
    Tool {
        id: String,
        title: String,
        is_running: bool,
        /// As far as it is known. A later event of the same call may know more.
        effect: FileEffect,
    },
    Asks(AgentRequest),
    /// Any other sign of life.
    Stirs,
    /// The reply to the prompt. Over ACP, more can follow.
    Ended(Ending),
}

/// What an agent waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum AgentRequest {
    Permission(Permission),
    Question(Question),
}

/// A conversation that is ready for a prompt.
#[derive(Debug, Default)]
pub struct Opened {
    /// `None` until the turn tells it.
    pub conversation: Option<String>,
    pub warning: Option<String>,
    /// Those that the agent offers, and the one in use. Print mode tells neither.
    pub models: Vec<Model>,
    pub model: Option<String>,
}

/// Dropping it ends the agent and all that it started.
pub struct Agent {
    setting: Setting,
    client: Option<Client>,
    print: Option<(Box<PrintTurn>, i64)>,
}

impl Setting {
    /// The parameters of `session/new`, to which a load adds the session's id.
    fn session_parameters(&self) -> Value {
        json!({"cwd": self.dir.to_string_lossy(), "mcpServers": []})
    }
}

impl Program {
    /// Whether it can ask for permission.
    pub fn speaks_acp(&self) -> bool {
        !matches!(self, Self::Agy(_, version) if Agy::backend(version) != Backend::Native)
    }
}

impl Agent {
    /// Starts nothing yet.
    pub fn new(setting: Setting) -> Self {
        Self { setting, client: None, print: None }
    }

    /// `None` if the agent no longer has `conversation`. With none named it opens a new one.
    pub async fn open(
        &mut self,
        conversation: Option<&str>,
        model: Option<&str>,
    ) -> Result<Option<Opened>> {
        self.print = None;
        if !self.setting.program.speaks_acp() {
            return Ok(Some(Opened::default()));
        }
        let client = match self.client.take().filter(Client::is_alive) {
            Some(client) => client,
            None => self.start().await?,
        };
        self.client.insert(client).open(&self.setting, conversation, model).await
    }

    async fn start(&self) -> Result<Client> {
        let (mut command, name) = match &self.setting.program {
            Program::Command(line) => (process::shell(line), line.clone()),
            Program::Agy(agy, version) => {
                let credentials = &self.setting.credentials;
                let mut command = agy.command().await;
                command.arg(native::ARGUMENT).args(credentials.arguments(version));
                process::set_variables(command.as_std_mut(), &credentials.variables(version));
                (command, format!("agy {}", native::ARGUMENT))
            }
        };
        command.current_dir(&self.setting.dir).env("PATH", login_path().await);
        Client::start(command, &name, &self.setting).await
    }

    /// To the conversation that was opened.
    pub async fn send(
        &mut self,
        text: String,
        conversation: Option<&str>,
        model: Option<&str>,
    ) -> Result<()> {
        let Setting { program, credentials, folders, dir, background, .. } = &self.setting;
        match (&mut self.client, program) {
            (Some(client), _) => client.send(&text),
            (None, Program::Agy(agy, version)) => {
                let prompt = print::Prompt {
                    text,
                    dir: dir.clone(),
                    conversation: conversation.map(str::to_owned),
                    model: model.map(str::to_owned),
                    extra_args: [print::literal_args(version), credentials.arguments(version)]
                        .concat(),
                    env: credentials.variables(version),
                    ..print::Prompt::default()
                };
                let mut turn = PrintTurn::start(agy, version, folders, prompt).await?;
                turn.allow_background(*background);
                self.print = Some((Box::new(turn), i64::MIN));
            }
            (None, Program::Command(_)) => {}
        }
        Ok(())
    }

    /// Safe to cancel. It waits for ever if nothing more can come.
    pub async fn next(&mut self) -> Event {
        match self.next_as_told().await {
            Event::Ended(Ending::Failed(problem)) => {
                Event::Ended(Ending::Failed(self.setting.credentials.explain(problem)))
            }
            event => event,
        }
    }

    async fn next_as_told(&mut self) -> Event {
        let (turn, last_step) = match (&mut self.client, &mut self.print) {
            (Some(client), _) => return client.next().await,
            (_, Some(print)) => print,
            _ => return std::future::pending().await,
        };
        match turn.next().await {
            print::Event::Conversation(id) => Event::Conversation(id),
            print::Event::Text { step, delta } => {
                Event::Text { delta, opens: std::mem::replace(last_step, step) != step }
            }
            print::Event::Tool(step) => {
                let name = step.tool.unwrap_or_default();
                let call = step.call.unwrap_or_default();
                Event::Tool {
                    id: step.index.to_string(),
                    is_running: step.status == Status::Unfinished,
                    effect: FileEffect::of_tool(&name, &call.arguments),
                    title: call.subject.unwrap_or(name),
                }
            }
            print::Event::Ended(ending) => Event::Ended(ending),
        }
    }

    pub fn speaks_acp(&self) -> bool {
        self.setting.program.speaks_acp()
    }

    /// Whether a process is left that could go on after [`Event::Ended`].
    pub fn may_go_on(&self) -> bool {
        self.client.as_ref().is_some_and(Client::is_alive)
    }

    pub fn background(&self) -> Background {
        self.client.as_ref().map(|client| client.turn.background()).unwrap_or_default()
    }

    pub fn answer(&self, permission: &Permission, allow: bool) {
        if let Some(client) = &self.client {
            client.respond(&permission.id, permission.outcome(allow));
        }
    }

    /// With no `answer`, the question is declined.
    pub fn answer_question(&self, question: &Question, answer: Option<&str>) {
        if let Some(client) = &self.client {
            client.respond(&question.id, question.response(answer));
        }
    }

    /// The tokens of the latest turn so far. Over ACP, their split is an estimate until the reply.
    pub fn tokens(&self) -> Option<Tokens> {
        let printed = self.print.as_ref().and_then(|(turn, _)| turn.tokens());
        printed.or(self.client.as_ref().and_then(|client| client.turn.tokens()))
    }

    /// Ends its processes. The next [`Agent::open`] starts it anew.
    pub fn stop(&mut self) {
        (self.client, self.print) = (None, None);
    }
}
