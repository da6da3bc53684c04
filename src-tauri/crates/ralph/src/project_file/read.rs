//! From the file's text to what it asks for, or to its first mistake.

use perigee_base::duration::parse_seconds;
use perigee_base::settings::{AcceptSettings, Level, MAX_ITERATIONS, Rules};
use perigee_base::toml::syntax_error;
use perigee_policy::Policy;
use toml_edit::Document;

use super::entry::{Entry, Reading, Section};
use super::{NamedCheck, ProjectFile, ProjectLimits, StricterPolicy};
use crate::proof;

const MOST_CHECKS: usize = 50;
const MOST_NAME_CHARS: usize = 60;
const MOST_INSTRUCTION_CHARS: usize = 20_000;
const WEEK_SECONDS: u32 = 7 * 24 * 3600;

const TOP_VALUES: [&str; 3] = ["setup", "protect", "instructions"];
const LIMITS: [&str; 6] =
    ["max_iterations", "max_time", "max_tokens", "max_cost", "reserve", "check_timeout_seconds"];
/// What would loosen a rule, choose for the user, or agree to something.
const USERS_OWN: [&str; 10] = [
    "allow",
    "enabled",
    "allow_test_changes",
    "sign_in",
    "accept_account_risk",
    "api_key_command",
    "on_event",
    "agent",
    "model",
    "fallback_model",
];

pub fn project_file(text: &str) -> Reading<ProjectFile> {
    let document = Document::parse(text).map_err(|error| syntax_error(text, &error))?;
    let mut file = ProjectFile::default();
    for entry in Section::top(text, document.as_table()).entries()? {
        match entry.key.as_str() {
            "check" => file.checks = checks(&entry)?,
            "setup" => file.setup = entry.text()?,
            "protect" => file.protect = entry.texts(fault_of_protected_path)?,
            "instructions" => file.instructions = text_of_at_most(&entry, MOST_INSTRUCTION_CHARS)?,
            "limits" => file.limits = limits(entry.section()?)?,
            "accept" => file.accept = policy(entry.section()?)?,
            _ => {
                let known = "setup, protect, instructions, [[check]], [limits] and [accept]";
                return Err(unknown(&entry, known));
            }
        }
    }
    Ok(file)
}

fn checks(entry: &Entry) -> Reading<Vec<NamedCheck>> {
    let mut checks: Vec<NamedCheck> = Vec::new();
    for section in entry.sections()? {
        let check = check(section)?;
        let has_its_name = |other: &NamedCheck| !other.name.is_empty() && other.name == check.name;
        let fault = if check.run.is_empty() {
            "this check has no command; add run = \"…\"".to_owned()
        } else if checks.iter().any(has_its_name) {
            "an earlier check has the same name".to_owned()
        } else if checks.iter().any(|other| other.run == check.run) {
            "an earlier check runs the same command".to_owned()
        } else if checks.len() == MOST_CHECKS {
            format!("a project can have at most {MOST_CHECKS} checks")
        } else {
            checks.push(check);
            continue;
        };
        return Err(section.place.mistake(&fault));
    }
    Ok(checks)
}

fn check(section: Section) -> Reading<NamedCheck> {
    let mut check = NamedCheck::default();
    for entry in section.entries()? {
        match entry.key.as_str() {
            "name" => {
                let name = text_of_at_most(&entry, MOST_NAME_CHARS)?.unwrap_or_default();
                check.name = name.split_whitespace().collect::<Vec<_>>().join(" ");
            }
            "run" => check.run = entry.text()?.unwrap_or_default(),
            "final" => check.is_final = entry.flag()?,
            _ => return Err(unknown(&entry, "name, run and final")),
        }
    }
    Ok(check)
}

fn limits(section: Section) -> Reading<ProjectLimits> {
    let mut limits = ProjectLimits::default();
    for entry in section.entries()? {
        match entry.key.as_str() {
            "max_iterations" => {
                limits.max_iterations = Some(entry.whole_number(1..=MAX_ITERATIONS)?);
            }
            "max_time" => limits.max_seconds = Some(seconds(&entry)?),
            "max_tokens" => limits.max_tokens = Some(entry.whole_number(1..=u32::MAX)?.into()),
            "max_cost" => {
                let above_zero = f64::MIN_POSITIVE..f64::INFINITY;
                limits.max_cost = Some(entry.number(above_zero, "a number of dollars above 0")?);
            }
            "reserve" => limits.reserve = Some(entry.number(0.0..100.0, "a number from 0 to 99")?),
            "check_timeout_seconds" => {
                limits.check_timeout_seconds = Some(entry.whole_number(1..=WEEK_SECONDS)?);
            }
            _ => return Err(unknown(&entry, &LIMITS.join(", "))),
        }
    }
    Ok(limits)
}

fn seconds(entry: &Entry) -> Reading<u64> {
    match entry.text().ok().flatten().map(|typed| parse_seconds(&typed)) {
        Some(Ok(seconds @ 1..)) => Ok(seconds),
        _ => Err(entry.mistake("must be a time in quotes, such as \"90m\" or \"2h\"")),
    }
}

fn policy(section: Section) -> Reading<StricterPolicy> {
    let mut policy = StricterPolicy::default();
    for entry in section.entries()? {
        match entry.key.as_str() {
            "level" => {
                let level = Level::try_from(entry.text()?.unwrap_or_default());
                let wrong = |_| entry.mistake("must be \"standard\" or \"strict\"");
                policy.is_strict = level.map_err(wrong)? == Level::Strict;
            }
            "ask" => policy.ask = rules(entry.section()?)?,
            "deny" => policy.deny = rules(entry.section()?)?,
            _ => return Err(unknown(&entry, "level, [accept.ask] and [accept.deny]")),
        }
    }
    Ok(policy)
}

fn rules(section: Section) -> Reading<Rules> {
    let mut rules = Rules::default();
    for entry in section.entries()? {
        let list_in: fn(&mut Rules) -> &mut Vec<String> = match entry.key.as_str() {
            "commands" => |rules| &mut rules.commands,
            "files" => |rules| &mut rules.files,
            "urls" => |rules| &mut rules.urls,
            "mcp" => |rules| &mut rules.mcp,
            _ => return Err(unknown(&entry, "commands, files, urls and mcp")),
        };
        *list_in(&mut rules) = entry.texts(|pattern| {
            let mut alone = AcceptSettings::default();
            list_in(&mut alone.deny).push(pattern.to_owned());
            Policy::new(&alone).err().map(|problem| problem.message)
        })?;
    }
    Ok(rules)
}

fn fault_of_protected_path(pattern: &str) -> Option<String> {
    let alone = proof::Rules { protect: vec![pattern.to_owned()], allow_test_changes: false };
    alone.validate().err().map(|problem| problem.message)
}

fn text_of_at_most(entry: &Entry, most: usize) -> Reading<Option<String>> {
    match entry.text()? {
        Some(text) if text.chars().count() > most => {
            Err(entry.mistake(&format!("is longer than {most} characters")))
        }
        text => Ok(text),
    }
}

/// `known` lists the keys that can stand in its place.
fn unknown(entry: &Entry, known: &str) -> String {
    let key = entry.key.as_str();
    if USERS_OWN.contains(&key) {
        entry.mistake("is each user's own choice, so a project cannot set it")
    } else if TOP_VALUES.contains(&key) {
        entry.mistake("must be at the top of the file, above the first [section]")
    } else if LIMITS.contains(&key) {
        entry.mistake("must be under [limits]")
    } else {
        entry.mistake(&format!("is unknown; the keys here are {known}"))
    }
}
