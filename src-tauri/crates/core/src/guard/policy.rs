//! The seat belt: the approval policy, applied to each tool call of the user's own conversations.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_antigravity::agy::Version;
use perigee_antigravity::hooks::{
    AgyDenyRule, HookDecision, HookInput, HookToolCall, TAKES_SILENCE_FOR_NO_OPINION, ToolEffect,
    is_started_by_run,
};
use perigee_antigravity::known_versions::installed_vs_code_extension;
use perigee_antigravity::quota::Client;
use perigee_base::logs;
use perigee_policy::{Decision, Policy, Verdict};
use perigee_quota::hook::failures;
use perigee_ralph::project_file::ProjectFile;
use perigee_ralph::proof::Rules;

use crate::runs::projects::agent_location;
use crate::{Code, Folders, Perigee, Problem, Result, Settings};

impl Perigee {
    /// Turns the seat belt on or off, and brings the plugin up to date. Returns sentences for the
    /// user. It stays off where its hook might block every tool.
    pub async fn set_guard_policy(&self, on: bool) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if on {
            policy_of(&self.settings()?, None)?;
            self.require_only_agy()?;
            match self.find_agy().await {
                Ok((_, version)) => require_recent_agy(&version)?,
                Err(_) => notes.push(format!(
                    "Perigee could not ask agy for its version. The seat belt needs \
                     {TAKES_SILENCE_FOR_NO_OPINION} or later."
                )),
            }
        }
        notes.extend(self.set_guard_setting("policy", on)?);
        Ok(notes)
    }

    /// Fails if a product is installed that loads the same plugin as agy, and of which it is not
    /// known what it does when a hook has no opinion.
    pub(crate) fn require_only_agy(&self) -> Result<()> {
        let apps = self.find_apps(None).unwrap_or_default();
        let mut others: Vec<_> = apps.iter().map(|app| app.install.product.name()).collect();
        if installed_vs_code_extension(&self.folders().home).is_some() {
            others.push("Google's VS Code extension");
        }
        let Some(other) = others.first() else { return Ok(()) };
        Err(Problem::new(
            Code::SeatBeltUnavailable,
            format!(
                "The seat belt works only in agy. {other} is installed too and loads the same \
                 plugin, where the seat belt might block every tool."
            ),
            "Leave the seat belt off on this machine, and use Antigravity's own permission rules.",
        ))
    }
}

/// Fails for a version of agy that is not known to go on when a hook has no opinion.
pub(crate) fn require_recent_agy(version: &Version) -> Result<()> {
    if *version >= TAKES_SILENCE_FOR_NO_OPINION {
        return Ok(());
    }
    let message = format!(
        "The seat belt needs agy {TAKES_SILENCE_FOR_NO_OPINION} or later. In your agy {version} it \
         might block every tool."
    );
    Err(Problem::new(Code::SeatBeltUnavailable, message, "Update agy, then try again."))
}

/// Decides the tool call in the input of PreToolUse. `None` is no opinion.
pub(crate) fn decide(
    folders: &Folders,
    settings: &Settings,
    input: &HookInput,
) -> Result<Option<HookDecision>> {
    let Some(call) = &input.tool_call else { return Ok(None) };
    // A folder that names no product is taken for a profile of agy's.
    if matches!(input.client(), Some(Client::App | Client::Ide)) || is_started_by_run() {
        return Ok(None);
    }
    let judge = ToolJudge::new(folders, settings, input, call);
    let verdict = judge.verdict()?;
    let (word, decision) = match verdict.decision {
        Decision::Allow => return Ok(None),
        Decision::Ask => {
            ("asked about", HookDecision::ForceAsk(format!("Perigee: {}", verdict.reason)))
        }
        Decision::Deny => ("denied", HookDecision::Deny(format!("Perigee: {}", verdict.reason))),
    };
    logs::start(folders);
    tracing::info!(
        "seat belt: {word} {} in conversation {}: {}",
        call.name.escape_debug(),
        input.conversation_id.escape_debug(),
        verdict.reason
    );
    Ok(Some(decision))
}

