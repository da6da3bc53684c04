//! JSON files that people edit, changed without disturbing what they wrote.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use perigee_base::{Code, Problem, Result, files};
use serde_json::Value;

use crate::jsonc::DIALECT;

/// The value in a file, which is null if the file is missing or blank.
pub fn read_value(path: &Path) -> Result<Value> {
    let text = files::read_text(path).map_err(|e| Problem::io("read", path, &e))?;
    let parse = |text: String| jsonc_parser::parse_to_serde_value(&text, &DIALECT);
    text.map_or(Ok(Value::Null), parse).map_err(|error| damaged(path, &error.to_string()))
}

pub(super) struct Document {
    byte_order_mark: &'static str,
    root: CstRootNode,
    pub top: Object,
}

impl Document {
    /// Decodes strictly, because every other byte has to be written back as it was.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| damaged(path, "it is not UTF-8"))?;
        let byte_order_mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let root = CstRootNode::parse(&text[byte_order_mark.len()..], &DIALECT)
            .map_err(|error| damaged(path, &error.to_string()))?;
        let top = root.object_value_or_create().ok_or_else(|| damaged(path, "it is no object"))?;
        Ok(Self { byte_order_mark, root, top: Object(top) })
    }

    pub fn bytes(&self) -> Vec<u8> {
        format!("{}{}", self.byte_order_mark, self.root).into_bytes()
    }
}

/// As everywhere in JSON, the last entry of a name counts.
pub(super) struct Object(CstObject);

impl Object {
    fn entry(&self, name: &str) -> Option<CstObjectProp> {
        self.0.properties().into_iter().rfind(|entry| entry.decoded_name().as_deref() == Some(name))
    }

    pub fn get(&self, name: &str) -> Value {
        self.entry(name).and_then(|entry| entry.value()?.to_serde_value()).unwrap_or_default()
    }

    pub fn object(&self, name: &str) -> Option<Self> {
        self.entry(name)?.object_value().map(Self)
    }

    pub fn object_or_new(&self, name: &str) -> Self {
        let entry = self.entry(name).unwrap_or_else(|| self.0.append(name, CstInputValue::Null));
        Self(entry.object_value_or_set())
    }

    /// Takes text or a boolean. Anything else removes the entry.
    pub fn set(&self, name: &str, value: Value) {
        let new: Option<CstInputValue> = match value {
            same if same == self.get(name) && !same.is_null() => return,
            Value::String(text) => Some(text.into()),
            Value::Bool(on) => Some(on.into()),
            _ => None,
        };
        match (self.entry(name), new) {
            (Some(entry), Some(new)) => entry.set_value(new),
            (None, Some(new)) => drop(self.0.append(name, new)),
            (Some(entry), None) => entry.remove(),
            (None, None) => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.properties().is_empty()
    }
}

pub(super) fn damaged(path: &Path, cause: &str) -> Problem {
    Problem::new(
        Code::PluginFileUnusable,
        format!("{} cannot be used, and was left as it is: {cause}.", path.display()),
        "Correct the file, then try again.",
    )
}
