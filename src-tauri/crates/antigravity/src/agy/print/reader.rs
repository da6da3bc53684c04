//! What a turn's output means. Neither the exit code nor the status can be taken at its word.

use std::collections::{BTreeSet, VecDeque};
use std::process::ExitStatus;

use jiff::{SignedDuration, Timestamp};
use perigee_base::{Code, Problem};
use serde_json::Value;

use super::broken_text::BrokenText;
use super::limits::{MAX_LINE_BYTES, START_LIMIT};
use super::{Ending, Event};
use crate::agy::versions::NATIVE;
use crate::agy::{Agy, Warning, cause, signed_out, trouble};
use crate::conversation::{self, Failure, Kind, Status, Step};
use crate::suspension;
use crate::wire::Tokens;

const MAX_PLAIN_BYTES: usize = 1 << 20;
const MAX_DENIALS: usize = 5;
const MAX_RUNNING: usize = 1000;
const MAX_TOOL_ERRORS: usize = 100;
/// The error with which a turn ends if `agy` stops a background task of its own.
const OWN_CANCEL: &str = "context canceled";

/// Takes a turn's lines or steps, with no I/O.
pub struct Reader {
    agy: Agy,
    resumed: Option<String>,
    id: Option<String>,
    has_begun: bool,
    has_text: bool,
    /// The latest step is an answer, and is finished.
    is_answered: bool,
    /// The latest step is an error.
    has_failed: bool,
    /// Some step was an error.
    has_ever_failed: bool,
    /// The latest step in which the model wrote text.
    text_step: Option<i64>,
    /// The model's latest step is finished and has text, and no error step has come since.
    has_whole_answer: bool,
    /// The messages of the tools that failed last.
    tool_errors: VecDeque<String>,
    broken_text: BrokenText,
    running: BTreeSet<i64>,
    denied: Vec<String>,
    /// Of the database's latest step.
    error: Option<String>,
    tokens: Option<Tokens>,
    result: Option<Value>,
    /// What was printed beside the events.
    plain: String,
    /// A result that 1.1.8 spreads over lines, as far as it has come.
    split: String,
}

impl Reader {
    pub fn new(agy: &Agy, resumed: Option<String>) -> Self {
        Self {
            agy: agy.clone(),
            resumed,
            id: None,
            has_begun: false,
            has_text: false,
            is_answered: false,
            has_failed: false,
            has_ever_failed: false,
            text_step: None,
            has_whole_answer: false,
            tool_errors: VecDeque::new(),
            broken_text: BrokenText::default(),
            running: BTreeSet::new(),
            denied: Vec::new(),
            error: None,
            tokens: None,
            result: None,
            plain: String::new(),
            split: String::new(),
        }
    }

    /// A line of `stream-json` or `json` output.
    pub fn line(&mut self, line: &str) -> Vec<Event> {
        let Some(mut json) = self.parse(line) else { return Vec::new() };
        let kind = json["event"].as_str().map(str::to_owned);
        let body = match kind.as_deref() {
            Some(key @ ("step_update" | "result")) => json[key].take(),
            _ => json,
        };
        let id = body["conversation_id"].as_str().unwrap_or_default();
        let mut events = Vec::from_iter(self.conversation(id));
        match kind.as_deref() {
            _ if self.is_lost() => {}
            Some("step_update") => events.extend(self.update(body)),
            Some("result") | None if body["status"].is_string() => {
                self.has_begun = true;
                if self.resumed.is_none() {
                    self.tokens = self.tokens.or(tokens(&body));
                }
                self.result = Some(body);
                events.extend(self.held_text());
            }
            _ => {}
        }
        events
    }

