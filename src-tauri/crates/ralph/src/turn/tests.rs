//! Turns played against a made-up panel and clock, so that hours take milliseconds.

use std::time::Duration;

use perigee_antigravity::panel::{
    Action, Offer, OfferKind, PanelSnapshot, ShownConversation, SuspensionNotice, Trouble,
};
use perigee_base::settings::{AcceptSettings, LoopSettings};
use perigee_base::{Code, Os, Problem};
use perigee_policy::Policy;

use super::{Failure, Turn, TurnEffects, TurnEnd, TurnRequest, TurnStep};
use crate::approval::{Acceptor, Decider, Reply, Ruling};
use crate::fixtures::spec;
use crate::run::{Limits, Progress, RunStatus};

const TICK: Duration = Duration::from_millis(100);
const MINUTE: f64 = 60.0;

/// A panel that does as it is told, unless a test says otherwise.
struct Stage {
    turn: Turn,
    panel: PanelSnapshot,
    connected: bool,
    deaf_to_send: bool,
    reply: Option<Reply>,
    now: Duration,
    actions: Vec<Action>,
    rulings: Vec<(Duration, Ruling)>,
    effects: Option<TurnEffects>,
    result: Option<Result<TurnEnd, Problem>>,
}

fn blank() -> PanelSnapshot {
    PanelSnapshot {
        ready: true,
        place: ShownConversation { blank: true, ..ShownConversation::default() },
        ..PanelSnapshot::default()
    }
}

fn conversation(title: &str, messages: &[&str]) -> ShownConversation {
    let messages = messages.iter().map(|&message| message.to_owned()).collect();
    ShownConversation {
        title: Some(title.into()),
        messages,
        opener_shown: true,
        ..ShownConversation::default()
    }
}

fn turn_from(progress: &Progress) -> Turn {
    let limits = Limits::from(&LoopSettings::default());
    let place = perigee_policy::AgentLocation {
        project: None,
        home: "/home/me".into(),
        perigee: vec![],
        os: Os::Linux,
        run: Default::default(),
    };
    let policy = Policy::new(&AcceptSettings::default()).unwrap();
    let request = TurnRequest::new("abc", &spec(), progress);
    Turn::new(request, "shop", limits, Acceptor::new(policy, place, Some(limits.patience)))
}

impl Stage {
    fn new(panel: PanelSnapshot) -> Self {
        let progress = Progress { iteration: 1, ..Progress::default() };
        Self {
            turn: turn_from(&progress),
            panel,
            connected: true,
            deaf_to_send: false,
            reply: None,
            now: Duration::ZERO,
            actions: Vec::new(),
            rulings: Vec::new(),
            effects: None,
            result: None,
        }
    }

    /// The prompt has arrived, and the agent is working.
    fn working() -> Self {
        let mut stage = Self::new(blank());
        stage.wait(1.0).panel.working = true;
        stage.wait(1.0);
        assert_eq!(stage.sends(), 1);
        stage
    }

    /// A new turn from what the last has saved, as in a new process or iteration.
    fn restart(&mut self, iteration: u32) -> &mut Self {
        let conversation = self.turn.conversation().clone();
        let mut progress = Progress { iteration, conversation, ..Progress::default() };
        if iteration > 1 {
            progress.conversation.delivery = super::Delivery::NotYet;
        }
        self.turn = turn_from(&progress);
        self.result = None;
        self
    }

    fn wait(&mut self, seconds: f64) -> &mut Self {
        let until = self.now + Duration::from_secs_f64(seconds);
        let lost = Problem::new(Code::ConnectionLost, "Lost.", "Wait.");
        while self.now < until && self.result.is_none() {
            let sight = if self.connected { Ok(&self.panel) } else { Err(&lost) };
            match self.turn.step(sight, self.reply.as_ref(), self.now) {
                TurnStep::Go(effects) => self.apply(*effects),
                TurnStep::End(end) => self.result = Some(Ok(end)),
                TurnStep::Fail(problem) => self.result = Some(Err(problem)),
            }
            self.now += TICK;
        }
        self
    }

