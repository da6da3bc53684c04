//! The one API under the tray app and the command line. It joins the jobs, and does their I/O.

mod accept;
mod agents;
mod approval_queue;
mod apps;
mod bridge;
mod cost;
pub mod display;
mod doctor;
mod export;
pub mod history;
pub mod hook;
pub mod install;
mod plugin;
mod preferences;
mod projects;
pub mod quota;
mod receipt;
mod recording;
mod runs;
mod shadow;
mod shim;
mod sign_in;
mod traces;
pub mod tray;
mod undo;
mod unreadable;
mod watch;
mod windows;

pub use agents::{AccountRisk, AgentInfo, AgyModel, RunDefaults};
pub use apps::{AppStatus, RelaunchPlan, RelaunchRequest, TraceMode};
pub use bridge::{BridgeRequest, BridgeSession, bridge};
pub use doctor::{Diagnosis, DoctorCheck, Health, bug_report, doctor};
pub use export::{ExportRequest, Exported};
pub use perigee_antigravity::app::Product;
pub use perigee_antigravity::panel::{Generation, PanelState};
pub use perigee_base::git::uncommitted;
pub use perigee_base::settings::{MAX_ITERATIONS, Shortcuts, SignIn};
pub use perigee_base::words::excerpt;
pub use perigee_base::{Code, Folders, Os, Problem, Result, Settings, files, locked, process};
use perigee_base::{Store, logs};
pub use perigee_checkpoints::{FileDiff, UndoPlan, UndoRequest};
pub use perigee_policy::{Decision, Verdict};
pub use perigee_quota::plugin::{OriginalPlugin, PartState, PluginStatus};
pub use perigee_ralph::approval::{Approval, ApprovalKind, ApprovalState, Decider};
pub use perigee_ralph::check::{CheckResult, CheckStatus};
pub use perigee_ralph::detect::{Commands, Suggestion, SuggestionKind};
pub use perigee_ralph::run::{
    AgentKind, Cost, IfPassing, Iteration, Note, Outcome, QuotaUse, Run, RunStatus, RunSummary,
    Until, Work,
};
pub use perigee_ralph::tasks::Task;
pub use perigee_ralph::verify::Finding;
pub use perigee_trace::file::{
    Destination, Export, ListedTrace, Listing, MaskKind, Masked, Refused, Trace,
};
pub use perigee_trace::recorder::Tally;
pub use perigee_trace::recorder::note::{Gap, Recording};
pub use perigee_trace::{Call, Flaw, Head, Overview};
pub use preferences::{Notice, Numbers};
pub use projects::{Project, check_command, detect};
pub use receipt::{Receipt, Typical, words};
pub use recording::{RecordRequest, record};
pub use runs::{Reach, RunRequest};
pub use shadow::{MendedShadows, Shadow, ShadowRequest, ShadowState, ShadowStatus};
pub use shim::enter_shim;
pub use traces::Traces;
pub use undo::Undo;
pub use watch::Watch;
pub use windows::WindowStatus;

/// Cheap to clone.
#[derive(Clone)]
pub struct Perigee {
    store: Store,
}

impl Perigee {
    /// Opens the user's store, and starts the log.
    pub fn open() -> Result<Self> {
        let folders = Folders::find()?;
        let store = Store::open(&folders)?;
        logs::start(&folders);
        Ok(Self { store })
    }

    #[cfg(test)]
    fn with_store(store: Store) -> Self {
        Self { store }
    }

    pub fn folders(&self) -> &Folders {
        self.store.folders()
    }

    fn store(&self) -> &Store {
        &self.store
    }
}
