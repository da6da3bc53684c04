//! What the guard does before a model call: it begins a turn, has one go on, or looks at the files.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::conversation::TranscriptTail;
use perigee_antigravity::hooks::{HookEvent, HookInput};
use perigee_base::project_folder::is_too_wide;
use perigee_base::{redact, words};
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::run::{AgentSpec, Sent, Step, conversations, ledger};
use tokio::time::{Instant, timeout};

use super::journal::{self, Happening, Journal};
use super::project_turn::{TurnSteps, lock_run};
use super::recovery::{first_step_of_previous_turn, recover};
use super::runtime::block_on;
use super::state::{Conversation, ProjectTurn, StoredVerdict, Turn};
use super::terms::CheckTerms;
use super::tool_runs::call_of;
use super::workspaces::{self, Project};
use super::{prompts, skipped, upkeep, verified};
use crate::{Folders, Perigee, Result};

/// Of a longer prompt, the run keeps the start.
const MOST_PROMPT_CHARS: usize = 10_000;

pub fn before(folders: &Folders, input: &HookInput) -> Result<()> {
    let note_call = || journal::note(folders, input, Happening::ModelCall(input.initial_num_steps));
    let known = Conversation::load(folders, &input.conversation_id);
    if input.invocation_num > 0 {
        note_call()?;
        if !known.is_some_and(|it| it.projects.iter().any(|project| needs_step(folders, project))) {
            return Ok(());
        }
    }
    let tail = TranscriptTail::read(&input.transcript_path);
    if !Conversation::exists(folders, &input.conversation_id) && prompts::is_subagent(input, &tail)
    {
        return note_call();
    }
    let deadline =
        Instant::now() + HookEvent::PreInvocation.installed_timeout(&folders.home) * 3 / 4;
    block_on(async {
        let perigee = &Perigee::open_in(folders)?;
        let _lock = Conversation::lock(folders, &input.conversation_id).await?;
        let known = Conversation::load(folders, &input.conversation_id);
        let is_first = known.is_none();
        let mut state = match known {
            Some(state) => state,
            None => {
                recover(perigee, input, first_step_of_previous_turn(&tail))?.unwrap_or_default()
            }
        };
        let mut prompt = None;
        if input.invocation_num == 0 {
            let expects_wake = std::mem::take(&mut state.turn.expects_wake);
            prompt =
                state.prompts.new_prompt(input, &tail, expects_wake).or(is_first.then(String::new));
            if prompt.is_none() {
                note_call()?;
            }
        }
        let done = match prompt {
            Some(prompt) => {
                let begun = begin_turn(perigee, &mut state, input, &tail, &prompt, deadline).await;
                state.turn.has_failed_to_begin = begun.is_err() && state.projects.is_empty();
                begun
            }
            None => go_on(perigee, &mut state, &tail).await,
        };
        state.save(folders).and(done)
    })
}

/// Whether the turn has ended or a tool may have written. If not, the hook needs no store.
fn needs_step(folders: &Folders, project: &ProjectTurn) -> bool {
    let has_written = || {
        let news = Journal::of(folders, &project.root).entries(project.journal_looked, u64::MAX);
        news.iter().filter_map(call_of).any(|call| call.effect != FileEffect::Nothing)
    };
    !project.is_open || (Timestamp::now() >= project.next_look_at && has_written())
}

async fn go_on(perigee: &Perigee, state: &mut Conversation, tail: &TranscriptTail) -> Result<()> {
    for project in &mut state.projects {
        if !needs_step(perigee.folders(), project) {
            continue;
        }
        project.journal_looked = Journal::of(perigee.folders(), &project.root).size();
        let Some(mut steps) = TurnSteps::take_up(perigee, &state.turn, project, tail).await? else {
            continue;
        };
        // An undo ends the span of a turn that is open.
        if !(steps.project.is_open && steps.reopen_if_agent_went_on()?) {
            steps.reopen().await?;
        } else if steps.note_tools()? {
            steps.look().await;
        }
    }
    Ok(())
}