    fn apply(&mut self, effects: TurnEffects) {
        if let Some(ruling) = effects.approval.clone().and_then(|approval| approval.ruling) {
            self.panel.offers.retain(|offer| offer.key != ruling.about.key);
            self.turn.carried_out(&ruling);
            self.rulings.push((self.now, ruling));
        }
        match effects.action.clone() {
            Some(Action::NewConversation { .. }) => self.panel = blank(),
            Some(Action::Paste(text)) => self.panel.draft = Some(text),
            Some(Action::Send(text)) if !self.deaf_to_send => {
                let mut place = conversation("Ours", &[&text]);
                place.messages.splice(0..0, self.panel.place.messages.clone());
                self.panel =
                    PanelSnapshot { place, background: self.panel.background.clone(), ..blank() };
            }
            Some(Action::Stop) => self.panel.working = false,
            _ => {}
        }
        self.actions.extend(effects.action.clone());
        self.effects = Some(effects);
    }

    fn say(&mut self, text: &str) -> &mut Self {
        self.panel.answer = Some(text.into());
        self.panel.progress.push_str(text);
        self
    }

    fn finish(&mut self, text: &str) -> &mut Self {
        self.panel.working = false;
        self.say(text)
    }

    fn offer(&mut self, kind: OfferKind, command: &str) -> &mut Self {
        let title = if kind == OfferKind::Permission { "Run command?" } else { command };
        let (key, title, target) = (command.into(), title.into(), Some(command.into()));
        self.panel.offers.push(Offer {
            kind,
            key,
            title,
            target,
            folder: None,
            can_allow: true,
            clicked: false,
        });
        self
    }

    fn fail(&mut self, quota: bool) -> &mut Self {
        self.panel.working = false;
        self.panel.progress.push('!');
        self.panel.trouble = Some(Trouble { quota, text: "Oh no".into() });
        self.offer(OfferKind::Retry, "Oh no")
    }

    fn sends(&self) -> usize {
        self.actions.iter().filter(|action| matches!(action, Action::Send(_))).count()
    }

    #[track_caller]
    fn is(&mut self, status: RunStatus, because: &str) -> &mut Self {
        assert_eq!(self.result, None);
        let effects = self.effects.as_ref().unwrap();
        assert!(effects.status == status && effects.activity.contains(because), "{effects:?}");
        self
    }

    #[track_caller]
    fn end(&self) -> TurnEnd {
        self.result.clone().expect("the turn has ended").unwrap()
    }

    fn decisions(&self) -> Vec<(&str, bool, Decider)> {
        self.rulings
            .iter()
            .map(|(_, ruling)| (&*ruling.about.subject, ruling.allow, ruling.by))
            .collect()
    }
}

#[test]
fn a_turn_ends_once_the_panel_has_settled_and_not_at_a_gap_between_tools() {
    let mut stage = Stage::working();
    stage.finish("Let me look.").wait(1.4).is(RunStatus::Running, "working").panel.working = true;
    stage.wait(5.0).finish("Fixed.\nDONE").wait(1.4).is(RunStatus::Running, "working");
    assert_eq!(stage.wait(0.3).end(), TurnEnd::new(Some("Fixed.\nDONE"), None, vec![]));
}

#[test]
fn a_panel_that_has_not_reacted_to_the_prompt_has_not_finished() {
    let mut stage = Stage::new(blank());
    stage.wait(14.0 * MINUTE).is(RunStatus::Running, "working");
    assert!(matches!(stage.wait(2.0 * MINUTE).end().failure, Some(Failure::Error(_))));
}

#[test]
fn an_earlier_answers_done_does_not_count() {
    let mut stage = Stage::working();
    assert!(stage.finish("DONE").wait(2.0).end().said_done);
    stage.restart(2).wait(1.0).panel.working = true;
    stage.wait(1.0).panel.working = false;
    let end = stage.wait(11.0).end();
    assert_eq!((end.said_done, end.failure), (false, Some(Failure::NoAnswer)));
}

#[test]
fn a_turn_lasts_while_it_makes_progress_and_is_stopped_after_15_silent_minutes() {
    let mut stage = Stage::working();
    for step in 0..10 {
        stage.say(&step.to_string()).wait(14.0 * MINUTE).is(RunStatus::Running, "working");
    }
    stage.panel.last_step = Some("Run npm init".into());
    let end = stage.wait(2.0 * MINUTE).end();
    assert_eq!((end.failure, stage.actions.last()), (Some(Failure::Hung), Some(&Action::Stop)));
    assert!(end.notes[0].contains("15 minutes") && end.notes[0].contains("Run npm init"));
}

