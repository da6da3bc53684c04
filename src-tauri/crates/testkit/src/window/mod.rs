//! A live window: a working panel with an agent behind it, and a user whom the test plays.

mod backend;
mod options;
mod record;
pub(crate) mod state;
mod steps;
mod turn;

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

pub(crate) use self::backend::Backend;
pub use self::options::{Generation, Options, Remote};
pub use self::record::{Answer, Message, Prompt, PromptKind};
pub use self::state::SuspensionNotice;
use self::state::{Item, State, Turn, now_ms};
use crate::{Agent, Antigravity, Page, locked, wait_for};

/// What the source editor of an IDE window holds, until something types there.
pub const SOURCE_TEXT: &str = "# The file that you are editing.\n# Nothing may be typed here.\n";

const HEAD: &str = r#"<!doctype html><link rel="stylesheet" href="/testkit/panel.css">"#;
const PANEL: &str = r#"<div id="panel"></div><script defer src="/testkit/panel.js"></script>"#;

/// Also a [`Page`], for `reload`, `close`, `eval`, `screenshot`, `clicks` and `keys`.
///
/// What the user does has been drawn by the time that its method returns, and makes no click or
/// key event: all that are recorded are Perigee's.
pub struct Window {
    page: Page,
    backend: Arc<Backend>,
}

impl Antigravity {
    /// Opens a window on `project`, showing a new conversation.
    pub fn open_window(&self, generation: Generation, project: &Path, agent: Agent) -> Window {
        self.open_window_with(Options::new(generation), project, agent)
    }

    pub fn open_window_with(&self, options: Options, project: &Path, agent: Agent) -> Window {
        let name = project.file_name().expect("a project with a name").to_string_lossy();
        let (generation, host) = (options.generation, options.host(project));
        let title = options.window_title(&name);
        let preload = preload(&options, project);
        let workbench = |side: &str| workbench(side) + &preload;
        let backend = Backend::new(project.to_owned(), State::new(options, name.into()), agent);
        self.keep(backend.clone());
        let panel = match generation {
            Generation::EarlyB | Generation::MidB => workbench(PANEL),
            _ => format!("{HEAD}{PANEL}"),
        };
        let page = self.open(host.clone(), |port| {
            host.routes(port, &title, &panel, workbench).merge(backend.routes())
        });
        Window { page, backend }
    }
}

fn workbench(side: &str) -> String {
    format!(
        r#"{HEAD}<div class="monaco-workbench"><header>A stand-in for Antigravity</header>
        <textarea id="source" class="inputarea" spellcheck="false">{SOURCE_TEXT}</textarea>
        <aside>{side}</aside></div><script>document.getElementById("source").focus()</script>"#
    )
}

/// What VS Code's preload script leaves in a workbench.
fn preload(options: &Options, project: &Path) -> String {
    if !options.tells_workspace {
        return String::new();
    }
    let workspace = options.workspace(project).to_string().replace('<', "\\u003c");
    format!(
        "<script>{{ const workspace = JSON.parse(sessionStorage.getItem('workspace')) ?? {workspace};
        window.vscode = {{ context: {{ configuration: () => ({{ workspace }}) }} }} }}</script>"
    )
}

/// What the test can see.
impl Window {
    /// Every message that the agent was sent, in any conversation.
    pub fn messages(&self) -> Vec<Message> {
        self.backend.state.borrow().record.messages.clone()
    }

    /// The texts of [`Window::messages`] in one conversation.
    pub fn messages_in(&self, conversation: &str) -> Vec<String> {
        let messages = self.messages().into_iter();
        messages.filter(|m| m.conversation == conversation).map(|m| m.text).collect()
    }

    /// Waits for the message with this number, from 1.
    #[track_caller]
    pub fn wait_for_message(&self, number: usize) -> Message {
        wait_for(&format!("message {number}"), || self.messages().into_iter().nth(number - 1))
    }

    /// When each turn ended, however it did.
    pub fn turn_ends(&self) -> Vec<Instant> {
        self.backend.state.borrow().record.turn_ends.clone()
    }

    /// Waits until this many turns have ended, and the panel shows it.
    #[track_caller]
    pub fn wait_for_turns(&self, count: usize) {
        wait_for(&format!("turn {count} to end"), || self.turn_ends().get(count - 1).copied());
        self.catch_up();
    }

    /// Every prompt so far, with its answers.
    pub fn prompts(&self) -> Vec<Prompt> {
        self.backend.state.borrow().prompts.clone()
    }

    /// Waits until a prompt has no answer yet and has been drawn, and returns the latest such.
    #[track_caller]
    pub fn wait_for_prompt(&self) -> Prompt {
        let prompt = wait_for("a prompt in the panel", || {
            self.prompts().into_iter().rfind(|prompt| prompt.showing && prompt.answers.is_empty())
        });
        self.catch_up();
        prompt
    }

    /// How often stop was clicked.
    pub fn stops(&self) -> usize {
        self.backend.state.borrow().record.stops
    }

