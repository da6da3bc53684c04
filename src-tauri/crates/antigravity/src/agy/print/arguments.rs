//! The command line of a turn, for each version.

use std::ffi::OsString;

use perigee_base::{Code, Problem, Result};
use serde_json::json;

use super::Prompt;
use crate::agy::versions::{DATABASE, LITERAL_FLAG, MODEL_FLAG, NO_TIMEOUT, STREAM_INPUT, has};
use crate::agy::{Agy, Backend, Version};

const TIMEOUT_FLAG: &str = "--print-timeout";

pub fn ensure_usable(version: &Version, with_model: bool) -> Result<()> {
    let lack = if !has(version, &DATABASE) {
        "keeps its conversations encrypted, so its answers cannot be read"
    } else if with_model && !has(version, &MODEL_FLAG) {
        "cannot be told which model to use"
    } else {
        return Ok(());
    };
    Err(Problem::new(Code::AgyTooOld, format!("agy {version} {lack}."), "Update agy."))
}

/// The extra arguments with which a prompt that begins with `/` is no command.
pub fn literal_args(version: &Version) -> Vec<String> {
    Vec::from_iter(has(version, &LITERAL_FLAG).then(|| "--disable-slash-commands".to_owned()))
}

/// The arguments, and the line for stdin if the prompt goes there.
pub(super) fn of(version: &Version, prompt: &Prompt) -> (Vec<OsString>, Option<String>) {
    let mut all = Vec::new();
    // The working folder alone may not become the workspace.
    for folder in [&prompt.dir].into_iter().chain(&prompt.extra_dirs) {
        all.extend(["--add-dir".into(), folder.into()]);
    }
    all.extend(prompt.extra_args.iter().map(OsString::from));
    let mut flag = |name: &str, value: &str| all.extend([name.into(), value.into()]);
    if !has(version, &NO_TIMEOUT)
        && !prompt.extra_args.iter().any(|it| it.starts_with(TIMEOUT_FLAG))
    {
        flag(TIMEOUT_FLAG, "24h");
    }
    if let Some(id) = &prompt.conversation {
        flag("--conversation", id);
    }
    if let Some(model) = &prompt.model {
        flag("--model", model);
    }
    if Agy::backend(version) != Backend::Database {
        flag("--output-format", "stream-json");
    }
    if !has(version, &STREAM_INPUT) {
        flag("-p", &as_argument(&prompt.text));
        return (all, None);
    }
    flag("--input-format", "stream-json");
    flag("-p", "");
    let message = json!({"role": "user", "content": [{"type": "text", "text": prompt.text}]});
    (all, Some(format!("{}\n", json!({"event": "user", "message": message}))))
}

/// No system's arguments can hold a NUL.
pub(super) fn as_argument(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
