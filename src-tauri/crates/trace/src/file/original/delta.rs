//! The deltas of antigravity-trace.
//!
//! | Entry | Means |
//! |---|---|
//! | `"-k": null`, `"+k": v` | A key went or came |
//! | `"*k": v` | A delta if both values are objects, or else the new value |
//! | `"k-": […]`, `"k+": […]` | Items of a list went or came |
//! | `"k": v`, `"[unchanged]"`, `["..."]`, `"{[repeat]}"` | No change |
//! | `["...", NEW…, "---", GONE…]` | Items came and went in a body that is a list |
//!
//! A delta does not say where new items go, so they are appended.

use std::collections::HashMap;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation};
use serde_json::{Map, Value, json};

use crate::file::record::NewValue;

const REPEAT: &str = "{[repeat]}";
const UNCHANGED: &str = "[unchanged]";
const ADDED: &str = "...";
const REMOVED: &str = "---";

/// Part of a delta's base, and so unchanged, although it is written cut short.
pub const SYSTEM_PROMPT: &str = "*systemInstruction";

/// What one key of a delta says about a key of its base.
enum Change<'a> {
    Same,
    Gone(&'a str),
    New(&'a str),
    Other(&'a str),
    ItemsGone(&'a str),
    ItemsNew(&'a str),
}

fn change<'a>(key: &'a str, value: &Value, base: &Map<String, Value>) -> Change<'a> {
    let list = |mark| if value.is_array() { key.strip_suffix(mark) } else { None };
    // A real key may look like a marked one.
    if base.contains_key(key) {
        return Change::Same;
    }
    if value.is_null()
        && let Some(name) = key.strip_prefix('-')
    {
        return Change::Gone(name);
    }
    key.strip_prefix('+')
        .map(Change::New)
        .or_else(|| key.strip_prefix('*').map(Change::Other))
        .or_else(|| list('-').map(Change::ItemsGone))
        .or_else(|| list('+').map(Change::ItemsNew))
        .unwrap_or(Change::Same)
}

fn stands_for_unchanged(value: &Value) -> bool {
    *value == UNCHANGED || items(value) == [ADDED]
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The items added to and removed from a list that is a whole body.
fn list_delta(delta: &Value) -> Option<(&[Value], &[Value])> {
    let (mark, rest) = items(delta).split_first()?;
    if mark == REMOVED {
        return Some((&[], rest));
    }
    let mut halves = rest.splitn(2, |item| item == REMOVED);
    (mark == ADDED).then(|| (halves.next().unwrap_or(&[]), halves.next().unwrap_or(&[])))
}

/// Whether a body is a delta, given the one before it, if that is known.
pub fn is_delta(body: &Value, before: Option<&Value>) -> bool {
    match (body, before) {
        (Value::Object(_), Some(before)) => before.is_object(),
        (Value::Object(body), None) => body.keys().any(|key| key.starts_with('*')),
        _ => body == REPEAT || list_delta(body).is_some(),
    }
}

/// Applies as much of `delta` as there is a base for.
pub fn apply(base: &mut Value, delta: &Value) {
    for operation in to_patch(base, delta) {
        // Only a delta that contradicts itself gives an operation that fails.
        let _ = json_patch::patch_unsafe(base, &[operation]);
    }
}

/// Turns a delta into the JSON Patch that does the same to `base`.
pub fn to_patch(base: &Value, delta: &Value) -> Vec<PatchOperation> {
    patch_at(PointerBuf::new(), Some(base), delta)
}

fn patch_at(path: PointerBuf, base: Option<&Value>, delta: &Value) -> Vec<PatchOperation> {
    if let Some((added, removed)) = list_delta(delta) {
        return patch_list(path, base, removed, added);
    }
    let (mut patch, empty) = (Vec::new(), Map::new());
    let base = base.and_then(Value::as_object).unwrap_or_else(|| {
        patch.push(add(path.clone(), &json!({})));
        &empty
    });
    let child = |key: &str| path.with_trailing_token(key);
    for (key, value) in delta.as_object().into_iter().flatten() {
        match change(key, value, base) {
            Change::Gone(key) if base.contains_key(key) => patch.push(remove(child(key))),
            Change::Gone(_) => {}
            Change::Other(name) if key == SYSTEM_PROMPT && base.contains_key(name) => {}
            Change::Other(key) if value.is_object() && is_delta_of(value, base.get(key)) => {
                patch.extend(patch_at(child(key), base.get(key), value));
            }
            Change::New(key) | Change::Other(key) => patch.push(add(child(key), value)),
            Change::ItemsGone(key) if !base.contains_key(key) => {}
            Change::ItemsGone(key) => {
                patch.extend(patch_list(child(key), base.get(key), items(value), &[]));
            }
            Change::ItemsNew(key) => {
                patch.extend(patch_list(child(key), base.get(key), &[], items(value)));
            }
            Change::Same if stands_for_unchanged(value) || base.get(key) == Some(value) => {}
            Change::Same => patch.push(add(child(key), value)),
        }
    }
    patch
}

/// A key that changed had a value before. If that is not known, an object is the likeliest.
fn is_delta_of(object: &Value, before: Option<&Value>) -> bool {
    before.is_none() || is_delta(object, before)
}

fn patch_list(
    path: PointerBuf,
    base: Option<&Value>,
    removed: &[Value],
    added: &[Value],
) -> Vec<PatchOperation> {
    let mut patch = Vec::new();
    if let Some(Value::Array(list)) = base {
        // Of equal items, the original pairs off the first ones, so the last ones are removed.
        let mut counts = tally(removed);
        let places = (0..list.len()).rev().filter(|&place| strike(&mut counts, &list[place]));
        patch.extend(places.take(removed.len()).map(|it| remove(path.with_trailing_token(it))));
    } else {
        patch.push(add(path.clone(), &json!([])));
    }
    patch.extend(added.iter().map(|item| add(path.with_trailing_token("-"), item)));
    patch
}

fn add(path: PointerBuf, value: &Value) -> PatchOperation {
    PatchOperation::Add(AddOperation { path, value: value.clone() })
}

fn remove(path: PointerBuf) -> PatchOperation {
    PatchOperation::Remove(RemoveOperation { path })
}

fn tally(items: &[Value]) -> HashMap<Value, usize> {
    let mut counts = HashMap::new();
    for item in items {
        *counts.entry(item.clone()).or_default() += 1;
    }
    counts
}

/// Strikes one off the tally, if it has one.
fn strike(counts: &mut HashMap<Value, usize>, item: &Value) -> bool {
    counts.get_mut(item).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// How well a delta suits a base, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It was made against something else.
    Wrong,
    /// Items came and went in the middle of a list, and it does not say where the new ones go.
    Unordered,
    Exact,
}

pub fn fit(base: &Value, delta: &Value) -> Fit {
    if let Some((added, removed)) = list_delta(delta) {
        return list_fit(base, removed, !added.is_empty());
    }
    let (Value::Object(base), Value::Object(delta)) = (base, delta) else { return Fit::Exact };
    let holds = |holds| if holds { Fit::Exact } else { Fit::Wrong };
    let fits = delta.iter().map(|(key, value)| match change(key, value, base) {
        Change::Same => {
            holds(base.get(key).is_some_and(|old| stands_for_unchanged(value) || old == value))
        }
        Change::New(key) => holds(!base.contains_key(key)),
        Change::Gone(key) | Change::ItemsNew(key) => holds(base.contains_key(key)),
        Change::Other(_) if key == SYSTEM_PROMPT => Fit::Exact,
        Change::Other(key) => base.get(key).map_or(Fit::Wrong, |old| fit(old, value)),
        Change::ItemsGone(key) => base.get(key).map_or(Fit::Wrong, |old| {
            list_fit(old, items(value), delta.contains_key(&format!("{key}+")))
        }),
    });
    fits.min().unwrap_or(Fit::Exact)
}

fn list_fit(base: &Value, removed: &[Value], adds: bool) -> Fit {
    if items(base).ends_with(removed) {
        return Fit::Exact;
    }
    let mut counts = tally(removed);
    let found = items(base).iter().filter(|item| strike(&mut counts, item)).count();
    match (found == removed.len(), adds) {
        (false, _) => Fit::Wrong,
        (true, true) => Fit::Unordered,
        (true, false) => Fit::Exact,
    }
}

/// What a delta adds.
pub fn news(delta: Value) -> Vec<NewValue> {
    let Value::Object(delta) = delta else {
        return list_delta(&delta)
            .map(|(added, _)| (Vec::new(), added.into()))
            .into_iter()
            .collect();
    };
    let mut all = Vec::new();
    for (key, value) in delta.into_iter().filter(|(key, _)| key != SYSTEM_PROMPT) {
        let (key, found) = match change(&key, &value, &Map::new()) {
            Change::Other(key) if value.is_object() => (key, news(value)),
            Change::New(key) | Change::Other(key) | Change::ItemsNew(key) => {
                (key, vec![(Vec::new(), value)])
            }
            _ => continue,
        };
        all.extend(
            found.into_iter().map(|(keys, value)| ([vec![key.into()], keys].concat(), value)),
        );
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(mut base: Value, delta: Value, expected: Value, expected_fit: Fit) {
        assert!(is_delta(&delta, Some(&base)));
        assert_eq!(fit(&base, &delta), expected_fit);
        apply(&mut base, &delta);
        assert_eq!(base, expected);
    }

    #[test]
    fn each_mark_of_an_object_is_undone() {
        check(
            json!({"a": 1, "b": "long", "c": [1], "d": {"e": 1}, "f": 1, "c++": [7]}),
            json!({"-a": null, "+z": {"*y": 1}, "b": "[unchanged]", "c": ["..."], "*d": {"*e": 2}, "*f": {"g": 1}, "c++": [7]}),
            json!({"z": {"*y": 1}, "b": "long", "c": [1], "d": {"e": 2}, "f": {"g": 1}, "c++": [7]}),
            Fit::Exact,
        );
        check(json!({}), json!("{[repeat]}"), json!({}), Fit::Exact);
    }

    #[test]
    fn lists_are_exact_only_when_edited_at_their_end() {
        let base = || json!({"k": [1, 2, 1]});
        check(base(), json!({"k-": [1], "k+": [3]}), json!({"k": [1, 2, 3]}), Fit::Exact);
        check(base(), json!({"k-": [2]}), json!({"k": [1, 1]}), Fit::Exact);
        check(base(), json!({"k-": [2], "k+": [3]}), json!({"k": [1, 1, 3]}), Fit::Unordered);
        check(json!([1, 2]), json!(["...", 3, "---", 2]), json!([1, 3]), Fit::Exact);
        check(json!([1, 2]), json!(["---", 1]), json!([2]), Fit::Exact);
    }

    #[test]
    fn a_delta_against_a_lost_record_shows() {
        check(json!({"k": [1]}), json!({"k": []}), json!({"k": []}), Fit::Wrong);
        check(json!({"k": [1]}), json!({"k-": [9]}), json!({"k": [1]}), Fit::Wrong);
    }
}
