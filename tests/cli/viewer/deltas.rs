//! The page's reader against the writer's deltas.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// Each means something to a JSON Pointer or to JavaScript.
const KEYS: [&str; 9] = ["", "-", "0", "/", "~", "~1", "__proto__", "length", "é<"];

fn values() -> impl Strategy<Value = Value> {
    // Long enough that a delta is shorter than the whole.
    let text = (0..9).prop_map(|number| json!(format!("{number} \"é\" --> ").repeat(12)));
    prop_oneof![Just(Value::Null), text].prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((select(&KEYS[..]), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Goes down the path, and there adds or removes a member.
fn edit(value: &mut Value, path: &[Index], new: Option<Value>) {
    match (value, path) {
        (Value::Array(items), [at]) => match new {
            Some(new) => items.insert(at.index(items.len() + 1), new),
            None if items.is_empty() => {}
            None => drop(items.remove(at.index(items.len()))),
        },
        (Value::Object(members), [at]) => match new {
            Some(new) => drop(members.insert(at.get(&KEYS).to_string(), new)),
            None => drop(members.remove(*at.get(&KEYS))),
        },
        (Value::Array(items), [at, rest @ ..]) if !items.is_empty() => {
            edit(at.get_mut(items), rest, new);
        }
        (Value::Object(members), [at, rest @ ..]) => {
            edit(members.entry(*at.get(&KEYS)).or_insert(json!([])), rest, new);
        }
        (value, _) => *value = new.unwrap_or_default(),
    }
}

#[test]
fn every_request_reads_as_it_was_written() {
    let path = prop::collection::vec(any::<Index>(), 1..4);
    let edits = prop::collection::vec((path, prop::option::weighted(0.7, values())), 8);
    let mut runner = TestRunner::deterministic();
    let mut request = json!({"constant": "The same each time. ".repeat(500)});
    let requests: Vec<_> = (0..25)
        .map(|_| {
            for (path, new) in edits.new_tree(&mut runner).unwrap().current() {
                edit(&mut request, &path, new);
            }
            request.clone()
        })
        .collect();
    let opened = Opened::new(requests.iter().map(|request| other("API", "/", request.clone())));
    for operation in ["add", "remove", "replace"] {
        assert!(opened.text().contains(&format!("{{\"op\":\"{operation}\"")));
    }

    let tab = &opened.tab;
    tab.eval("navigator.clipboard.writeText = text => { window.copied = text }");
    tab.press("End");
    // Backwards, so that a delta that changed its base would show.
    for (index, request) in requests.iter().enumerate().rev() {
        tab.lists(HEADING, &[&format!("Call {}", index + 1)]);
        tab.press("c");
        let copied: Value = serde_json::from_str(tab.eval("copied").as_str().unwrap()).unwrap();
        assert_eq!(&copied["request"], request);
        tab.press("k");
    }
}