#[test]
fn an_unknown_panel_or_a_lost_connection_never_ends_a_turn_well() {
    for (connected, code) in [(true, Code::UnknownPanel), (false, Code::ConnectionLost)] {
        let mut stage = Stage::working();
        stage.finish("DONE").panel.ready = false;
        stage.connected = connected;
        stage.wait(14.0 * MINUTE).is(RunStatus::Waiting, "");
        assert_eq!(stage.wait(2.0 * MINUTE).result.clone().unwrap().unwrap_err().code, code);
    }
}

#[test]
fn the_users_conversation_and_draft_are_waited_for_and_left_alone() {
    let theirs =
        PanelSnapshot { place: conversation("Theirs", &["Hello"]), working: true, ..blank() };
    let mut stage = Stage::new(theirs.clone());
    stage
        .offer(OfferKind::Permission, "ls")
        .wait(60.0 * MINUTE)
        .is(RunStatus::Waiting, "in another conversation");
    stage.panel = PanelSnapshot { working: false, draft: Some("mine".into()), ..theirs.clone() };
    stage.wait(60.0 * MINUTE).is(RunStatus::Waiting, "draft");
    assert!(stage.actions.is_empty() && stage.rulings.is_empty());

    stage.panel.draft = None;
    assert_eq!(stage.wait(1.0).sends(), 1);
    assert!(matches!(stage.actions[0], Action::NewConversation { .. }));
    stage.panel = PanelSnapshot { working: false, answer: Some("DONE".into()), ..theirs };
    stage.wait(60.0 * MINUTE).is(RunStatus::Waiting, "Another conversation");
}

#[test]
fn our_conversation_is_known_with_its_messages_unloaded_but_not_by_its_title_alone() {
    let mut stage = Stage::working();
    stage.panel.place = conversation("Ours", &[]);
    stage.say("a").wait(1.0).is(RunStatus::Running, "working");
    stage.panel.place = conversation("Renamed", &[]);
    stage.wait(1.0).is(RunStatus::Running, "working");
    stage.panel.place = conversation("Renamed", &["[Perigee other/1] Iteration 1"]);
    stage.wait(1.0).is(RunStatus::Waiting, "Another conversation");
    stage.panel.place = conversation("Theirs", &[]);
    stage.say("b").wait(1.0).is(RunStatus::Waiting, "Another conversation");
}

#[test]
fn with_no_title_either_only_an_unbroken_turn_is_known_for_ours() {
    let untitled = ShownConversation::default();
    let mut stage = Stage::working();
    stage.panel.place.title = None;
    stage.wait(1.0).panel.place = untitled;
    stage.say("Looking").wait(1.0).is(RunStatus::Running, "working");
    let ours = stage.panel.clone();
    stage.finish("DONE").wait(60.0).is(RunStatus::Waiting, "Another conversation").panel = ours;
    assert!(!stage.wait(1.0).finish("Looking is done.").wait(2.0).end().said_done);
}

#[test]
fn an_old_plan_that_nobody_answered_does_not_keep_a_run_from_starting() {
    let mut stage =
        Stage::new(PanelSnapshot { place: conversation("Theirs", &["Plan it"]), ..blank() });
    assert_eq!(stage.offer(OfferKind::Plan, "Plan").wait(1.0).sends(), 1);
    assert_eq!(stage.rulings, []);
}

#[test]
fn a_prompt_is_not_sent_again_after_a_drop_or_a_crash_at_any_moment() {
    for ticks in 1..6 {
        let mut stage = Stage::new(blank());
        stage.wait(0.1 * f64::from(ticks)).connected = false;
        stage.wait(MINUTE).restart(1).connected = true;
        assert_eq!(stage.wait(5.0 * MINUTE).sends(), 1, "after {ticks} steps");
    }
}

