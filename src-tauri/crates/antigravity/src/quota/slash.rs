//! The slash commands that `agy -p` answers by itself, with no model call.

use perigee_base::{Code, Problem};
use serde_json::Value;

use crate::agy::{self, Agy, Version};
use crate::suspension;

/// Before this version they go to the model as a prompt.
pub const SINCE: Version = Version::new(1, 1, 11);
/// The commands that tell the quota, and the credits that are left.
pub const USAGE: &str = "usage";
pub const CREDITS: &str = "credits";
const NOT_ELIGIBLE: &str = "Eligibility check failed";

#[derive(Debug, PartialEq)]
pub enum Reply {
    /// The command's `data`.
    Data(Value),
    /// A model answered, which cost quota and proves nothing.
    TakenAsPrompt,
}

/// Runs `/name`. The caller has checked the version against [`SINCE`].
pub async fn run(agy: &Agy, name: &str) -> perigee_base::Result<Reply> {
    ask(agy, name).await.map_err(|mut problem| {
        if problem.code == Code::SignedOut {
            problem.fix = "Start agy and sign in, then run `perigee quota --refresh`.".into();
        }
        problem
    })
}

/// The problem of an `agy` that would take `/name` for a prompt.
pub fn not_answered(version: &Version, name: &str) -> Problem {
    Problem::new(
        Code::AgyTooOld,
        format!("agy {version} sends /{name} to the model as a prompt, so it is not asked."),
        "Update agy, or open Antigravity.",
    )
}

/// The problem of an answer to [`USAGE`] that holds no quota.
pub fn no_quota_listed() -> Problem {
    let fix = "Run /usage in agy. If that shows quota, update Perigee.";
    Problem::new(Code::QuotaUnknown, "agy's /usage lists no quota.", fix)
}

async fn ask(agy: &Agy, name: &str) -> perigee_base::Result<Reply> {
    let printed = agy.run(&["-p", &format!("/{name}"), "--output-format", "json"]).await?;
    // A suspended account may still be told its quota.
    if suspension::is_reported_in(&printed.stderr) {
        return Err(suspension::problem());
    }
    reply(name, &printed.stdout).map_err(|error| {
        let complaint =
            format!("{}\n{}", error.as_ref().unwrap_or(&printed.stdout), printed.stderr);
        if let Some(problem) = refused_account(agy, &complaint) {
            return problem;
        }
        let cause = error.as_deref().or(printed.stderr.lines().rfind(|line| !line.is_empty()));
        match cause {
            Some(cause) if cause.to_lowercase().contains("authentication failed") => {
                agy::signed_out()
            }
            Some(cause) => agy.failed(&format!("failed at /{name}: {}", agy::cause(cause))),
            None => agy.failed(&format!("answered /{name} with something other than JSON")),
        }
    })
}

/// The problem, if a failed `agy` printed that Google refuses the account which it is signed in to.
pub(crate) fn refused_account(agy: &Agy, output: &str) -> Option<Problem> {
    if suspension::is_reported_in(output) {
        return Some(suspension::problem());
    }
    let line = output.lines().find(|line| line.contains(NOT_ELIGIBLE))?;
    Some(agy.failed(&format!("is signed in, but Google refuses the account: {}", agy::cause(line))))
}

/// The error is the one that `agy` named, if any.
fn reply(name: &str, stdout: &str) -> Result<Reply, Option<String>> {
    // A notice may come before the answer, or after it.
    let json = stdout.find('{').map_or("", |start| &stdout[start..]);
    let first = serde_json::Deserializer::from_str(json).into_iter::<Value>().next();
    let mut answer = first.and_then(Result::ok).ok_or(None)?;
    let had_a_turn = answer["num_turns"].as_u64().is_some_and(|turns| turns > 0)
        || answer["conversation_id"].as_str().is_some_and(|id| !id.is_empty());
    if let Some(error) = answer["error"].as_str()
        && suspension::is_reported_in(error)
    {
        return Err(Some(error.to_owned()));
    }
    match (answer["command"]["name"] == name, answer["status"] == "ERROR") {
        (true, false) => Ok(Reply::Data(answer["command"]["data"].take())),
        (false, _) if had_a_turn || answer["status"] == "SUCCESS" => Ok(Reply::TakenAsPrompt),
        _ => Err(Some(answer["error"].as_str().unwrap_or("it named no cause").to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_that_names_the_command_is_data() {
        let data = r#"{"status":"SUCCESS","command":{"name":"usage","data":7}}"#;
        let error = |cause: &str| Err(Some(cause.to_owned()));
        for (stdout, expected) in [
            (data, Ok(Reply::Data(7.into()))),
            (&format!("An update is ready.\r\n{data}\r\nBye."), Ok(Reply::Data(7.into()))),
            (r#"{"status":"SUCCESS","response":"80% left"}"#, Ok(Reply::TakenAsPrompt)),
            (r#"{"status":"ERROR","num_turns":1,"error":"429"}"#, Ok(Reply::TakenAsPrompt)),
            (r#"{"status":"ERROR","conversation_id":"","error":"offline"}"#, error("offline")),
            (r#"{"status":"ERROR","command":{"name":"usage"}}"#, error("it named no cause")),
            ("Gemini Models\tWeekly\t54%", Err(None)),
            ("{\"status\":", Err(None)),
        ] {
            assert_eq!(reply("usage", stdout), expected, "{stdout}");
        }
    }
}
