//! One session, as it is saved.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};

use crate::{items, text};

/// An editor's session. The names are those in agy-acp's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub conversation_id: Option<String>,
    /// The last step of the conversation that the editor has seen.
    pub last_step_idx: i64,
    /// An id or a label from `agy models`, or a whole line of it.
    pub model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    pub additional_directories: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    /// How many prompts await their answer.
    #[serde(skip)]
    pub prompts: usize,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            conversation_id: None,
            last_step_idx: -1,
            model_id: None,
            cwd: None,
            additional_directories: Vec::new(),
            mode_id: None,
            title: None,
            updated_at: None,
            prompts: 0,
        }
    }
}

impl Session {
    /// The session's working folder. agy-acp worked in the folder in which it was started, and at
    /// first did not note it.
    pub fn dir(&self) -> PathBuf {
        self.cwd.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// Takes its folders from the editor's request.
    pub(crate) fn set_folders(&mut self, params: &serde_json::Value) -> Result<(), Problem> {
        let cwd = PathBuf::from(text(&params["cwd"]));
        if !cwd.is_absolute() || !cwd.is_dir() {
            let message = format!(
                "`cwd` is \"{}\", which is not the absolute path of a folder.",
                cwd.display()
            );
            return Err(Problem::new(
                Code::FolderNotFound,
                message,
                "Open a folder in the editor.",
            ));
        }
        self.cwd = Some(cwd);
        let more = items(&params["additionalDirectories"]).iter().map(|it| PathBuf::from(text(it)));
        self.additional_directories = more.filter(|folder| folder.is_absolute()).collect();
        Ok(())
    }

    /// Fills what it lacks from `other`.
    pub(super) fn or(self, other: Self) -> Self {
        let has_folders = self.cwd.is_some();
        Self {
            cwd: self.cwd.or(other.cwd),
            additional_directories: if has_folders {
                self.additional_directories
            } else {
                other.additional_directories
            },
            mode_id: self.mode_id.or(other.mode_id),
            title: self.title.or(other.title),
            updated_at: self.updated_at.or(other.updated_at),
            ..self
        }
    }
}
