//! JSON as editors let people write it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

/// Comments and trailing commas. An editor ignores a file with any other liberty in it.
pub const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A file of settings to edit in place, with its comments, line ends and byte-order mark.
pub struct Document {
    byte_order_mark: &'static str,
    root: CstRootNode,
    pub top: Object,
}

impl Document {
    /// Decodes strictly, because every other byte has to be written back as it was. The error is
    /// a clause.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
        let byte_order_mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let root = CstRootNode::parse(&text[byte_order_mark.len()..], &DIALECT)
            .map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it is not an object")?;
        Ok(Self { byte_order_mark, root, top: Object(top) })
    }

    pub fn bytes(&self) -> Vec<u8> {
        format!("{}{}", self.byte_order_mark, self.root).into_bytes()
    }
}

/// An object in a document. As everywhere in JSON, the last entry of a name counts.
pub struct Object(CstObject);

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

    /// Takes text, a list of texts or a boolean. Anything else removes the entry.
    pub fn set(&self, name: &str, value: Value) {
        let new: Option<CstInputValue> = match value {
            same if same == self.get(name) && !same.is_null() => return,
            Value::String(text) => Some(text.into()),
            Value::Bool(on) => Some(on.into()),
            Value::Array(items) => Some(CstInputValue::Array(
                items.iter().filter_map(Value::as_str).map(Into::into).collect(),
            )),
            _ => None,
        };
        match (self.entry(name), new) {
            (Some(entry), Some(new)) => entry.set_value(new),
            (None, Some(new)) => drop(self.0.append(name, new)),
            (Some(entry), None) => entry.remove(),
            (None, None) => {}
        }
    }

    /// Every entry of that name.
    pub fn remove(&self, name: &str) {
        while let Some(entry) = self.entry(name) {
            entry.remove();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.properties().is_empty()
    }
}
