//! The folders under `~/.gemini` in which Antigravity tells its agent to work. Each product and
//! profile has its own, beside its token.

use std::sync::LazyLock;

use regex::Regex;

use super::tables::regex;

static AGENT_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)/\.gemini/antigravity[^/]*/((?:scratch|brain)(?:/.*)?)$"));
static THROWAWAY: LazyLock<Regex> = LazyLock::new(|| regex(r"^brain/[^/*?\[]+/scratch(/|$)"));

/// The part of `path` from `scratch` or `brain` on, if it is in such a folder.
pub fn locate(path: &str) -> Option<String> {
    if !path.to_lowercase().contains("/.gemini/") {
        return None;
    }
    Some(AGENT_FOLDER.captures(path)?[1].to_owned())
}

/// Whether the agent may write there. The transcripts and logs are Antigravity's to write.
pub fn is_writable(rest: &str) -> bool {
    !rest.contains("/.system_generated")
}

/// Whether it is in one conversation's folder for throwaway files. The other `scratch` holds whole
/// projects.
pub fn is_throwaway(rest: &str) -> bool {
    THROWAWAY.is_match(rest)
}
