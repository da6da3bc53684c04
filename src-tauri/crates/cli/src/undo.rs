//! `loop diff` and `loop undo`.

use clap::{ArgGroup, Args};
use perigee_core::{FileDiff, Perigee, Result, UndoPlan, UndoRequest, words};

use crate::output::Output;
use crate::terminal;

#[derive(Args)]
#[command(group(ArgGroup::new("where").required(true).args(["to", "revert"])))]
pub struct Options {
    /// The iteration whose end to go to; 0 is before the first
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Take the latest undo back
    #[arg(long)]
    revert: bool,
    /// Also undo the edits that you made between turns or since
    #[arg(long)]
    discard_mine: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
}

pub async fn diff(
    perigee: &Perigee,
    id: &str,
    iteration: Option<u32>,
    output: Output,
) -> Result<()> {
    let files = perigee.diff(id, iteration).await?;
    let patch = |file: &FileDiff| {
        file.patch.clone().unwrap_or_else(|| {
            format!("{}: not shown, as the diff is too long\n", file.change.path)
        })
    };
    output.result(&files, || match files.is_empty() {
        true => "The agent changed no file.".into(),
        false => files.iter().map(patch).collect(),
    });
    Ok(())
}

pub async fn run(perigee: &Perigee, id: &str, options: &Options, output: Output) -> Result<()> {
    let request = UndoRequest { to: options.to, discard_mine: options.discard_mine };
    let plan = perigee.plan_undo(id, request).await?;
    if options.dry_run || plan.changes.is_empty() {
        output.result(&plan, || describe(&plan, "would be"));
        return Ok(());
    }
    if !options.yes {
        output.progress(&describe(&plan, "will be"));
        terminal::confirm()?;
    }
    let done = perigee.undo(id, request).await?;
    output.result(&done, || {
        describe(&done, "were") + &format!("To take this back: perigee loop undo {id} --revert")
    });
    Ok(())
}

fn describe(plan: &UndoPlan, tense: &str) -> String {
    let moment = match plan.to {
        0 => "before the first iteration".to_owned(),
        number => format!("the end of iteration {number}"),
    };
    let mut text = match plan.changes.is_empty() {
        true => format!("There is nothing to take back to {moment}.\n"),
        false => format!("These files {tense} taken to {moment}:\n"),
    };
    text.extend(
        plan.changes.iter().map(|it| format!("  {:8} {}\n", words::name(it.kind), it.path)),
    );
    if let Some(first) = plan.mine.first() {
        text += match first.kept {
            true => "Your own edits are kept, unless you add --discard-mine:\n",
            false => "Your own edits go too:\n",
        };
    }
    text.extend(plan.mine.iter().map(|mine| {
        format!(
            "  {}{}\n",
            mine.path,
            if mine.mixed { " (with the agent's on the same lines)" } else { "" }
        )
    }));
    text.extend(plan.uncovered.iter().map(|it| format!("Not covered: {} ({})\n", it.path, it.why)));
    text
}
