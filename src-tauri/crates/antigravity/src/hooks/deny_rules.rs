//! The rules by which the user has told agy never to do something.

use std::fs;
use std::path::{Path, PathBuf};

use perigee_base::Result;
use serde_json::Value;

use super::{HookInput, PluginPaths, read_value};
use crate::conversation::path_of_uri;

/// An entry of one of agy's deny lists, such as `command(git push)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgyDenyRule {
    pub action: DeniedAction,
    /// What stands in the brackets. `*` is everything.
    pub target: String,
    /// The whole rule, as the user wrote it.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeniedAction {
    /// A command's first words, or `regex:` and a pattern for each word or for the whole line.
    Command,
    /// The same, for a command that is to run outside agy's sandbox.
    UnsandboxedCommand,
    /// A file or a folder, absolute or from the workspace. It may not be written either.
    ReadFile,
    WriteFile,
    /// A domain and its subdomains.
    Url,
    /// `server/tool` or `server/*`.
    Mcp,
}

impl AgyDenyRule {
    /// `None` if it is no rule, or one for an action that no hook can tell.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (action, target) = text.strip_suffix(')')?.split_once('(')?;
        let action = match action.trim().to_lowercase().as_str() {
            "command" => DeniedAction::Command,
            "unsandboxed" => DeniedAction::UnsandboxedCommand,
            "read_file" => DeniedAction::ReadFile,
            "write_file" => DeniedAction::WriteFile,
            "read_url" | "execute_url" => DeniedAction::Url,
            "mcp" => DeniedAction::Mcp,
            _ => return None,
        };
        let target = target.trim();
        (!target.is_empty()).then(|| Self { action, target: target.into(), text: text.into() })
    }

    /// Reads agy's own rules, those that all products share, and those of each project that the
    /// conversation of `input` may belong to.
    pub fn load_all(home: &Path, input: &HookInput) -> Result<Vec<Self>> {
        let places = PluginPaths::new(home);
        let brain = input.transcript_path.ancestors().find(|folder| folder.ends_with("brain"));
        let of_profile = brain.map(|brain| brain.with_file_name("settings.json"));
        let settings = of_profile.filter(|file| file.exists()).unwrap_or_else(|| places.settings());
        let mut rules = Self::within(&read_value(&settings)?["permissions"]);
        let shared = read_value(&places.config())?;
        rules.extend(Self::within(&shared["userSettings"]["globalPermissionGrants"]));
        for entry in fs::read_dir(places.projects()).into_iter().flatten().flatten() {
            if entry.path().extension().is_none_or(|extension| extension != "json") {
                continue;
            }
            let project = read_value(&entry.path())?;
            if may_apply(&project, &input.workspace_paths) {
                rules.extend(Self::within(&project["permissionGrants"]["permissionGrants"]));
            }
        }
        Ok(rules)
    }

    fn within(lists: &Value) -> Vec<Self> {
        let entries = lists["deny"].as_array().into_iter().flatten();
        entries.filter_map(|entry| Self::parse(entry.as_str()?)).collect()
    }
}

/// Whether a project has one of the workspaces, or names no folder, as agy's default one does.
fn may_apply(project: &Value, workspaces: &[PathBuf]) -> bool {
    let plain = |path: &str| PathBuf::from(path.replace('\\', "/").to_lowercase());
    let resources = project["projectResources"]["resources"].as_array().into_iter().flatten();
    let uris = resources.filter_map(|resource| resource["folderUri"].as_str());
    let folders: Vec<_> = uris.map(|uri| plain(&path_of_uri(uri))).collect();
    let is_in_project = |workspace: &PathBuf| {
        let workspace = plain(&workspace.to_string_lossy());
        folders.iter().any(|folder| workspace.starts_with(folder))
    };
    folders.is_empty() || workspaces.iter().any(is_in_project)
}
