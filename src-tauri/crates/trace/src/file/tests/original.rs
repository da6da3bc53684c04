//! Files as antigravity-trace writes them. The outside suite reads ones that it really wrote.

use super::*;

fn said(text: &str) -> Value {
    json!({"parts": [{"text": text}]})
}

fn line(request: Value, answered: &str) -> String {
    let record = json!({"label": "CLOUD", "endpoint": MODEL_CALL, "request": request, "response": [answer(answered)]});
    record.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;") + "\n"
}

fn first(prompt: &str, answered: &str) -> String {
    let system = said(&format!("The same beginning, then {prompt}"));
    line(json!({"request": {"contents": [said(prompt)], "systemInstruction": system}}), answered)
}

fn next(added: &str) -> String {
    let delta = json!({"contents+": [said(added)], "*systemInstruction": said("The same beg...")});
    line(json!({"*request": delta}), "More.")
}

/// The history of the last call, and whether it is marked as incomplete.
#[track_caller]
fn check(lines: &[&str], history: &[&str], is_marked: bool) {
    let (_folder, path) = saved("t.html", format!("<html>\n</html>\n<!--\n{}", lines.concat()));
    let last = read(&path).pop().unwrap();
    let history: Value = history.iter().map(|text| said(text)).collect();
    assert_eq!(last.request.unwrap()["request"]["contents"], history);
    assert_eq!(last.head.incomplete.is_some(), is_marked);
}

#[test]
fn a_delta_goes_on_with_the_conversation_whose_answer_it_repeats() {
    let (a, b) = (first("<a> &lt;", "To a."), first("b", "To b."));
    check(&[&a, &b, &next("To a.")], &["<a> &lt;", "To a."], false);
    check(&[&a, &b, &next("To b.")], &["b", "To b."], false);
    check(&[&a, &b, &next("To whom?")], &["b", "To whom?"], true);
}

#[test]
fn what_follows_a_damaged_line_is_recovered_as_far_as_it_goes_and_marked() {
    let (a, damaged) = (first("a", "To a."), "{\"label\n");
    check(&[&a, damaged, &next("b"), &next("c")], &["a", "b", "c"], true);
    check(&[damaged, &next("b"), &next("c")], &["b", "c"], true);
    check(&[damaged, &a, &next("b")], &["a", "b"], false);
}
