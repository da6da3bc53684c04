//! `perigee trace list`, `cat`, `export` and `open`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Subcommand;
use perigee_core::runs::excerpt;
use perigee_core::traces::{
    Destination, Export, ListedTrace, Trace, TraceListing, Traces, UnreadablePart,
};
use perigee_core::{Folders, Problem, Result};
use serde_json::json;

use crate::output::Output;
use crate::wording;

#[derive(Subcommand)]
pub enum Command {
    /// List the traces in ~/antigravity-trace, and the disk space that they take
    #[command(after_help = "Example:\n  perigee trace list")]
    List,
    /// Show traces in the app's window
    #[command(
        after_help = "Example:\n  perigee trace open \"2026.11.20_09.00.00 - Fix Tests.html\""
    )]
    Open {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print each call in full, as one line of JSON
    #[command(
        after_help = "Example:\n  perigee trace cat \"2026.11.20_09.00.00 - Fix Tests.html\""
    )]
    Cat {
        /// The trace files; several are merged in time order
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Write a copy to share, with personal details and likely secrets masked
    #[command(
        after_help = "Example:\n  perigee trace export \"2026.11.20_09.00.00 - Fix Tests.html\" --output bug.html"
    )]
    Export {
        /// The trace file. Other trace files of the same conversation are included
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write, or a folder for it
        #[arg(long, short, value_name = "PATH", default_value = ".")]
        output: PathBuf,
        /// Replace that file if it exists
        #[arg(long)]
        force: bool,
    },
}

pub fn run(command: Command, output: Output, viewer: &'static str) -> Result<ExitCode> {
    let folders = Folders::find()?;
    // `list` prints bare names, which then work from any folder.
    let find = |files: Vec<PathBuf>| -> Vec<_> {
        let listed = |file: &PathBuf| {
            Some(folders.traces().join(file)).filter(|it| !file.exists() && it.exists())
        };
        files.into_iter().map(|file| listed(&file).unwrap_or(file)).collect()
    };
    let traces = Traces::new(folders.clone());
    match command {
        Command::List => {
            let listing = traces.list()?;
            output.result(&listing, || list(&listing));
        }
        Command::Open { files } => {
            let files = find(files);
            report(&Trace::open(&files)?.flaws(), output);
            traces.show(&files)?;
            output.result(&json!({ "files": files }), || "Opening it in Perigee's window.".into());
        }
        Command::Cat { files } => {
            let mut trace = Trace::open(&find(files))?;
            let printed = cat(&mut trace);
            report(&trace.flaws(), output);
            report_gaps_at_end(&trace, output);
            let calls = trace.heads().filter(|head| !head.is_gap());
            let incomplete = calls.filter(|head| head.incomplete.is_some()).count();
            if incomplete > 0 {
                let calls = count(incomplete, "call");
                output.progress(&format!("warning: {calls} may not be exact; see `incomplete`."));
            }
            printed?;
        }
        Command::Export { files, output: path, force } => {
            let to = match force {
                _ if path.is_dir() => Destination::Within(path),
                true => Destination::Over(path),
                false => Destination::New(path),
            };
            let export = traces.export(&mut traces.open(&find(files))?, &to, viewer)?;
            report(&export.flaws, output);
            output.result(&export, || exported(&export));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn cat(trace: &mut Trace) -> Result<()> {
    let mut stdout = io::stdout().lock();
    for call in trace.calls() {
        match call?.to_line().and_then(|line| stdout.write_all(&line)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            other => other.map_err(|error| Problem::io("write to", Path::new("stdout"), &error))?,
        }
    }
    Ok(())
}

fn report(flaws: &[UnreadablePart], output: Output) {
    for UnreadablePart { file, line, message } in flaws {
        let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
        output.progress(&format!("warning: {file}{line}: {message}"));
    }
}

fn report_gaps_at_end(trace: &Trace, output: Output) {
    for gap in trace.heads().filter(|head| head.is_gap()) {
        if let Some(lost) = gap.lost_before {
            let calls = count(lost as usize, "call");
            output.progress(&format!("warning: {calls} at the end could not be recorded."));
        }
        if let Some(why) = &gap.incomplete {
            output.progress(&format!("warning: {why}"));
        }
    }
}

fn list(listing: &TraceListing) -> String {
    let folder = listing.folder.display();
    if listing.traces.is_empty() {
        return format!("No traces in {folder} yet. Record one with `perigee trace run -- agy`.");
    }
    let row = |[started, calls, errors, tokens, size, model, title]: [&str; 7]| {
        format!(
            "{started:<17} {calls:>5} {errors:>6} {tokens:>11} {size:>9}  {model:<26} {title}\n"
        )
    };
    let rows = listing.traces.iter().map(|trace: &ListedTrace| {
        let unknown = || "unknown".to_owned();
        let live = if trace.live { " (recording)" } else { "" };
        let model =
            trace.models.first().map_or_else(String::new, |model| match trace.models.len() {
                1 => excerpt(model, 25),
                all => format!("{} +{}", excerpt(model, 22), all - 1),
            });
        let names = trace.files.iter().filter_map(|file| file.file_name());
        row([
            &trace.started_at.map_or_else(unknown, |at| wording::local(at, "%Y-%m-%d %H:%M")),
            &trace.calls.to_string(),
            &trace.errors.to_string(),
            &trace.tokens.map_or_else(unknown, |tokens| tokens.total().to_string()),
            &size(trace.bytes),
            &model,
            &(excerpt(&trace.title, 60) + live),
        ]) + &names.map(|name| format!("  {}\n", name.display())).collect::<String>()
    });
    format!(
        "{}{}\n{} in {folder}, taking {}.",
        row(["STARTED", "CALLS", "ERRORS", "TOKENS", "SIZE", "MODEL", "TITLE"]),
        rows.collect::<String>(),
        count(listing.traces.len(), "trace"),
        size(listing.bytes),
    )
}

fn exported(export: &Export) -> String {
    let masked = export.masked.iter().map(|masked| {
        format!("  {:<12} {}\n", wording::name(masked.kind).replace('_', " "), masked.count)
    });
    format!(
        "Wrote {}: {} from {}.\n{}\n{}\
         Code, tool output and images may hold more than can be recognised. Read it before you share it.",
        export.file.display(),
        count(export.calls, "call"),
        count(export.sources.len(), "file"),
        if export.masked.is_empty() { "Nothing was found to mask." } else { "Masked:" },
        masked.collect::<String>(),
    )
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}
