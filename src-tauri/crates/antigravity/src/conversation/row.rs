//! One row of `steps`, as what a person would see of it.

use jiff::Timestamp;
use prost::Message;

use super::fields::{text, time};
use super::model::given;
use super::proto::step::Payload;
use super::{Failure, Image, Kind, ModelCall, Status, Step, calls, proto, tools};

pub const SELECT: &str = "SELECT idx, step_payload FROM steps";

const PLANNER_RESPONSE: i32 = 15;
/// Finish, checkpoint, reminder, earlier conversations, system message, and folder rules.
const BOOKKEEPING: [i32; 6] = [2, 23, 90, 98, 101, 139];

pub struct Row {
    pub index: i64,
    pub status: Status,
    pub created_at: Option<Timestamp>,
    /// None for bookkeeping; two for an answer with its thinking.
    pub steps: Vec<Step>,
    pub call: Option<ModelCall>,
    pub title: Option<String>,
    pub unknown_type: Option<i32>,
}

impl Row {
    /// The row's index, and the row unless it makes no sense.
    pub fn read(row: &rusqlite::Row) -> rusqlite::Result<(i64, Option<Self>)> {
        let index = row.get(0)?;
        let step =
            row.get_ref(1)?.as_bytes().ok().and_then(|bytes| proto::Step::decode(bytes).ok());
        Ok((index, step.filter(|step| step.r#type != 0).map(|step| Self::new(index, step))))
    }

    fn new(index: i64, step: proto::Step) -> Self {
        let metadata = step.metadata.unwrap_or_default();
        let status = status(step.status);
        let (at, ended_at) = (time(metadata.created_at), time(metadata.completed_at));
        let new = |kind, text| Step { at, ended_at, ..Step::new(index, kind, status, text) };
        let spent = calls::of_usage(metadata.usage);
        let call = (step.r#type == PLANNER_RESPONSE || spent.tokens.is_some()).then(|| {
            let model = metadata.model_info.and_then(|model| given(model.name));
            ModelCall { step: Some(index), at, ended_at, model, ..spent }
        });
        let steps = Vec::new();
        let mut row =
            Self { index, status, created_at: at, steps, call, title: None, unknown_type: None };

        match step.payload {
            Some(Payload::UserInput(input)) => {
                let items = input.items.into_iter().flat_map(|item| item.text).collect();
                let words = [input.text, items, input.query].into_iter().find(|it| !it.is_empty());
                let images = input.media.into_iter().filter_map(Image::of_media);
                let old = input.images.into_iter().filter_map(Image::of_old);
                let step = new(Kind::User, text(words.unwrap_or_default()));
                row.steps.push(Step { images: images.chain(old).collect(), ..step });
            }
            Some(Payload::PlannerResponse(said)) => {
                let parts = [(Kind::Thinking, said.thinking), (Kind::Assistant, said.response)];
                let parts = parts.into_iter().filter(|(_, words)| !words.is_empty());
                row.steps.extend(parts.map(|(kind, words)| new(kind, text(words))));
            }
            Some(Payload::ErrorMessage(message)) => {
                let error = message.error.unwrap_or_default();
                // The words for the user are the same whatever went wrong.
                let both = [text(error.for_user), text(error.short)];
                let failure = Failure {
                    message: both.join("\n").trim().to_owned(),
                    code: Some(error.http_status).filter(|&code| code != 0),
                    retried: !message.should_show_user,
                };
                let step = new(Kind::Error, failure.message.clone());
                row.steps.push(Step { error: Some(failure), ..step });
            }
            Some(Payload::Checkpoint(checkpoint)) => {
                let intent = text(checkpoint.user_intent);
                let first_line = intent.lines().next().unwrap_or_default();
                row.title = given(text(checkpoint.title)).or_else(|| given(first_line.to_owned()));
            }
            Some(Payload::SystemMessage(system)) if index == 0 => {
                row.steps.push(new(Kind::User, task(&text(system.message)).to_owned()));
            }
            Some(Payload::SystemMessage(_)) => {}
            None if metadata.tool_call.is_none() => {
                let is_known = BOOKKEEPING.contains(&step.r#type) || row.call.is_some();
                row.unknown_type = (!is_known).then_some(step.r#type);
            }
            payload => {
                let mut tool = new(Kind::Tool, String::new());
                tool.error = step.error.and_then(|error| {
                    let message = given(text(error.for_user)).or(given(text(error.short)))?;
                    Some(Failure { message, code: None, retried: false })
                });
                let drawn_by = tools::fill(&mut tool, metadata.tool_call, payload);
                row.call = row.call.or(drawn_by.map(|model| {
                    let model = given(model);
                    ModelCall { step: Some(index), at, ended_at, model, ..ModelCall::default() }
                }));
                row.steps.push(tool);
            }
        }
        row
    }
}

/// A subagent gets its task as a system message, behind the sender and the time.
pub fn task(message: &str) -> &str {
    let task = message.split_once(" content=").map_or(message, |(_, task)| task);
    task.trim_end().trim_end_matches("</SYSTEM_MESSAGE>").trim()
}

fn status(number: i32) -> Status {
    match number {
        1 | 2 | 8 | 11 => Status::Unfinished,
        9 => Status::Waiting,
        // 5 is a step that was cleared from the model's context.
        3 | 5 => Status::Done,
        6 | 12 => Status::Cancelled,
        4 | 7 => Status::Failed,
        _ => Status::Unknown,
    }
}
