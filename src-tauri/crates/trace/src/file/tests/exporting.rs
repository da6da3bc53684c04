//! What an export keeps, and how much work it does.

use super::*;
use crate::file::{Destination, Identity, export};
use crate::recorder::body;

/// Gives the copy's file, and how many bytes of bodies were put together on the way.
pub fn exported(path: &Path) -> (PathBuf, usize) {
    let (mut trace, copy) = (open(path), path.with_file_name("copy.html"));
    export(&mut trace, &Destination::New(copy.clone()), PAGE, &Identity::default()).unwrap();
    (copy, trace.copied_bytes)
}

fn message(number: usize, author: &str) -> Value {
    json!({"role": "user", "parts": [{"text": format!("line {number} by {author}\n").repeat(4)}]})
}

/// A conversation that grows by one message with each call.
fn growing(calls: usize, author: &str, is_original: bool) -> String {
    let mut lines = preamble();
    for id in 1..=calls {
        let mut record = json!({"label": "CLOUD", "endpoint": MODEL_CALL});
        let added = message(id, author);
        if !is_original {
            (record["format"], record["id"]) = (1.into(), id.into());
        }
        if id == 1 {
            record["request"] = json!({"request": {"contents": [added]}});
        } else if is_original {
            record["request"] = json!({"*request": {"contents+": [added]}});
        } else {
            record["base"] = json!({"/request": id - 1});
            record["request"] =
                json!([{"op": "add", "path": "/request/contents/-", "value": added}]);
        }
        lines += &format!("{record}\n");
    }
    lines
}

#[test]
fn ten_times_the_calls_take_at_most_twelve_times_the_work() {
    for (author, masked) in [("nobody", "nobody"), ("ann@example.com", "[EMAIL]")] {
        for is_original in [false, true] {
            let [few, many] = [20, 200].map(|calls| {
                let (_folder, path) = saved("t.html", growing(calls, author, is_original));
                let (copy, copied_bytes) = exported(&path);
                let history: Value = (1..=calls).map(|number| message(number, masked)).collect();
                let last = open(&copy).call(calls - 1).unwrap();
                assert_eq!(last.request.unwrap()["request"]["contents"], history);
                copied_bytes + fs::read(copy).unwrap().len()
            });
            assert!(many <= 12 * few, "{few} bytes, then {many}");
        }
    }
}

#[test]
fn a_patch_is_masked_as_the_whole_call_would_be() {
    let filler = "Long enough for a patch. ".repeat(40);
    let requests = [
        json!({"filler": filler, "password": "", "/home/ann": [1], "/home/bob": [2]}),
        json!({"filler": filler, "password": "tulip", "/home/ann": [1], "/home/bob": [2]}),
        json!({"filler": filler, "password": "tulip", "/home/ann": [1], "/home/bob": [3]}),
        json!({"filler": filler, "password": "tulip", "/home/bob": [3]}),
    ];
    let (_folder, files) = write(requests.map(|request| call(0, "/other", request, json!(1))));
    assert!(records(&files[0])[1..].iter().all(|record| record["request"].is_array()));

    let (copy, _) = exported(&files[0]);
    let text = fs::read_to_string(&copy).unwrap();
    assert!(!text.contains("tulip") && !text.contains("home"));
    let found: Vec<_> = read(&copy).into_iter().flat_map(|call| call.request).collect();
    let masked = "[REDACTED]";
    assert_eq!(
        found[1..],
        [
            json!({"filler": filler, "password": masked, "[HOME]": [1], "[HOME] (3)": [2]}),
            json!({"filler": filler, "password": masked, "[HOME]": [1], "[HOME] (3)": [3]}),
            json!({"filler": filler, "password": masked, "[HOME]": [3]}),
        ]
    );
}

#[test]
fn a_secret_in_a_delta_of_the_original_reaches_neither_the_copy_nor_the_viewer() {
    let delta = json!({"+apiKey": "plain-words-only", "*request": {"contents+": [{"parts": [
        {"text": "It is plain-words-only."}
    ]}]}});
    let record = json!({"label": "CLOUD", "endpoint": MODEL_CALL, "request": delta});
    let (_folder, path) = saved("t.html", format!("{}{record}\n", growing(1, "nobody", true)));
    let copy = fs::read_to_string(exported(&path).0).unwrap();
    for text in [copy, open(&path).model_calls_from(0).unwrap()] {
        assert!(text.contains("It is [REDACTED].") && !text.contains("plain-words"), "{text}");
    }
}

#[test]
fn numbers_stay_as_they_were_written() {
    let numbers = "[123456789012345678901234567890,0.12345678901234567890,1.50,1E5,1e999,-0]";
    let changed = numbers.replace("7890,", "7891,");
    let filler = "Long enough for a patch. ".repeat(40);
    let request = |numbers: &str| format!(r#"{{"filler":"{filler}","password":{numbers}}}"#);
    let recorded = [numbers, changed.as_str()].map(|numbers| {
        let response = body::decode(format!("data: {numbers}\r\n\r\n").as_bytes());
        call(0, "/other", body::decode(request(numbers).as_bytes()), response)
    });
    let (_folder, files) = write(recorded);
    let line = |request: String, response: &str| {
        format!(r#"{{"label":"API","endpoint":"/","request":{request},"response":{response}}}"#)
    };
    let first = line(request(numbers), numbers);
    let second = line(format!(r#"{{"filler":"[unchanged]","*password":{changed}}}"#), &changed);
    let named_plainly = |text: &str| text.replace("password", "amounts");
    let (_other_folder, original) =
        saved("t.html", named_plainly(&format!("<html>\n<!--\n{first}\n{second}\n")));

    for path in [exported(&files[0]).0, files[0].clone(), exported(&original).0, original] {
        for (call, numbers) in read(&path).iter().zip([numbers, changed.as_str()]) {
            let printed = String::from_utf8(call.to_line().unwrap()).unwrap();
            assert_eq!(printed.matches(numbers).count(), 2, "{printed}");
        }
        assert_eq!(open(&path).search("0.12345678901234567891"), [1]);
    }
}
