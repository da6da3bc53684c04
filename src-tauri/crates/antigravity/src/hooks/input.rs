//! What a hook is sent.

use std::path::PathBuf;

use perigee_base::files;
use semver::Version;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{HookEvent, HookToolCall};
use crate::conversation::path_of_uri;
use crate::quota::Client;

/// From here on PreInvocation can stop a turn, and a step can speak to the user alone.
const STOPS_EARLY: Version = Version::new(1, 4, 11);
const NAMES_EVENTS: Version = Version::new(1, 5, 4);

/// The input of any event. A field that the event or the version does not send is empty or zero.
#[derive(Clone, Debug, Default)]
pub struct HookInput {
    /// A subagent has one of its own.
    pub conversation_id: String,
    /// There may be none, and their order means nothing.
    pub workspace_paths: Vec<PathBuf>,
    /// The folder that the conversation works in, from agy 1.5.4.
    pub cwd: Option<PathBuf>,
    pub transcript_path: PathBuf,
    pub model_name: String,
    /// The user's latest prompt, as typed. It is empty for a subagent, and `None` before agy 1.4.7.
    pub last_user_input: Option<String>,
    /// Counts the model calls from 0, after a prompt and also after a wake.
    pub invocation_num: u32,
    /// The number of steps before this model call, which is 0 only at a subagent's first.
    pub initial_num_steps: u32,
    /// The step of a tool call, which is the same before and after it.
    pub step_idx: Option<u32>,
    pub tool_call: Option<HookToolCall>,
    /// Why a tool or the turn failed. A command that exits with an error gives none.
    pub error: Option<String>,
    /// Why the agent stops, as in `NO_TOOL_CALL` or `ERROR`.
    pub termination_reason: Option<String>,
    /// At Stop: whether no task or subagent still runs. If one does, another Stop follows.
    pub fully_idle: bool,
    /// At Stop: how often a hook has sent the agent back in this turn.
    pub execution_num: u32,
    /// The event as the sender names it, from agy 1.5.4.
    pub hook_event_name: Option<String>,
    /// Whether the hook runs below an editor's `agy --hub`. The input itself does not say.
    pub is_from_editor_hub: bool,
}

/// The fields of a protobuf message in JSON, where a field may be null or left out, its name may
/// be in snake case, and a number may be in quotes.
struct Fields(Map<String, Value>);

const UNEXPECTED_TYPE: &str = "has a field of an unexpected type";

impl Fields {
    fn new(object: Map<String, Value>) -> Self {
        let plain = |(name, value): (String, Value)| (name.replace('_', "").to_lowercase(), value);
        Self(object.into_iter().map(plain).collect())
    }

    fn value(&mut self, name: &str) -> Value {
        self.0.get_mut(&name.to_lowercase()).map(Value::take).unwrap_or_default()
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, &'static str> {
        serde_json::from_value(self.value(name)).map_err(|_| UNEXPECTED_TYPE)
    }

    /// A text that is not empty.
    fn text(&mut self, name: &str) -> Result<Option<String>, &'static str> {
        Ok(self.take::<String>(name)?.filter(|text| !text.is_empty()))
    }

    fn path(&mut self, name: &str) -> Result<Option<PathBuf>, &'static str> {
        Ok(self.text(name)?.map(|path| path_of_uri(&path).into()))
    }

    fn number(&mut self, name: &str) -> Result<Option<u32>, &'static str> {
        match self.value(name) {
            Value::String(digits) => digits.parse().map(Some).map_err(|_| UNEXPECTED_TYPE),
            other => serde_json::from_value(other).map_err(|_| UNEXPECTED_TYPE),
        }
    }

    fn tool_call(&mut self) -> Result<Option<HookToolCall>, &'static str> {
        let Some(mut call) = self.take("toolCall")?.map(Self::new) else { return Ok(None) };
        let args = match call.value("args") {
            Value::String(json) => serde_json::from_str(&json).unwrap_or_default(),
            args => args,
        };
        let name = call.text("name")?.unwrap_or_default();
        Ok(Some(HookToolCall { name, args, id: call.text("id")? }))
    }
}

