//! `loop undo`.

use std::path::Path;

use clap::{ArgGroup, Args};
use perigee_core::runs::{Undo, UndoRequest, words};
use perigee_core::{Perigee, Result};

use crate::output::Output;
use crate::terminal;
use crate::wording::recheck_hint;

#[derive(Args)]
#[command(group(ArgGroup::new("where").required(true).args(["to", "last", "revert"])))]
pub struct Options {
    /// Restore the files to how they were after this iteration; 0 is before the run
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Undo the latest turn that changed files. Repeat it to undo earlier turns
    #[arg(long)]
    last: bool,
    /// Redo: reverse the latest undo
    #[arg(long)]
    revert: bool,
    /// Also undo the edits that you have made since then
    #[arg(long)]
    discard_mine: bool,
    /// Leave the files that changed during a command or a check as they are
    #[arg(long)]
    keep_command_changes: bool,
    /// Leave this file or folder as it is, named as the undo lists it. Can be repeated
    #[arg(long, value_name = "PATH")]
    except: Vec<String>,
    /// Restore only this file or folder, which drops it from the run's work. Can be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "except")]
    path: Vec<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Show what would change, without changing anything
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(perigee: &Perigee, id: &str, options: &Options, output: Output) -> Result<()> {
    let request = UndoRequest {
        to: options.to,
        last: options.last,
        discard_mine: options.discard_mine,
        keep_command_changes: options.keep_command_changes,
        except: options.except.clone(),
        paths: options.path.clone(),
    };
    let home = &perigee.folders().home;
    if options.dry_run || !options.yes {
        let planned = perigee.plan_undo(id, &request).await?;
        if options.dry_run {
            output.result(&planned, || describe(&planned, &request, "Would restore", home));
            return Ok(());
        }
        if !planned.plan.is_empty() {
            output.progress(&describe(&planned, &request, "Will restore", home));
            terminal::confirm()?;
        }
    }
    let done = perigee.undo(id, &request).await?;
    let run = perigee.run_summary(id)?;
    output.result(&done, || {
        let mut text = describe(&done, &request, "Restored", home);
        if !done.plan.is_empty() {
            let id = &done.id;
            text += &format!(
                "Your current files were saved, so `perigee loop undo {id} --revert` takes this back.\n"
            );
            text += &recheck_hint(&run).unwrap_or_default();
        }
        text
    });
    Ok(())
}

fn describe(
    Undo { id, dir, plan }: &Undo,
    request: &UndoRequest,
    verb: &str,
    home: &Path,
) -> String {
    let project = match dir.strip_prefix(home) {
        Ok(within) if cfg!(unix) => Path::new("~").join(within),
        _ => dir.clone(),
    };
    let moment = request.moment(&format!("run {id}"));
    let project = project.display();
    let mut text = match plan.changes.len() {
        0 => format!("There is nothing in {project} to restore to how it was {moment}.\n"),
        1 => format!("{verb} 1 file in {project} to how it was {moment}.\n"),
        count => format!("{verb} {count} files in {project} to how they were {moment}.\n"),
    };
    let changes = |during_command: bool| {
        let some = plan.changes.iter().filter(move |it| it.during_command == during_command);
        some.map(|it| format!("{:8} {}", words::name(it.kind), it.path))
    };
    text.extend(changes(false).map(|line| format!("  {line}\n")));
    text += &section(
        "Changed during a command or a check (--keep-command-changes or --except leaves them out):",
        changes(true),
    );
    text += &section("Left out, as you asked:", plan.left_out.iter().cloned());
    let mine = plan.mine.iter().map(|mine| {
        let mixed = if mine.mixed { " (with the agent's on the same lines)" } else { "" };
        format!("{}{mixed}", mine.path)
    });
    let heading = if request.discard_mine {
        "Your own edits are undone too:"
    } else {
        "Your own edits are kept, unless you add --discard-mine:"
    };
    text += &section(heading, mine);
    text += &section(
        "Not deleted, since each may be the only copy of something older than the run:",
        plan.only_copies.iter().cloned(),
    );
    text += &section(
        "These versions are set aside, so that nothing is lost:",
        plan.set_aside.iter().map(|it| format!("{} as {}", it.path, it.copy)),
    );
    text.extend(plan.uncovered.iter().map(|it| format!("Not covered: {} ({})\n", it.path, it.why)));
    if let Some(folder) = &plan.saved_in {
        text += &format!("A copy of each file that it overwrites or deletes is kept in {folder}\n");
        text +=
            "Those copies are removed after loop.keep_checkpoints_days, which is 30 by default.\n";
    }
    text
}

pub fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let list: String = lines.map(|line| format!("  {line}\n")).collect();
    if list.is_empty() { list } else { format!("{heading}\n{list}") }
}
