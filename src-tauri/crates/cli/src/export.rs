//! `export`.

use clap::Args;
use perigee_core::runs::ExportRequest;
use perigee_core::{Perigee, Result};

use crate::output::Output;

#[derive(Args)]
pub struct Options {
    /// The collector's endpoint for OTLP over HTTP
    #[arg(long, value_name = "URL")]
    otlp: String,
    /// A header to send, beside those in OTEL_EXPORTER_OTLP_HEADERS; can be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    header: Vec<String>,
    /// Also send tasks, prompts and answers
    #[arg(long)]
    include_text: bool,
    /// Also resend runs that were already sent to this collector
    #[arg(long)]
    all: bool,
}

pub fn run(options: Options, output: Output) -> Result<()> {
    let Options { otlp: url, header: headers, include_text: with_text, all: again } = options;
    let perigee = Perigee::open()?;
    for sentence in perigee.unreadable_rows()? {
        output.progress(&format!("warning: {sentence}"));
    }
    let sent = perigee.export(&ExportRequest { url, headers, with_text, again })?;
    for warning in &sent.warnings {
        output.progress(warning);
    }
    output.result(&sent, || match sent.runs {
        0 => "There are no finished runs left to send.".into(),
        1 => format!("Sent 1 run, as {} spans.", sent.spans),
        runs => format!("Sent {runs} runs, as {} spans.", sent.spans),
    });
    Ok(())
}