impl HookInput {
    /// Reads the hook's stdin. The error completes "The input …", and quotes none of it.
    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let json = files::decode(bytes);
        match json.trim_start().chars().next() {
            None => return Err("is empty"),
            Some('{') => {}
            Some(_) => return Err("is not a JSON object"),
        }
        let object = serde_json::from_str(&json).map_err(|_| "is broken or incomplete JSON")?;
        let mut fields = Fields::new(object);
        let mut workspaces: Vec<String> = fields.take("workspacePaths")?.unwrap_or_default();
        workspaces.retain(|path| !path.is_empty());
        Ok(Self {
            conversation_id: fields.text("conversationId")?.unwrap_or_default(),
            workspace_paths: workspaces.iter().map(|path| path_of_uri(path).into()).collect(),
            cwd: fields.path("cwd")?,
            transcript_path: fields.path("transcriptPath")?.unwrap_or_default(),
            model_name: fields.text("modelName")?.unwrap_or_default(),
            last_user_input: fields.take("lastUserInput")?,
            invocation_num: fields.number("invocationNum")?.unwrap_or_default(),
            initial_num_steps: fields.number("initialNumSteps")?.unwrap_or_default(),
            step_idx: fields.number("stepIdx")?,
            tool_call: fields.tool_call()?,
            error: fields.text("error")?,
            termination_reason: fields.text("terminationReason")?,
            fully_idle: fields.take("fullyIdle")?.unwrap_or_default(),
            execution_num: fields.number("executionNum")?.unwrap_or_default(),
            hook_event_name: fields.text("hookEventName")?,
            is_from_editor_hub: false,
        })
    }

    /// Whether this can be the input of `event`. Older versions give both events around a model
    /// call the same input, so either name does for both.
    pub fn is_of(&self, event: HookEvent) -> bool {
        if let Some(name) = &self.hook_event_name {
            let named = HookEvent::ALL.into_iter().find(|event| event.name() == name);
            return named.is_some_and(|named| {
                named == event || (named.is_around_model_call() && event.is_around_model_call())
            });
        }
        if self.termination_reason.is_some() {
            return event == HookEvent::Stop;
        }
        let is_of_tool = self.step_idx.is_some() || self.tool_call.is_some();
        !is_of_tool || event.is_around_tool_call()
    }

    /// Whether the agent stops because it has given its reply, and not for an error, a limit or
    /// another hook. Work may still go on in the background: see [`Self::fully_idle`].
    pub fn is_normal_stop(&self) -> bool {
        let reason = self.termination_reason.as_deref().unwrap_or_default().to_uppercase();
        let reason = reason.trim_start_matches("EXECUTOR_TERMINATION_REASON_");
        // The second is the name in Google's manual.
        matches!(reason, "NO_TOOL_CALL" | "MODEL_STOP") && self.error.is_none()
    }

    /// The product, which shows in the folder of its transcripts.
    pub fn client(&self) -> Option<Client> {
        let path = self.transcript_path.to_string_lossy();
        let folders = path.rsplit(['/', '\\']);
        let below_gemini = folders.clone().zip(folders.skip(1));
        let mut products = below_gemini.filter(|pair| pair.1 == ".gemini");
        match products.find_map(|pair| Client::from_folder(pair.0))? {
            // An editor's hub keeps its conversations in the app's folder.
            Client::App if self.is_from_editor_hub => Some(Client::Ide),
            client => Some(client),
        }
    }

    /// Whether the sender is known to understand [`super::Answer::TellAndKeep`]. Google's engine had
    /// `systemMessage` before it named its events, so one that names them has it.
    pub fn takes_system_messages(&self) -> bool {
        self.hook_event_name.is_some()
    }

    /// Whether the sender understands [`super::Answer::Refuse`]. `agy_version` is known from elsewhere.
    pub fn stops_early(&self, agy_version: Option<&str>) -> bool {
        let version = agy_version.and_then(|version| Version::parse(version).ok());
        // A version that would have named the event is that of another agy than the sender.
        let fits = version.is_some_and(|version| (STOPS_EARLY..NAMES_EVENTS).contains(&version));
        self.hook_event_name.is_some() || (fits && self.client() == Some(Client::Cli))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn sent(transcript: &str, event: Option<&str>) -> HookInput {
        let input = json!({ "transcriptPath": transcript, "hookEventName": event });
        HookInput::parse(input.to_string().as_bytes()).unwrap()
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
    fn bad_input_is_refused_with_its_cause() {
        for (input, cause) in [
            (" \r\n", "is empty"),
            ("[]", "not a JSON object"),
            (r#"{"modelName": "gem"#, "incomplete"),
            (r#"{"invocationNum": "first"}"#, "unexpected type"),
        ] {
            assert!(HookInput::parse(input.as_bytes()).unwrap_err().contains(cause), "{input}");
        }
    }

    #[test]
    fn input_is_known_for_that_of_another_event() {
        for (input, event, expected) in [
            (r#"{"hookEventName": "SessionStart"}"#, HookEvent::PreInvocation, false),
            (r#"{"hookEventName": "PostToolUse"}"#, HookEvent::PreToolUse, false),
            (r#"{"stepIdx": 2}"#, HookEvent::PreInvocation, false),
            (r#"{"stepIdx": 2}"#, HookEvent::Stop, false),
            (r#"{"stepIdx": 2}"#, HookEvent::PostToolUse, true),
            (r#"{"terminationReason": "ERROR"}"#, HookEvent::PostInvocation, false),
            (r#"{"hookEventName": "Stop", "stepIdx": 2}"#, HookEvent::Stop, true),
        ] {
            assert_eq!(
                HookInput::parse(input.as_bytes()).unwrap().is_of(event),
                expected,
                "{input}"
            );
        }
    }

    #[test]
    fn every_spelling_of_protobuf_json_is_read() {
        let input = json!({
            "conversation_id": "c",
            "modelName": null,
            "workspacePaths": ["file:///my%20shop", "", "/other"],
            "executionNum": "2",
            "error": "",
            "fullyIdle": true,
            "terminationReason": "EXECUTOR_TERMINATION_REASON_NO_TOOL_CALL",
            "toolCall": { "name": "read_file", "args": r#"{"Path": "a"}"# },
        });
        let input = HookInput::parse(input.to_string().as_bytes()).unwrap();
        assert_eq!((input.conversation_id.as_str(), input.execution_num), ("c", 2));
        assert_eq!(input.workspace_paths, [PathBuf::from("/my shop"), "/other".into()]);
        assert!(input.is_normal_stop() && input.fully_idle);
        assert_eq!(input.tool_call.unwrap().args, json!({ "Path": "a" }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whole_input_is_read_and_no_part_of_it_is(model: String, said: String, cut: prop::sample::Index) {
            let input = json!({ "lastUserInput": said, "modelName": model, "new": [{}] }).to_string();
            let marked = format!("\u{feff}{input}\r\n");
            prop_assert_eq!(HookInput::parse(marked.as_bytes()).unwrap().model_name, model);
            prop_assert!(HookInput::parse(&input.as_bytes()[..cut.index(input.len())]).is_err());
        }
    }
}
