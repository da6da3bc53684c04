//! `loop`: listing and steering runs.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use perigee_core::runs::Reach;
use perigee_core::{Code, Perigee, Problem, Result};
use serde_json::json;

use crate::account_risk::Agreement;
use crate::output::Output;
use crate::start::{self, Start};
use crate::{commit, receipt, resume, review, run_list, undo, watch, wording};

#[derive(Subcommand)]
pub enum Command {
    /// Prompt the agent, run the check, feed failures back, and repeat. Exits 0 only if it passed
    #[command(after_help = "Examples:\n  perigee loop start \"Make the tests pass\"\n  \
        perigee loop start \"Fix the type errors\" --check 'npx tsc --noEmit' --detach")]
    Start(Box<Start>),
    /// Start a new run with the same task and options as an earlier one
    #[command(after_help = "Example:\n  perigee loop again 3f9a1c")]
    Again {
        #[command(flatten)]
        id: Id,
        /// Leave the run going in the background
        #[arg(long)]
        detach: bool,
        #[command(flatten)]
        agreement: Agreement,
    },
    /// List the runs, newest first
    #[command(
        after_help = "Examples:\n  perigee loop list\n  perigee loop list cart --status passed"
    )]
    List(run_list::Filter),
    /// Delete runs with their checkpoints. Your files and branches stay
    #[command(after_help = "Example:\n  perigee loop delete 3f9a1c 77b0e2")]
    Delete(run_list::Deletion),
    /// Follow a run's plan, thoughts and tool calls live. Ctrl-C does not stop the run
    #[command(after_help = "Examples:\n  perigee loop watch\n  perigee loop watch 3f9a1c --json")]
    Watch(Id),
    /// Show a run's receipt: each iteration, how it was verified, and what it cost
    #[command(after_help = "Examples:\n  perigee loop show 3f9a1c\n  perigee loop show --markdown")]
    Show {
        #[command(flatten)]
        id: Id,
        /// Print as Markdown, for a pull request
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
    },
    /// Show what the agent changed, in one iteration or in all
    #[command(after_help = "Examples:\n  perigee loop diff --stat\n  perigee loop diff 3f9a1c 2")]
    Diff {
        #[command(flatten)]
        id: Id,
        /// [default: the whole run]
        iteration: Option<u32>,
        /// Show the verdict and a line for each file of the whole run
        #[arg(long, conflicts_with = "iteration")]
        stat: bool,
    },
    /// Restore the files to how they were after an iteration. Your own edits are kept
    #[command(
        after_help = "Examples:\n  perigee loop undo --last\n  perigee loop undo 3f9a1c --to 0\n  \
        perigee loop undo --to 0 --path scratch.py\n  perigee loop undo 3f9a1c --revert"
    )]
    Undo {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        options: undo::Options,
    },
    /// After an undo, run the check again on the remaining work. Exits 0 only if it passed
    #[command(after_help = "Example:\n  perigee loop check 3f9a1c")]
    Check(Id),
    /// Commit only the agent's changes. Work from a worktree is brought into your checkout
    #[command(after_help = "Examples:\n  perigee loop commit\n  \
        perigee loop commit 3f9a1c --branch fix-the-cart --yes")]
    Commit {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        options: commit::Options,
    },
    /// Push the run's branch and open a draft pull request with `gh`, with the receipt as its text
    #[command(after_help = "Example:\n  perigee loop pr 3f9a1c")]
    Pr {
        #[command(flatten)]
        id: Id,
        /// Show what would be pushed, without pushing
        #[arg(long)]
        dry_run: bool,
    },
    /// Accept a run that needs review, once you have looked at what it changed
    #[command(after_help = "Example:\n  perigee loop accept 3f9a1c")]
    Accept(Id),
    /// Add a note to the agent's next prompt
    #[command(
        allow_missing_positional = true,
        after_help = "Example:\n  perigee loop note 3f9a1c \"Leave the parser as it is\""
    )]
    Note {
        #[command(flatten)]
        id: Id,
        /// What the agent should know
        text: String,
    },
    /// Pause a run: no prompts are sent and no requests approved until you resume it
    #[command(after_help = "Example:\n  perigee loop pause 3f9a1c")]
    Pause(Id),
    /// Resume a run that is paused, interrupted, waiting, at a limit, blocked or failed
    #[command(
        after_help = "Examples:\n  perigee loop resume 3f9a1c\n  perigee loop resume 3f9a1c --more 5\n  \
        perigee loop resume --anyway\n  perigee loop resume --max-cost 15 --model gemini-3.8-flash-low"
    )]
    Resume {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        options: resume::Options,
    },
    /// End a run, and stop its agent
    #[command(after_help = "Example:\n  perigee loop cancel 3f9a1c")]
    Cancel(Id),
    /// Approve the agent's pending request
    #[command(
        after_help = "Examples:\n  perigee loop approve 3f9a1c\n  perigee loop approve --always"
    )]
    Approve {
        #[command(flatten)]
        id: Id,
        /// Also save the allow rule shown with the request, so that you are not asked again
        #[arg(long)]
        always: bool,
    },
    /// Deny the agent's pending request
    #[command(after_help = "Example:\n  perigee loop deny 3f9a1c")]
    Deny(Id),
    /// Print a run's continuation prompt, to paste into Antigravity yourself
    #[command(after_help = "Example:\n  perigee loop prompt 3f9a1c")]
    Prompt(Id),
}

