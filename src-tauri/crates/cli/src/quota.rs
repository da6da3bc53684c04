//! `quota`: how much is left, as bars or as JSON.

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use clap::Args;
use perigee_core::quota::{
    QuotaAccount, QuotaSource, QuotaStatus, QuotaWindowStatus, RefreshReason,
};
use perigee_core::{Perigee, Result};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Notify;

use crate::output::Output;
use crate::signals;
use crate::wording::local;

const BAR_CELLS: usize = 20;

#[derive(Args)]
pub struct Options {
    /// Ask Antigravity now, even if the last reading is fresh
    #[arg(long)]
    refresh: bool,
    /// Print it again whenever it changes, until Ctrl-C; with --json, one line each time
    #[arg(long)]
    watch: bool,
    /// Say that Google has lifted the account's suspension, so that the quota is read again
    #[arg(long)]
    suspension_lifted: bool,
    /// Used by the plugin: refresh only if the reading is old and a retry is due, and print nothing
    #[arg(long, hide = true, requires = "refresh", conflicts_with = "watch")]
    if_stale: bool,
}

/// The account that was read last is also at the top, where most scripts need look no further.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    latest: &'a QuotaAccount,
    #[serde(flatten)]
    status: &'a QuotaStatus,
}

pub async fn run(options: &Options, output: Output) -> Result<ExitCode> {
    let perigee = Perigee::open()?;
    let interrupted = if options.watch { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    // Dropping a refresh ends the agy that it runs, which no signal to this process would reach.
    tokio::select! {
        biased;
        () = signals::hung_up() => Ok(interrupted),
        Ok(()) = tokio::signal::ctrl_c() => Ok(interrupted),
        shown = show(&perigee, options, output) => shown.map(|()| ExitCode::SUCCESS),
    }
}

async fn show(perigee: &Perigee, options: &Options, output: Output) -> Result<()> {
    if options.if_stale {
        return perigee.refresh_quota(RefreshReason::Hook).await;
    }
    if options.suspension_lifted {
        perigee.lift_suspension()?;
    }
    let occasion = if options.refresh || options.suspension_lifted {
        RefreshReason::Asked
    } else if options.watch {
        RefreshReason::Tick
    } else {
        RefreshReason::Shown
    };
    perigee.refresh_quota(occasion).await?;
    if options.watch {
        watch(perigee, output).await;
        return Ok(());
    }
    let status = perigee.quota()?;
    let will_not_do = |latest: &QuotaAccount| options.refresh && latest.stale;
    match &status.problem {
        Some(problem) if status.accounts.first().is_none_or(will_not_do) => Err(problem.clone()),
        _ => {
            let _ = print(&status, output);
            print_advice(&status, output);
            Ok(())
        }
    }
}

/// Ends once the reader has gone.
async fn watch(perigee: &Perigee, output: Output) {
    let reader_gone = Notify::new();
    let mut shown = None;
    let mut advised = None;
    let follow = perigee.follow_quota(|status| {
        // Reading the same numbers again is no change.
        let accounts = status.accounts.iter().map(|account| {
            let windows = windows(account).map(|w| (w.id.clone(), w.remaining, w.amount, w.stale));
            (account.key.clone(), (account.credits, windows.collect::<Vec<_>>()))
        });
        let gist = Some((accounts.collect::<BTreeMap<_, _>>(), status.problem.clone()));
        if gist != shown && print(status, output).is_err() {
            reader_gone.notify_one();
        }
        shown = gist;
        if status.advice != advised {
            print_advice(status, output);
            advised.clone_from(&status.advice);
        }
    });
    tokio::select! {
        never = follow => match never {},
        () = reader_gone.notified() => {}
    }
}

/// It goes to stderr, so that it stays out of a status bar that shows the figures.
fn print_advice(status: &QuotaStatus, output: Output) {
    if let Some(advice) = &status.advice
        && !output.is_json()
    {
        output.progress(advice);
    }
}

fn print(status: &QuotaStatus, output: Output) -> io::Result<()> {
    let problem =
        status.problem.as_ref().map(|problem| format!("{}\n{}", problem.message, problem.fix));
    let Some(latest) = status.accounts.first() else {
        let report = json!({ "error": status.problem, "advice": status.advice });
        return output.try_result(&report, || problem.unwrap_or_default());
    };
    output.try_result(&Report { latest, status }, || {
        let parts: Vec<_> = status.accounts.iter().map(account).chain(problem).collect();
        parts.join("\n")
    })
}

fn windows(account: &QuotaAccount) -> impl Iterator<Item = &QuotaWindowStatus> {
    account.pools.iter().flat_map(|pool| &pool.windows)
}

fn account(account: &QuotaAccount) -> String {
    let source = match account.source {
        QuotaSource::StatusLine => "agy's status line",
        QuotaSource::Summary | QuotaSource::UserStatus => "the language server",
        QuotaSource::Usage => "agy's /usage",
        QuotaSource::Trace => "an error in a trace",
    };
    let credits = account.credits.map(|credits| format!("{credits} AI credits"));
    let left = (!account.in_use).then(|| "not signed in".to_owned());
    let title = [Some(account.name.clone()), account.plan.clone(), credits, left];
    let title: Vec<_> = title.into_iter().flatten().collect();
    let mut text = title.join(", ") + "\n";
    let width = windows(account).map(|window| window.name.chars().count()).max().unwrap_or(0);
    for window in windows(account) {
        let is_outdated = window.stale && window.reset_passed;
        let known = if is_outdated { None } else { window.remaining };
        text += &format!("  {:width$}  {}  {}\n", window.name, bar(known), window.summary);
    }
    text + &format!("  Read {} from {source}\n", local(account.read_at, "%-d %b %H:%M"))
}

/// Only a full window fills it, and only an empty one leaves it bare.
fn bar(remaining: Option<f64>) -> String {
    let Some(remaining) = remaining else { return "·".repeat(BAR_CELLS) };
    let cells = (remaining * BAR_CELLS as f64).round() as usize;
    let filled = cells.clamp((remaining > 0.0).into(), BAR_CELLS - usize::from(remaining < 1.0));
    "█".repeat(filled) + &"░".repeat(BAR_CELLS - filled)
}