    fn parse(&mut self, line: &str) -> Option<Value> {
        if !self.split.is_empty() && self.split.len() < MAX_LINE_BYTES {
            self.split.extend(["\\n", &line.replace('\t', "\\t")]);
            // No string can hold this, so the line has the end of one.
            let whole =
                line.contains("\",\"").then(|| serde_json::from_str(&self.split).ok())??;
            self.split.clear();
            return Some(whole);
        }
        match serde_json::from_str(line) {
            Ok(json @ Value::Object(_)) => return Some(json),
            _ if line.starts_with(r#"{"event":"result""#) => self.split = line.replace('\t', "\\t"),
            _ => self.plain(line),
        }
        None
    }

    pub(super) fn plain(&mut self, line: &str) {
        if self.plain.len() + line.len() < MAX_PLAIN_BYTES {
            self.plain.extend([line, "\n"]);
        }
    }

    pub(super) fn conversation(&mut self, id: &str) -> Option<Event> {
        if self.id.is_some() || !conversation::is_id(id) {
            return None;
        }
        self.id = Some(id.to_owned());
        (!self.is_lost()).then(|| Event::Conversation(id.to_owned()))
    }

    fn update(&mut self, mut update: Value) -> Option<Event> {
        if let Some(more) = tokens(&update) {
            let sum = self.tokens.get_or_insert_default();
            sum.input = sum.input.saturating_add(more.input);
            sum.cached = sum.cached.saturating_add(more.cached);
            sum.output = sum.output.saturating_add(more.output);
            sum.thinking = sum.thinking.saturating_add(more.thinking);
        }
        let status = match update["state"].as_str() {
            Some("ACTIVE") => Status::Unfinished,
            Some("DONE") => Status::Done,
            Some("ERROR") => Status::Failed,
            _ => Status::Unknown,
        };
        self.has_begun = true;
        let kind = match update["step_type"].as_str()? {
            "user_input" => Kind::User,
            "agent_response" => Kind::Assistant,
            "tool" | "subagent" => Kind::Tool,
            "error_message" => Kind::Error,
            _ => return None,
        };
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let mut step = Step::new(update["step_index"].as_i64()?, kind, status, String::new());
        if kind == Kind::Tool {
            let name = text(&update["tool_name"]).unwrap_or_else(|| "invoke_subagent".into());
            let info = &update["tool_info"];
            let output = text(&info["output"]).unwrap_or_default();
            let error = text(&info["error"]["message"]);
            step.error = error.map(|message| Failure { message, code: None, retried: false });
            let arguments = update.pointer_mut("/tool_info/parameters").map(Value::take);
            conversation::describe(&mut step, name, arguments.unwrap_or_default(), output);
            if status != Status::Unfinished {
                date_by_duration(&mut step, &update["duration_seconds"]);
            }
        }
        match self.step(step, text(&update["text_delta"]).unwrap_or_default())? {
            Event::Text { step, delta } => {
                let delta = self.broken_text.push(step, delta);
                (!delta.is_empty()).then_some(Event::Text { step, delta })
            }
            other => Some(other),
        }
    }

    /// The text that has waited for the result to mend its broken characters.
    pub(super) fn held_text(&mut self) -> Vec<Event> {
        let response = self.result.as_ref().and_then(|result| result["response"].as_str());
        self.broken_text.release(response.unwrap_or_default())
    }

    /// A step as it now stands, with the text that is new in it.
    pub(super) fn step(&mut self, mut step: Step, delta: String) -> Option<Event> {
        self.has_begun = true;
        self.is_answered = step.kind == Kind::Assistant && step.status == Status::Done;
        self.has_failed = step.kind == Kind::Error;
        self.has_ever_failed |= self.has_failed;
        if step.kind == Kind::Assistant && !delta.is_empty() {
            self.text_step = Some(step.index);
        }
        if matches!(step.kind, Kind::Assistant | Kind::Error) {
            self.has_whole_answer = self.is_answered && self.text_step == Some(step.index);
        }
        let error = step.error.as_ref().filter(|error| self.has_failed && !error.retried);
        self.error = error.map(|error| error.message.clone());
        match step.kind {
            Kind::Assistant if !delta.is_empty() => {
                self.has_text = true;
                Some(Event::Text { step: step.index, delta })
            }
            Kind::Tool => {
                if let Some(error) = &step.error {
                    if self.tool_errors.len() == MAX_TOOL_ERRORS {
                        self.tool_errors.pop_front();
                    }
                    self.tool_errors.push_back(error.message.trim().to_owned());
                }
                if step.error.as_ref().is_some_and(|it| it.message.contains("denied permission")) {
                    step.status = Status::Cancelled;
                }
                if step.status == Status::Cancelled && self.denied.len() < MAX_DENIALS {
                    let subject = step.call.as_ref().and_then(|call| call.subject.as_ref());
                    self.denied.extend(subject.or(step.tool.as_ref()).map(|it| cause(it)));
                }
                if step.status == Status::Unfinished && self.running.len() < MAX_RUNNING {
                    self.running.insert(step.index);
                } else {
                    self.running.remove(&step.index);
                }
                Some(Event::Tool(Box::new(step)))
            }
            _ => None,
        }
    }

    /// The tokens that were spent. Of this turn alone. A result's own count covers the whole
    /// conversation.
    pub fn tokens(&self) -> Option<Tokens> {
        self.tokens
    }

    /// The answer, if it came only at the end. Before 1.0.9 what is printed repeats the history.
    pub fn unstreamed_answer(&self) -> Option<Event> {
        let whole = match &self.result {
            Some(result) => result["response"].as_str()?,
            None if self.resumed.is_none() => &self.plain,
            None => "",
        };
        (!self.has_text && !whole.is_empty()).then(|| Event::Text { step: -1, delta: whole.into() })
    }

    /// Judges how the turn has ended. `exit` is `None` if `agy` had to be ended.
    pub fn ending(&self, stderr: &str, exit: Option<ExitStatus>) -> Ending {
        let field = |key: &str| self.result.as_ref()?[key].as_str().filter(|it| !it.is_empty());
        let is_unknown =
            |line: &str| line.starts_with("warning: conversation") && line.contains("not found");
        if self.is_lost() || stderr.lines().any(is_unknown) {
            return Ending::Lost;
        }
        // A conversation that goes on repeats the error of an earlier turn in each result.
        let denial = self.denial(stderr);
        let ends_with_denial = denial.is_some() && !self.has_failed && self.running.is_empty();
        let is_old =
            self.resumed.is_some() && (self.is_answered && self.has_text || ends_with_denial);
        let is_excused =
            is_old || field("error").is_some_and(|error| self.was_answered_despite(error));
        let error = if is_excused { None } else { field("error") }.or(self.error.as_deref());
        let has_succeeded = is_excused || self.has_whole_answer && error.is_none();
        // What it prints for a suspension may also ask the user to sign in.
        if error.is_some_and(suspension::is_reported_in)
            || !has_succeeded && self.reports_suspension(stderr)
        {
            return Ending::Failed(suspension::problem());
        }
        if field("finished_reason") == Some("print_timeout") && !is_old
            || stderr.contains("[agy] print timeout")
            || error.is_some_and(|error| error.contains("print timeout"))
        {
            return self.cause_of_timeout(error, stderr).unwrap_or(Ending::TimedOut);
        }
        if let Some(error) = error {
            return self.failure(error, "failed");
        }
        if let Some(denial) = denial {
            return Ending::Denied(denial);
        }
        let last_words = || trouble::last_words(&format!("{}\n{stderr}", self.plain));
        match (field("status"), exit) {
            (Some(status), _) if status == "SUCCESS" || is_excused => Ending::Answered,
            (Some(status), _) => {
                self.failure(&last_words(), &format!("ended as {}", cause(status)))
            }
            (None, None) => Ending::Failed(
                self.agy.failed(&format!("did not begin the turn in {} s", START_LIMIT.as_secs())),
            ),
            (None, Some(exit)) if !exit.success() => {
                self.failure(&last_words(), &format!("stopped ({exit})"))
            }
            (None, _)
                if self.is_answered || !self.has_begun && self.unstreamed_answer().is_some() =>
            {
                Ending::Answered
            }
            (None, _) => self.failure(&last_words(), "exited before the turn ended"),
        }
    }

    /// `agy` tries a refused call again until its time is up, and then reports both.
    fn cause_of_timeout(&self, error: Option<&str>, stderr: &str) -> Option<Ending> {
        let details = stderr.lines().filter_map(|line| line.strip_prefix("AGY_ERROR:"));
        let details = details.filter_map(|json| serde_json::from_str::<Value>(json).ok());
        let short_errors = details.filter_map(|it| it["short_error"].as_str().map(str::to_owned));
        let mut reported = error.map(str::to_owned).into_iter().chain(short_errors);
        reported.find_map(|said| match trouble::spent_or_busy(&said)? {
            // The model got through after it.
            Warning::Overloaded if self.has_text && !self.has_failed => None,
            warning => Ending::of_warning(warning, &said),
        })
    }

    /// Whether the result's error is about something that did not keep the model from answering:
    /// a tool that failed, a background task that was stopped, or a call that was tried again.
    fn was_answered_despite(&self, error: &str) -> bool {
        if !self.has_whole_answer {
            return false;
        }
        let is_this_error = |message: &String| {
            !message.is_empty() && (error.contains(message) || message.contains(error))
        };
        if self.tool_errors.iter().any(is_this_error) {
            return true;
        }
        if error.contains("print timeout") || error.contains("interrupted") {
            return false;
        }
        let ends_a_turn = trouble::spent_or_busy(error) == Some(Warning::Quota)
            || suspension::is_reported_in(error)
            || trouble::is_signed_out(error)
            || trouble::is_refusal(error)
            || trouble::gave_up(error);
        if self.is_answered {
            return self.has_ever_failed || !ends_a_turn;
        }
        error.contains(OWN_CANCEL)
    }

    /// Whether `agy` has reported a suspension outside its events.
    pub(super) fn reports_suspension(&self, stderr: &str) -> bool {
        // The versions without events print the model's answer here, which may quote one.
        let start = &self.plain[..self.plain.floor_char_boundary(4096)];
        let is_refusal = |output: &str| {
            output.contains("Eligibility check failed") && suspension::is_reported_in(output)
        };
        !self.has_begun && is_refusal(start)
            || is_refusal(stderr)
            || trouble::prints_suspension(stderr)
    }

    fn failure(&self, error: &str, verb: &str) -> Ending {
        match trouble::spent_or_busy(error) {
            Some(Warning::Quota) => Ending::Quota(cause(error)),
            Some(_) => Ending::Overloaded(cause(error)),
            None if trouble::is_refusal(error) => Ending::Failed(trouble::refusal(error)),
            None if trouble::is_signed_out(error) => Ending::Failed(signed_out()),
            None if error.contains("invalid model selection") => Ending::Failed(Problem::new(
                Code::UnknownModel,
                format!("agy refused the model: {}.", cause(error)),
                "Choose one that `perigee models` lists.",
            )),
            None => Ending::Failed(self.agy.failed(&format!("{verb}: {}", cause(error)))),
        }
    }

    fn denial(&self, stderr: &str) -> Option<Problem> {
        let listed = self.result.as_ref().and_then(|result| result["denied_actions"].as_array());
        let actions = listed.into_iter().flatten().filter_map(|it| it["action"].as_str());
        let actions: Vec<String> = actions.take(MAX_DENIALS).map(cause).collect();
        let what = match [&self.denied, &actions].into_iter().find(|it| !it.is_empty()) {
            Some(names) => format!("`{}`", names.join("`, `")),
            None if stderr.contains("headless mode cannot prompt") => "a tool".to_owned(),
            None => return None,
        };
        let message = format!("agy denied {what}, because print mode cannot ask for permission.");
        Some(Problem::new(Code::ToolsDenied, message, permission_fix()))
    }

    /// Asked for a conversation that it lacks, `agy` opens another.
    pub(super) fn is_lost(&self) -> bool {
        self.resumed.is_some() && self.id.is_some() && self.id != self.resumed
    }

    pub(super) fn may_send(&self) -> bool {
        self.resumed.is_none() || self.id == self.resumed
    }

    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(super) fn has_result(&self) -> bool {
        self.result.is_some()
    }

    pub(super) fn has_running_tool(&self) -> bool {
        !self.running.is_empty()
    }

    /// Among the first that it printed beside its events.
    pub(super) fn printed(&self, words: &str) -> bool {
        self.plain[..self.plain.floor_char_boundary(4096)].contains(words)
    }
}

/// What lets print mode use a tool that needs permission.
pub fn permission_fix() -> String {
    format!(
        "Update agy to {NATIVE} or later, which can ask, or add a rule such as `command(npm test)` \
         under permissions.allow in ~/.gemini/antigravity-cli/settings.json."
    )
}

/// Dates a step that has just ended, if the stream says how long it took.
fn date_by_duration(step: &mut Step, seconds: &Value) {
    let took = seconds.as_f64().and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    if let Some(took) = took.filter(SignedDuration::is_positive) {
        let now = Timestamp::now();
        step.at = now.checked_sub(took).ok();
        step.ended_at = Some(now);
    }
}

fn tokens(body: &Value) -> Option<Tokens> {
    let count = |key: &str| body["usage"][key].as_u64();
    Some(Tokens {
        input: count("input_tokens")?,
        output: count("output_tokens")?,
        cached: count("cache_read_tokens").unwrap_or(0),
        thinking: count("thinking_tokens").unwrap_or(0),
    })
}
