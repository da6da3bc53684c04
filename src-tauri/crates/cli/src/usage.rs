//! `usage`: where the tokens went, and what ran while the quota fell.

use clap::{Args, ValueEnum};
use perigee_core::history::{DropReport, DropRequest, Grouping, Tally, Usage, UsageRow, words};
use perigee_core::runs::excerpt;
use perigee_core::{Perigee, Result};

use crate::history::{legend, period, short, total, warn, with_bar};
use crate::output::Output;
use crate::table::table;
use crate::wording::{local, name};

#[derive(Args)]
pub struct Command {
    /// How to group the rows. Days are in your time zone
    #[arg(long, value_enum, ignore_case = true, default_value = "day")]
    by: By,
    /// The start of the period: 7d, 5h, today, yesterday, 2026-12-24, or an RFC 3339 time
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// The end of the period, written like --since. A date means 00:00 on that day
    #[arg(long, value_name = "T")]
    until: Option<String>,
    /// Show what used up a quota window, such as gemini-5h [default period: the window's length]
    #[arg(long, value_name = "WINDOW", conflicts_with = "by")]
    drop: Option<String>,
    /// The account to show, if several have that quota window
    #[arg(long, value_name = "EMAIL", requires = "drop")]
    account: Option<String>,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Day,
    Project,
    Model,
    Conversation,
}

pub fn run(command: Command, output: Output) -> Result<()> {
    let period = period(command.since, command.until)?;
    let perigee = Perigee::open()?;
    if let Some(window) = command.drop {
        let request = DropRequest { window, account: command.account, period };
        let report = with_bar(|progress| perigee.explain_drop(&request, progress))?;
        output.result(&report, || if command.csv { report.to_csv() } else { quota_drop(&report) });
        warn(&report.skipped, output);
        return Ok(());
    }
    let by = match command.by {
        By::Day => Grouping::Day,
        By::Project => Grouping::Project,
        By::Model => Grouping::Model,
        By::Conversation => Grouping::Conversation,
    };
    let report = with_bar(|progress| perigee.usage(by, period, progress))?;
    output.result(&report, || if command.csv { report.to_csv() } else { usage(&report) });
    warn(&report.skipped, output);
    Ok(())
}

fn usage(report: &Usage) -> String {
    let mut text = rows(report.by, &report.rows, &report.tokens);
    if let Some(dollars) = report.api_price.dollars {
        let is_whole = report.tokens.complete && report.api_price.unpriced_tokens == 0;
        let about = if is_whole { "about" } else { "at least" };
        text += &format!("\nOn the API, these tokens would cost {about} ${dollars:.2}.\n");
    }
    for it in &report.wasteful {
        text += &format!("\nWaste in {}, {}\n", short(&it.id), excerpt(&it.title, 60));
        text.extend(it.wastes.iter().map(|waste| format!("  {waste}\n")));
    }
    text
}

fn quota_drop(report: &DropReport) -> String {
    let [since, until] = [report.since, report.until].map(|at| local(at, "%b %-d %H:%M"));
    let percent = |share: f64| format!("{:.1}%", share * 100.0);
    let fell = match (report.dropped, report.unexplained) {
        (None, _) => "there are too few readings to say how far it fell.".to_owned(),
        (_, None) => "it did not fall.".to_owned(),
        (Some(dropped), Some(share)) if share > 0.0 => format!(
            "{} of the quota was used.\nAt least {} of that is not explained by any conversation \
             that Perigee can read on this machine.",
            percent(dropped),
            percent(share),
        ),
        (Some(dropped), Some(_)) => format!(
            "{} of the quota was used.\nEach drop followed calls from this machine; other machines \
             may have used some too.",
            percent(dropped),
        ),
    };
    let rows = rows(Grouping::Conversation, &report.conversations, &report.tokens);
    format!("{}, {since} to {until}: {fell}\n\n{rows}\n{}", report.window, report.note)
}

fn rows(by: Grouping, rows: &[UsageRow], sum: &Tally) -> String {
    if rows.is_empty() {
        return "No model calls found.\n".into();
    }
    let cells = |label: String, calls: u64, tokens: &Tally, title: &str| {
        let figure = |figure: Option<u64>| figure.map_or("?".into(), words::count);
        let share = tokens.total.zip(sum.total.filter(|&all| all > 0));
        vec![
            label,
            words::count(calls),
            figure(tokens.input),
            figure(tokens.cached),
            figure(tokens.output),
            total(tokens),
            share
                .map(|(own, all)| format!("{:.0}%", own as f64 * 100.0 / all as f64))
                .unwrap_or_default(),
            excerpt(title, 40),
        ]
    };
    let row = |row: &UsageRow| {
        let label = match &row.key {
            Some(id) if by == Grouping::Conversation => short(id),
            key => key.clone().unwrap_or_else(|| "(unknown)".into()),
        };
        cells(label, row.calls, &row.tokens, row.title.as_deref().unwrap_or_default())
    };
    let last = cells("Total".into(), rows.iter().map(|row| row.calls).sum(), sum, "");
    let (first, title) = match by {
        Grouping::Conversation => ("ID".into(), "TITLE"),
        _ => (name(by).to_uppercase(), ""),
    };
    let headings = [&first, ">CALLS", ">INPUT", ">CACHED", ">OUTPUT", ">TOTAL ", ">SHARE", title];
    table(&headings, rows.iter().map(row).chain([last])) + legend([sum].into_iter())
}
