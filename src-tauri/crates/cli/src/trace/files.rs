//! `perigee trace list`, `cat`, `export` and `open`.

use std::process::ExitCode;

use clap::Subcommand;
use perigee_core::Result;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command, _output: Output, _viewer: &'static str) -> Result<ExitCode> {
    match command {}
}
