//! Drives a run in this process, and shows its progress on the terminal.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use perigee_core::approvals::{Approval, ApprovalState};
use perigee_core::runs::{
    AgentKind, CheckResult, CheckStatus, Outcome, Run, RunStatus, RunSummary, Until, excerpt, words,
};
use perigee_core::{Perigee, Result};
use tokio::sync::mpsc;

use crate::output::{Output, printable};
use crate::signals::hung_up;
use crate::{terminal, wording};

const REFRESH: Duration = Duration::from_millis(250);

/// Ctrl-C cancels the run. Any other signal to end leaves it interrupted, to be resumed.
pub async fn drive(perigee: &Perigee, id: &str, output: Output) -> Result<ExitCode> {
    let mut screen = Screen::new(perigee, id, output)?;
    let was_cut_off = drive_until_told_to_end(&mut screen).await?;
    if was_cut_off {
        perigee.announce_interrupted_runs().await;
    }
    screen.refresh()?;
    screen.bar.finish_and_clear();

    let whole = perigee.run_from(id, u32::MAX)?;
    let run = &whole.summary;
    if run.outcome.is_some() && run.iterations > 0 {
        for finding in
            whole.findings.iter().flatten().filter(|it| !it.tampering && !it.needs_review)
        {
            output.progress(&format!("Test changed: {}: {}", finding.path, finding.what));
        }
        if let Some(sentence) = perigee.describe_worktree_work(id).await? {
            output.progress(&sentence);
        }
        output.progress(&format!(
            "Review it with `perigee loop diff {id} --stat`, and commit it with \
             `perigee loop commit {id}`."
        ));
        let spent = words::spent(&whole, &whole.cost);
        output.progress(&format!("{spent} Receipt: `perigee loop show {id}`."));
    }
    output.result(run, || match run.outcome {
        Some(_) => wording::ending(run),
        None => format!("Run {id} was interrupted. Go on with `perigee loop resume {id}`."),
    });
    Ok(if run.outcome == Some(Outcome::Passed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether a signal cut the run off. Its agent and its check have been ended by then.
async fn drive_until_told_to_end(screen: &mut Screen<'_>) -> Result<bool> {
    let (perigee, id) = (screen.perigee, screen.id);
    let mut typed = typed_lines();
    let mut refresh = tokio::time::interval(REFRESH);
    let (driving, hung_up) = (perigee.drive(id), hung_up());
    let cancelling = async {
        let _ = tokio::signal::ctrl_c().await;
        let _ = perigee.cancel(id).await;
        std::future::pending::<()>().await;
    };
    tokio::pin!(driving, hung_up, cancelling);
    loop {
        tokio::select! {
            driven = &mut driving => return driven.map(|()| false),
            () = &mut hung_up => return Ok(true),
            () = &mut cancelling => {}
            Some(line) = typed.recv() => screen.answer(&line),
            _ = refresh.tick() => screen.refresh()?,
        }
    }
}

fn typed_lines() -> mpsc::UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    if terminal::is_interactive() {
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(|line| line.ok()) {
                if sender.send(line).is_err() {
                    return;
                }
            }
        });
    }
    lines
}

/// Tells which decisions are new or have changed.
pub struct Decisions {
    run: Option<String>,
    seen: HashMap<i64, ApprovalState>,
}

impl Decisions {
    /// Those of `run`, or those made outside runs.
    pub fn from_now(perigee: &Perigee, run: Option<&str>) -> Result<Self> {
        let mut decisions = Self { run: run.map(str::to_owned), seen: HashMap::new() };
        decisions.news(perigee)?;
        Ok(decisions)
    }

    pub fn news(&mut self, perigee: &Perigee) -> Result<Vec<Approval>> {
        let mut recent = perigee.recent_approvals()?;
        let seen = std::mem::replace(
            &mut self.seen,
            recent.iter().map(|one| (one.id, one.state)).collect(),
        );
        recent.retain(|one| one.run == self.run && seen.get(&one.id) != Some(&one.state));
        recent.reverse();
        Ok(recent)
    }
}

struct Screen<'a> {
    perigee: &'a Perigee,
    id: &'a str,
    output: Output,
    bar: ProgressBar,
    decisions: Decisions,
    /// The request that a typed answer is for.
    asking: Option<i64>,
    activity: String,
    iterations_begun: u32,
    /// The checks of earlier iterations have been shown.
    next_check: u32,
}

