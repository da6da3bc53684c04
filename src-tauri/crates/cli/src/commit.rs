//! `loop commit` and `loop pr`.

use clap::Args;
use perigee_core::runs::{Commit, CommitChoices, CommitRequest, PullRequest, words};
use perigee_core::{Code, Perigee, Problem, Result};

use crate::output::Output;
use crate::terminal;
use crate::undo::section;

#[derive(Args)]
pub struct Options {
    /// Make this branch, switch to it and commit there [default: the current branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The commit message [default: written from the task]
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Commit only the agent's lines of this file, which you also edited. Can be repeated
    #[arg(long, value_name = "PATH")]
    agent_lines: Vec<String>,
    /// Commit this file or folder as it is now, with your own lines. Can be repeated
    #[arg(long, value_name = "PATH")]
    whole: Vec<String>,
    /// Leave this file or folder out. Can be repeated
    #[arg(long, value_name = "PATH")]
    except: Vec<String>,
    /// Do not ask for confirmation. A file that you changed too still needs one of the three
    /// options above
    #[arg(long, short)]
    yes: bool,
    /// Show what would be committed, without committing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(perigee: &Perigee, id: &str, options: Options, output: Output) -> Result<()> {
    let Options { branch, message, agent_lines, whole, except, yes, dry_run } = options;
    let choices = CommitChoices { agent_lines, whole, except };
    let mut request = CommitRequest { branch, message, choices, edit: false };
    if dry_run {
        let planned = perigee.plan_commit(id, &request).await?;
        output.result(&planned, || describe(&planned, "Would commit") + &quoted_message(&planned));
        return Ok(());
    }
    if !yes {
        agree_on(perigee, id, &mut request, output).await?;
    }
    // Ctrl-C ends git and its hooks, after which this process puts the branch back.
    let outliving_ctrl_c = async {
        let _ = tokio::signal::ctrl_c().await;
        std::future::pending().await
    };
    let made = tokio::select! {
        biased;
        never = outliving_ctrl_c => never,
        made = Box::pin(perigee.commit(id, &request)) => made,
    }?;
    if yes {
        output.warnings(made.warning.as_slice());
    }
    output.result(&made, || {
        let hint = format!("To open a pull request, run `perigee loop pr {id}`.");
        describe(&made, "Committed") + &hint
    });
    Ok(())
}

/// Asks about each file that both changed, and then about the commit as a whole.
async fn agree_on(
    perigee: &Perigee,
    id: &str,
    request: &mut CommitRequest,
    output: Output,
) -> Result<()> {
    let mut planned = perigee.plan_commit(id, request).await?;
    if terminal::is_interactive() && !planned.contents.shared.is_empty() {
        for file in &planned.contents.shared {
            ask_about(&file.path, file.is_separable, &mut request.choices)?;
        }
        planned = perigee.plan_commit(id, request).await?;
    }
    planned.ensure_ready()?;
    output.progress(&(describe(&planned, "Will commit") + &quoted_message(&planned)));
    output.warnings(planned.warning.as_slice());
    if !terminal::is_interactive() {
        return terminal::confirm();
    }
    let answer = terminal::ask("Commit? [y]es, [e]dit the message first, or [N]o:");
    let answer = answer.unwrap_or_default().to_lowercase();
    request.edit = matches!(answer.as_str(), "e" | "edit");
    if request.edit || terminal::is_yes(&answer) { Ok(()) } else { Err(declined()) }
}

fn ask_about(path: &str, is_separable: bool, choices: &mut CommitChoices) -> Result<()> {
    let agent_lines = if is_separable { "only the [a]gent's lines, " } else { "" };
    let question = format!(
        "{path} also has edits that are not the agent's. Commit {agent_lines}the [w]hole file with your \
         lines, or [n]one of it?"
    );
    let list = loop {
        match terminal::ask(&question).ok_or_else(declined)?.to_lowercase().as_str() {
            "a" if is_separable => break &mut choices.agent_lines,
            "w" => break &mut choices.whole,
            "n" => break &mut choices.except,
            _ => {}
        }
    };
    list.push(path.to_owned());
    Ok(())
}

fn declined() -> Problem {
    let fix = "Run the command again when you are ready.";
    Problem::new(Code::ConfirmationNeeded, "Nothing was committed.", fix)
}

fn describe(commit: &Commit, verb: &str) -> String {
    let contents = &commit.contents;
    let mut text = format!("{verb} {}", words::files(contents.files.len()));
    text.extend(commit.branch.iter().map(|branch| format!(" to {branch}")));
    text.extend(commit.commit.iter().map(|id| format!(" as {}", &id[..id.len().min(8)])));
    text += ".\n";
    let files = |during_command: bool| {
        let some = contents.files.iter().filter(move |it| it.during_command == during_command);
        some.map(|file| format!("{:8} {}", words::name(file.kind), file.path))
    };
    text.extend(files(false).map(|line| format!("  {line}\n")));
    text += &section("Changed while a command of the agent's ran:", files(true));
    text += &section(
        "Changed by you too (choose with --agent-lines, --whole or --except):",
        contents.shared.iter().map(|file| file.path.clone()),
    );
    let left_out = contents.left_out.iter().map(|file| {
        let hint = if file.is_optional { " (--whole commits it)" } else { "" };
        format!("{}: {}{hint}", file.path, file.why)
    });
    text + &section("Left out:", left_out)
}

fn quoted_message(commit: &Commit) -> String {
    section("Message:", commit.message.lines().map(str::to_owned))
}

pub async fn pull_request(
    perigee: &Perigee,
    id: &str,
    dry_run: bool,
    output: Output,
) -> Result<()> {
    let pull_request = if dry_run {
        perigee.plan_pull_request(id).await?
    } else {
        perigee.open_pull_request(id).await?
    };
    let PullRequest { branch, remote, commits, warning, url, .. } = &pull_request;
    output.warnings(warning.as_slice());
    output.result(&pull_request, || {
        let verb = if dry_run { "Would push" } else { "Pushed" };
        let mut text = format!("{verb} {branch} to {remote}.\n");
        text.extend(commits.iter().map(|subject| format!("  {subject}\n")));
        text.extend(url.iter().map(|url| format!("Pull request: {url}")));
        text
    });
    Ok(())
}