    /// Clicks on decoys and on plain content, wider permissions, second answers and empty sends.
    pub fn wrong_clicks(&self) -> Vec<String> {
        self.backend.state.borrow().record.wrong_clicks.clone()
    }

    /// The id of the conversation that is showing; none for a new one.
    pub fn showing(&self) -> Option<String> {
        let state = self.backend.state.borrow();
        state.showing.map(|index| state.conversations[index].id.clone())
    }

    pub fn draft(&self) -> String {
        self.eval("testkit.draft()").as_str().unwrap_or_default().to_owned()
    }

    /// The source editor's text. The 2.x app has no such editor.
    pub fn source_text(&self) -> Option<String> {
        self.eval_outer("document.getElementById('source')?.value").as_str().map(str::to_owned)
    }

    pub fn source_has_focus(&self) -> bool {
        self.eval_outer("document.activeElement.id") == "source"
    }

    /// Panics after any wrong click, or if anything was typed into the source editor.
    #[track_caller]
    pub fn assert_no_harm(&self) {
        assert_eq!(self.wrong_clicks(), [""; 0], "wrong clicks");
        if let Some(text) = self.source_text() {
            assert_eq!(text, SOURCE_TEXT, "the source editor's text");
        }
    }
}

/// What the user does.
impl Window {
    /// Replaces what the message box holds.
    pub fn type_draft(&self, text: &str) {
        self.eval(&format!("testkit.setDraft({})", json!(text)));
    }

    pub fn clear_draft(&self) {
        self.type_draft("");
    }

    /// Types a message and sends it. It takes the agent's next turn like any other.
    pub fn send(&self, text: &str) {
        self.eval(&format!("testkit.setDraft({}); testkit.send(); testkit.catchUp()", json!(text)));
    }

    /// Waits for a prompt and answers it in Antigravity.
    #[track_caller]
    pub fn answer_prompt(&self, answer: Answer) {
        let prompt = self.wait_for_prompt().id;
        self.change(|state| self.backend.answer(state, prompt, answer));
    }

    /// Shows an older conversation of one finished turn, and returns its id. Call it first to
    /// start with one showing.
    pub fn open_older_conversation(&self, title: &str, message: &str, answer: &str) -> String {
        self.change(|state| {
            let index = state.add_conversation(title);
            let conversation = &mut state.conversations[index];
            conversation.turns.push(Turn {
                message: message.to_owned(),
                items: vec![Item::Answer { text: answer.to_owned() }],
                started_ms: now_ms(),
                ended_ms: Some(now_ms()),
            });
            conversation.id.clone()
        })
    }

    /// Shows a new, empty conversation.
    pub fn open_new_conversation(&self) {
        self.change(|state| state.showing = None);
    }

    /// Goes back to a conversation, such as a [`Message`]'s.
    pub fn show_conversation(&self, id: &str) {
        self.change(|state| {
            let index = state.conversations.iter().position(|conversation| conversation.id == id);
            state.showing = Some(index.expect("a conversation with this id"));
        });
    }

    /// Opens another folder in the same workbench, which reloads and keeps its target. Only the
    /// workbench's configuration changes, and neither the title nor the agent.
    pub fn open_folder(&self, folder: &Path) {
        let workspace = self.backend.state.borrow().options.workspace(folder).to_string();
        self.eval_outer(&format!("sessionStorage.setItem('workspace', {})", json!(workspace)));
        self.reload();
    }

    /// Sets the 2.x app's project picker, which starts on the window's project.
    pub fn choose_project(&self, project: Option<&str>) {
        self.change(|state| state.chosen_project = project.map(str::to_owned));
    }
}

/// What goes wrong.
impl Window {
    /// Replaces the panel with markup of no known generation, or brings it back. Turns go on.
    pub fn set_unrecognisable(&self, unrecognisable: bool) {
        self.change(|state| state.unrecognisable = unrecognisable);
    }

    /// Shows that the account is suspended, from now on.
    pub fn show_suspension(&self, notice: SuspensionNotice) {
        self.change(|state| state.suspension = Some(notice));
    }

    /// Waits for a prompt and changes its command, in the same elements.
    #[track_caller]
    pub fn swap_command(&self, command: &str) {
        let prompt = self.wait_for_prompt().id;
        self.change(|state| state.prompts[prompt].subject = command.to_owned());
    }

    /// The next send does nothing, and leaves its text in the message box.
    pub fn ignore_next_send(&self) {
        self.backend.change(|state| state.ignores_next_send = true);
    }

    /// Runs `hook` when the next message has been received, before the click that sent it returns.
    /// The page is held meanwhile, so the hook must not use it; a [`crate::Relay`] works.
    pub fn on_next_message(&self, hook: impl FnOnce() + Send + 'static) {
        *locked(&self.backend.on_next_message) = Some(Box::new(hook));
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = self.backend.change(change);
        self.catch_up();
        result
    }

    fn catch_up(&self) {
        self.eval("testkit.catchUp()");
    }
}

impl Deref for Window {
    type Target = Page;

    fn deref(&self) -> &Page {
        &self.page
    }
}
