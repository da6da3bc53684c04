//! The personal details to look for: those of this machine, and those that a trace gives away.

use std::collections::BTreeMap;
use std::path::PathBuf;

use perigee_antigravity::cloud::CONVERSATION_FIELDS;
use perigee_antigravity::wire::{self, PersonalDetail};
use perigee_base::redact::{self, KnownValues};
use serde_json::Value;

use super::kind::MaskKind;
use super::personal::HOME;

/// What this machine knows of its user. The rest is learnt from the trace.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub home: PathBuf,
    pub host_name: Option<String>,
}

/// They identify nobody, and masking them would garble every text, or a call's own structure.
const COMMON: &str = "admin administrator agent app code default dev developer email guest home \
    host instance local localhost model name node project redacted root runner test text ubuntu \
    user vscode";

#[derive(Default)]
pub struct Details {
    /// By the detail to look for, in lower case.
    pub kinds: BTreeMap<String, MaskKind>,
    /// What one place gives away as a secret is masked in all the others.
    pub secrets: KnownValues,
}

impl Identity {
    pub fn of_this_machine(home: PathBuf) -> Self {
        Self { home, host_name: sysinfo::System::host_name().ok() }
    }
}

impl Details {
    pub fn new(identity: &Identity) -> Self {
        let mut details = Self::default();
        let (home, user) = (&identity.home, identity.home.file_name().unwrap_or_default());
        details.add(&home.to_string_lossy(), MaskKind::HomeFolder);
        details.add(&user.to_string_lossy(), MaskKind::UserName);
        for host in identity.host_name.iter().flat_map(|it| [Some(&**it), it.split('.').next()]) {
            details.add(host.unwrap_or_default(), MaskKind::HostName);
        }
        details
    }

    fn add(&mut self, detail: &str, kind: MaskKind) {
        let detail = detail.trim().to_lowercase();
        if (3..=512).contains(&detail.len()) && !COMMON.split(' ').any(|word| word == detail) {
            self.kinds.entry(detail).or_insert(kind);
        }
    }

    fn learn_named(&mut self, key: &str, value: &Value) {
        let Some(text) = value.as_str() else { return };
        if key == wire::WORKING_FOLDER_ARGUMENT {
            redact::remember_mentioned_project(text);
        }
        if redact::is_distinctive(text) && redact::is_secret_field(key, text) {
            self.secrets.add(text);
        }
    }

    /// Learns from a value of a call, given the keys above it.
    pub fn learn(&mut self, keys: &[String], value: &Value) {
        if let Some(key) = keys.last() {
            self.learn_named(key, value);
        }
        let in_talk = keys.iter().any(|key| is_talk(key));
        self.learn_at(keys.last().and_then(|key| kind_of(key, false, in_talk)), in_talk, value);
    }

    fn learn_at(&mut self, kind: Option<MaskKind>, in_talk: bool, value: &Value) {
        match value {
            Value::String(text) => {
                if let Some(kind) = kind {
                    self.add(text, kind);
                }
                self.learn_users(text);
                for secret in redact::distinctive_secrets_in(text) {
                    self.secrets.add(secret);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.learn_at(kind, in_talk, item);
                }
            }
            Value::Object(map) => {
                for (key, value) in map {
                    self.learn_named(key, value);
                    let kind = kind_of(key, map.contains_key("email"), in_talk);
                    self.learn_at(kind, in_talk || is_talk(key), value);
                }
            }
            _ => {}
        }
    }

    /// Not from any home path, since `/home/settings` may be a page of the user's site.
    fn learn_users(&mut self, text: &str) {
        for found in HOME.captures_iter(text) {
            let rest = text[found.get_match().end()..].trim_start_matches(['/', '\\']);
            if wire::OWN_FOLDERS.iter().any(|folder| rest.starts_with(folder)) {
                let user = found.iter().flatten().last().map_or("", |user| user.as_str());
                self.add(user, MaskKind::UserName);
            }
        }
    }
}

/// Below such a key the names are those of tools and their data, and say nothing of the user.
fn is_talk(key: &str) -> bool {
    CONVERSATION_FIELDS.contains(&key)
}

fn kind_of(key: &str, beside_email: bool, in_talk: bool) -> Option<MaskKind> {
    Some(match (!in_talk).then(|| wire::personal(key, beside_email))?? {
        PersonalDetail::Project => MaskKind::Project,
        PersonalDetail::Name => MaskKind::Name,
        PersonalDetail::HostName => MaskKind::HostName,
        PersonalDetail::InstanceId => MaskKind::InstanceId,
    })
}
