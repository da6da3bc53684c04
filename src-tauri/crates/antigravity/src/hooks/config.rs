//! The two files that Perigee shares with the user: `config.json` and agy's `settings.json`.

use std::path::Path;

use perigee_base::Result;
use perigee_base::jsonc::{Document, Object};
use serde_json::Value;

use super::json::{damaged, document};
use super::places::PLUGIN_NAME;

const STATUS_LINE: &str = "statusLine";

/// `config.json`, for its switches of plugins.
pub struct Config(Document);

impl Config {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        document(path, bytes).map(Self)
    }

    fn switch(&self, folder: &str) -> Option<Object> {
        self.0.top.object("plugins")?.object(folder)
    }

    /// A plugin goes by its folder's name here, and is on unless the file says otherwise.
    pub fn is_on(&self, folder: &Path) -> bool {
        let switch = self.switch(&folder.file_name().unwrap_or_default().to_string_lossy());
        switch.is_none_or(|switch| switch.get("enabled") != false)
    }

    /// Moves the switch of Perigee's plugin, if there is one.
    pub fn switched(self, on: bool) -> Vec<u8> {
        if let Some(switch) = self.switch(PLUGIN_NAME) {
            switch.set("enabled", on.into());
        }
        self.0.bytes()
    }
}

/// agy's `settings.json`, for its one status line.
pub struct AgySettingsFile(Document);

impl AgySettingsFile {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let settings = Self(document(path, bytes)?);
        if !matches!(settings.0.top.get(STATUS_LINE), Value::Null | Value::Object(_)) {
            return Err(damaged(path, "statusLine is not an object"));
        }
        if !matches!(settings.get("command"), Value::Null | Value::String(_)) {
            return Err(damaged(path, "statusLine.command is not a string"));
        }
        Ok(settings)
    }

    fn get(&self, key: &str) -> Value {
        self.0.top.object(STATUS_LINE).map(|line| line.get(key)).unwrap_or_default()
    }

    /// The status line's command. Empty if there is none.
    pub fn command(&self) -> String {
        self.get("command").as_str().filter(|text| !text.trim().is_empty()).unwrap_or("").into()
    }

    pub fn is_on(&self) -> bool {
        self.get("enabled") != false
    }

    /// Changes nothing else, so that the user's line looks as it did, or stays off.
    pub fn with_command(self, command: &str) -> Vec<u8> {
        self.0.top.object_or_new(STATUS_LINE).set("command", command.into());
        self.0.bytes()
    }

    /// A line that is shown below agy's own.
    pub fn with_added_line(self, command: &str) -> Vec<u8> {
        let line = self.0.top.object_or_new(STATUS_LINE);
        for (key, value) in added_line(command) {
            line.set(key, value);
        }
        self.0.bytes()
    }

    /// Undoes [`Self::with_added_line`], but for the values that were changed since.
    pub fn without_added_line(self, before: &Self) -> Vec<u8> {
        let line = self.0.top.object_or_new(STATUS_LINE);
        for (key, added) in added_line(&self.command()) {
            if line.get(key) == added {
                line.set(key, before.get(key));
            }
        }
        if line.is_empty() {
            self.0.top.set(STATUS_LINE, Value::Null);
        }
        self.0.bytes()
    }
}

fn added_line(command: &str) -> [(&'static str, Value); 4] {
    [
        ("type", "command".into()),
        ("command", command.into()),
        ("enabled", true.into()),
        ("stack_with_default", true.into()),
    ]
}

#[cfg(test)]
mod tests {
    use perigee_base::Code;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn settings(bytes: impl AsRef<[u8]>) -> AgySettingsFile {
        AgySettingsFile::parse(Path::new("settings.json"), bytes.as_ref()).unwrap()
    }

    #[test]
    fn only_the_command_changes_and_the_last_of_two_entries_counts() {
        let before = "\u{feff}{\r\n\t\"statusLine\": {}, // old\r\n\t\"statusLine\": \
                      {\"command\": \"mine\", \"enabled\": false}\r\n}";
        assert_eq!((settings(before).command(), settings(before).is_on()), ("mine".into(), false));
        assert_eq!(
            settings(before).with_command("ours"),
            before.replace("mine", "ours").as_bytes()
        );
    }

    #[test]
    fn an_added_line_gives_way_to_the_values_that_were_there() {
        let before = "{\n  \"statusLine\": {\n    \"type\": \"\",\n    \"enabled\": false\n  }\n}";
        let added = settings(settings(before).with_added_line("ours"));
        assert!(added.is_on() && added.get("stack_with_default") == true);
        assert_eq!(added.without_added_line(&settings(before)), before.as_bytes());
    }

    #[test]
    fn damage_is_named() {
        let deep = format!("{{\"a\": {}", "[".repeat(100_000));
        for (bytes, cause) in [
            (&b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
            (b"[]", "it is not an object"),
            (b"\xff\xfe{\0}\0", "not UTF-8"),
            (br#"{"statusLine": "mine"}"#, "statusLine is not an object"),
            (br#"{"statusLine": {"command": ["a"]}}"#, "command is not a string"),
            (deep.as_bytes(), "nesting"),
        ] {
            let problem = AgySettingsFile::parse(Path::new("settings.json"), bytes).err().unwrap();
            assert_eq!(problem.code, Code::PluginFileUnusable);
            assert!(problem.message.contains(cause), "{problem}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_command_reads_back_and_every_comment_stays(
            gaps in prop::array::uniform4("(// note\r?\n|/\\* note \\*/|\r?\n|\t| ){0,3}"),
            entry in "(\"a\": 1,?|\"statusLine\": (null|\\{\\}))?",
            command in "x[\\PC\"'\\\\\n\t\u{1b}]{0,30}",
        ) {
            let [a, b, c, d] = gaps;
            let before = format!("{a}{{{b}{entry}{c}}}{d}");
            let added = String::from_utf8(settings(&before).with_added_line(&command)).unwrap();
            prop_assert_eq!(settings(&added).command(), command);
            prop_assert_eq!(added.matches("note").count(), before.matches("note").count());
            let removed = settings(settings(&added).without_added_line(&settings(&before)));
            prop_assert_eq!(removed.0.top.get(STATUS_LINE), Value::Null);
            prop_assert_eq!(removed.0.top.get("a"), settings(&before).0.top.get("a"));
        }
    }
}
