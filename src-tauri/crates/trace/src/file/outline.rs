//! What the writer remembers of a value, to make a patch against it later.
//!
//! A patch never quotes the old value, so its structure and a hash of each part are enough. That
//! takes a small part of the memory of a conversation's text.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde_json::Value;

/// With a random key, no text can be made to have the hash of another.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

pub struct Outline {
    /// The same for equal values.
    pub hash: u64,
    pub shape: Shape,
}

pub enum Shape {
    Scalar,
    Array(Box<[Outline]>),
    Object(Fields),
}

/// Sorted by name.
pub struct Fields(Box<[(Box<str>, Outline)]>);

impl Outline {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Array(items) => {
                let items: Box<[Self]> = items.iter().map(Self::of).collect();
                let hashes: Vec<_> = items.iter().map(|item| item.hash).collect();
                Self { hash: HASHER.hash_one(("array", hashes)), shape: Shape::Array(items) }
            }
            Value::Object(map) => {
                let mut fields: Box<[(Box<str>, Self)]> = map
                    .iter()
                    .map(|(name, value)| (name.as_str().into(), Self::of(value)))
                    .collect();
                fields.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
                let hashes: Vec<_> =
                    fields.iter().map(|(name, field)| (name, field.hash)).collect();
                let hash = HASHER.hash_one(("object", hashes));
                Self { hash, shape: Shape::Object(Fields(fields)) }
            }
            Value::String(text) => Self::scalar(HASHER.hash_one(("string", text))),
            // As text, since the number type hashes -1 like the largest integer.
            other => Self::scalar(HASHER.hash_one(("other", other.to_string()))),
        }
    }

    fn scalar(hash: u64) -> Self {
        Self { hash, shape: Shape::Scalar }
    }
}

impl Fields {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &**name)
    }

    pub fn get(&self, name: &str) -> Option<&Outline> {
        let place = self.0.binary_search_by(|(other, _)| (**other).cmp(name)).ok()?;
        Some(&self.0[place].1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::json;

    use super::*;

    #[test]
    fn only_equal_values_share_a_hash() {
        let hash = |value: &Value| Outline::of(value).hash;
        assert_eq!(hash(&json!({"a": [1], "b": "c"})), hash(&json!({"b": "c", "a": [1]})));
        let different = json!([
            null, "null", true, "true", 0, 0.0, "0", -1, u64::MAX, 1, 5e-324, "", [], {}, [[]], [{}],
            ["a", "b"], ["b", "a"], ["ab"], [["a"], "b"], {"a": "b"}, {"b": "a"}, {"a": 1, "b": 2},
            {"a": 2, "b": 1}
        ]);
        let different = different.as_array().unwrap();
        assert_eq!(different.iter().map(hash).collect::<HashSet<_>>().len(), different.len());
    }
}
