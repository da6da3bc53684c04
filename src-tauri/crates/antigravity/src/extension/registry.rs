//! `extensions.json`, the list of the user's extensions. The editor loads no others.
//!
//! Edits splice the text, so removing an entry gives back the very bytes from before it was added.

use std::ops::Range;
use std::path::Path;

use perigee_base::{Code, Os, Problem, Result, files};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{FOLDER, SHADOW_VERSION};

pub struct Registry {
    text: String,
    entries: Vec<(Range<usize>, Entry)>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    text: String,
    value: Value,
}

impl Entry {
    /// The entry that registers the shadow at `folder` in every profile of the editor.
    pub fn for_shadow(os: Os, id: &str, folder: &Path) -> Self {
        let value = json!({
            "identifier": { "id": id },
            "version": SHADOW_VERSION,
            "location": uri(os, &folder.to_string_lossy()),
            "relativeLocation": FOLDER,
            "metadata": { "isApplicationScoped": true },
        });
        Self { text: value.to_string(), value }
    }

    /// False of the entry that a running editor writes when it sees a new folder.
    pub fn is_in_every_profile(&self) -> bool {
        self.value["metadata"]["isApplicationScoped"] == true
    }

    pub fn has_shadow_version(&self) -> bool {
        self.value["version"] == SHADOW_VERSION
    }

    /// The name of its folder, if that is among the user's extensions.
    pub fn folder(&self) -> Option<&str> {
        let absolute = || self.value["location"]["path"].as_str()?.rsplit_once("/extensions/");
        self.value["relativeLocation"].as_str().or_else(|| Some(absolute()?.1))
    }

    fn id(&self) -> Option<&str> {
        self.value["identifier"]["id"].as_str()
    }
}

impl Registry {
    pub const FILE: &str = "extensions.json";

    /// `None` if there is no such file. The editor then registers every folder that it finds, so
    /// a file with only the shadow in it would hide the user's extensions.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let bytes = files::read_bytes(file).map_err(|e| unreadable(file, &e.to_string()))?;
        bytes.map(|bytes| Self::parse(file, &bytes)).transpose()
    }

    /// Reads the editor's list of extensions. As strict as the editor, which allows a byte-order
    /// mark and an empty file, but no comment.
    pub fn parse(file: &Path, bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| unreadable(file, "it is not UTF-8"))?;
        let json = text.trim_start_matches('\u{feff}');
        let damaged = |error| unreadable(file, &format!("it is not a plain JSON list ({error})"));
        let items: Vec<&RawValue> = match json.trim() {
            "" => Vec::new(),
            _ => serde_json::from_str(json).map_err(damaged)?,
        };
        let mut entries = Vec::new();
        for item in items.into_iter().map(RawValue::get) {
            let entry =
                Entry { text: item.into(), value: serde_json::from_str(item).map_err(damaged)? };
            if entry.id().is_none() {
                let cause = format!("entry {} names no extension", entries.len() + 1);
                return Err(unreadable(file, &cause));
            }
            let start = item.as_ptr().addr() - text.as_ptr().addr();
            entries.push((start..start + item.len(), entry));
        }
        Ok(Self { text: text.to_owned(), entries })
    }

    /// The entry for the shadow's folder, whoever wrote it.
    pub fn shadow(&self) -> Option<&Entry> {
        self.position().map(|at| &self.entries[at].1)
    }

    /// The entries for the extension `id` in other folders.
    pub fn rivals(&self, id: &str) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| entry).filter(move |entry| {
            entry.folder() != Some(FOLDER) && entry.id().is_some_and(|i| i.eq_ignore_ascii_case(id))
        })
    }

    /// The file with `entry` for the shadow's folder, or with none.
    pub fn with_shadow(&self, entry: Option<&Entry>) -> Vec<u8> {
        let span = |at: usize| self.entries[at].0.clone();
        let count = self.entries.len();
        let (range, new) = match (self.position(), entry.map(|entry| &entry.text)) {
            (None, None) => (0..0, String::new()),
            (Some(at), Some(new)) => (span(at), new.clone()),
            (Some(0), None) if count == 1 => (span(0), String::new()),
            (Some(0), None) => (span(0).start..span(1).start, String::new()),
            (Some(at), None) => (span(at - 1).end..span(at).end, String::new()),
            (None, Some(new)) => match (self.entries.last(), self.text.find('[')) {
                (Some((last, _)), _) => (last.end..last.end, format!(",{new}")),
                (None, Some(open)) => (open + 1..open + 1, new.clone()),
                (None, None) => (self.text.len()..self.text.len(), format!("[{new}]")),
            },
        };
        let mut text = self.text.clone();
        text.replace_range(range, &new);
        text.into_bytes()
    }

    fn position(&self) -> Option<usize> {
        self.entries.iter().position(|(_, entry)| entry.folder() == Some(FOLDER))
    }
}

