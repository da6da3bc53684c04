//! What a panel shows at one moment. `page/read.js` has the other end.

use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::permission;
use super::window::Host;
use crate::Request;

/// The four designs of the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub enum Generation {
    // A same-origin frame in `workbench.html`, in the IDE before 1.18.3.
    A,
    // Part of `workbench.html` from IDE 1.18.3, or the 1.x Agent Manager's own page.
    B,
    // The 2.x app's page on loopback, at `/` or `/c/<id>`.
    C,
    // A frame that `agy --hub` serves with `extensionView=true`, from IDE 2.6 and in VS Code.
    D,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PanelState {
    Idle,
    Busy,
    /// The turn is over, but tasks or subagents still run.
    Background,
    Approval,
    Plan,
    Question,
    Quota,
    Error,
    #[default]
    Unknown,
}

/// The default is a window with no panel that we know.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct PanelSnapshot {
    #[serde(rename = "layout", deserialize_with = "generation_of_layout")]
    pub generation: Option<Generation>,
    /// It has an editor and a send control.
    pub ready: bool,
    /// A turn is under way, which it also is while a prompt waits.
    pub working: bool,
    pub place: ShownConversation,
    /// Lets an action check that `place` is still the same.
    pub place_key: String,
    /// The start of what is in the editor.
    pub draft: Option<String>,
    /// The agent's last text in the latest turn, finished or not.
    pub answer: Option<String>,
    /// Its last thinking in the latest turn. Some versions show that only while it is unfolded.
    pub thought: Option<String>,
    /// Changes when the latest turn shows something new. Empty while it shows nothing.
    pub progress: String,
    pub last_step: Option<String>,
    pub trouble: Option<Trouble>,
    /// If set, `trouble` has its words.
    pub suspension: Option<SuspensionNotice>,
    pub background: Background,
    pub offers: Vec<Offer>,
}

/// Which conversation is showing, as far as the panel tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct ShownConversation {
    pub id: Option<String>,
    pub title: Option<String>,
    /// The project that a new conversation of the 2.x app would start in.
    pub project: Option<String>,
    /// The app lists more than one project of that name.
    pub project_has_namesake: bool,
    /// The start of each user message that is loaded, oldest first.
    pub messages: Vec<String>,
    /// The last of `messages` opened the latest turn, with nothing unloaded after it.
    pub opener_shown: bool,
    pub blank: bool,
}

/// The error that ended the latest turn.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Trouble {
    pub quota: bool,
    pub text: String,
}

/// Where the panel says that Google has suspended the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuspensionNotice {
    /// As the end of the latest turn, which stays in its conversation after an appeal.
    InTurn,
    /// Beside the conversation, or in its place.
    Notice,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Background {
    /// Each running task's command; empty text where it is not shown.
    pub tasks: Vec<String>,
    pub subagents: bool,
    /// A subagent or a folded step waits for a person, with its prompt out of view.
    pub blocked: bool,
}

/// Something that waits for a click.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Offer {
    pub kind: OfferKind,
    /// All that a decision rests on. The click checks it again.
    pub key: String,
    pub title: String,
    pub target: Option<String>,
    pub folder: Option<String>,
    /// It has a control that allows this once.
    pub can_allow: bool,
    /// It was answered, and has not gone yet.
    pub clicked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OfferKind {
    Permission,
    Question,
    Plan,
    Edits,
    Retry,
}

impl Offer {
    /// What a permission is for.
    pub fn request(&self) -> Request {
        permission::classify(&self.title, self.target.as_deref(), self.folder.as_deref())
    }
}

impl PanelSnapshot {
    pub fn state(&self) -> PanelState {
        match self.turn_state() {
            PanelState::Idle | PanelState::Background | PanelState::Busy
                if self.background.blocked =>
            {
                PanelState::Approval
            }
            state => state,
        }
    }

    /// The state of the conversation's own turn, whatever a blocked subagent needs.
    pub fn turn_state(&self) -> PanelState {
        let answered = self.offers.iter().any(|o| o.clicked && o.kind != OfferKind::Edits);
        if self.offer(OfferKind::Permission).is_some() {
            PanelState::Approval
        } else if self.offer(OfferKind::Question).is_some() {
            PanelState::Question
        } else if self.offer(OfferKind::Plan).is_some() {
            PanelState::Plan
        } else if self.working || answered {
            PanelState::Busy
        } else if let Some(trouble) = &self.trouble {
            if trouble.quota { PanelState::Quota } else { PanelState::Error }
        } else if !self.ready {
            PanelState::Unknown
        } else if self.background.subagents || !self.background.tasks.is_empty() {
            PanelState::Background
        } else {
            PanelState::Idle
        }
    }

    /// Whether the account is suspended now, whichever conversation a prompt would go to.
    pub fn is_account_suspended(&self) -> bool {
        self.suspension == Some(SuspensionNotice::Notice) && (self.place.blank || !self.ready)
    }

    /// The offer of this kind that has not been answered.
    pub fn offer(&self, kind: OfferKind) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.kind == kind && !offer.clicked)
    }

    /// The latest turn's answer, once the agent has stopped adding to it.
    pub fn final_answer(&self) -> Option<&str> {
        use PanelState::{Background, Idle, Plan};
        match self.turn_state() {
            Idle | Background | Plan => self.answer.as_deref(),
            _ => None,
        }
    }

    /// C and D share their markup, and the 1.x Manager has B's without the side panel.
    pub(super) fn hosted_by(mut self, host: Host) -> Self {
        match host {
            Host::Frame => self.generation = Some(Generation::D),
            Host::Manager => self.generation = Some(Generation::B),
            Host::Workbench | Host::App => {}
        }
        self
    }
}

fn generation_of_layout<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<Generation>, D::Error> {
    Ok(Some(match String::deserialize(from)?.as_str() {
        "frame" => Generation::A,
        "side" => Generation::B,
        _ => Generation::C,
    }))
}

pub fn unknown_panel(window_title: &str) -> Problem {
    Problem::new(
        Code::UnknownPanel,
        format!("The window \"{window_title}\" shows no agent panel that Perigee knows."),
        "Open the panel there (Cmd/Ctrl+L). If it is open, Antigravity has changed it: update Perigee, or see `perigee doctor`.",
    )
}
