//! What the guard does when the agent stops: it ends the turn, and has it checked where the user
//! has asked for that.

use perigee_antigravity::conversation::TranscriptTail;
use perigee_antigravity::hooks::{HookEvent, HookInput, MOST_ROUNDS};
use perigee_base::redact;
use perigee_ralph::run::TurnVerdict;
use tokio::time::Instant;

use super::check_process::{CheckProcess, CheckRequest};
use super::journal::{self, Happening, Journal};
use super::model_call::masked_prompt;
use super::project_turn::TurnSteps;
use super::recovery::recover;
use super::runtime::block_on;
use super::state::{Conversation, StoredVerdict};
use super::verified;
use crate::{Folders, Perigee, Result};

/// Returns what to tell the agent, if it is to go on.
pub fn handle(folders: &Folders, input: &HookInput) -> Result<Option<String>> {
    let deadline = Instant::now() + HookEvent::Stop.installed_timeout(&folders.home) * 9 / 10;
    let is_subagent = input.last_user_input.as_deref() == Some("");
    if is_subagent && !Conversation::exists(folders, &input.conversation_id) {
        return journal::note(folders, input, Happening::Stopped).map(|()| None);
    }
    block_on(async {
        let perigee = &Perigee::open_in(folders)?;
        let tail = TranscriptTail::read(&input.transcript_path);
        let mut sent_back = Vec::new();
        for check in end_turn(perigee, input, &tail).await? {
            let run = check.run.clone();
            if let Some(reason) = check.wait(folders, deadline).await {
                sent_back.push((run, reason));
            }
        }
        if sent_back.is_empty() {
            return Ok(None);
        }
        // The agent hears of its failures even if this fails. Its next model call tries again.
        if let Err(problem) = begin_round(perigee, input, &tail, &sent_back).await {
            tracing::warn!("The guard could not take a checkpoint: {problem}");
        }
        let reasons: Vec<_> = sent_back.into_iter().map(|(_, reason)| reason).collect();
        Ok(Some(reasons.join("\n\n")))
    })
}

/// Takes the checkpoints at the turn's end, and starts the checks that are due.
async fn end_turn(
    perigee: &Perigee,
    input: &HookInput,
    tail: &TranscriptTail,
) -> Result<Vec<CheckProcess>> {
    let folders = perigee.folders();
    let _lock = Conversation::lock(folders, &input.conversation_id).await?;
    let known = Conversation::load(folders, &input.conversation_id);
    let Some(mut state) = known.map_or_else(|| recover(perigee, input, None), |it| Ok(Some(it)))?
    else {
        return Ok(Vec::new());
    };
    state.prompts.note_transcript(tail);
    state.turn.expects_wake = !input.fully_idle;
    let typed = input.last_user_input.as_deref().or(tail.last_prompt().map(|(_, text)| text));
    if let (Some(typed), true) = (typed, input.fully_idle) {
        for project in &state.projects {
            redact::remember_project(&project.dir);
        }
        // The agent's reply may repeat them.
        redact::remember_secrets_in(typed);
        if state.turn.prompt.is_empty() {
            state.turn.prompt = masked_prompt(typed);
        }
    }

    let mut checks = Vec::new();
    for place in 0..state.projects.len() {
        match end_in(perigee, &mut state, place, input, tail).await {
            Ok(check) => checks.extend(check),
            Err(problem) if state.projects.len() > 1 => {
                tracing::warn!("The guard could not end a turn: {problem}");
            }
            Err(problem) => return state.save(folders).and(Err(problem)),
        }
    }
    state.save(folders)?;
    Ok(checks)
}

async fn end_in(
    perigee: &Perigee,
    Conversation { turn, projects, unmeasured, .. }: &mut Conversation,
    place: usize,
    input: &HookInput,
    tail: &TranscriptTail,
) -> Result<Option<CheckProcess>> {
    let folders = perigee.folders();
    let journal = Journal::of(folders, &projects[place].root);
    journal.create()?;
    journal.add(&input.conversation_id, Happening::Stopped)?;
    let Some(mut steps) = TurnSteps::take_up(perigee, turn, &mut projects[place], tail).await?
    else {
        return Ok(None);
    };
    if !steps.reopen_if_agent_went_on()? && !steps.project.is_open {
        return Ok(None);
    }
    if !input.fully_idle {
        if steps.note_tools()? {
            steps.look().await;
        }
        return Ok(None);
    }

    let terms = steps.project.terms.clone();
    let is_asked_for =
        terms.as_ref().is_some_and(|terms| terms.as_ref().map_or(true, |it| it.is_loop));
    let has_work = steps.close().await?;
    // The user who has typed the loop's command gets a verdict even if nothing has changed.
    let is_verdict_due = is_asked_for && input.is_normal_stop() && !steps.is_recorded()?;
    if !has_work && !is_verdict_due {
        return steps.forget_if_unrecorded().map(|()| None);
    }
    let verdict = match terms {
        None => TurnVerdict::not_checked("This turn can be undone. No check is set up for it."),
        Some(Err(problem)) => TurnVerdict::of_problem(problem),
        Some(Ok(_)) if !input.is_normal_stop() => {
            TurnVerdict::not_checked("The turn ended before the agent had finished.")
        }
        Some(Ok(terms))
            if !terms.is_loop && verified::find(folders, &steps.project.dir).is_none() =>
        {
            TurnVerdict::not_checked("Verifying was turned off during the turn.")
        }
        Some(Ok(_)) => {
            steps.record(unmeasured)?;
            let request = CheckRequest {
                run: steps.project.run.clone(),
                model: input.model_name.clone(),
                is_last_round: input.execution_num >= MOST_ROUNDS,
            };
            StoredVerdict::remove(folders, &request.run);
            drop(steps);
            return CheckProcess::start(folders, &request).map(Some);
        }
    };
    steps.record_unchecked(&verdict, unmeasured).await.map(|()| None)
}

/// Has the turn go on in each project whose check sends the agent back.
async fn begin_round(
    perigee: &Perigee,
    input: &HookInput,
    tail: &TranscriptTail,
    sent_back: &[(String, String)],
) -> Result<()> {
    let _lock = Conversation::lock(perigee.folders(), &input.conversation_id).await?;
    let Some(mut state) = Conversation::load(perigee.folders(), &input.conversation_id) else {
        return Ok(());
    };
    let mut result = Ok(());
    for project in &mut state.projects {
        if sent_back.iter().any(|(run, _)| *run == project.run) {
            project.is_provisional = true;
            project.journal_recorded = Journal::of(perigee.folders(), &project.root).size();
            if let Some(mut steps) = TurnSteps::take_up(perigee, &state.turn, project, tail).await?
            {
                result = result.and(steps.reopen().await);
            }
        }
    }
    state.save(perigee.folders()).and(result)
}
