//! The server's command line, as Go reads it: `--name value` or `--name=value`, with one dash or
//! two, the last one counting. Whatever is not asked for by name is left exactly as it is.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::is_secret;

/// How the server's file name begins, on every system.
pub const PROGRAM: &str = "language_server";

pub const CLOUD_URL: &str = "cloud_code_endpoint";
pub const INFERENCE_URL: &str = "inference_api_server_url";
pub const API_URL: &str = "api_server_url";
pub const ANALYTICS_URL: &str = "analytics_server_url";
pub const EXTENSION_PORT: &str = "extension_server_port";
pub const PARENT_PIPE: &str = "parent_pipe_path";
pub const CSRF_TOKEN: &str = "csrf_token";

/// The words after the program's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(pub Vec<OsString>);

/// A flag whose value is the word at `word`, from byte `from` on.
struct FlagWithValue<'a> {
    name: &'a str,
    word: usize,
    from: usize,
}

impl Flags {
    /// `None` if it is missing, empty or not UTF-8.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.value(&self.valued().filter(|flag| flag.name == name).last()?)
    }

    /// Changes the value that counts, and keeps its spelling. A missing flag stays missing.
    pub fn set(&mut self, name: &str, value: &str) {
        let last = self.valued().filter(|flag| flag.name == name).last();
        if let Some(FlagWithValue { word, from, .. }) = last {
            let spelling = String::from_utf8_lossy(&self.0[word].as_encoded_bytes()[..from]);
            self.0[word] = format!("{spelling}{value}").into();
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.valued().filter(|flag| is_secret(flag.name)).filter_map(|flag| self.value(&flag))
    }

    fn value(&self, flag: &FlagWithValue) -> Option<&str> {
        Some(&self.0[flag.word].to_str()?[flag.from..]).filter(|value| !value.is_empty())
    }

    /// Which new flags take a value is unknown, so each is paired with the word that follows.
    fn valued(&self) -> impl Iterator<Item = FlagWithValue<'_>> {
        let words = self.0.iter().take_while(|word| *word != "--").enumerate();
        words.filter_map(|(at, word)| {
            let bytes = word.as_encoded_bytes();
            let equals = bytes.iter().position(|byte| *byte == b'=');
            let name = str::from_utf8(&bytes[..equals.unwrap_or(bytes.len())]).ok()?;
            let name = name.strip_prefix("--").or(name.strip_prefix('-'))?;
            match equals {
                Some(equals) => Some(FlagWithValue { name, word: at, from: equals + 1 }),
                None if self.0.get(at + 1)?.as_encoded_bytes().starts_with(b"--") => None,
                None => Some(FlagWithValue { name, word: at + 1, from: 0 }),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Flags {
        Flags(line.split(' ').map(OsString::from).collect())
    }

    #[track_caller]
    fn check(line: &str, value: Option<&str>, after_setting: &str) {
        let mut read = flags(line);
        assert_eq!(read.get("url"), value);
        read.set("url", "NEW");
        assert_eq!(read, flags(after_setting));
    }

    #[test]
    fn each_spelling_is_read_and_kept() {
        check("--new --url a --b", Some("a"), "--new --url NEW --b");
        check("--url=a=b c", Some("a=b"), "--url=NEW c");
        check("-url a", Some("a"), "-url NEW");
        check("--url a --url=b", Some("b"), "--url a --url=NEW");
    }

    #[test]
    fn a_flag_that_is_missing_or_has_no_value_is_left_alone() {
        for line in ["--api_url a url b", "--url", "--url --next", "-- --url a"] {
            check(line, None, line);
        }
        assert_eq!(flags("--url=").get("url"), None);
    }

    #[test]
    fn secrets_are_told_by_their_flags_name() {
        let line = flags("--csrf_token a --port 1 --extension_server_csrf_token=b --new_key c");
        assert_eq!(line.secrets().collect::<Vec<_>>(), ["a", "b"]);
    }
}
