//! The reasons not to allow something, and their wording.

use perigee_base::redact;

use super::syntax::{MAX_LENGTH, Unreadable};
use super::verdict::{MAX_QUOTED, quote};
use super::{Decision, Verdict};

/// A reason not to allow a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Danger {
    DenyRule(String),
    AskRule(String),
    Protected(String),

    Deletes,
    Overwrites(String),
    DestroysData,
    ScriptName(String),
    Discards,
    WritesOutside(String),
    WritesGit(String),
    RunsOutside(String),
    ChangesMachine,
    RewritesHistory,
    Publishes,
    ReachesMachine,
    Privilege,
    Credentials(String),
    ShowsSecrets,
    RunsDownload,
    InlineCode(String),
    Kills,
    ChangesPerigee,
    UnknownTarget,

    ReadsOutside,
    RemoteUrl,
    McpTool,
    RunsWorkflow,
    UnknownRequest,

    Unreadable(Unreadable),
    TooLong,
    UnknownProgram,
    Unlisted,
}

impl Danger {
    /// Whether it says only that the command was not understood or not recognised.
    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::Unreadable(Unreadable::Syntax) | Self::UnknownProgram | Self::Unlisted)
    }

    /// Whether it reaches no further than the container in which it happens.
    pub fn stays_in_container(&self) -> bool {
        matches!(
            self,
            Self::RunsOutside(_)
                | Self::UnknownTarget
                | Self::ChangesMachine
                | Self::Privilege
                | Self::Kills
        )
    }

    /// Of several dangers, the first with the highest rank is reported.
    pub fn rank(&self) -> u8 {
        match self {
            _ if self.denies() => 3,
            Self::Unlisted => 0,
            _ if self.is_doubt() => 1,
            _ => 2,
        }
    }

    pub fn verdict(&self, part: &str) -> Verdict {
        let decision = if self.denies() { Decision::Deny } else { Decision::Ask };
        // A secret that is cut off could no longer be recognised in a log.
        let part = if part.len() > MAX_QUOTED { &*redact::secrets(part) } else { part };
        Verdict { decision, reason: format!("{} {}.", quote(part), self.predicate()) }
    }

    fn denies(&self) -> bool {
        matches!(self, Self::DenyRule(_) | Self::Protected(_))
    }

    fn predicate(&self) -> String {
        match self {
            Self::DenyRule(rule) => format!("matches your deny rule {}", quote(rule)),
            Self::AskRule(rule) => format!("matches your ask rule {}", quote(rule)),
            Self::Protected(path) => format!("would change {}, which is protected", quote(path)),
            Self::Deletes => "deletes files other than build output and what this run made".into(),
            Self::Overwrites(path) => format!("empties or overwrites {}", quote(path)),
            Self::DestroysData => "can destroy data in a database or a service".into(),
            Self::ScriptName(word) => format!("runs a script whose name says {}", quote(word)),
            Self::Discards => "discards work that git may not be able to bring back".into(),
            Self::WritesOutside(path) => format!("writes outside the project, to {}", quote(path)),
            Self::WritesGit(path) => format!("writes to git's own files, at {}", quote(path)),
            Self::RunsOutside(path) => format!("would run outside the project, in {}", quote(path)),
            Self::ChangesMachine => "installs or changes something outside the project".into(),
            Self::RewritesHistory => "rewrites or removes git history".into(),
            Self::Publishes => "publishes, uploads or changes something on a server".into(),
            Self::ReachesMachine => "connects to another machine".into(),
            Self::Privilege => "runs with administrator privileges".into(),
            Self::Credentials(name) => {
                format!("touches {}, which may hold credentials", quote(name))
            }
            Self::ShowsSecrets => "can show or change credentials".into(),
            Self::RunsDownload => "runs code that was just downloaded".into(),
            Self::InlineCode(call) => {
                format!("has code that can change files or run programs, at {}", quote(call))
            }
            Self::Kills => "stops processes or the machine".into(),
            Self::ChangesPerigee => "changes Perigee's own settings or approvals".into(),
            Self::UnknownTarget => "writes to a place that is not known until it runs".into(),
            Self::ReadsOutside => "is outside the project".into(),
            Self::RemoteUrl => "is not an address that your level or rules allow".into(),
            Self::McpTool => "is an MCP tool that no rule of yours allows".into(),
            Self::RunsWorkflow => "runs a script whose actions Perigee cannot see".into(),
            Self::UnknownRequest => "is not a request that Perigee can judge".into(),
            Self::Unreadable(Unreadable::Syntax) => "could not be parsed".into(),
            Self::Unreadable(Unreadable::TooComplex) => {
                "nests too deeply or expands too far to be judged".into()
            }
            Self::TooLong => format!("is longer than the limit of {} KiB", MAX_LENGTH / 1024),
            Self::UnknownProgram => "runs a program or code that is not known until it runs".into(),
            Self::Unlisted => "is not on the strict level's allow-list".into(),
        }
    }
}
