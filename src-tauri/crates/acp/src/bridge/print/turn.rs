//! One prompt in print mode. The answer comes from `agy`'s events as they arrive; thoughts, diffs
//! and images are only in the conversation's database, which is read beside them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use perigee_antigravity::agy::print::{
    Ending, Event, PERMISSION_TIME, PrintTurn, Prompt, unasked_permission,
};
use perigee_antigravity::agy::{self, Model};
use perigee_antigravity::conversation::{self, Follower, Kind, Step, Update};
use perigee_base::locked;
use serde_json::{Value, json};
use tokio::time::{Instant, interval};

use super::Print;
use super::update_emitter::UpdateEmitter;
use crate::bridge::content;
use crate::bridge::faults::{silent, unfinished};
use crate::bridge::turn::{Turn, stop};
use crate::choices::Choices;
use crate::rpc::{Answer, fault};

const BETWEEN_READS: Duration = Duration::from_millis(100);

impl Print {
    pub(in crate::bridge) async fn prompt(self: Arc<Self>, turn: Turn, params: Value) {
        let queue = locked(&self.queues).entry(turn.session.clone()).or_default().clone();
        let mut emitter = UpdateEmitter::new(&self.bridge, &turn.session, "");
        let taking = async {
            let _ours = queue.lock().await;
            // The prompt before this one may have met a suspension.
            self.bridge.ensure_not_suspended()?;
            self.bridge
                .notice_suspension(self.take_turn(&turn.session, &params, &mut emitter).await)
        };
        let answer = tokio::select! {
            biased;
            () = turn.cancelled() => Ok(stop("cancelled")),
            answer = taking => answer,
        };
        emitter.end();
        self.bridge.note_seen(&turn.session);
        self.bridge.sessions.save(&turn.session).await;
        turn.end(answer);
    }

    async fn take_turn(&self, id: &str, params: &Value, emitter: &mut UpdateEmitter<'_>) -> Answer {
        let (bridge, folders) = (&self.bridge, &self.bridge.options.folders);
        let prompt = self.prompt_of(id, params).await?;
        let file = |conversation: &str| conversation::cli_database(&folders.home, conversation);
        let follower =
            prompt.conversation.as_ref().and_then(|it| Follower::from_now(&file(it)).ok());
        let mut stored = StoredSteps { follower, reached: -1, early: BTreeMap::new(), model: None };
        let is_new = prompt.conversation.is_none();
        let turn = PrintTurn::start(&self.agy, &self.version, folders, prompt).await;
        let mut turn = turn.map_err(|problem| fault(&problem))?;
        let (mut reads, mut heard_at) = (interval(BETWEEN_READS), Instant::now());
        let ending = loop {
            let event = tokio::select! {
                biased;
                event = turn.next() => event,
                _ = reads.tick() => {
                    if stored.read(emitter, stored.reached) {
                        heard_at = Instant::now();
                    } else if let Some(tool) = emitter.waiting_tool() {
                        if heard_at.elapsed() >= self.stall.min(PERMISSION_TIME) {
                            break Ending::Denied(unasked_permission(tool));
                        }
                    } else if emitter.has_running_tool() {
                        heard_at = Instant::now();
                    } else if heard_at.elapsed() >= self.stall {
                        return Err(fault(&silent(self.stall)));
                    }
                    continue;
                }
            };
            heard_at = Instant::now();
            match event {
                Event::Conversation(conversation) => {
                    if is_new {
                        stored.follower = Some(Follower::new(&file(&conversation), -1));
                    }
                    emitter.conversation.clone_from(&conversation);
                    bridge.change(id, |session| session.conversation_id = Some(conversation));
                }
                Event::Text { step, delta } => {
                    stored.reach(emitter, step);
                    emitter.text(step, &delta);
                }
                Event::Tool(step) => {
                    stored.reach(emitter, step.index);
                    emitter.tool(&step, false);
                }
                Event::Ended(ending) => break ending,
            }
        };
        stored.read(emitter, i64::MAX);
        emitter.end_part();
        self.note(id, &stored);
        if let Ending::Denied(problem) = &ending {
            bridge.host.warn(id, &problem.message, &problem.fix);
        }
        unfinished(ending).map_or(Ok(stop("end_turn")), Err)
    }

    async fn prompt_of(&self, id: &str, params: &Value) -> Answer<Prompt> {
        let (session, options) = (self.bridge.session(id).await?, &self.bridge.options);
        let attachments = content::folder(&options.folders);
        let (text, has_attachment) = content::text(params, &attachments)?;
        let model = match &session.model_id {
            None => None,
            Some(name) => match self.models().await? {
                [] => Some(Model::name_in_line(name).to_owned()),
                models => {
                    let found = Model::find(models, name).map(|model| model.id.clone());
                    if found.is_none() {
                        let title = format!("agy no longer has the model {name}.");
                        self.bridge.host.warn_once(
                            id,
                            name,
                            &title,
                            "agy's default model is used instead.",
                        );
                    }
                    found
                }
            },
        };
        let mut extra_dirs = session.additional_directories.clone();
        extra_dirs.extend(has_attachment.then_some(attachments));
        Ok(Prompt {
            text,
            dir: session.dir(),
            extra_dirs,
            conversation: session.conversation_id,
            model,
            extra_args: agy::extra_args(),
            env: options.env.clone(),
        })
    }

    /// Keeps which model `agy` chose if the user chose none.
    fn note(&self, id: &str, stored: &StoredSteps) {
        let models = self.models.get().map_or(&[][..], Vec::as_slice);
        let used = stored.model.as_ref().and_then(|name| Model::find(models, name));
        let mut learnt = None;
        self.bridge.sessions.change(id, |session| {
            learnt = used.filter(|&it| session.model_id.is_none() && Some(it) != models.first());
            session.model_id = session.model_id.take().or(learnt.map(|it| it.id.clone()));
        });
        if let Some(model) = learnt {
            let options = &Choices::of(models, &model.id).0["configOptions"];
            self.bridge.host.update(
                id,
                json!({"sessionUpdate": "config_option_update", "configOptions": options}),
            );
        }
    }
}

/// The database's side of a turn.
struct StoredSteps {
    follower: Option<Follower>,
    /// The latest step that the events have told of. Later tools wait, to keep their place.
    reached: i64,
    early: BTreeMap<i64, Step>,
    model: Option<String>,
}

impl StoredSteps {
    fn reach(&mut self, emitter: &mut UpdateEmitter, step: i64) {
        if step > self.reached {
            self.reached = step;
            self.read(emitter, step);
        }
    }

    /// Tells the thoughts, and the tools up to the step `last`. Returns whether there was news.
    fn read(&mut self, emitter: &mut UpdateEmitter, last: i64) -> bool {
        let updates = self.follower.as_mut().and_then(|it| it.poll().ok()).unwrap_or_default();
        let has_news = !updates.is_empty();
        let tell_up_to = |early: &mut BTreeMap<i64, Step>, emitter: &mut UpdateEmitter, last| {
            for (_, step) in early.extract_if(..=last, |_, _| true) {
                emitter.tool(&step, true);
            }
        };
        for update in updates {
            let Update::Step { step, new_text, replaces } = update else { continue };
            if step.model.is_some() && !step.is_drawing() {
                self.model.clone_from(&step.model);
            }
            match step.kind {
                Kind::Tool => drop(self.early.insert(step.index, *step)),
                Kind::Thinking if !replaces => {
                    tell_up_to(&mut self.early, emitter, last.min(step.index));
                    emitter.thought(&new_text);
                }
                _ => {}
            }
        }
        tell_up_to(&mut self.early, emitter, last);
        has_news
    }
}