#[test]
fn a_first_prompt_that_may_have_gone_elsewhere_is_sent_again_only_on_a_persons_word() {
    let mut stage = Stage::new(blank());
    stage.wait(0.2).panel = blank();
    assert_eq!(stage.wait(60.0 * MINUTE).is(RunStatus::NeedsYou, "again").sends(), 1);
    stage.reply = Some(Reply { key: "Send the prompt again".into(), allow: true });
    assert_eq!(stage.wait(1.0).sends(), 2);
}

#[test]
fn a_send_with_no_effect_is_tried_three_times() {
    let mut stage = Stage::new(blank());
    stage.deaf_to_send = true;
    let problem = stage.wait(MINUTE).result.clone().unwrap().unwrap_err();
    assert_eq!((problem.code, stage.sends()), (Code::PromptNotDelivered, 3));
}

#[test]
fn a_new_conversation_in_another_project_is_put_to_the_user() {
    let mut stage = Stage::new(blank());
    stage.panel.place.project = Some("blog".into());
    assert_eq!(stage.wait(MINUTE).is(RunStatus::NeedsYou, "blog").sends(), 0);
    stage.panel.place.project = Some("Shop".into());
    stage.panel.place.project_has_namesake = true;
    assert_eq!(stage.wait(MINUTE).is(RunStatus::NeedsYou, "Shop").sends(), 0);
    stage.panel.place.project_has_namesake = false;
    assert_eq!(stage.wait(1.0).sends(), 1);
}

#[test]
fn background_work_is_waited_for_once_and_a_dev_server_not_at_all() {
    let mut stage = Stage::working();
    stage.panel.background.tasks = vec!["npm run dev".into()];
    assert_eq!(stage.finish("Up.").wait(2.0).end().notes, [""; 0]);

    stage.restart(2).wait(1.0).panel.background.tasks.push("./slow".into());
    stage.finish("Started.").wait(55.0).is(RunStatus::Running, "background");
    assert!(stage.wait(10.0).end().notes[0].contains("./slow"));
    assert_eq!(stage.restart(3).wait(1.0).finish("Again.").wait(2.0).end().failure, None);
}

#[test]
fn output_that_never_stops_in_a_finished_turn_does_not_hold_it_open() {
    let mut stage = Stage::working();
    stage.finish("Serving.");
    for _ in 0..62 {
        stage.wait(1.0).panel.progress.push('.');
    }
    assert_eq!(stage.end().failure, None);
}

#[test]
fn a_request_is_allowed_by_policy_or_a_person_and_refused_after_five_minutes() {
    let mut stage = Stage::working();
    stage.offer(OfferKind::Permission, "cargo test").wait(1.0);
    stage.offer(OfferKind::Permission, "git push").wait(1.0).is(RunStatus::NeedsYou, "git push");
    stage.reply = Some(Reply { key: "git push".into(), allow: true });
    stage
        .wait(1.0)
        .offer(OfferKind::Permission, "sudo ls")
        .wait(4.9 * MINUTE)
        .is(RunStatus::NeedsYou, "sudo");
    assert!(stage.wait(0.2 * MINUTE).finish("OK").wait(2.0).end().notes[0].contains("sudo ls"));
    let expected = [
        ("cargo test", true, Decider::Policy),
        ("git push", true, Decider::Person),
        ("sudo ls", false, Decider::Timeout),
    ];
    assert_eq!(stage.decisions(), expected);
}

#[test]
fn a_plan_proceeds_and_a_question_is_skipped_after_two_minutes_but_never_answered() {
    let mut stage = Stage::working();
    stage.offer(OfferKind::Plan, "Plan").wait(1.0).offer(OfferKind::Question, "Tabs?");
    stage.wait(1.9 * MINUTE).is(RunStatus::NeedsYou, "Tabs?").wait(0.2 * MINUTE);
    assert_eq!(
        stage.decisions(),
        [("Plan", true, Decider::Policy), ("Tabs?", false, Decider::Timeout)]
    );
    assert!(stage.finish("OK").wait(2.0).end().notes[0].contains("state your assumption"));
}

#[test]
fn a_blocked_subagent_needs_a_person_and_is_left_behind_after_five_minutes() {
    let mut stage = Stage::working();
    stage.panel.background.blocked = true;
    stage.finish("Delegated.").wait(4.9 * MINUTE).is(RunStatus::NeedsYou, "subagent");
    assert_eq!(stage.wait(0.2 * MINUTE).end().failure, None);
    assert_eq!(stage.restart(2).wait(1.0).sends(), 2);
}

