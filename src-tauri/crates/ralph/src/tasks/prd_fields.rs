//! The fields of a JSON object, however their keys are spelled.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

/// A key or a state as it is compared: in lower case, without `_`, `-`, `'` and spaces.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '\'', ' '], "")
}

pub fn is_one_of(property: &ObjectProp, keys: &[&str]) -> bool {
    keys.contains(&plain(property.name.as_str()).as_str())
}

/// The value of the first of these keys that the object has.
pub fn field<'a>(object: &'a Object<'a>, keys: &[&str]) -> Option<&'a Value<'a>> {
    let named = |key: &&str| object.properties.iter().rfind(|one| is_one_of(one, &[key]));
    keys.iter().find_map(named).map(|property| &property.value)
}

/// A text or a number, unless it is blank.
pub fn words(object: &Object, keys: &[&str]) -> Option<String> {
    let words = match field(object, keys)? {
        Value::StringLit(text) => text.value.trim(),
        Value::NumberLit(number) => number.value,
        _ => "",
    };
    (!words.is_empty()).then(|| words.to_owned())
}

/// A value as a person reads it, with no quotes and no escapes. Null is empty.
pub fn shown(text: &str, value: &Value) -> String {
    match value {
        Value::StringLit(string) => string.value.trim().to_owned(),
        Value::NullKeyword(_) => String::new(),
        Value::Array(array) => {
            let items: Vec<String> = array.elements.iter().map(|item| shown(text, item)).collect();
            format!("[{}]", items.join("; "))
        }
        Value::Object(object) => {
            let pair =
                |one: &ObjectProp| format!("{}: {}", one.name.as_str(), shown(text, &one.value));
            format!("{{{}}}", object.properties.iter().map(pair).collect::<Vec<_>>().join("; "))
        }
        other => text[other.start()..other.end()].to_owned(),
    }
}
