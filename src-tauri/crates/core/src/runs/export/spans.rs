//! A run as one trace, by OpenTelemetry's GenAI conventions. What was not measured is left out.

use jiff::Timestamp;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use perigee_antigravity::conversation::ModelCall;
use perigee_base::redact;
use serde_json::json;
use uuid::Uuid;

use crate::runs::{AgentKind, Cost, Iteration, Outcome, Run, RunSummary, words};

const PROVIDER: &str = "gcp.gen_ai";

/// A run that is extended gets a second one, in the same trace.
pub fn root_id(run: &RunSummary) -> Vec<u8> {
    id(run, &format!("until {:?}", run.ended_at.map(|at| at.to_string())), 8)
}

/// `calls` have their iteration and conversation. The run's own span comes last.
pub fn of(run: &Run, calls: &[(u32, String, ModelCall)], with_text: bool) -> Vec<Span> {
    let summary = &run.summary;
    if with_text {
        redact::remember_project(&summary.dir);
    }
    let span = |name: &str,
                own: Vec<u8>,
                parent: Vec<u8>,
                (start, end): (Timestamp, Option<Timestamp>),
                attributes| Span {
        trace_id: id(summary, "", 16),
        span_id: own,
        parent_span_id: parent,
        name: name.to_owned(),
        kind: SpanKind::Internal.into(),
        start_time_unix_nano: nanoseconds(start),
        end_time_unix_nano: nanoseconds(end.unwrap_or(start).max(start)),
        attributes,
        ..Span::default()
    };
    let mut all = Vec::new();
    for iteration in &run.history {
        let own = id(summary, &format!("iteration {}", iteration.number), 8);
        let its_calls = calls.iter().filter(|(number, ..)| *number == iteration.number);
        for (place, (_, conversation, call)) in its_calls.enumerate() {
            let name = format!("chat {}", call.model.as_deref().unwrap_or_default());
            let call_id = id(summary, &format!("call {} {place}", iteration.number), 8);
            let times = (call.at.unwrap_or(iteration.started_at), call.ended_at);
            let span = span(name.trim(), call_id, own.clone(), times, of_call(conversation, call));
            all.push(Span { kind: SpanKind::Client.into(), ..span });
        }
        let attributes = of_iteration(run, iteration, with_text);
        let name = format!("invoke_agent {}", agent(summary));
        all.push(span(
            &name,
            own,
            root_id(summary),
            (iteration.started_at, iteration.ended_at),
            attributes,
        ));
    }
    let times = (summary.started_at, summary.ended_at);
    let root = span(
        "invoke_workflow perigee loop",
        root_id(summary),
        Vec::new(),
        times,
        of_run(run, with_text),
    );
    let status = Status { code: StatusCode::Error.into(), message: words::name(summary.status) };
    all.push(Span { status: has_failed(summary).then_some(status), ..root });
    all
}

fn of_run(run: &Run, with_text: bool) -> Vec<KeyValue> {
    let (summary, outcome) = (&run.summary, words::name(run.summary.status));
    let mut all = vec![
        text("gen_ai.operation.name", "invoke_workflow"),
        text("gen_ai.workflow.name", "perigee loop"),
        text("perigee.run.id", &summary.id),
        text("perigee.run.outcome", &outcome),
        number("perigee.run.iterations", summary.iterations.into()),
        text("perigee.project", &summary.dir.file_name().unwrap_or_default().to_string_lossy()),
    ];
    all.extend(has_failed(summary).then(|| text("error.type", &outcome)));
    all.extend(with_text.then(|| text("perigee.run.task", &redact::secrets(&summary.task))));
    all.extend(of_cost(&run.cost));
    all
}

