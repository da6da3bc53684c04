//! The script that runs in the page, with the built-in selectors and those that the user overrides.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use perigee_base::{Code, Problem, Result, files};
use serde_json::json;
use toml_edit::DocumentMut;

pub(super) const SELECTORS: &str = include_str!("page/selectors.toml");
const SOURCES: [&str; 8] = [
    include_str!("page/dom.js"),
    include_str!("page/view.js"),
    include_str!("page/trouble.js"),
    include_str!("page/offers.js"),
    include_str!("page/read.js"),
    include_str!("page/inspect.js"),
    include_str!("page/readback.js"),
    include_str!("page/act.js"),
];
/// The longest built-in entry has under 300.
const MAX_ENTRY_BYTES: usize = 4000;

/// By section, then by name.
type Entries = BTreeMap<String, BTreeMap<String, String>>;

static BUILT_IN: LazyLock<Entries> =
    LazyLock::new(|| toml_edit::de::from_str(SELECTORS).expect("selectors.toml is valid"));
static USUAL: LazyLock<Arc<Script>> = LazyLock::new(|| Script::with(&BUILT_IN));

/// The script that reads and drives the panel. It is sent once per page load, and kept there under
/// a name that tells its versions apart.
pub(super) struct Script {
    pub slot: String,
    pub install: String,
}

impl Script {
    fn with(selectors: &Entries) -> Arc<Self> {
        let (sources, selectors) = (SOURCES.concat(), json!(selectors));
        let body = format!("((selectors) => {{ {sources}\nreturn perform; }})({selectors})");
        let mut hasher = DefaultHasher::new();
        body.hash(&mut hasher);
        let slot = format!("window[Symbol.for('perigee.{:x}')]", hasher.finish());
        Arc::new(Self { install: format!("({slot} = {body})"), slot })
    }
}

/// The user's file, whose entries each take the place of a built-in one.
#[derive(Debug, PartialEq, Eq)]
pub struct SelectorOverrides {
    pub(super) file: PathBuf,
    pub(super) entries: Entries,
}

impl SelectorOverrides {
    /// A missing file overrides nothing.
    pub fn read(file: &Path) -> Result<Self> {
        let none = Self::none(file);
        let text = files::read_text(file).map_err(|error| none.unusable(&error.to_string()))?;
        let entries = parse(&text.unwrap_or_default()).map_err(|cause| none.unusable(&cause))?;
        Ok(Self { entries, ..none })
    }

    pub(super) fn none(file: &Path) -> Self {
        Self { file: file.to_owned(), entries: Entries::new() }
    }

    /// Each as in `css.send`.
    pub fn names(&self) -> Vec<String> {
        let sections = self.entries.iter();
        sections.flat_map(|(at, all)| all.keys().map(move |name| format!("{at}.{name}"))).collect()
    }

    pub(super) fn script(&self) -> Arc<Script> {
        if self.entries.is_empty() {
            return USUAL.clone();
        }
        let mut selectors = BUILT_IN.clone();
        for (section, entries) in self.entries.clone() {
            selectors.entry(section).or_default().extend(entries);
        }
        Script::with(&selectors)
    }

    pub(super) fn unusable(&self, cause: &str) -> Problem {
        let (file, cause) = (self.file.display(), cause.trim_end_matches('.'));
        Problem::new(
            Code::Selectors,
            format!("The selectors in {file} cannot be used: {cause}."),
            "Correct the file, or delete it to return to the built-in selectors.",
        )
    }
}

/// Whether `name` is a built-in entry's, as in `css.send`.
pub(super) fn is_entry(name: &str) -> bool {
    let known = |(section, name)| Some(BUILT_IN.get::<str>(section)?.contains_key::<str>(name));
    name.split_once('.').and_then(known).unwrap_or(false)
}

fn parse(text: &str) -> std::result::Result<Entries, String> {
    let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or(text);
        let line = before.matches('\n').count() + 1;
        format!("line {line}: {} (values go in 'single quotes')", error.message().trim())
    })?;
    let mut entries = Entries::new();
    for (typed, item) in document.iter() {
        let ((section, known), table) = (named(&BUILT_IN, typed).zip(item.as_table_like()))
            .ok_or_else(|| format!("{typed} is neither [css] nor [words], nor within them"))?;
        for (typed, item) in table.iter() {
            let (name, _) =
                named(known, typed).ok_or_else(|| format!("there is no {section}.{typed}"))?;
            let value = item.as_str().filter(|value| !value.trim().is_empty());
            let fault = match value {
                None => "must be a non-empty string",
                Some(value) if value.len() > MAX_ENTRY_BYTES => "is longer than 4000 bytes",
                // In double quotes, TOML takes a pattern's `\b` for a backspace.
                Some(value) if value.contains('\u{8}') => "must be in 'single quotes'",
                Some(value) => {
                    let all = entries.entry(section.clone()).or_default();
                    match all.insert(name.clone(), value.to_owned()) {
                        None => continue,
                        Some(_) => "is set twice, in different spellings",
                    }
                }
            };
            return Err(format!("{section}.{name} {fault}"));
        }
    }
    Ok(entries)
}

/// `Side-Panel` means `sidePanel`.
fn named<'a, T>(known: &'a BTreeMap<String, T>, typed: &str) -> Option<(&'a String, &'a T)> {
    let typed = typed.replace(['-', '_'], "");
    known.iter().find(|(name, _)| name.eq_ignore_ascii_case(&typed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_file_can_be_copied_whole() {
        assert_eq!(parse(SELECTORS).as_ref(), Ok(&*BUILT_IN));
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let own = tempfile::tempdir().unwrap();
        let file = own.path().join("selectors.toml");
        assert_eq!(SelectorOverrides::read(&file), Ok(SelectorOverrides::none(&file)));
        for text in ["css.sidePanel = '.a'", "\u{feff}\r\n[CSS] # mine\r\nside_panel = \".a\"\r\n"]
        {
            std::fs::write(&file, text).unwrap();
            let entries = SelectorOverrides::read(&file).unwrap().entries;
            assert_eq!(json!(entries), json!({ "css": { "sidePanel": ".a" } }));
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, cause) in [
            ("[css]\nsend = .go", "line 2"),
            ("send = '.go'", "send is neither [css] nor [words]"),
            ("[css]\nsned = '.go'", "there is no css.sned"),
            ("[css]\nsend = ' '", "css.send must be a non-empty string"),
            ("[css]\nsend = ['.a']", "css.send must be a non-empty string"),
            ("[css]\nsend = '.a'\nSend = '.b'", "css.send is set twice"),
            ("[words]\nrun = \"^Go\\b\"", "words.run must be in 'single quotes'"),
            (&format!("css.send = '{}'", "a".repeat(4001)), "css.send is longer"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(cause), "{text:?} gave {error:?}");
        }
    }
}
