//! The runner over a scripted driver and a real store.

use std::time::Duration;

use perigee_base::{Code, Folders, Problem, Store};
use perigee_ralph::approval::ApprovalState;
use perigee_ralph::run::ledger::{self, RequestedState};
use perigee_ralph::run::{AgentSpec, Budget, Outcome, Run, RunSpec, RunStatus, Until};
use perigee_ralph::turn::Failure;
use tempfile::TempDir;
use tokio::task::yield_now;
use tokio::time::timeout;

use super::drive::drive_with;
use crate::Perigee;
use crate::runs::agent::AgentStop;
use crate::runs::agent::scripted::{Act, ScriptedAgent};

const ID: &str = "abc123";
const DEADLINE: Duration = Duration::from_secs(60);

/// A run that works until its agent says DONE.
struct ScriptedRun {
    perigee: Perigee,
    agent: ScriptedAgent,
    _home: TempDir,
}

impl ScriptedRun {
    fn new() -> Self {
        Self::with_budget(Budget::default())
    }

    fn with_budget(budget: Budget) -> Self {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::within(home.path(), &home.path().join("data"));
        let perigee = Perigee::with_store(Store::open(&folders).unwrap());
        std::fs::write(folders.settings(), "[loop]\nkeep_awake = false\nretry_seconds = 0")
            .unwrap();
        let spec = RunSpec {
            task: "Write the notes".into(),
            dir: home.path().join("project"),
            until: Until::Done,
            max_iterations: 2,
            agent: AgentSpec::Command("scripted".into()),
            budget,
            ..RunSpec::default()
        };
        ledger::create(perigee.store(), ID, &spec).unwrap();
        Self { perigee, agent: ScriptedAgent::default(), _home: home }
    }

    async fn play(&self, acts: impl IntoIterator<Item = Act>) -> Run {
        self.agent.script().acts.extend(acts);
        let driving = drive_with(&self.perigee, ID, Box::new(self.agent.clone()));
        timeout(DEADLINE, driving).await.expect("the run ends").unwrap();
        self.perigee.run(ID).unwrap()
    }

    fn user_requests(&self, state: RequestedState) -> Act {
        let store = self.perigee.store().clone();
        Act::Meanwhile(Box::new(move || ledger::request_state(&store, ID, state).unwrap()))
    }

    async fn until(&self, is_so: impl Fn(&Self) -> bool) {
        let waiting = async {
            while !is_so(self) {
                yield_now().await;
            }
        };
        timeout(DEADLINE, waiting).await.expect("it comes about");
    }

    fn prompts(&self) -> Vec<String> {
        self.agent.script().prompts.clone()
    }
}

#[tokio::test]
async fn each_turns_answer_is_saved_and_done_ends_the_run() {
    let scripted = ScriptedRun::new();
    let run = scripted.play([Act::Answer("Half of it."), Act::Answer("DONE")]).await;
    assert_eq!(run.summary.outcome, Some(Outcome::Passed));
    let answers: Vec<_> = run.history.iter().map(|iteration| iteration.answer.as_deref()).collect();
    assert_eq!(answers, [Some("Half of it."), Some("DONE")]);
    assert!(scripted.prompts()[0].contains("Write the notes"));
}

#[tokio::test]
async fn an_error_is_tried_again_within_its_iteration() {
    let scripted = ScriptedRun::new();
    let run =
        scripted.play([Act::EndWith(Failure::Error("Oops.".into())), Act::Answer("DONE")]).await;
    assert_eq!((run.summary.outcome, run.summary.iterations), (Some(Outcome::Passed), 1));
    assert_eq!(scripted.prompts().len(), 2);
}

#[tokio::test]
async fn a_drivers_problem_ends_the_run_with_no_further_prompt() {
    let scripted = ScriptedRun::new();
    let run = scripted.play([Act::Fail(Problem::new(Code::SignInFailed, "No.", "Fix it."))]).await;
    assert_eq!(run.summary.problem.map(|problem| problem.code), Some(Code::SignInFailed));
    assert_eq!(scripted.prompts().len(), 1);
}

#[tokio::test]
async fn a_locked_store_is_waited_for_and_no_prompt_goes_twice() {
    let scripted = ScriptedRun::new();
    let locked = Problem::new(Code::Store, "Locked.", "Wait.");
    let run = scripted.play([Act::Fail(locked), Act::Answer("DONE")]).await;
    assert_eq!((run.summary.outcome, scripted.prompts().len()), (Some(Outcome::Passed), 1));
}