#[derive(Args)]
pub struct Id {
    /// The run's id, or its first characters [default: this folder's active run, else its latest]
    id: Option<String>,
}

impl Id {
    /// Names the run and its project, if no id was given or files are about to change.
    fn resolve(&self, perigee: &Perigee, reach: Reach, output: Output) -> Result<String> {
        let run = match &self.id {
            Some(id) => perigee.run_summary(id)?,
            None => perigee.current_run(&working_folder()?, reach)?,
        };
        if self.id.is_none() || reach == Reach::ThisProject {
            output.progress(&format!("Run {} in {}", run.id, run.dir.display()));
        }
        Ok(run.id)
    }
}

/// The shell still knows the name of a folder that the agent has deleted.
fn working_folder() -> Result<PathBuf> {
    match (env::current_dir(), env::var_os("PWD")) {
        (Ok(folder), _) => Ok(folder),
        (Err(_), Some(folder)) => Ok(folder.into()),
        (Err(error), None) => Err(Problem::new(
            Code::FolderNotFound,
            format!("The current folder cannot be read: {error}."),
            "Name the run; `perigee loop list` shows the ids.",
        )),
    }
}

pub async fn run(command: Command, output: Output) -> Result<ExitCode> {
    let perigee = &Perigee::open()?;
    let tell_status = |id: &str| {
        let run = perigee.run_summary(id)?;
        output.result(&run, || format!("Run {id} in {}: {}", run.dir.display(), run.activity));
        Result::Ok(())
    };
    match command {
        Command::Start(start) => return start::start(perigee, *start, output).await,
        Command::Again { id, detach, agreement } => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            return start::again(perigee, &id, &agreement, detach, output).await;
        }
        Command::Resume { id, options } => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            return resume::run(perigee, &id, options, output).await;
        }
        Command::Watch(id) => {
            let id = id.resolve(perigee, Reach::AnyProject, output)?;
            return watch::run(perigee, &id, output).await;
        }
        Command::List(filter) => run_list::list(perigee, &filter, output)?,
        Command::Delete(deletion) => run_list::delete(perigee, &deletion, output).await?,
        Command::Show { id, markdown } => {
            let receipt = perigee.receipt(&id.resolve(perigee, Reach::AnyProject, output)?).await?;
            let shown = receipt::WithFeed::read(perigee, &receipt)?;
            output.result(&shown, || {
                if markdown {
                    receipt.to_markdown(&perigee.folders().home)
                } else {
                    receipt::text(&shown)
                }
            });
        }
        Command::Diff { id, stat: true, .. } => {
            review::stat(perigee, &id.resolve(perigee, Reach::AnyProject, output)?, output).await?
        }
        Command::Diff { id, iteration, stat: false } => {
            let id = id.resolve(perigee, Reach::AnyProject, output)?;
            review::diff(perigee, &id, iteration, output).await?
        }
        Command::Check(id) => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            return review::check(perigee, &id, output).await;
        }
        Command::Commit { id, options } => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            commit::run(perigee, &id, options, output).await?
        }
        Command::Pr { id, dry_run } => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            commit::pull_request(perigee, &id, dry_run, output).await?
        }
        Command::Undo { id, options } => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            undo::run(perigee, &id, &options, output).await?
        }
        Command::Note { id, text } => {
            if id.id.is_none() && perigee.run_summary(&text).is_ok() {
                let message = format!("{text} is a run's id, and the note is missing.");
                return Err(Problem::new(Code::Usage, message, "Put the note after the id."));
            }
            let run =
                perigee.run_summary(&id.resolve(perigee, Reach::NoOtherProject, output)?)?;
            let note = perigee.note(&run.id, &text)?;
            let when = if run.status.is_live() { "" } else { ", once the run is resumed" };
            output.result(&json!({ "id": run.id, "dir": run.dir, "note": note.text }), || {
                let (id, project) = (&run.id, run.dir.display());
                format!("The next prompt of run {id} in {project} will say{when}: {}", note.text)
            });
        }
        Command::Accept(id) => {
            let id = id.resolve(perigee, Reach::ThisProject, output)?;
            perigee.accept(&id)?;
            tell_status(&id)?;
        }
        Command::Pause(id) => {
            let id = id.resolve(perigee, Reach::AnyProject, output)?;
            perigee.pause(&id)?;
            tell_status(&id)?;
        }
        Command::Cancel(id) => {
            let id = id.resolve(perigee, Reach::AnyProject, output)?;
            perigee.cancel(&id).await?;
            tell_status(&id)?;
        }
        Command::Approve { id, always } => {
            answer(perigee, &id, if always { Answer::Always } else { Answer::Once }, output)?;
        }
        Command::Deny(id) => answer(perigee, &id, Answer::Deny, output)?,
        Command::Prompt(id) => {
            let id = id.resolve(perigee, Reach::AnyProject, output)?;
            let prompt = perigee.continuation_prompt(Some(&id))?;
            output.result(&json!({ "id": id, "prompt": prompt }), || prompt.clone());
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Once,
    Always,
    Deny,
}

