use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::run::{Budget, RunRequest, RunSpec};

const WHOLE: &str = r#"setup = "npm ci"
protect = ["migrations", "*.lock"]
instructions = """
Add no dependencies.
Keep it short.
"""

[[check]]
name = "tests"
run = "npm test"

[[check]]
name = "e2e"
run = "npm run e2e"
final = true

[limits]
max_iterations = 5
max_time = "2h"
max_cost = 2.5
reserve = 20

[accept]
level = "strict"
deny.commands = ["git push*"]
"#;

fn parsed(text: &str) -> ProjectFile {
    ProjectFile::parse(text, FILE_NAME).unwrap()
}

#[test]
fn every_part_is_read() {
    let file = parsed(WHOLE);
    let checks: Vec<_> = file.checks.iter().map(|it| (&*it.name, &*it.run, it.is_final)).collect();
    assert_eq!(checks, [("tests", "npm test", false), ("e2e", "npm run e2e", true)]);
    assert_eq!(file.setup.unwrap(), "npm ci");
    assert_eq!(file.protect, ["migrations", "*.lock"]);
    assert_eq!(file.instructions.unwrap(), "Add no dependencies.\nKeep it short.");
    let ProjectLimits { max_iterations, max_seconds, max_cost, reserve, .. } = file.limits;
    assert_eq!((max_iterations, max_seconds), (Some(5), Some(7200)));
    assert_eq!((max_cost, reserve), (Some(2.5), Some(20.0)));
    assert!(file.accept.is_strict);
    assert_eq!(file.accept.deny.commands, ["git push*"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let typed = WHOLE.replace("[[check]]", "[[Check]]").replace("max_time", "Max-Time");
    let typed = format!("\u{feff}\n{typed}").replace('\n', "\r\n");
    let utf16: Vec<u8> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [("perigee.toml", typed.as_bytes()), ("Perigee.TOML", &utf16)] {
        let project = tempfile::tempdir().unwrap();
        assert_eq!(ProjectFile::load(project.path()), Ok(None));
        std::fs::write(project.path().join(name), bytes).unwrap();
        assert_eq!(ProjectFile::load(project.path()), Ok(Some(parsed(WHOLE))));
    }
}

#[test]
fn each_mistake_is_named_with_its_line() {
    for (text, cause) in [
        ("\nsetup = npm ci", "line 2: "),
        ("[[check]]\nrun = 'a'\n\n[[check]]\nname = 'b'", "line 4: this check has no command"),
        ("[[check]]\nrun = 'a'\n[[check]]\nrun = ' a'", "line 3: an earlier check runs the same"),
        ("[[check]]\ncommand = 'a'", "line 2: `command` is unknown; the keys here are name, run"),
        ("[[check]]\nrun = 'a'\nfinal = 'yes'", "line 3: `final` must be true or false"),
        ("[[check]]\nrun = 'a'\nprotect = ['b']", "line 3: `protect` must be at the top"),
        ("\ncheck = 'make test'", "line 2: `check` must be written as [[check]]"),
        ("protect = [\n 'a',\n '/etc',\n]", "line 3: The protected path \"/etc\" cannot be used"),
        ("max_cost = 1", "line 1: `max_cost` must be under [limits]"),
        ("[limits]\nmax_iterations = 101", "line 2: `max_iterations` must be a whole number"),
        ("[limits]\nmax_cost = nan", "line 2: `max_cost` must be a number of dollars"),
        ("[limits]\nmax_time = 90", "line 2: `max_time` must be a time in quotes"),
        ("setup = 'a'\nSetup = 'b'", "line 2: `setup` is set twice"),
        ("\n[accept.allow]\ncommands = ['*']", "line 2: `allow` is each user's own choice"),
        ("sign_in = 'account'", "line 1: `sign_in` is each user's own choice"),
        ("[limits]\naccept_account_risk = true", "line 2: `accept_account_risk` is each user's"),
    ] {
        let problem = ProjectFile::parse(text, FILE_NAME).unwrap_err();
        assert!(problem.message.contains(cause), "{text:?} gave {:?}", problem.message);
    }
}

#[test]
fn a_standard_level_does_not_loosen_a_strict_user() {
    let users = AcceptSettings { level: Level::Strict, ..AcceptSettings::default() };
    assert_eq!(parsed("[accept]\nlevel = 'standard'").accept.applied_to(&users), users);
}

#[test]
fn a_project_neither_raises_the_cost_nor_lowers_the_reserve_and_a_flag_wins() {
    let tightened = |limits: &str, request: &RunRequest| {
        let budget = Budget { reserve: 20.0, max_cost: Some(10.0), ..Budget::default() };
        let mut spec = RunSpec { budget, ..crate::fixtures::spec() };
        parsed(&format!("[limits]\n{limits}")).limits.tighten(&mut spec, request);
        (spec.budget.reserve, spec.budget.max_cost.unwrap(), spec.warnings.len())
    };
    let (tighter, looser) = ("reserve = 30\nmax_cost = 2", "reserve = 0\nmax_cost = 500");
    assert_eq!(tightened(tighter, &RunRequest::default()), (30.0, 2.0, 0));
    assert_eq!(tightened(looser, &RunRequest::default()), (20.0, 10.0, 2));
    let flags = RunRequest { reserve: Some(20.0), max_cost: Some(10.0), ..RunRequest::default() };
    assert_eq!(tightened(tighter, &flags), (20.0, 10.0, 0));
}

#[test]
fn only_a_file_that_drops_something_does_not_keep_all() {
    let keeps =
        |from: &str, to: &str| parsed(&WHOLE.replace(from, to)).keeps_all_of(&parsed(WHOLE));
    assert!(keeps("[limits]", "[[check]]\nrun = 'lint'\n[limits]"));
    assert!(keeps("\"tests\"", "\"unit\""));
    for (from, to) in
        [("npm test", "true"), (", \"*.lock\"", ""), ("strict", "standard"), ("push", "pull")]
    {
        assert!(!keeps(from, to), "{from}");
    }
}

#[test]
fn the_comments_of_a_new_file_are_right() {
    let text = write::text_of(&[], None, &[]);
    assert_eq!(parsed(&text), ProjectFile::default());
    let example = regex::Regex::new(r"(?m)^# (\w+ = |\[)").unwrap();
    let file = parsed(&example.replace_all(&text, "$1"));
    assert_eq!((file.checks.len(), file.limits.max_iterations), (1, Some(5)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(run in "x[\\PC\n\"'\\\\]{0,30}x", is_final: bool) {
        let checks = [NamedCheck { name: "one".into(), run: run.clone(), is_final }];
        let file = parsed(&write::text_of(&checks, Some(&run), &["docs".to_owned()]));
        prop_assert_eq!(file.checks, checks);
        prop_assert_eq!(file.setup, Some(run));
        prop_assert_eq!(file.protect, ["docs"]);
    }

    #[test]
    fn a_damaged_file_is_read_or_has_its_line_named(at in 0..WHOLE.len(), stray in "\\PC{0,3}") {
        let text = format!("{}{stray}{}", &WHOLE[..at], &WHOLE[at + 1..]);
        if let Err(problem) = ProjectFile::parse(&text, FILE_NAME) {
            prop_assert!(problem.message.contains(": line "), "{}", problem.message);
        }
    }
}
