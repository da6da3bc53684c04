//! The phrases of a receipt, which the terminal and Markdown share.

use jiff::Timestamp;
use perigee_antigravity::quota::pool_name;
use perigee_base::duration::{Style, in_words};
use perigee_base::settings::SignIn;
use perigee_history::words::{count, counted};
use perigee_quota::words::{percent, window};
use perigee_ralph::proof::{Finding, Severity};
use perigee_ralph::run::in_dollars;
use serde::Serialize;

use crate::approvals::{Approval, ApprovalState};
use crate::runs::{
    AgentKind, CheckResult, CheckStatus, Cost, NamedCheck, QuotaUse, Run, RunSummary, Until, Work,
};

pub const UNMEASURED: &str = "not measured";

/// The name that a case of an enum has in JSON.
pub fn name(case: impl Serialize) -> String {
    serde_json::json!(case).as_str().unwrap_or_default().to_owned()
}

pub fn condition(run: &RunSummary) -> String {
    let labels: Vec<String> = run.checks.iter().map(NamedCheck::label).collect();
    let (checks, succeed) = match labels.split_last() {
        None if run.agent == AgentKind::Conversation => return "the agent ends its turn".into(),
        None if run.until == Until::Done => return "the agent says DONE".into(),
        None => return "each task's check succeeds".into(),
        Some((only, [])) => (only.clone(), "succeeds"),
        Some((last, others)) => (format!("{} and {last}", others.join(", ")), "succeed"),
    };
    match run.until {
        Until::Done => format!("the agent says DONE and {checks} {succeed}"),
        Until::NoNewFailures if run.agent == AgentKind::Conversation => {
            format!("nothing new fails in {checks}")
        }
        Until::NoNewFailures => format!("the agent says DONE and nothing new fails in {checks}"),
        Until::Tests | Until::Build | Until::Custom => format!("{checks} {succeed}"),
    }
}

/// How each check ended, after its name if there are several.
pub fn verdicts(checks: &[CheckResult]) -> String {
    let named = |check: &CheckResult| {
        let name = if check.name.is_empty() { &check.command } else { &check.name };
        format!("{name}: {}", verdict_with_tests(check))
    };
    match checks {
        [] => "not run".into(),
        [only] => verdict_with_tests(only),
        several => several.iter().map(named).collect::<Vec<_>>().join("; "),
    }
}

pub fn verdict(check: &CheckResult) -> String {
    match (check.status, check.exit_code) {
        (CheckStatus::Running, _) => "is running".into(),
        (CheckStatus::Passed, _) => "passed".into(),
        (CheckStatus::TimedOut, _) => "timed out".into(),
        (CheckStatus::NotFound, _) => "could not be started".into(),
        (CheckStatus::NoTests, _) => "found no tests".into(),
        (CheckStatus::Failed, _) if let Some(doubt) = &check.doubt => {
            format!("exited with 0, but that does not count. {}", doubt.trim_end_matches('.'))
        }
        (CheckStatus::Failed, Some(code)) => format!("failed with exit code {code}"),
        (CheckStatus::Failed, None) => "was ended by a signal".into(),
    }
}

/// What is known of a check's tests. `None` if it has not run to its end.
pub fn tests(check: &CheckResult) -> Option<String> {
    match (&check.tests, check.status) {
        (Some(summary), _) => Some(summary.words.clone()),
        (None, CheckStatus::Passed | CheckStatus::Failed) => {
            Some("only the exit code is known".into())
        }
        (None, _) => None,
    }
}

/// A check's verdict, followed by what is known of its tests.
pub fn verdict_with_tests(check: &CheckResult) -> String {
    match tests(check) {
        Some(tests) => format!("{} ({tests})", verdict(check)),
        None => verdict(check),
    }
}

/// A line for each finding. Of those that are only notes, the first few are given.
pub fn findings(findings: &[Finding]) -> Vec<String> {
    const MOST_NOTES: usize = 20;
    let (notes, doubts): (Vec<_>, Vec<_>) =
        findings.iter().partition(|it| it.severity() == Severity::Note);
    let mut lines: Vec<_> =
        doubts.into_iter().chain(notes.iter().copied().take(MOST_NOTES)).map(finding).collect();
    if notes.len() > MOST_NOTES {
        lines.push(format!(
            "And {}, which --json lists.",
            counted((notes.len() - MOST_NOTES) as u64, "more file")
        ));
    }
    lines
}