#[tokio::test]
async fn an_agent_that_goes_on_during_the_check_keeps_its_turn() {
    let scripted = ScriptedRun::new();
    let run = scripted.play([Act::Answer("DONE"), Act::Resume, Act::Answer("Now.\nDONE")]).await;
    assert_eq!(run.history[0].answer.as_deref(), Some("Now.\nDONE"));
    assert_eq!(scripted.prompts().len(), 1);
}

#[tokio::test]
async fn a_cancel_stops_the_agent_and_says_how_that_went() {
    for (failed_stop, expected) in [
        (None, "Cancelled, and the agent was stopped."),
        (Some(AgentStop::LeftRunning), "Cancelled. Background work is still running"),
    ] {
        let scripted = ScriptedRun::new();
        scripted.agent.script().failed_stop = failed_stop;
        let run = scripted.play([scripted.user_requests(RequestedState::Cancel)]).await;
        assert_eq!(run.summary.outcome, Some(Outcome::Cancelled));
        assert!(run.summary.activity.starts_with(expected), "{}", run.summary.activity);
        assert_eq!(scripted.agent.script().stops, 1);
    }
}

#[tokio::test]
async fn a_cancel_during_the_checkpoint_keeps_the_prompt_back() {
    let scripted = ScriptedRun::new();
    let cancel = scripted.user_requests(RequestedState::Cancel);
    scripted.agent.script().before_sending = Some(cancel);
    let run = scripted.play([Act::Answer("DONE")]).await;
    assert_eq!((run.summary.outcome, scripted.prompts().len()), (Some(Outcome::Cancelled), 0));
}

#[tokio::test]
async fn a_paused_run_tells_its_driver_and_goes_on_when_it_is_resumed() {
    let scripted = ScriptedRun::new();
    let user = async {
        scripted.until(|scripted| scripted.agent.script().paused_steps > 2).await;
        assert_eq!(scripted.agent.script().acts.len(), 1);
        scripted.perigee.resume(ID).unwrap();
    };
    let acts = [scripted.user_requests(RequestedState::Pause), Act::Answer("DONE")];
    let (run, ()) = tokio::join!(scripted.play(acts), user);
    assert_eq!(run.summary.outcome, Some(Outcome::Passed));
}

#[tokio::test]
async fn a_request_waits_for_a_person_whose_answer_reaches_the_driver() {
    let scripted = ScriptedRun::new();
    let perigee = &scripted.perigee;
    let user = async {
        scripted.until(|_| perigee.run_summary(ID).unwrap().status == RunStatus::NeedsYou).await;
        perigee.answer(perigee.pending_approvals().unwrap()[0].id, false).unwrap();
    };
    let acts = [Act::AskToRun("make deploy"), Act::Answer("DONE")];
    let (run, ()) = tokio::join!(scripted.play(acts), user);
    assert_eq!(scripted.agent.script().replies, [false]);
    let [approval] = &run.approvals[..] else { panic!("{:?}", run.approvals) };
    assert_eq!((approval.subject.as_str(), approval.state), ("make deploy", ApprovalState::Denied));
}

#[tokio::test]
async fn a_turn_that_overruns_its_tokens_is_stopped_and_they_are_recorded() {
    let scripted = ScriptedRun::with_budget(Budget { max_tokens: Some(1000), ..Budget::default() });
    let run = scripted.play([Act::Spend(5000)]).await;
    assert_eq!(run.summary.outcome, Some(Outcome::OverBudget));
    assert_eq!((run.cost.tokens.total, scripted.agent.script().stops), (Some(5000), 1));
}

#[tokio::test]
async fn a_turn_whose_process_died_is_not_sent_again_as_it_was() {
    let scripted = ScriptedRun::new();
    tokio::select! {
        run = scripted.play([]) => panic!("it ended: {run:?}"),
        () = scripted.until(|scripted| scripted.prompts().len() == 1) => {}
    }
    let run = scripted.play([Act::Answer("DONE")]).await;
    assert_eq!(run.summary.outcome, Some(Outcome::Passed));
    let prompts = scripted.prompts();
    assert!(prompts.len() == 2 && prompts[0] != prompts[1], "{prompts:?}");
}
