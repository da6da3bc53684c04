//! The checks of the guard and the seat belt, which work only where hooks are called.

use perigee_antigravity::app::Product;
use perigee_antigravity::hooks::HookEvent;
use perigee_antigravity::quota::Client;

use super::{DoctorInputs, Finding, Health};
use crate::Result;
use crate::guard::policy::require_recent_agy;
use crate::hook::last_call;

const TURN_BELT_OFF: &str = "Run `perigee guard policy off`.";

/// Says when each product last called each hook.
pub fn guard(inputs: &DoctorInputs) -> Result<Finding> {
    let settings = inputs.perigee()?.settings()?.guard;
    if !settings.enabled {
        return Ok(Finding::new(Health::Off, "The guard is off.", "Run `perigee guard on`."));
    }
    if let Some(finding) = missing_plugin(inputs)? {
        return Ok(finding);
    }
    let mut sentences = Vec::new();
    let mut works_somewhere = false;
    for client in Client::ALL.map(Some).into_iter().chain([None]) {
        let name = client.map_or("an unknown product", Client::name);
        let last = |event| last_call(&inputs.folders, client, event);
        let events = HookEvent::needed_by(settings);
        if events.iter().all(|event| last(*event).is_none()) {
            if client.is_some_and(|client| is_installed(inputs, client)) {
                sentences.push(format!("{name} has not called the plugin yet."));
            }
            continue;
        }
        let when = |event: &HookEvent| {
            let when = last(*event).map_or("never".to_owned(), |time| inputs.ago(time));
            format!("{} {when}", event.name())
        };
        let calls: Vec<_> = events.iter().map(when).collect();
        let works = last(HookEvent::PreInvocation).is_some() && last(HookEvent::Stop).is_some();
        let meaning = if works { "The guard works there" } else { "No whole turn was seen there" };
        sentences.push(format!("Latest calls from {name}: {}. {meaning}.", calls.join(", ")));
        works_somewhere |= works;
    }
    if works_somewhere {
        return Ok(Finding::ok(sentences.join(" ")));
    }
    sentences.insert(0, "The guard is on, but has not been seen to work.".to_owned());
    let fix = "Send a prompt and let the turn end. The app and the IDE need a restart first.";
    Ok(Finding::new(Health::Warning, sentences.join(" "), fix))
}

pub fn seat_belt(inputs: &DoctorInputs) -> Result<Finding> {
    let perigee = inputs.perigee()?;
    if !perigee.settings()?.guard.policy {
        return Ok(Finding(Health::Off, "The seat belt is off.".into(), None));
    }
    if let Some(finding) = missing_plugin(inputs)? {
        return Ok(finding);
    }
    if let Err(problem) = perigee.require_only_agy() {
        return Ok(Finding::new(Health::Warning, problem.message, TURN_BELT_OFF));
    }
    if let Ok((_, version)) = &inputs.agy
        && let Err(problem) = require_recent_agy(version)
    {
        return Ok(Finding::of(Health::Warning, problem));
    }
    let last = |client| last_call(&inputs.folders, Some(client), HookEvent::PreToolUse);
    for client in [Client::App, Client::Ide] {
        if let Some(time) = last(client) {
            let found = format!(
                "{} called PreToolUse {}. The seat belt does not work there, and might block its \
                 tools.",
                client.name(),
                inputs.ago(time)
            );
            return Ok(Finding::new(Health::Warning, found, TURN_BELT_OFF));
        }
    }
    let of_other_profile = last_call(&inputs.folders, None, HookEvent::PreToolUse);
    Ok(match last(Client::Cli).max(of_other_profile) {
        Some(time) => Finding::ok(format!("agy last called PreToolUse {}.", inputs.ago(time))),
        None => Finding::new(
            Health::Warning,
            "The seat belt is on, but agy has not called PreToolUse yet.",
            "Have agy use a tool, then check again.",
        ),
    })
}

fn missing_plugin(inputs: &DoctorInputs) -> Result<Option<Finding>> {
    let found = "It is on, but the plugin is missing, turned off or out of date.";
    let finding = Finding::new(Health::Warning, found, "Run `perigee plugin install`.");
    Ok((!inputs.plugin.clone()?.installed).then_some(finding))
}

fn is_installed(inputs: &DoctorInputs, client: Client) -> bool {
    let has = |product| inputs.apps.iter().flatten().any(|app| app.product == product);
    match client {
        Client::Cli => inputs.agy.is_ok(),
        Client::App => has(Product::App) || has(Product::Ide1),
        Client::Ide => has(Product::Ide) || inputs.editors_agy.is_some(),
    }
}