impl<'a> Screen<'a> {
    fn new(perigee: &'a Perigee, id: &'a str, output: Output) -> Result<Self> {
        let run = perigee.run(id)?;
        let how = if run.summary.agent == AgentKind::Ide { "in" } else { "with" };
        output.progress(&format!(
            "Run {id} {how} \"{}\", until {}.",
            run.window,
            wording::condition(&run.summary)
        ));
        Ok(Self {
            perigee,
            id,
            output,
            bar: spinner(),
            decisions: Decisions::from_now(perigee, Some(id))?,
            asking: None,
            activity: String::new(),
            iterations_begun: run.summary.iterations.saturating_sub(1),
            next_check: finished_checks(&run).last().map_or(0, |(number, _)| number + 1),
        })
    }

    fn say(&self, line: &str) {
        self.bar.suspend(|| self.output.progress(line));
    }

    fn refresh(&mut self) -> Result<()> {
        for approval in self.decisions.news(self.perigee)? {
            self.tell_of(&approval);
        }
        let summary = self.perigee.run_summary(self.id)?;
        if summary.activity != self.activity || summary.iterations != self.iterations_begun {
            let from = self.next_check.min(self.iterations_begun);
            self.tell_of_steps(&self.perigee.run_from(self.id, from)?);
            let is_held_up = matches!(summary.status, RunStatus::Waiting | RunStatus::Paused);
            match &summary.problem {
                _ if summary.outcome.is_some() => {}
                Some(problem) => self.say(&format!("  {problem}")),
                None if is_held_up => self.say(&format!("  {}", summary.activity)),
                None => {}
            }
            self.bar.set_message(printable(&excerpt(&summary.activity, 200)));
            self.activity = summary.activity;
        }
        self.bar.tick();
        Ok(())
    }

    fn tell_of_steps(&mut self, run: &Run) {
        let next = self.next_check;
        for (number, checks) in finished_checks(run).filter(|(number, _)| *number >= next) {
            self.begin(number, run);
            let mut lines: Vec<String> = checks.iter().map(wording::check).collect();
            let is_goal = !matches!(run.summary.until, Until::Done | Until::NoNewFailures);
            if number == 0 && is_goal && checks.iter().all(CheckResult::has_passed) {
                match &mut lines[..] {
                    [only] => *only += ". It passes already",
                    _ => lines.push("They all pass already".to_owned()),
                }
            }
            for line in lines {
                self.say(&format!("  {line}"));
            }
            self.next_check = number + 1;
        }
        // Some iterations have no check.
        self.next_check = self.next_check.max(run.summary.iterations.saturating_sub(1));
        self.begin(run.summary.iterations, run);
    }

    fn begin(&mut self, number: u32, run: &Run) {
        while self.iterations_begun < number {
            self.iterations_begun += 1;
            let begun = run.history.iter().find(|it| it.number == self.iterations_begun);
            let position = begun.map_or(&run.summary.position, |it| &it.position);
            let task = begun.and_then(|it| it.task.as_ref());
            let task = task.map(|task| format!(": {task}")).unwrap_or_default();
            self.say(&format!("{position}{task}"));
        }
    }

    fn tell_of(&mut self, approval: &Approval) {
        self.say(&format!("  {}", wording::approval(approval)));
        let is_pending = approval.state == ApprovalState::Pending;
        if self.asking == Some(approval.id) {
            self.ask(None);
        }
        if is_pending && approval.answerable && terminal::is_interactive() {
            self.ask(Some(approval.id));
            self.say("  Type y or n, then Enter.");
        } else if is_pending && approval.answerable {
            self.say(&format!(
                "  Answer with `perigee loop approve {0}` or `perigee loop deny {0}`.",
                self.id
            ));
        }
    }

    /// The spinner is put away while a person is asked, or it would write over what they type.
    fn ask(&mut self, approval: Option<i64>) {
        self.asking = approval;
        self.bar.finish_and_clear();
        self.bar = approval.map_or_else(spinner, |_| ProgressBar::hidden());
        self.activity.clear();
    }

    fn answer(&self, line: &str) {
        if let Some(approval) = self.asking
            && !line.trim().is_empty()
            && let Err(problem) = self.perigee.answer(approval, terminal::is_yes(line))
        {
            self.say(&problem.to_string());
        }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg}");
    ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
}

/// The checks of each iteration that has had them all, with its number. The latest ones can still
/// be discarded, if the agent turns out to have gone on.
fn finished_checks(run: &Run) -> impl Iterator<Item = (u32, &[CheckResult])> {
    let ended = run.history.iter().filter(|iteration| iteration.ended_at.is_some());
    let later = ended.map(|iteration| (iteration.number, &iteration.checks[..]));
    let RunSummary { iterations, status, .. } = run.summary;
    let is_past_first = iterations > 0 || status != RunStatus::Running;
    let is_over = |check: &CheckResult| check.status != CheckStatus::Running;
    let first = is_past_first && run.first_checks.iter().all(is_over);
    let first = first.then_some((0, &run.first_checks[..]));
    first.into_iter().chain(later).filter(|(_, checks)| !checks.is_empty())
}
