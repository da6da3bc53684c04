//! The personal details to look for: those of this machine, and those that a trace gives away.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use perigee_antigravity::cloud::CONVERSATION_FIELDS;
use perigee_antigravity::wire::{self, Personal};
use regex::Regex;
use serde_json::Value;

use super::{MaskKind, secrets};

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

/// Any system's home folder, also in a URL or in JSON within a string. The user is a later group.
pub static HOME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"[\w.-]*\w";
    let drive = r"(?i:(?:[a-z](?::|%3a)|/mnt/[a-z]|/[a-z])[\\/]+users[\\/]+)";
    // On Windows a user's name may have a space, which only the next slash tells from its end.
    let spaced = format!(r"({drive}({word}(?: |%20){word}))[\\/]");
    let plain = format!(r"((?:{drive}|(?:/var)?/home/|/Users/)({word}))");
    Regex::new(&format!(r"(?:^|[^\w.@~]|\\[nrt])(?:{spaced}|{plain})")).expect("a valid pattern")
});

/// Each one slows the search for all. Any more are masked only where their name gives them away.
const MOST_SECRETS: usize = 1000;

#[derive(Default)]
pub struct Details {
    /// By the detail to look for, in lower case.
    pub kinds: BTreeMap<String, MaskKind>,
    secrets: usize,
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

    fn add_secret(&mut self, secret: &str) {
        // One with a known prefix is found without being looked for.
        if self.secrets < MOST_SECRETS
            && secrets::is_distinct(secret)
            && secrets::masked(secret) == secret
        {
            let known = self.kinds.len();
            self.add(secret, MaskKind::Secret);
            self.secrets += self.kinds.len() - known;
        }
    }

    fn learn_named(&mut self, key: &str, value: &Value) {
        let text = value.as_str().filter(|it| secrets::is_distinct(it));
        text.filter(|_| secrets::is_named_by(key)).into_iter().for_each(|it| self.add_secret(it));
    }

    /// Learns from a value of a call, given the keys above it.
    pub fn learn(&mut self, keys: &[String], value: &Value) {
        keys.last().into_iter().for_each(|key| self.learn_named(key, value));
        let in_talk = keys.iter().any(|key| is_talk(key));
        self.learn_at(keys.last().and_then(|key| kind_of(key, false, in_talk)), in_talk, value);
    }

    fn learn_at(&mut self, kind: Option<MaskKind>, in_talk: bool, value: &Value) {
        match value {
            Value::String(text) => {
                kind.into_iter().for_each(|kind| self.add(text, kind));
                self.learn_users(text);
                secrets::within(text).into_iter().for_each(|secret| self.add_secret(secret));
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_at(kind, in_talk, item)),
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
        Personal::Project => MaskKind::Project,
        Personal::Name => MaskKind::Name,
        Personal::HostName => MaskKind::HostName,
        Personal::InstanceId => MaskKind::InstanceId,
    })
}
