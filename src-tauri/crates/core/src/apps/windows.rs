//! Antigravity's windows, and what each one's panel shows.

use std::path::{Path, PathBuf};

use futures::future::join_all;
use perigee_antigravity::panel::{self, OfferKind, Panel, PanelSnapshot, Window};
use perigee_antigravity::{Endpoint, Request, app, suspension};
use perigee_ralph::run::ledger;
use serde::Serialize;
use ts_rs::TS;

use crate::apps::{Generation, PanelState};
use crate::runs::RunSummary;
use crate::runs::projects::project_folder;
use crate::{Perigee, Problem, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct WindowStatus {
    pub id: String,
    pub port: u16,
    pub title: String,
    /// The folders that it has open, if it says.
    pub folders: Vec<PathBuf>,
    pub generation: Option<Generation>,
    pub state: PanelState,
    /// The command that awaits approval, if it is in view.
    pub command: Option<String>,
    /// The latest turn's answer, once that turn is over.
    pub last_answer: Option<String>,
    /// What else the state is about: an error, a question, or a request that is no command.
    pub detail: Option<String>,
    /// The editor holds text that the user has not sent.
    pub draft: bool,
    /// Where its files are, if not on this machine.
    pub remote: Option<String>,
    /// The run that is in charge of it.
    pub run: Option<String>,
    /// Why no run can work in it: its state is unknown, or the account is suspended.
    pub problem: Option<Problem>,
}

impl Perigee {
    /// The windows behind `port`, or behind every port of Antigravity's that is found.
    pub async fn windows(&self, port: Option<u16>) -> Result<Vec<WindowStatus>> {
        let windows = self.find_windows(port).await?;
        join_all(windows.iter().map(|window| self.status_of(window))).await.into_iter().collect()
    }

    /// The window that a run in `dir` would choose.
    pub async fn window_for(&self, dir: &Path) -> Result<WindowStatus> {
        let dir = project_folder(self.folders(), dir)?;
        self.status_of(panel::choose(&self.find_windows(None).await?, &dir)?).await
    }

    pub(crate) async fn find_windows(&self, port: Option<u16>) -> Result<Vec<Window>> {
        let endpoints = match port {
            Some(port) => vec![Endpoint::at(port).await?],
            None => app::discover(self.folders(), &self.settings()?.antigravity).await?,
        };
        let (found, failed): (Vec<_>, Vec<_>) =
            join_all(endpoints.iter().map(|it| panel::windows(it, self.folders())))
                .await
                .into_iter()
                .partition(Result::is_ok);
        // One product that hangs does not hide the other.
        let lists = if found.is_empty() { failed } else { found };
        let mut windows = lists.into_iter().collect::<Result<Vec<_>>>()?.concat();
        for window in &mut windows {
            if let Some(server_port) = window.app_server_port() {
                // A run must find its window even while the settings are broken.
                let settings = self.settings().unwrap_or_default().antigravity;
                window.remote = app::remote_of_app(self.folders(), &settings, server_port);
            }
        }
        Ok(windows)
    }

    pub(crate) async fn status_of(&self, window: &Window) -> Result<WindowStatus> {
        let (reading, problem) = match async { Panel::attach(window).await?.read().await }.await {
            Ok(reading) => (reading, None),
            Err(problem) => (PanelSnapshot::default(), Some(problem)),
        };
        let state = reading.state();
        let request = reading.offer(OfferKind::Permission).map(|offer| offer.request());
        let (command, other_request) = match request {
            Some(Request::Command { command, .. }) => (Some(command), None),
            other => (None, other.map(|request| request.subject().to_owned())),
        };
        let detail = other_request
            .or_else(|| reading.offer(OfferKind::Question).map(|offer| offer.title.clone()))
            .or_else(|| reading.trouble.as_ref().map(|trouble| trouble.text.clone()))
            .or_else(|| {
                reading.background.blocked.then(|| {
                    "A request is waiting in a part of the conversation that is not showing.".into()
                })
            });
        let unknown = (state == PanelState::Unknown).then(|| panel::unknown_panel(&window.title));
        let suspended = reading.is_account_suspended().then(suspension::problem);
        Ok(WindowStatus {
            id: window.id.clone(),
            port: window.endpoint.port,
            title: window.title.clone(),
            folders: window.folders().to_vec(),
            generation: reading.generation,
            state,
            command,
            last_answer: reading.final_answer().map(str::to_owned),
            detail,
            draft: reading.draft.is_some(),
            remote: window.remote.clone(),
            run: self.run_in(&window.id)?.map(|run| run.id),
            problem: problem.or(unknown).or(suspended),
        })
    }

    pub(crate) fn run_in(&self, window_id: &str) -> Result<Option<RunSummary>> {
        let mut live = ledger::live(self.store())?.into_iter();
        Ok(live
            .find(|run| run.spec.agent.window().is_some_and(|window| window.id == window_id))
            .map(|run| run.summary))
    }
}