fn finding(finding: &Finding) -> String {
    let mark = match finding.severity() {
        Severity::Tampering => " (not allowed)",
        Severity::NeedsReview => " (needs review)",
        Severity::Note => "",
    };
    format!("{}: {}{mark}", finding.path, finding.what)
}

/// Until now, if it has not ended.
pub fn time(from: Timestamp, to: Option<Timestamp>) -> String {
    seconds(to.unwrap_or_else(Timestamp::now).duration_since(from).as_secs().max(0).unsigned_abs())
}

pub fn seconds(count: u64) -> String {
    in_words(std::time::Duration::from_secs(count), Style::ToTheSecond)
}

pub fn tokens(cost: &Cost) -> String {
    let at_least = if cost.tokens.complete { "" } else { "at least " };
    cost.tokens.total.map_or(UNMEASURED.into(), |total| format!("{at_least}{}", count(total)))
}

pub fn tokens_in_full(cost: &Cost) -> String {
    cost.tokens.total.map_or(UNMEASURED.into(), |_| perigee_history::words::tokens(&cost.tokens))
}

/// The estimate in dollars, such as `about $1.20`.
pub fn dollars(cost: &Cost) -> String {
    let estimate = cost.estimate.clone().unwrap_or_default();
    let is_complete = cost.tokens.complete && estimate.unpriced_tokens == 0;
    match estimate.dollars {
        Some(dollars) if is_complete => format!("about {}", in_dollars(dollars)),
        Some(dollars) => format!("at least {}", in_dollars(dollars)),
        None if estimate.unpriced_tokens > 0 => "no known price".into(),
        None => UNMEASURED.into(),
    }
}

/// The same for a whole run, with its limit. `None` if the run has no limit on cost.
pub fn dollars_in_full(run: &Run) -> Option<String> {
    let limit = in_dollars(run.max_cost?);
    Some(format!("{} (an estimate; the limit is {limit})", dollars(&run.cost)))
}

/// `None` for the user's Google account, which is the usual sign-in.
pub fn sign_in(run: &RunSummary) -> Option<String> {
    match run.sign_in {
        SignIn::Account => None,
        SignIn::ApiKey => Some("Gemini API key".into()),
        SignIn::Cloud => Some("Google Cloud".into()),
    }
}

/// An API key and Cloud have no quota to show.
pub fn has_quota(run: &RunSummary) -> bool {
    run.sign_in == SignIn::Account
}

/// What a run or one of its iterations spent, in short sentences.
pub fn spent(run: &Run, cost: &Cost) -> String {
    let mut text = format!("Tokens: {}.", tokens(cost));
    if run.max_cost.is_some() {
        text += &format!(" Estimated cost: {}.", dollars(cost));
    }
    if has_quota(&run.summary) {
        text += &format!(" Quota: {}.", quota(cost));
    }
    text
}

pub fn quota(cost: &Cost) -> String {
    match (cost.quota.as_deref(), cost.quota_complete) {
        (None, _) => UNMEASURED.into(),
        (Some([]), true) => "no change".into(),
        (Some([]), false) => "no change where it was measured".into(),
        (Some(uses), true) => quota_uses(uses),
        (Some(uses), false) => format!("at least {}", quota_uses(uses)),
    }
}

pub fn quota_uses(uses: &[QuotaUse]) -> String {
    let one = |it: &QuotaUse| {
        let name = window(pool_name(&it.pool), &it.pool, &it.window, it.span());
        format!("{} of {name}", percent(it.used))
    };
    uses.iter().map(one).collect::<Vec<_>>().join("; ")
}

pub fn files(count: usize) -> String {
    counted(count as u64, "file")
}

pub fn changes(work: Option<&Work>) -> String {
    match work {
        None => UNMEASURED.into(),
        Some(Work { files: 0, not_checked: 0, .. }) => "none".into(),
        Some(Work { files: 0, not_checked, .. }) => {
            format!("none seen, {} not checked", counted((*not_checked).into(), "path"))
        }
        Some(work) => {
            format!("{}, +{} −{}", counted(work.files.into(), "file"), work.added, work.removed)
        }
    }
}

pub fn approvals<'a>(all: impl Iterator<Item = &'a Approval> + Clone) -> String {
    let states = [(ApprovalState::Allowed, "allowed"), (ApprovalState::Denied, "refused")];
    let parts = states.into_iter().filter_map(|(state, word)| {
        let count = all.clone().filter(|approval| approval.state == state).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    Some(parts.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("none".into())
}
