//! `acp`.

use clap::Subcommand;
use perigee_core::Result;

use crate::editors;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Have an editor start the bridge
    #[command(subcommand, after_help = "Example:\n  perigee acp setup zed")]
    Setup(editors::Host),
}

pub async fn run(Command::Setup(host): Command, output: Output) -> Result<()> {
    editors::run(&host, output).await
}
