//! Running `agy` on an API key or on Google Cloud, and making sure that it did not fall back to
//! the user's personal sign-in, which it does in silence.

use std::fmt;

use perigee_base::process::Changes;
use perigee_base::{Code, Problem, Result};
use serde_json::{Map, Value};

use super::trouble;
use super::versions::has;
use super::{Agy, Backend, Model, Version};
use crate::environment::API_KEY_VARIABLE;
use crate::hooks::{SIGN_IN_VARIABLE, WITH_API_KEY, WITH_CLOUD};

const CLOUD_VARIABLE: &str = "AGY_ADC_AUTH";

/// Folders of our own under `~/.gemini`. `agy` saves the way of signing in with its profile, so
/// the user's own must never hear `authenticate`.
const KEY_PROFILE: &str = "antigravity-cli-perigee-key";
const CLOUD_PROFILE: &str = "antigravity-cli-perigee-cloud";
pub const PROFILES: [&str; 2] = [KEY_PROFILE, CLOUD_PROFILE];

const FIRST_WITH_KEYS: Version = Version::new(1, 1, 13);
/// The first version that was seen to take the key in `authenticate`. There the agent's commands
/// cannot read it, as they can a variable.
const FIRST_WITH_KEY_IN_REQUEST: Version = Version::new(1, 5, 12);

/// Print mode's way to choose the key for one process. Which version brought it is not known.
const SETTINGS_FLAG: &str = "--settings";
const KEY_SETTINGS: &str = r#"{"modelProvider":"gemini"}"#;

/// No capture shows what tier a session on Cloud reports, so only one that says so is believed.
const CLOUD_TIER_WORDS: [&str; 4] = ["enterprise", "business", "gcp", "cloud"];
/// Only a personal sign-in offers other makers' models.
const OTHER_MAKERS_MODELS: [&str; 2] = ["claude", "gpt-oss"];

/// A Gemini API key. It cannot be printed by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(String);

/// What `agy` signs in with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credentials {
    /// Whatever the user signed in with, in their own profile.
    Account,
    ApiKey(ApiKey),
    Cloud,
}

/// The parameters of ACP's `authenticate`. It is not `Debug`, for the key's sake.
pub struct Authentication {
    pub method: &'static str,
    pub meta: Option<Map<String, Value>>,
}

impl ApiKey {
    /// Where a user gets one.
    pub const SOURCE_URL: &str = "https://aistudio.google.com/apikey";

    /// Whether `text` begins as Google's keys do.
    pub fn resembles(text: &str) -> bool {
        text.starts_with("AIza")
    }

