//! `loop resume`: letting a run go on, on the same terms or on others.

use std::process::ExitCode;

use clap::Args;
use perigee_core::runs::{QuotaWait, Terms, parse_seconds};
use perigee_core::{Perigee, Result};

use crate::account_risk::Agreement;
use crate::amounts::{dollars, percentage};
use crate::output::Output;
use crate::{follow, wording};

#[derive(Args)]
pub struct Options {
    /// Give a run that has ended this many more iterations
    #[arg(long, value_name = "N")]
    more: Option<u32>,
    /// If the run has to be restarted, leave it going in the background
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    agreement: Agreement,

    /// Ignore the quota reserve for the rest of the run
    #[arg(long, conflicts_with = "reserve", help_heading = "New terms")]
    anyway: bool,
    /// Wait for the reset when this percentage of quota is left
    #[arg(long, value_name = "PERCENT", value_parser = percentage, help_heading = "New terms")]
    reserve: Option<f64>,
    /// The longest wait for a reset, such as 90m
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, help_heading = "New terms")]
    max_wait: Option<u64>,
    /// The iteration limit for the whole run, or for each task of a list
    #[arg(long, value_name = "N", conflicts_with = "more", help_heading = "New terms")]
    max_iterations: Option<u32>,
    /// Stop after this long from now, such as 2h
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, help_heading = "New terms")]
    max_time: Option<u64>,
    /// Stop when the whole run has spent this many tokens
    #[arg(long, value_name = "N", help_heading = "New terms")]
    max_tokens: Option<u64>,
    /// Stop when the whole run has cost this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "New terms")]
    max_cost: Option<f64>,
    /// The model for the next prompts. In the IDE it only selects which quota to watch
    #[arg(long, help_heading = "New terms")]
    model: Option<String>,
}

pub async fn run(
    perigee: &Perigee,
    id: &str,
    options: Options,
    output: Output,
) -> Result<ExitCode> {
    let terms = Terms {
        reserve: if options.anyway { Terms::without_reserve().reserve } else { options.reserve },
        max_wait_seconds: options.max_wait,
        max_iterations: options.max_iterations,
        max_seconds: options.max_time,
        max_tokens: options.max_tokens,
        max_cost: options.max_cost,
        model: options.model,
    };
    options.agreement.around(perigee, output, async || perigee.ensure_resumable(id).await).await?;
    if !terms.is_empty() || options.more.is_some() {
        perigee.change_terms(id, terms, options.more).await?;
    }
    go_on(perigee, id, options.detach, output).await
}

/// Lets a run go on, and gives it a process if it has none: this one, unless it is to `detach`.
pub async fn go_on(perigee: &Perigee, id: &str, detach: bool, output: Output) -> Result<ExitCode> {
    let id = &perigee.run_summary(id)?.id;
    if perigee.resume(id)? {
        if !detach {
            if let Some(sentences) = quota_wait(perigee, id) {
                output.progress(&sentences);
            }
            return follow::drive(perigee, id, output).await;
        }
        perigee.launch(id, false).await?;
    }
    perigee.await_new_terms(id).await?;
    // Nobody will be here to see the run find out for itself. If this fails, the run says why.
    if !output.is_json() {
        let _ = perigee.refresh_quota_for(id).await;
    }
    if let Some(sentences) = quota_wait(perigee, id) {
        output.progress(&sentences);
    }
    let run = perigee.run_summary(id)?;
    output.result(&run, || match run.outcome {
        Some(_) => wording::ending(&run),
        None => format!("Run {id} is in the background. Follow it with `perigee loop watch {id}`."),
    });
    Ok(ExitCode::SUCCESS)
}

/// A forecast that cannot be made is no reason to keep the run from starting.
fn quota_wait(perigee: &Perigee, id: &str) -> Option<String> {
    let (wait, why) = perigee.expected_quota_wait(id).ok()??;
    let mut sentences = format!("Run {id} has to wait for quota. {why}");
    if wait == QuotaWait::Reserve {
        sentences += &format!("\n{}", wording::go_on_anyway(id));
    }
    Some(sentences)
}
