//! `loop watch`: follows a run that another process drives.

use std::io;
use std::process::ExitCode;

use perigee_core::approvals::Approval;
use perigee_core::runs::{FeedEntry, RunSummary};
use perigee_core::{Perigee, Result};
use serde::Serialize;

use crate::feed::FeedReader;
use crate::follow::{self, Decisions, REFRESH, Screen};
use crate::output::Output;

/// One line of `--json`.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event<'a> {
    Feed(&'a FeedEntry),
    Approval(&'a Approval),
    Run(&'a RunSummary),
}

/// Ends with the run, or with its own reader. Ctrl-C leaves the run going.
pub async fn run(perigee: &Perigee, id: &str, output: Output) -> Result<ExitCode> {
    let watching = async {
        if output.is_json() {
            print_events(perigee, id, output).await
        } else {
            print_text(perigee, id, output).await
        }
    };
    tokio::select! {
        code = watching => code,
        Ok(()) = tokio::signal::ctrl_c() => {
            output.progress(&format!("Stopped watching. Run {id} goes on."));
            Ok(ExitCode::SUCCESS)
        }
    }
}

async fn print_text(perigee: &Perigee, id: &str, output: Output) -> Result<ExitCode> {
    let mut screen = Screen::with_feed(perigee, id, output)?;
    let mut typed = follow::typed_lines();
    let mut refresh = tokio::time::interval(REFRESH);
    while screen.has_reader() {
        tokio::select! {
            Some(line) = typed.recv() => screen.answer(&line),
            _ = refresh.tick() => {
                if !screen.refresh()?.is_live() {
                    return screen.finish().await;
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn print_events(perigee: &Perigee, id: &str, output: Output) -> Result<ExitCode> {
    let mut decisions = Decisions::with_pending(perigee, id)?;
    let mut iteration = perigee.run_summary(id)?.iterations;
    let mut feed = FeedReader::starting_at(iteration);
    let mut printed = None;
    loop {
        // It is read first, so that an ended run's feed is whole.
        let summary = perigee.run_summary(id)?;
        let mut entries = Vec::new();
        for number in iteration..=summary.iterations {
            entries.extend(feed.news(perigee, id, number)?);
        }
        iteration = summary.iterations;
        let approvals = decisions.news(perigee)?;
        let mut events = Vec::from_iter(entries.iter().map(Event::Feed));
        events.extend(approvals.iter().map(Event::Approval));
        if printed.as_ref() != Some(&summary) {
            events.push(Event::Run(&summary));
        }
        if print_all(&events, output).is_err() {
            return Ok(ExitCode::SUCCESS);
        }
        if !summary.status.is_live() {
            return Ok(follow::exit_code(&summary));
        }
        printed = Some(summary);
        tokio::time::sleep(REFRESH).await;
    }
}

fn print_all(events: &[Event<'_>], output: Output) -> io::Result<()> {
    for event in events {
        output.try_result(event, String::new)?;
    }
    Ok(())
}
