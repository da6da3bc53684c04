//! `trace run`: a program behind the recorder.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Args;
use perigee_core::traces::{RecordRequest, RecordingCounts};
use perigee_core::{Result, process};

use crate::output::Output;

#[derive(Args)]
#[command(after_help = "Examples:\n  perigee trace run -- agy\n  \
    perigee trace run --forward-proxy -- agy -p \"Explain this project\"\n\n\
    Stdout is the program's alone, so with --json the result is the last line on stderr.")]
pub struct Run {
    /// Record the other Cloud Code calls too, not only model calls
    #[arg(long)]
    verbose: bool,
    /// The recorder's port [default: any free one]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Record through HTTPS_PROXY and SSL_CERT_FILE, for a program that cannot be told another address
    #[arg(long)]
    forward_proxy: bool,
    /// Also record model calls to this host, such as a gateway; can be repeated
    #[arg(long, value_name = "HOST", requires = "forward_proxy")]
    model_host: Vec<String>,
    #[arg(long, hide = true)]
    background: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub async fn run(options: Run, output: Output, viewer: &'static str) -> Result<ExitCode> {
    let mut words = options.command.into_iter();
    let request = RecordRequest {
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        verbose: options.verbose,
        port: options.port.unwrap_or(0),
        forward: options.forward_proxy.then_some(options.model_host),
        background: options.background,
        relaunched_app: options.background,
    };
    let tell = |text: &str| Output::new(false).progress(&format!("perigee: {text}"));
    let (status, tally) = perigee_core::traces::record(&request, viewer, tell).await?;
    if output.is_json() {
        // The program may have left its last line open.
        output.progress("");
    }
    output.aside(&tally, || describe(&tally, options.forward_proxy));
    process::exit_as(status)
}

fn describe(tally: &RecordingCounts, forward: bool) -> String {
    let calls =
        |count: u32, kind: &str| format!("{count} {kind}call{}", if count == 1 { "" } else { "s" });
    let mut lines = Vec::new();
    if tally.model_calls == 0 && tally.lost == 0 {
        let advice = if forward {
            "check that NO_PROXY does not name the model's host, or name that host with --model-host"
        } else {
            "it was running already, or it ignores CLOUD_CODE_URL or GOOGLE_GEMINI_BASE_URL, as \
             may be the case with a Cloud sign-in or a gateway. Try --forward-proxy"
        };
        lines.push(format!("perigee: No model call came. If the program made one, {advice}."));
    }
    // A program that draws the whole screen has wiped out what was said at the time.
    if let Some(reason) = &tally.lost_because {
        lines.push(format!("perigee: {} could not be recorded: {reason}.", calls(tally.lost, "")));
    }
    if !tally.files.is_empty() && tally.calls > 0 {
        let mut what = calls(tally.model_calls, "model ");
        if tally.calls > tally.model_calls {
            what = format!("{what} and {}", calls(tally.calls - tally.model_calls, "other "));
        }
        lines.push(format!("perigee: Recorded {what} in"));
        lines.extend(tally.files.iter().map(|file| format!("  {}", file.display())));
    }
    lines.join("\n")
}