/// One tool call, and the folders that it is judged in.
struct ToolJudge<'a> {
    folders: &'a Folders,
    settings: &'a Settings,
    input: &'a HookInput,
    call: &'a HookToolCall,
    workspaces: Vec<PathBuf>,
    /// Where a command runs, and a relative path starts.
    current: Option<PathBuf>,
}

impl<'a> ToolJudge<'a> {
    fn new(
        folders: &'a Folders,
        settings: &'a Settings,
        input: &'a HookInput,
        call: &'a HookToolCall,
    ) -> Self {
        let mut workspaces = input.workspace_paths.clone();
        if workspaces.is_empty() {
            workspaces.extend(input.cwd.clone());
        }
        let current = input.cwd.clone().or(workspaces.first().cloned());
        Self { folders, settings, input, call, workspaces, current }
    }

    fn verdict(&self) -> Result<Verdict> {
        let own = self.own_workspace();
        let mut verdict = self.verdict_in(own)?;
        // A call may reach from its own workspace into another's protected paths.
        for other in &self.workspaces {
            if Some(other) != own && verdict.decision != Decision::Deny {
                let there = self.verdict_in(Some(other))?;
                if there.decision == Decision::Deny {
                    verdict = there;
                }
            }
        }
        if verdict.decision == Decision::Ask {
            return Ok(self.denial_by_agy()?.unwrap_or(verdict));
        }
        Ok(verdict)
    }

    /// The innermost workspace that holds what the call works on, or else the first.
    fn own_workspace(&self) -> Option<&PathBuf> {
        let named = match self.call.effect() {
            ToolEffect::Write(path) | ToolEffect::Edit(path) | ToolEffect::Read(path) => path,
            ToolEffect::Command { folder, .. } => folder.unwrap_or_default(),
            _ => String::new(),
        };
        let subject = self.current.clone().unwrap_or_default().join(named.replace('\\', "/"));
        let holders = self.workspaces.iter().filter(|workspace| subject.starts_with(workspace));
        holders.max_by_key(|workspace| workspace.as_os_str().len()).or(self.workspaces.first())
    }

    fn verdict_in(&self, workspace: Option<&PathBuf>) -> Result<Verdict> {
        let with_project_file = || {
            let file = workspace.map(|dir| ProjectFile::load(dir)).transpose()?.flatten();
            policy_of(self.settings, file.as_ref())
        };
        let policy = with_project_file().or_else(|problem| {
            // A broken file in a repository must not switch off the user's own rules.
            failures::note(self.folders, &problem, Timestamp::now());
            policy_of(self.settings, None)
        })?;
        let location = agent_location(self.folders, workspace.cloned());
        Ok(policy.judge_tool(self.call, self.current_folder(), &location))
    }

    /// A forced prompt skips agy's own check, so what that would refuse must not get one.
    fn denial_by_agy(&self) -> Result<Option<Verdict>> {
        let rules = AgyDenyRule::load_all(&self.folders.home, self.input)?;
        let location = agent_location(self.folders, self.own_workspace().cloned());
        Ok(Policy::denial_by_agy(rules, self.call, self.current_folder(), &location))
    }

    fn current_folder(&self) -> Option<&str> {
        self.current.as_deref()?.to_str()
    }
}

/// The user's policy and protected paths, with what the project's file adds.
fn policy_of(settings: &Settings, file: Option<&ProjectFile>) -> Result<Policy> {
    let mut rules = Rules { protect: settings.ralph.protect.clone(), ..Rules::default() };
    let policy = match file {
        Some(file) => {
            rules.protect.extend_from_slice(&file.protect);
            Policy::new(&file.accept.applied_to(&settings.accept))?
        }
        None => Policy::new(&settings.accept)?,
    };
    Ok(policy.protecting(rules.protected()?))
}
