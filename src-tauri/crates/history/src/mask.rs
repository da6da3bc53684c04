//! Takes the secrets out of a step.

use perigee_antigravity::conversation::{DiffLine, Step};
use perigee_base::redact::secrets;
use serde_json::Value;

pub fn step(step: &mut Step) {
    let mask = |text: &mut String| *text = secrets(text);
    mask(&mut step.text);
    step.error.iter_mut().for_each(|error| mask(&mut error.message));
    let Some(call) = &mut step.call else { return };
    call.subject.iter_mut().chain(&mut call.summary).for_each(mask);
    call.subagents.iter_mut().flat_map(|child| &mut child.role).for_each(mask);
    arguments("", &mut call.arguments);
    if let Some(edit) = &mut call.edit {
        edit.lines = edit.lines.chunk_by(|a, b| a.change == b.change).flat_map(lines).collect();
    }
}

/// An argument's name can be what gives its value away.
fn arguments(name: &str, value: &mut Value) {
    match value {
        Value::String(text) => {
            let label = format!("{name}: ");
            let masked = secrets(&format!("{label}{text}"));
            *text = masked.strip_prefix(&label).unwrap_or(&masked).to_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| arguments(name, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, it)| arguments(name, it)),
        _ => {}
    }
}

/// Together, because a key spans lines.
fn lines(run: &[DiffLine]) -> Vec<DiffLine> {
    let text = run.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let line = |text: &str| DiffLine { change: run[0].change, text: text.to_owned() };
    secrets(&text).split('\n').map(line).collect()
}