fn of_iteration(run: &Run, iteration: &Iteration, with_text: bool) -> Vec<KeyValue> {
    let mut all = vec![
        text("gen_ai.operation.name", "invoke_agent"),
        text("gen_ai.agent.name", agent(&run.summary)),
        text("perigee.run.id", &run.summary.id),
        number("perigee.iteration", iteration.number.into()),
    ];
    let is_googles = !matches!(run.summary.agent, AgentKind::Command(_));
    all.extend(is_googles.then(|| text("gen_ai.provider.name", PROVIDER)));
    all.extend(iteration.cost.conversations.last().map(|id| text("gen_ai.conversation.id", id)));
    all.extend(
        iteration
            .check
            .iter()
            .map(|check| text("perigee.check.status", &words::name(check.status))),
    );
    all.extend(iteration.work.iter().flat_map(|work| {
        let counts = [("files", work.files), ("added", work.added), ("removed", work.removed)];
        counts.map(|(name, count)| number(&format!("perigee.changes.{name}"), count.into()))
    }));
    all.extend(of_cost(&iteration.cost));
    if with_text {
        let parts = |content: &str| json!([{"type": "text", "content": redact::secrets(content)}]);
        let input = json!([{"role": "user", "parts": parts(&iteration.prompt)}]);
        all.push(text("gen_ai.input.messages", &input.to_string()));
        all.extend(iteration.answer.iter().map(|answer| {
            let output =
                json!([{"role": "assistant", "parts": parts(answer), "finish_reason": "stop"}]);
            text("gen_ai.output.messages", &output.to_string())
        }));
    }
    all
}

fn of_call(conversation: &str, call: &ModelCall) -> Vec<KeyValue> {
    let mut all = vec![
        text("gen_ai.operation.name", "chat"),
        text("gen_ai.provider.name", PROVIDER),
        text("gen_ai.conversation.id", conversation),
    ];
    all.extend(call.model.iter().map(|model| text("gen_ai.request.model", model)));
    all.extend(call.response.iter().map(|id| text("gen_ai.response.id", id)));
    all.extend(call.tokens.iter().flat_map(|tokens| {
        [
            // The conventions count cached tokens as input.
            number("gen_ai.usage.input_tokens", tokens.input + tokens.cached),
            number("gen_ai.usage.cache_read.input_tokens", tokens.cached),
            number("gen_ai.usage.output_tokens", tokens.output),
            number("gen_ai.usage.reasoning.output_tokens", tokens.thinking),
        ]
    }));
    all
}

/// Under names of our own, so that a sum of `gen_ai.usage` counts each token once.
fn of_cost(cost: &Cost) -> Vec<KeyValue> {
    let mut all = Vec::from_iter(cost.tokens.total.map(|total| number("perigee.tokens", total)));
    all.push(attribute("perigee.tokens_complete", Value::BoolValue(cost.tokens.complete)));
    let uses = cost.quota.iter().flatten();
    all.extend(uses.map(|it| {
        attribute(&format!("perigee.quota_used.{}", it.window), Value::DoubleValue(it.used))
    }));
    all
}

fn has_failed(run: &RunSummary) -> bool {
    !matches!(
        run.outcome,
        Some(Outcome::Passed | Outcome::NeedsReview | Outcome::Cancelled | Outcome::NotChecked)
    )
}

/// Not a command's line, which can hold a key.
fn agent(run: &RunSummary) -> &'static str {
    match run.agent {
        AgentKind::Ide | AgentKind::Conversation => "antigravity",
        AgentKind::Agy => "agy",
        AgentKind::Command(_) => "acp",
    }
}

/// The same at each export, and another on each machine.
fn id(run: &RunSummary, part: &str, bytes: usize) -> Vec<u8> {
    let name = format!("{} {} {part}", run.id, run.started_at);
    Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes()).as_bytes()[..bytes].to_vec()
}

fn nanoseconds(time: Timestamp) -> u64 {
    time.as_nanosecond().try_into().unwrap_or(0)
}

pub fn text(key: &str, value: &str) -> KeyValue {
    attribute(key, Value::StringValue(value.into()))
}

fn number(key: &str, value: u64) -> KeyValue {
    attribute(key, Value::IntValue(value.try_into().unwrap_or(i64::MAX)))
}

fn attribute(key: &str, value: Value) -> KeyValue {
    KeyValue {
        key: key.into(),
        value: Some(AnyValue { value: Some(value) }),
        ..KeyValue::default()
    }
}