async fn begin_turn(
    perigee: &Perigee,
    state: &mut Conversation,
    input: &HookInput,
    tail: &TranscriptTail,
    prompt: &str,
    deadline: Instant,
) -> Result<()> {
    let folders = perigee.folders();
    // What fails for one project or for the last turn must not leave the rest unguarded.
    let mut result = upkeep::abandon_open_turns(perigee, state, tail).await;
    state.projects.clear();

    let verified_dirs: Vec<PathBuf> =
        verified::load(folders).into_iter().map(|it| it.dir).collect();
    let projects = workspaces::projects(&input.workspace_paths, &verified_dirs, &folders.home);
    let is_driven = is_driven(perigee, &state.turn, input, prompt, &projects)?;
    for project in &projects {
        redact::remember_project(&project.dir);
    }
    state.turn = Turn {
        conversation: input.conversation_id.clone(),
        client: input.client(),
        transcript: input.transcript_path.clone(),
        prompt: masked_prompt(prompt),
        started_at: Timestamp::now(),
        first_step: input.initial_num_steps,
        is_driven,
        ..Turn::default()
    };
    if is_driven {
        return result;
    }

    let count = projects.len() as u32;
    for (done, project) in (0..).zip(projects) {
        if is_too_wide(&project.dir, &folders.home) {
            let reason = "It is your home folder or holds far more than a project.";
            result = result.and(skipped::add(folders, &project.dir, reason));
        } else if skipped::has(folders, &project.dir) {
            state.turn.has_too_large_project = true;
        } else {
            let share = deadline.saturating_duration_since(Instant::now()) / (count - done);
            match begin_in(perigee, &state.turn, project, prompt, share).await {
                Ok(Some(begun)) => state.projects.push(begun),
                Ok(None) => state.turn.has_too_large_project = true,
                Err(problem) => result = result.and(Err(problem)),
            }
        }
    }
    upkeep::start_tidying_if_due(folders);
    result
}

pub fn masked_prompt(prompt: &str) -> String {
    redact::secrets(prompt).chars().take(MOST_PROMPT_CHARS).collect()
}

/// Whether a run drives the conversation. Where the prompt's text is not known, any run that is
/// waiting for its agent in the same folder may have sent it.
fn is_driven(
    perigee: &Perigee,
    last: &Turn,
    input: &HookInput,
    prompt: &str,
    projects: &[Project],
) -> Result<bool> {
    if Sent::is_marked(prompt) {
        return Ok(true);
    }
    for run in ledger::live(perigee.store())? {
        let dir = &run.spec.dir;
        let is_here = projects.iter().any(|it| it.dir.starts_with(dir) || dir.starts_with(&it.dir));
        let may_be_its = last.is_driven || (prompt.is_empty() && run.progress.step == Step::Turn);
        let is_its = run.progress.conversation.id.as_ref() == Some(&input.conversation_id);
        if !run.spec.agent.is_conversation() && (is_its || (is_here && may_be_its)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes the checkpoint at a turn's start. `None` if that takes longer than `time`, which turns the
/// guard off for the project.
async fn begin_in(
    perigee: &Perigee,
    turn: &Turn,
    Project { root, dir }: Project,
    prompt: &str,
    time: std::time::Duration,
) -> Result<Option<ProjectTurn>> {
    let (store, folders) = (perigee.store(), perigee.folders());
    let earlier = conversations::runs_of(store, &turn.conversation)?
        .into_iter()
        .find(|run| run.spec.dir == dir);
    let (run, last_iteration) = match earlier {
        Some(record) => (record.summary.id, record.progress.iteration),
        None => {
            let agent =
                AgentSpec::Conversation { id: turn.conversation.clone(), client: turn.client };
            (conversations::create(store, &dir, agent)?, 0)
        }
    };
    let _lock = lock_run(perigee, &run).await?;
    StoredVerdict::remove(folders, &run);
    let (since, iteration) = (Timestamp::now(), last_iteration + 1);
    let checkpointing = async {
        let checkpoints = Checkpoints::open(store, &run, &dir).await?;
        checkpoints.settle().await?;
        checkpoints.begin(iteration, Author::Agent).await?;
        checkpoints.update_tools(&[], &[])?;
        Result::Ok(checkpoints)
    };
    let Ok(checkpoints) = timeout(time, checkpointing).await else {
        let reason = format!(
            "It is too large: a checkpoint took more than {}. Have git ignore what is not source, then turn the guard on again.",
            words::span(time)
        );
        return skipped::add(folders, &dir, &reason).map(|()| None);
    };
    let checkpoints = checkpoints?;
    let terms = CheckTerms::of_turn(perigee, &dir, prompt).await;
    if let Some(Ok(terms)) = &terms {
        terms.note_installed_runners(store, &run, last_iteration, &checkpoints)?;
    }
    let journal_start =
        Journal::of(folders, &root).start_turn(&turn.conversation, turn.first_step)?;
    Ok(Some(ProjectTurn {
        root,
        dir,
        run,
        iteration,
        terms,
        journal_start,
        journal_looked: journal_start,
        is_open: true,
        since,
        ..ProjectTurn::default()
    }))
}
