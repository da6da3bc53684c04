//! `perigee trace`.

mod files;
mod run;
mod shadow;

use std::process::ExitCode;

use clap::Subcommand;
use perigee_core::Result;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Run a program and record its model calls. Exits with the program's exit code
    Run(run::Run),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    Shadow(shadow::Command),
}

pub async fn run(command: Command, output: Output, viewer: &'static str) -> Result<ExitCode> {
    match command {
        Command::Run(options) => run::run(options, output, viewer).await,
        Command::Files(command) => files::run(command, output, viewer),
        Command::Shadow(command) => shadow::run(command, output).await.map(|()| ExitCode::SUCCESS),
    }
}
