//! What a hook may answer. One field that the sender does not know voids the whole answer.

use serde_json::json;

use super::HookEvent;

/// The answer before or after a model call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Healthy,
    /// Tells the model, for the rest of this turn. Newer versions have deprecated this step.
    Tell(String),
    /// Tells the model in a message that stays in the conversation. See
    /// [`super::HookInput::takes_system_messages`].
    TellAndKeep(String),
    /// Ends the turn with an error for the user. See [`super::HookInput::stops_early`].
    Refuse(String),
    /// Ends the turn with a message in the conversation. Only for [`HookEvent::PostInvocation`].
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

/// An answer that overrules what Antigravity would do next. There is none that approves a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookDecision {
    /// At PreToolUse: prompts the user, in any mode. It skips agy's own permission check.
    ForceAsk(String),
    /// At PreToolUse: refuses the tool, and tells the model why.
    Deny(String),
    /// At Stop: sends the agent back to work, and tells the model why.
    Continue(String),
}

impl HookDecision {
    /// One line of ASCII whose only closing brace is its last character, so that the installed
    /// command can tell a whole decision from a part of one, in any code page.
    pub fn json(&self) -> String {
        let (decision, reason) = match self {
            Self::ForceAsk(reason) => ("force_ask", reason),
            Self::Deny(reason) => ("deny", reason),
            Self::Continue(reason) => ("continue", reason),
        };
        let mut escaped = String::new();
        for unit in json!(reason).to_string().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() && byte != b'}' => escaped.push(byte.into()),
                _ => escaped.push_str(&format!("\\u{unit:04x}")),
            }
        }
        format!(r#"{{"decision":"{decision}","reason":{escaped}}}"#)
    }
}

impl HookEvent {
    /// What a hook prints in order to change nothing. `None` is no output at all.
    pub fn neutral_answer(self) -> Option<&'static str> {
        match self {
            Self::PreInvocation | Self::PostInvocation => Some(Answer::HEALTHY),
            Self::PostToolUse => Some("{}"),
            Self::PreToolUse | Self::Stop => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_decision_is_one_line_of_ascii_that_keeps_its_reason(reason in r#"([}"\\\n]|.){0,40}"#) {
            let line = HookDecision::Deny(reason.clone()).json();
            let read: Value = serde_json::from_str(&line).unwrap();
            prop_assert_eq!(read, json!({ "decision": "deny", "reason": reason }));
            prop_assert!(line.is_ascii() && !line.contains('\n'));
            prop_assert_eq!(line.find('}'), Some(line.len() - 1));
        }
    }
}
