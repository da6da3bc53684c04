//! `/loop`: a headless run that an editor starts and follows. It has a process of its own, and so
//! outlives the editor.

use std::collections::HashSet;
use std::time::Duration;

use perigee_acp::bridge::Chat;
use perigee_base::markdown::inline;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::approvals::ApprovalState;
use crate::runs::{AgentKind, Run, RunRequest, RunStatus, Until, excerpt, words};
use crate::{Code, Perigee, Result};

const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

pub async fn from_editor(perigee: &Perigee, task: &str, chat: &Chat, trace: bool) -> Result<()> {
    // A session's model may be one that `agy` has dropped since.
    let models = perigee.agy().await?.models;
    let model = chat.model.as_ref().and_then(|name| crate::runs::AgyModel::find(&models, name));
    let request = RunRequest {
        task: task.into(),
        dir: chat.dir.clone(),
        agent: AgentKind::Agy,
        model: model.map(|model| model.id.clone()),
        ..RunRequest::default()
    };
    let run = match perigee.create_run(request.clone()).await {
        Err(problem) if problem.code == Code::NoCheck => {
            perigee.create_run(RunRequest { until: Until::Done, ..request }).await?
        }
        created => created?,
    };
    let id = &run.id;
    perigee.launch(id, trace).await?;
    let until = inline(&words::condition(&run).replace('`', "\""));
    chat.say(&format!("Run {id} works until {until}. It goes on if you close the editor.\n\n"));
    for line in perigee.taken_from_project(id)? {
        chat.say(&format!("{}\n\n", inline(line.trim())));
    }
    for warning in &run.warnings {
        chat.say(&format!("> {}\n\n", inline(warning)));
    }

    let (mut told, mut asked, mut seen) = (HashSet::new(), HashSet::new(), None);
    loop {
        let summary = perigee.run_summary(id)?;
        let is_live = summary.status.is_live();
        let before = seen.replace(summary.clone());
        if before.as_ref() != Some(&summary) {
            let run =
                perigee.run_from(id, before.map_or(0, |it| it.iterations.saturating_sub(1)))?;
            for line in progress(&run).filter(|line| told.insert(line.clone())) {
                chat.say(&format!("- {}\n", inline(&line)));
            }
            let pending = run
                .approvals
                .iter()
                .filter(|it| it.state == ApprovalState::Pending && it.answerable);
            for approval in pending.filter(|approval| asked.insert(approval.id)) {
                let (perigee, number) = (perigee.clone(), approval.id);
                let title = format!("{} ({})", excerpt(&approval.subject, 2000), approval.reason);
                chat.ask(&format!("{id}-{number}"), &title, move |allow| {
                    drop(spawn_blocking(move || perigee.answer(number, allow)))
                });
            }
        }
        if !is_live {
            chat.say(&format!(
                "\n{}",
                perigee.receipt(id).await?.to_markdown(&perigee.folders().home)
            ));
            return Ok(());
        } else if chat.is_cancelled() {
            perigee.cancel(id).await?;
        }
        sleep(BETWEEN_LOOKS).await;
    }
}

/// What has happened in the run's history, a line each.
fn progress(run: &Run) -> impl Iterator<Item = String> {
    let iterations = run.history.iter().flat_map(|it| {
        let check = it.check.as_ref().map_or("did not run".into(), words::verdict);
        let changes = words::changes(it.work.as_ref());
        let ended = it
            .ended_at
            .map(|_| format!("Iteration {}: the check {check}. Changes: {changes}.", it.number));
        [format!("Iteration {} has begun.", it.number)].into_iter().chain(ended)
    });
    let is_held_up = matches!(run.summary.status, RunStatus::Waiting | RunStatus::Paused);
    iterations.chain(is_held_up.then(|| run.summary.activity.clone()))
}