#[test]
fn an_error_is_retried_five_times_with_back_off_and_a_spent_quota_never() {
    let mut stage = Stage::working();
    let mut waits = Vec::new();
    for _ in 0..5 {
        let (failed_at, retries) = (stage.fail(false).now, stage.rulings.len());
        while stage.wait(0.1).rulings.len() == retries && stage.result.is_none() {
            assert!((stage.now - failed_at).as_secs() < 3600, "no retry came");
        }
        waits.push((stage.now - failed_at).as_secs());
    }
    assert_eq!(waits, [2, 4, 8, 16, 32]);
    assert!(matches!(stage.fail(false).wait(2.0).end().failure, Some(Failure::RetriesSpent(_))));
    assert_eq!(stage.rulings.len(), 5);

    let mut stage = Stage::working();
    assert!(matches!(stage.fail(true).wait(2.0).end().failure, Some(Failure::Quota(_))));
    assert_eq!(stage.rulings, []);
}

#[test]
fn a_suspension_ends_the_run_at_the_first_reading_with_no_retry() {
    for place in [SuspensionNotice::InTurn, SuspensionNotice::Notice] {
        let mut stage = Stage::working();
        stage.fail(false).panel.suspension = Some(place);
        let problem = stage.wait(0.1).result.clone().unwrap().unwrap_err();
        assert_eq!((problem.code, stage.rulings.len()), (Code::AccountSuspended, 0));
    }
}

#[test]
fn nothing_is_sent_under_the_notice_of_a_suspension() {
    let mut stage = Stage::new(blank());
    stage.fail(false).panel.suspension = Some(SuspensionNotice::Notice);
    let problem = stage.wait(MINUTE).result.clone().unwrap().unwrap_err();
    assert_eq!((problem.code, stage.actions.len()), (Code::AccountSuspended, 0));
}

#[test]
fn a_suspension_in_an_older_turn_does_not_stop_a_restored_account() {
    let mut stage =
        Stage::new(PanelSnapshot { place: conversation("Theirs", &["Hello"]), ..blank() });
    stage.fail(false).panel.suspension = Some(SuspensionNotice::InTurn);
    assert_eq!(stage.wait(1.0).sends(), 1);

    stage.restart(2).fail(false).panel.suspension = Some(SuspensionNotice::InTurn);
    assert_eq!(stage.wait(MINUTE).is(RunStatus::Running, "working").sends(), 2);
    assert_eq!(stage.rulings, []);
}

#[test]
fn a_spent_quota_that_blocks_the_editor_is_reported_as_such() {
    let mut stage = Stage::working();
    stage.finish("OK").wait(2.0).restart(2).fail(true).panel.ready = false;
    assert_eq!(stage.wait(MINUTE).end().failure, Some(Failure::Quota("Oh no".into())));
    assert_eq!(stage.sends(), 1);
}

#[test]
fn a_conversation_that_a_restart_does_not_bring_back_is_lost() {
    let mut stage = Stage::working();
    let ours = std::mem::replace(&mut stage.panel, blank());
    stage.wait(MINUTE).is(RunStatus::Waiting, "Another conversation");

    stage.turn.window_was_replaced();
    stage.wait(5.0).is(RunStatus::Waiting, "restarted").panel = ours;
    stage.wait(1.0).panel = blank();
    stage.wait(MINUTE).is(RunStatus::Waiting, "Another conversation");

    stage.turn.window_was_replaced();
    assert_eq!((stage.wait(11.0).end().failure, stage.sends()), (Some(Failure::Lost), 1));
}

#[test]
fn a_fresh_conversation_is_not_mistaken_for_the_runs_earlier_one() {
    let mut stage = Stage::working();
    stage.finish("OK").wait(2.0);
    let conversation =
        super::ConversationState::after(Progress { iteration: 1, ..Progress::default() }.sent());
    stage.turn = turn_from(&Progress { iteration: 2, conversation, ..Progress::default() });
    stage.result = None;
    stage.wait(5.0);
    assert_eq!((stage.sends(), stage.panel.place.messages.len()), (2, 1));
}