/// A path as the editor stores it.
fn uri(os: Os, path: &str) -> Value {
    let mut uri = json!({ "$mid": 1, "path": path, "scheme": "file" });
    if os == Os::Windows {
        let path = path.replace('\\', "/");
        if let Some((host, rest)) = path.strip_prefix("//").and_then(|unc| unc.split_once('/')) {
            uri["path"] = format!("/{rest}").into();
            uri["authority"] = host.into();
        } else if let Some((drive, rest)) = path.split_once(':') {
            uri["path"] = format!("/{}:{rest}", drive.to_lowercase()).into();
        }
    }
    uri
}

fn unreadable(file: &Path, cause: &str) -> Problem {
    Problem::new(
        Code::ExtensionsUnreadable,
        format!("{} cannot be used, and was left as it is: {cause}.", file.display()),
        "Correct it, or move it away and start Antigravity, which then writes a new one.",
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const OTHER: &str = r#"{"identifier":{"id":"a.b"},"relativeLocation":"a.b-1.0.0"}"#;

    fn parse(bytes: impl AsRef<[u8]>) -> Result<Registry> {
        Registry::parse(Path::new("extensions.json"), bytes.as_ref())
    }

    fn ours() -> Entry {
        Entry::for_shadow(Os::Linux, "google.antigravity", Path::new("/x/extensions/antigravity"))
    }

    #[test]
    fn locations_take_the_form_that_the_editor_writes() {
        let check = |os, path, expected: Value| {
            let uri = uri(os, path);
            assert_eq!(json!([uri["authority"], uri["path"]]), expected);
        };
        check(Os::Mac, "/Users/a b/x", json!([null, "/Users/a b/x"]));
        check(Os::Linux, r"/home/a:\b", json!([null, r"/home/a:\b"]));
        check(Os::Windows, r"C:\Users\Zoë\x", json!([null, "/c:/Users/Zoë/x"]));
        check(Os::Windows, r"\\nas\homes\me", json!(["nas", "/homes/me"]));
    }

    #[test]
    fn the_shadow_is_taken_out_wherever_the_editor_has_moved_it() {
        let absolute = r#"{"identifier":{"id":"google.antigravity"},
            "location":{"path":"/x/extensions/antigravity"}}"#;
        for ours in [&ours().text, absolute] {
            for (before, after) in [
                (format!("[{ours}]"), "[]".to_owned()),
                (format!("[{ours}, {OTHER}]"), format!("[{OTHER}]")),
                (format!("[{OTHER},{ours}, {OTHER}]"), format!("[{OTHER}, {OTHER}]")),
            ] {
                assert_eq!(parse(before).unwrap().with_shadow(None), after.as_bytes());
            }
        }
    }

    #[test]
    fn an_empty_file_is_an_empty_list() {
        let added = parse("\u{feff}\r\n").unwrap().with_shadow(Some(&ours()));
        assert_eq!(added, format!("\u{feff}\r\n[{}]", ours().text).as_bytes());
    }

    #[test]
    fn what_the_editor_cannot_read_is_refused_with_the_cause() {
        let deep = "[".repeat(100_000) + &"]".repeat(100_000);
        for (bytes, cause) in [
            (&b"[{\"identifier\""[..], "EOF while parsing"),
            (b"{}", "expected a sequence"),
            (b"// mine\n[]", "line 1 column 1"),
            (b"[{}]", "entry 1 names no extension"),
            (b"\xff\xfe[\0]\0", "not UTF-8"),
            (deep.as_bytes(), "recursion limit"),
        ] {
            let message = parse(bytes).err().unwrap().message;
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn removing_undoes_adding_byte_for_byte(
            mark in "\u{feff}?",
            gap in "[ \t\r\n]{0,3}",
            ids in prop::collection::vec("[a-zé\\[\\]{},\"]{1,8}", 0..4),
        ) {
            let entry = |id| format!("{gap}{:#}{gap}", json!({ "identifier": { "id": id } }));
            let entries: Vec<_> = ids.iter().map(entry).collect();
            let before = format!("{mark}{gap}[{}{gap}]{gap}", entries.join(","));
            let added = parse(parse(&before).unwrap().with_shadow(Some(&ours()))).unwrap();
            prop_assert_eq!(added.entries.len(), ids.len() + 1);
            prop_assert!(added.shadow().unwrap().is_in_every_profile());
            prop_assert_eq!(added.with_shadow(None), before.into_bytes());
        }
    }
}
