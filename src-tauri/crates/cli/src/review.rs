//! `loop diff` and `loop check`: what a run has changed, and whether what is kept of it holds.

use std::process::ExitCode;

use perigee_core::runs::{FileDiff, Outcome, Patches, ReviewedFile, words};
use perigee_core::{Perigee, Result};

use crate::output::Output;
use crate::receipt::tail;
use crate::signals::hung_up;
use crate::table::table;
use crate::wording;

pub async fn diff(
    perigee: &Perigee,
    id: &str,
    iteration: Option<u32>,
    output: Output,
) -> Result<()> {
    let files = perigee.diff(id, iteration).await?;
    let patch = |file: &FileDiff| {
        let (path, kind) = (&file.change.path, words::name(file.change.kind));
        match &file.patch {
            Some(patch) => patch.clone(),
            None if file.change.private => format!("{path}: {kind}, and private, so not shown\n"),
            None => format!("{path}: not shown, as the diff is too long\n"),
        }
    };
    let is_after_undo = iteration.is_none() && perigee.run_summary(id)?.out_of_date;
    output.result(&files, || match (files.is_empty(), is_after_undo) {
        (true, true) => "All of the agent's changes have been undone.".into(),
        (true, false) => "The agent changed no file.".into(),
        (false, _) => files.iter().map(patch).collect(),
    });
    Ok(())
}

pub async fn stat(perigee: &Perigee, id: &str, output: Output) -> Result<()> {
    let run = perigee.run_summary(id)?;
    let mut files = perigee.changes(id, Patches::None).await?;
    let dropped = files.extract_if(.., |file| file.dropped).count();
    output.result(&files, || {
        let mut text = format!("{}\n\n", wording::ending(&run));
        if !files.is_empty() {
            text += &table(&["FILE", ">ADDED", ">REMOVED", "NOTE"], files.iter().map(row));
            text += "\n";
        }
        let sum = |lines: fn(&ReviewedFile) -> Option<u32>| -> u64 {
            files.iter().filter_map(lines).map(u64::from).sum()
        };
        let (added, removed) = (sum(|it| it.diff.change.added), sum(|it| it.diff.change.removed));
        text += &format!("{} changed, +{added} −{removed}.", words::files(files.len()));
        if dropped > 0 {
            text += &format!(" {} dropped.", words::files(dropped));
        }
        text
    });
    Ok(())
}

pub async fn check(perigee: &Perigee, id: &str, output: Output) -> Result<ExitCode> {
    let on_progress = |line: &str| output.progress(line);
    let hung_up = hung_up();
    // Dropping it ends the check, and leaves the verdict out of date.
    tokio::select! {
        checked = Box::pin(perigee.recheck(id, &on_progress)) => checked?,
        _ = tokio::signal::ctrl_c() => return Ok(ExitCode::FAILURE),
        () = hung_up => return Ok(ExitCode::FAILURE),
    };
    let run = perigee.run_from(id, u32::MAX)?;
    output.result(&run.summary, || {
        let mut text = String::new();
        for check in &run.rechecks {
            text += &format!("{}\n", wording::check(check));
            if !check.has_passed() {
                text += &tail(&check.output);
            }
        }
        text + &wording::ending(&run.summary)
    });
    let has_passed = run.summary.outcome == Some(Outcome::Passed);
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn row(file: &ReviewedFile) -> Vec<String> {
    let change = &file.diff.change;
    let lines = |sign: char, count: Option<u32>| count.map(|count| format!("{sign}{count}"));
    vec![
        change.path.clone(),
        lines('+', change.added).unwrap_or_default(),
        lines('−', change.removed).unwrap_or_default(),
        file.marks.join(", "),
    ]
}