    /// Takes the first line, as password managers print notes below a secret. `None` if that is
    /// not one word.
    pub fn in_text(text: &str) -> Option<Self> {
        let line = text.trim_start_matches('\u{feff}').trim().lines().next()?.trim();
        let is_one_word = line.chars().all(|letter| letter.is_ascii_graphic());
        is_one_word.then(|| Self(line.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApiKey(…)")
    }
}

impl Credentials {
    /// Fails if this `agy` cannot be told to use them.
    pub async fn ensure_supported(&self, agy: &Agy, version: &Version) -> Result<()> {
        let is_supported = match self {
            _ if Agy::backend(version) == Backend::Native => true,
            Self::Account => true,
            Self::ApiKey(_) => has(version, &FIRST_WITH_KEYS) && takes_settings(agy).await?,
            // Print mode shows no sign of which sign-in it used, and a cached one may win.
            Self::Cloud => false,
        };
        if is_supported { Ok(()) } else { Err(self.unsupported(&format!("agy {version}"))) }
    }

    /// The arguments that choose them, for `agy acp` or for print mode.
    pub fn arguments(&self, version: &Version) -> Vec<String> {
        let arguments: &[&str] = match (self, Agy::backend(version)) {
            (Self::ApiKey(_), Backend::Native) => &["--app-data-dir", KEY_PROFILE],
            (Self::ApiKey(_), _) => &[SETTINGS_FLAG, KEY_SETTINGS],
            (Self::Cloud, _) => &["--app-data-dir", CLOUD_PROFILE],
            (Self::Account, _) => &[],
        };
        arguments.iter().map(|&argument| argument.to_owned()).collect()
    }

    /// The changes to `agy`'s environment.
    pub fn variables(&self, version: &Version) -> Changes {
        match self {
            Self::Account => Vec::new(),
            Self::ApiKey(key) => {
                let needs_variable = !has(version, &FIRST_WITH_KEY_IN_REQUEST);
                vec![
                    (API_KEY_VARIABLE, needs_variable.then(|| key.expose().into())),
                    (CLOUD_VARIABLE, None),
                    (SIGN_IN_VARIABLE, Some(WITH_API_KEY.into())),
                ]
            }
            Self::Cloud => vec![
                (API_KEY_VARIABLE, None),
                (CLOUD_VARIABLE, Some("true".into())),
                (SIGN_IN_VARIABLE, Some(WITH_CLOUD.into())),
            ],
        }
    }

    /// What to send in ACP's `authenticate`, which must come before every session. `None` for
    /// the user's own profile. `introduction` is the answer to `initialize`.
    pub fn authentication(&self, introduction: &Value) -> Result<Option<Authentication>> {
        let authentication = match self {
            Self::Account => return Ok(None),
            Self::ApiKey(key) => {
                let meta = Map::from_iter([("apiKey".to_owned(), key.expose().into())]);
                Authentication { method: "gemini-api-key", meta: Some(meta) }
            }
            Self::Cloud => Authentication { method: "agent-platform", meta: None },
        };
        let mut offered = introduction["authMethods"].as_array().into_iter().flatten();
        if offered.any(|method| method["id"] == authentication.method) {
            Ok(Some(authentication))
        } else {
            Err(self.unsupported("This agy"))
        }
    }

    /// Fails if a session that was just opened shows a sign of the personal sign-in.
    pub fn ensure_in_use(&self, session: &Value, models: &[Model]) -> Result<()> {
        let tier = &session["_meta"]["antigravity"]["tier"];
        let sign = match self {
            Self::Account => None,
            Self::ApiKey(_) if tier.is_null() => {
                let other_makers = models.iter().find(|model| !is_offered_with_key(&model.id));
                other_makers.map(|model| format!("it offers the model {}", model.id))
            }
            Self::Cloud if tier.is_null() || is_cloud_tier(tier) => None,
            Self::ApiKey(_) | Self::Cloud => {
                let name = tier["name"].as_str().or(tier["id"].as_str()).unwrap_or("unnamed");
                Some(format!("it reports the plan \"{}\"", super::cause(name)))
            }
        };
        let Some(sign) = sign else { return Ok(()) };
        let message = format!(
            "agy is using your personal Google sign-in in place of {}: {sign}. Nothing was sent.",
            self.name()
        );
        Err(Problem::new(Code::SignInFailed, message, self.advice()))
    }

    /// The problem when `agy` refuses them, with its own words for why.
    pub fn refused(&self, cause: &str) -> Problem {
        let message = format!("agy could not sign in with {}. {cause}", self.name());
        Problem::new(Code::SignInFailed, message, self.advice())
    }

    /// Gives an error that says they are no good the advice that fits them. A bad key shows only at
    /// the first prompt.
    pub fn explain(&self, error: Problem) -> Problem {
        let is_refusal = [Code::SignedOut, Code::SignInFailed].contains(&error.code)
            || trouble::is_refusal(&error.message);
        if is_refusal && *self != Self::Account { self.refused(&error.message) } else { error }
    }

    fn unsupported(&self, which_agy: &str) -> Problem {
        let message =
            format!("{which_agy} cannot be told to use {}, so nothing was sent.", self.name());
        Problem::new(Code::AgyTooOld, message, "Update agy.")
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Account => "your Google account",
            Self::ApiKey(_) => "your API key",
            Self::Cloud => "Google Cloud",
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Self::Account => "Start agy and sign in, then try again.",
            Self::ApiKey(_) => {
                "Check the key in GEMINI_API_KEY or from loop.api_key_command, and update agy."
            }
            Self::Cloud => {
                "Run `gcloud auth application-default login`, and set GOOGLE_CLOUD_PROJECT and \
                 GOOGLE_CLOUD_LOCATION."
            }
        }
    }
}

/// Whether a model with this id or label can be had with an API key.
pub fn is_offered_with_key(model: &str) -> bool {
    let model = model.to_lowercase();
    !OTHER_MAKERS_MODELS.iter().any(|maker| model.starts_with(maker))
}

fn is_cloud_tier(tier: &Value) -> bool {
    let names = [&tier["id"], &tier["name"]].map(|name| name.as_str().unwrap_or_default());
    let names = names.join(" ").to_lowercase();
    CLOUD_TIER_WORDS.iter().any(|word| names.contains(word))
}

async fn takes_settings(agy: &Agy) -> Result<bool> {
    let help = agy.run(&["--help"]).await?;
    let mut words = help.stdout.split_whitespace().chain(help.stderr.split_whitespace());
    // Go's own help writes each flag with one dash.
    Ok(words.any(|word| word == SETTINGS_FLAG || word == &SETTINGS_FLAG[1..]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_key() -> Credentials {
        Credentials::ApiKey(ApiKey("the-key".into()))
    }

    #[test]
    fn a_key_is_the_first_line_and_is_never_printed() {
        let key = |text| ApiKey::in_text(text).map(|key| key.0);
        assert_eq!(key("\u{feff} abc-1\r\nurl: example.test\n").as_deref(), Some("abc-1"));
        assert_eq!(key("Error: the vault is locked"), None);
        assert_eq!(key(" \n"), None);
        assert!(!format!("{:?}", with_key()).contains("the-key"));
    }

    #[test]
    fn any_sign_of_the_personal_sign_in_stops_a_session() {
        let tier = |id: &str| json!({"_meta": {"antigravity": {"tier": {"id": id}}}});
        for (credentials, session, model, is_in_use) in [
            (with_key(), json!({}), "gemini-3.1-pro-low", true),
            (with_key(), tier("g1-pro-tier"), "gemini-3.1-pro-low", false),
            (with_key(), tier("enterprise-tier"), "gemini-3.1-pro-low", false),
            (with_key(), json!({}), "claude-opus-5-5-high", false),
            (with_key(), json!({}), "gpt-oss-120b-medium", false),
            (Credentials::Cloud, json!({}), "claude-opus-5-5-high", true),
            (Credentials::Cloud, tier("gcp-enterprise-tier"), "gemini-4-neon", true),
            (Credentials::Cloud, tier("free-tier"), "gemini-4-neon", false),
            (Credentials::Cloud, tier("a-tier-of-next-year"), "gemini-4-neon", false),
            (Credentials::Account, tier("g1-pro-tier"), "claude-opus-5-5-high", true),
        ] {
            let offered = [Model { id: model.into(), label: String::new() }];
            let found = credentials.ensure_in_use(&session, &offered);
            assert_eq!(found.is_ok(), is_in_use, "{credentials:?} {session} {model}");
        }
    }
}