fn answer(perigee: &Perigee, id: &Id, answer: Answer, output: Output) -> Result<()> {
    let allow = answer != Answer::Deny;
    let mut pending = perigee.pending_approvals()?;
    if let Some(id) = &id.id {
        let run = perigee.run_summary(id)?.id;
        pending.retain(|approval| approval.run.as_ref() == Some(&run));
    } else {
        let reach = if allow { Reach::NoOtherProject } else { Reach::AnyProject };
        let runs = perigee.runs_meant(&working_folder()?, reach)?;
        // A request that the tray's auto-accept met belongs to no run, and can be meant too.
        pending.retain(|approval| match &approval.run {
            Some(id) => runs.iter().any(|run| run.id == *id),
            None => true,
        });
    }
    let approval = match &pending[..] {
        [approval] => approval,
        [] => {
            let fix =
                "For a run of another project, give its id; `perigee loop list` shows the ids.";
            return Err(Problem::new(
                Code::NothingPending,
                "No request is waiting for an answer.",
                fix,
            ));
        }
        _ => {
            let fix = "Name the run, or answer in the tray or in Antigravity.";
            return Err(Problem::new(
                Code::Usage,
                "More than one request waits for an answer.",
                fix,
            ));
        }
    };
    let mut rule = None;
    if answer == Answer::Always {
        rule = Some(perigee.always_allow(approval.id)?);
    } else {
        perigee.answer(approval.id, allow)?;
    }
    let run = approval.run.as_deref().map(|id| perigee.run_summary(id)).transpose()?;
    let dir = run.as_ref().map(|run| &run.dir);
    let result = json!({
        "id": approval.run, "dir": dir, "allowed": allow, "subject": approval.subject, "rule": rule,
    });
    output.result(&result, || {
        let answer = if allow { "Approved" } else { "Refused" };
        let place = match &run {
            Some(run) => format!("for run {} in {}", run.id, run.dir.display()),
            None => format!("in the window \"{}\"", approval.window),
        };
        let saved = rule.as_ref().map(|rule| format!("\nSaved {}", wording::rule(rule)));
        format!("{answer} {place}: {}{}", approval.subject, saved.unwrap_or_default())
    });
    Ok(())
}
