//! The command line of a turn, for each version.

use std::ffi::OsString;

use perigee_base::{Code, Os, Problem, Result};
use serde_json::json;

use super::Prompt;
use crate::agy::versions::{
    DATABASE, LITERAL_FLAG, MODEL_FLAG, NATIVE, NO_TIMEOUT, STREAM_INPUT, has,
};
use crate::agy::{Agy, Backend, Version};

const TIMEOUT_FLAG: &str = "--print-timeout";
/// `agy` silently cuts a prompt at "192 KB". This is the smaller reading of that.
const MAX_PROMPT_BYTES: usize = 192_000;
/// Linux allows an argument 128 KiB, with the NUL that ends it.
const MAX_LINUX_ARGUMENT_BYTES: usize = (128 << 10) - 1;
/// Windows allows a whole command line 32,767 UTF-16 units.
const MAX_WINDOWS_ARGUMENT_UNITS: usize = 32_000;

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

/// Fails if the prompt would not reach the model whole.
pub fn ensure_fits(version: &Version, os: Os, prompt: &str) -> Result<()> {
    let is_argument = !has(version, &STREAM_INPUT);
    let sent_bytes = if is_argument { as_argument(prompt).len() } else { prompt.len() };
    let overflows_argument = match os {
        Os::Linux => sent_bytes > MAX_LINUX_ARGUMENT_BYTES,
        Os::Windows => prompt.encode_utf16().count() > MAX_WINDOWS_ARGUMENT_UNITS,
        Os::Mac => false,
    };
    if is_argument && overflows_argument {
        return Err(too_long_for_command_line(version, prompt));
    }
    if sent_bytes > MAX_PROMPT_BYTES {
        let reason = format!("agy {version} would cut it off at {} KB", MAX_PROMPT_BYTES / 1000);
        return Err(too_long(prompt, &reason));
    }
    Ok(())
}

pub(super) fn too_long_for_command_line(version: &Version, prompt: &str) -> Problem {
    let reason = format!("it is too long for a command line, where agy {version} takes it");
    too_long(prompt, &reason)
}

fn too_long(prompt: &str, reason: &str) -> Problem {
    let kilobytes = prompt.len().div_ceil(1000);
    Problem::new(
        Code::PromptTooLong,
        format!("The prompt of {kilobytes} KB was not sent, because {reason}."),
        format!(
            "Put the long text in a file and name that file, or update agy to {NATIVE} or later."
        ),
    )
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

/// The text as it can go on a command line. No system's arguments can hold a NUL.
pub(super) fn as_argument(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
