//! What Google has said of loops on a personal sign-in, and which agents that concerns.

use perigee_base::{Code, Problem};
use serde_json::Value;

/// How a loop reaches Antigravity's agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMethod {
    /// A window of the IDE or the app.
    Window,
    /// `agy`, or an ACP agent that is built on Antigravity.
    Headless,
}

const WINDOW_NOTICE: &str = "Google has not said whether a program may drive Antigravity's window, \
    but its terms forbid reaching the service with third-party tools \
    (https://antigravity.google/terms). Its staff say that loops can get an account suspended, and \
    a collaborator on its repository has said that loops over agy are not permitted on a personal \
    sign-in. The permitted way is agy with a Gemini API key or Google Cloud, which you pay for by \
    use.";

const HEADLESS_NOTICE: &str = "A collaborator on Google's repository has said that a loop driving \
    agy is not permitted on a personal Google sign-in \
    (https://github.com/google-antigravity/antigravity-cli/issues/1493). Google's staff say that \
    loops can get an account suspended. The permitted way is a Gemini API key or Google Cloud, \
    which you pay for by use.";

/// How the names of Google's separate ACP server, and of the adapters for `agy`, begin.
const ADAPTERS: [&str; 3] = ["agy-acp", "antigravity-acp", "antigravity-cli-acp"];
/// Programs that serve Antigravity when their subcommand is `acp`.
const WITH_ACP_SUBCOMMAND: [&str; 2] = ["agy", "perigee"];

impl AccessMethod {
    /// Three sentences: what Google has said, with the link, and the alternative.
    pub fn notice(self) -> &'static str {
        match self {
            Self::Window => WINDOW_NOTICE,
            Self::Headless => HEADLESS_NOTICE,
        }
    }

    /// The refusal of a loop whose risk the user has not accepted.
    pub fn problem(self) -> Problem {
        let fix = "Start the loop with `--agent agy --sign-in api-key`, or accept the risk once, \
            with `--accept-account-risk` or the setting `loop.accept_account_risk`.";
        Problem::new(Code::AccountRisk, self.notice(), fix)
    }
}

/// Whether an ACP agent works through Antigravity, by its command line or by its answer to
/// `initialize`.
pub fn is_antigravity(command_line: &str, introduction: &Value) -> bool {
    let has_extensions = introduction["agentCapabilities"]["_meta"]["antigravity"].is_object();
    let names = ["name", "title"].map(|key| introduction["agentInfo"][key].as_str());
    let is_named_so = names.into_iter().flatten().any(names_antigravity);
    has_extensions || is_named_so || starts_antigravity(command_line)
}

fn names_antigravity(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| ["antigravity", "agy", "perigee"].contains(&word))
}

fn starts_antigravity(command_line: &str) -> bool {
    let command_line = command_line.to_lowercase().replace('_', "-");
    let is_separator = |letter: char| letter.is_whitespace() || "'\";&|()".contains(letter);
    let programs: Vec<&str> = command_line.split(is_separator).map(program_name).collect();
    programs.iter().enumerate().any(|(place, program)| {
        let is_adapter = ADAPTERS.iter().any(|adapter| program.starts_with(adapter));
        let serves_acp =
            WITH_ACP_SUBCOMMAND.contains(program) && programs[place..].contains(&"acp");
        is_adapter || serves_acp
    })
}

/// A word of a command line without its folder and its extension.
fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    file.split('.').next().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn antigravity_is_known_by_its_command_line() {
        for (command_line, expected) in [
            ("agy acp", true),
            ("cd /work && '/home/me/my tools/agy' --log-file x acp", true),
            (r#""C:\Program Files\agy\AGY.EXE" acp"#, true),
            ("npx -y agy-acp@0.2.1", true),
            ("/opt/agy_acp_server.par --uid=", true),
            ("perigee acp --trace", true),
            ("gemini --experimental-acp", false),
            ("/home/agy/bin/opencode acp", false),
            ("python /src/perigee/agent.py acp", false),
        ] {
            assert_eq!(is_antigravity(command_line, &Value::Null), expected, "{command_line}");
        }
    }

    #[test]
    fn antigravity_is_known_behind_any_command_by_how_it_introduces_itself() {
        for (introduction, expected) in [
            (json!({"agentInfo": {"name": "Antigravity ACP Server"}}), true),
            (json!({"agentInfo": {"name": "agy-acp"}}), true),
            (json!({"agentInfo": {"name": "bridge", "title": "Google Antigravity"}}), true),
            (json!({"agentCapabilities": {"_meta": {"antigravity": {"tier": true}}}}), true),
            (json!({"agentInfo": {"name": "gemini-cli", "title": "Strategy"}}), false),
        ] {
            assert_eq!(is_antigravity("./start.sh", &introduction), expected, "{introduction}");
        }
    }

    #[test]
    fn each_notice_has_three_sentences_and_a_link() {
        for way in [AccessMethod::Window, AccessMethod::Headless] {
            assert_eq!(way.notice().split(". ").count(), 3);
            assert!(way.notice().contains("(https://"));
        }
    }
}
