//! Which shell commands plainly change no file.
//!
//! agy lists and searches through the shell, and a command counts from the model call that asked
//! for it. If these counted too, what the user saves while the agent looks around would be the
//! agent's. This runs after every tool call, so it parses nothing, and says no when in doubt.

const PROGRAMS: [&str; 14] = [
    "cat",
    "cd",
    "dir",
    "find",
    "get-childitem",
    "get-content",
    "grep",
    "head",
    "ls",
    "pwd",
    "rg",
    "select-string",
    "tail",
    "wc",
];
const GIT_COMMANDS: [&str; 6] = ["blame", "diff", "log", "ls-files", "show", "status"];
/// The starts of the options with which one of those writes or runs something.
const ACTING_OPTIONS: [&str; 7] = ["-delete", "-exec", "-fls", "-fprint", "-ok", "--out", "--pre"];
const HARMLESS_REDIRECTIONS: [&str; 2] = [" 2>/dev/null", " 2>&1"];

pub fn only_reads(line: &str) -> bool {
    let mut line = line.replace("&&", ";").replace("||", ";").replace(['"', '\'', '\\'], "");
    for redirection in HARMLESS_REDIRECTIONS {
        line = format!("{line} ").replace(&format!("{redirection} "), " ");
    }
    !line.contains(['>', '<', '&', '$', '`', '(', '{'])
        && line.split([';', '|', '\n', '\r']).all(is_reading_call)
}

fn is_reading_call(call: &str) -> bool {
    let call = call.to_lowercase();
    let words: Vec<&str> = call.split_whitespace().collect();
    let is_known = match words[..] {
        ["git", command, ..] => GIT_COMMANDS.contains(&command),
        [program, ..] => PROGRAMS.contains(&program),
        [] => false,
    };
    let acts = |word: &&str| ACTING_OPTIONS.iter().any(|option| word.starts_with(*option));
    is_known && !words.iter().any(acts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_only_reads_if_each_of_its_commands_plainly_does() {
        for line in [
            "ls -la",
            "cd src && grep -rn 'total' . 2>/dev/null | head -20",
            "git status --short; git diff",
            "Get-ChildItem -Recurse",
        ] {
            assert!(only_reads(line), "{line}");
        }
        for line in [
            "",
            "ls; rm a",
            "ls\nrm a",
            "ls & rm a",
            "cat a > b",
            "cat $(rm a)",
            "find . '-delete'",
            "git diff --output=a",
            "git checkout a",
            "./ls",
        ] {
            assert!(!only_reads(line), "{line}");
        }
    }
}
