//! `acp setup`: having Zed, Paseo or any host of agy-acp start the bridge.

use clap::{Args, Subcommand};
use perigee_core::install::{Setup, SetupState};
use perigee_core::{Perigee, Result};

use crate::install::{announce, describe};
use crate::output::Output;
use crate::terminal;

#[derive(Subcommand)]
pub enum Host {
    /// Add Perigee as an agent in Zed's settings. Keeps your comments and any agent named agy
    #[command(after_help = "Example:\n  perigee acp setup zed --dry-run")]
    Zed(How),
    /// Print what to add to Paseo's settings
    #[command(after_help = "Example:\n  perigee acp setup paseo")]
    Paseo,
    /// Link the `agy-acp` command to Perigee, so that editors set up for agy-acp start Perigee
    #[command(after_help = "Example:\n  perigee acp setup link --replace")]
    Link(How),
}

#[derive(Args)]
pub struct How {
    /// Replace the existing entry or command, until --remove or `perigee uninstall`
    #[arg(long)]
    replace: bool,
    /// Undo this setup
    #[arg(long, conflicts_with_all = ["replace", "dry_run"])]
    remove: bool,
    /// Show what would change, without changing anything
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(host: &Host, output: Output) -> Result<()> {
    let perigee = Perigee::open()?;
    let show = |setup: Setup| output.result(&setup, || describe(&setup));
    match host {
        Host::Zed(How { remove: true, .. }) => {
            perigee.restore_zed()?;
            show(perigee.zed(false).await);
        }
        Host::Zed(How { dry_run: true, replace, .. }) => show(perigee.zed(*replace).await),
        Host::Zed(How { replace, .. }) => {
            announce(&perigee.zed(*replace).await, output);
            show(perigee.set_up_zed(*replace).await?);
            offer_link(&perigee, output).await?;
        }
        Host::Paseo => {
            let paseo = perigee.paseo()?;
            output.progress(&format!("Merge this into {}:", paseo.path.display()));
            output.result(&paseo, || paseo.snippet.clone());
            offer_link(&perigee, output).await?;
        }
        Host::Link(How { remove: true, .. }) => {
            perigee.unlink_agy_acp()?;
            show(perigee.agy_acp().await);
        }
        Host::Link(How { dry_run: true, .. }) => show(perigee.agy_acp().await),
        Host::Link(How { replace, .. }) => {
            announce(&perigee.agy_acp().await, output);
            show(perigee.link_agy_acp(*replace).await?);
        }
    }
    Ok(())
}

async fn offer_link(perigee: &Perigee, output: Output) -> Result<()> {
    let link = perigee.agy_acp().await;
    let flag = match link.state {
        SetupState::On | SetupState::Unavailable => return Ok(()),
        SetupState::Off => "",
        SetupState::Taken => " --replace",
    };
    output
        .progress(&format!("\nSettings that name agy-acp can start Perigee too. {}", link.summary));
    let may_ask = terminal::is_interactive() && !output.is_json();
    if may_ask && terminal::ask("Do that? [y/N]").is_some_and(|it| terminal::is_yes(&it)) {
        output.progress(&perigee.link_agy_acp(link.state == SetupState::Taken).await?.summary);
    } else {
        output.progress(&format!("To do that: perigee acp setup link{flag}"));
    }
    Ok(())
}
