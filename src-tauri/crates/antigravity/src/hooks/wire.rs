//! What a hook around a model call is sent, and what it may answer.

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::quota::Client;

/// From here on PreInvocation can stop a turn, and a step can speak to the user alone.
const STOPS_EARLY: Version = Version::new(1, 4, 11);
const NAMES_EVENTS: Version = Version::new(1, 5, 4);

/// The events at which a hook runs, in the order in which they come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HookEvent {
    /// Before a model call.
    Pre,
    /// After that call's tools.
    Post,
}

impl HookEvent {
    pub const ALL: [Self; 2] = [Self::Pre, Self::Post];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pre => "PreInvocation",
            Self::Post => "PostInvocation",
        }
    }

    /// The word that names the event on the hook's command line. Older versions send both events
    /// the same input, so the command has to say which it is.
    pub fn argument(self) -> &'static str {
        match self {
            Self::Pre => "pre-invocation",
            Self::Post => "post-invocation",
        }
    }
}

/// The hook's input. As in all protobuf JSON, a zero or empty value may be left out.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Invocation {
    /// A subagent has one of its own.
    pub conversation_id: String,
    pub model_name: String,
    /// Counts the model calls of a turn from 0.
    pub invocation_num: u32,
    /// Whether the hook runs below an editor's `agy --hub`. The input itself does not say.
    #[serde(skip)]
    pub is_from_editor_hub: bool,
    transcript_path: String,
    hook_event_name: Option<String>,
    // Only other events have these.
    step_idx: Option<u32>,
    termination_reason: Option<String>,
}

impl Invocation {
    /// The error completes "The input …", and quotes none of it.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        match json.first() {
            None => return Err("is empty".into()),
            Some(b'{') => {}
            Some(_) => return Err("is no JSON object".into()),
        }
        let input: Self = serde_json::from_slice(json).map_err(|error| {
            if error.is_data() {
                "has a field of an unexpected type"
            } else {
                "is broken or incomplete JSON"
            }
        })?;
        let is_ours = |name: &str| HookEvent::ALL.iter().any(|event| event.name() == name);
        let ours = input.hook_event_name.as_deref().is_none_or(is_ours)
            && input.step_idx.is_none()
            && input.termination_reason.is_none();
        if ours { Ok(input) } else { Err("is that of another event than a model call".into()) }
    }

    /// The product, which shows in the folder of its transcripts.
    pub fn client(&self) -> Option<Client> {
        let folders = self.transcript_path.rsplit(['/', '\\']);
        let below_gemini = folders.clone().zip(folders.skip(1));
        let mut products = below_gemini.filter(|pair| pair.1 == ".gemini");
        match products.find_map(|pair| Client::from_folder(pair.0))? {
            // An editor's hub keeps its conversations in the app's folder.
            Client::App if self.is_from_editor_hub => Some(Client::Ide),
            client => Some(client),
        }
    }

    /// Whether the sender is known to understand [`Answer::TellAndKeep`]. Google's engine had
    /// `systemMessage` before it named its events, so one that names them has it.
    pub fn takes_system_messages(&self) -> bool {
        self.hook_event_name.is_some()
    }

    /// Whether the sender understands [`Answer::Refuse`]. `agy_version` is known from elsewhere.
    pub fn stops_early(&self, agy_version: Option<&str>) -> bool {
        let version = agy_version.and_then(|version| Version::parse(version).ok());
        // A version that would have named the event is that of another agy than the sender.
        let fits = version.is_some_and(|version| (STOPS_EARLY..NAMES_EVENTS).contains(&version));
        self.hook_event_name.is_some() || (fits && self.client() == Some(Client::Cli))
    }
}

/// One field that the sender does not know voids the whole answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Healthy,
    /// Tells the model, for the rest of this turn. Newer versions have deprecated this step.
    Tell(String),
    /// Tells the model in a message that stays in the conversation. See
    /// [`Invocation::takes_system_messages`].
    TellAndKeep(String),
    /// Ends the turn with an error for the user. See [`Invocation::stops_early`].
    Refuse(String),
    /// Ends the turn with a message in the conversation. Only for [`HookEvent::Post`].
    End(String),
}

impl Answer {
    pub const HEALTHY: &str = r#"{"injectSteps":[]}"#;

    pub fn json(&self) -> String {
        let stop = |step| json!({ "injectSteps": [step], "terminationBehavior": "terminate" });
        match self {
            Self::Healthy => Self::HEALTHY.into(),
            Self::Tell(text) => {
                json!({ "injectSteps": [{ "ephemeralMessage": text }] }).to_string()
            }
            Self::TellAndKeep(text) => {
                let step = json!({ "systemMessage": { "systemMessage": text } });
                json!({ "injectSteps": [step] }).to_string()
            }
            Self::Refuse(text) => {
                stop(json!({ "errorMessage": { "userMessage": text } })).to_string()
            }
            Self::End(text) => stop(json!({ "userMessage": text })).to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn sent(transcript: &str, event: Option<&str>) -> Invocation {
        let input = json!({ "transcriptPath": transcript, "hookEventName": event });
        Invocation::parse(input.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn the_product_is_the_folder_below_gemini() {
        for (path, client) in [
            (r"C:\Users\me\.gemini\antigravity-cli\brain\1\t.jsonl", Some(Client::Cli)),
            ("/home/antigravity/.gemini/antigravity-ide/brain/t.jsonl", Some(Client::Ide)),
            ("/src/antigravity-cli/.gemini/antigravity/t.jsonl", Some(Client::App)),
            ("/home/antigravity/t.jsonl", None),
            ("", None),
        ] {
            assert_eq!(sent(path, None).client(), client, "{path}");
        }
    }

    #[test]
    fn stopping_early_needs_proof_of_the_senders_version() {
        let (cli, ide) = ("/h/.gemini/antigravity-cli/t", "/h/.gemini/antigravity-ide/t");
        for (path, event, version, expected) in [
            (cli, Some("PreInvocation"), None, true),
            (cli, Some("PreInvocation"), Some("1.2.3"), true),
            (cli, None, Some("1.4.11"), true),
            (cli, None, Some("1.5.3"), true),
            (cli, None, Some("1.4.9"), false),
            (cli, None, Some("1.5.16"), false),
            (cli, None, Some("dev"), false),
            (cli, None, None, false),
            (ide, None, Some("1.4.11"), false),
        ] {
            assert_eq!(sent(path, event).stops_early(version), expected, "{path} {version:?}");
        }
    }

    #[test]
    fn input_that_is_not_of_a_model_call_is_refused_with_its_cause() {
        for (input, cause) in [
            (" \r\n", "is empty"),
            ("[]", "no JSON object"),
            (r#"{"modelName": "gem"#, "incomplete"),
            (r#"{"invocationNum": "first"}"#, "unexpected type"),
            (r#"{"hookEventName": "SessionStart"}"#, "another event"),
            (r#"{"stepIdx": 2}"#, "another event"),
        ] {
            assert!(Invocation::parse(input.as_bytes()).unwrap_err().contains(cause), "{input}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whole_input_is_read_and_no_part_of_it_is(model: String, said: String, cut: prop::sample::Index) {
            let input = json!({ "lastUserInput": said, "modelName": model, "new": [{}] }).to_string();
            let marked = format!("\u{feff}{input}\r\n");
            prop_assert_eq!(Invocation::parse(marked.as_bytes()).unwrap().model_name, model);
            prop_assert!(Invocation::parse(&input.as_bytes()[..cut.index(input.len())]).is_err());
        }
    }
}
