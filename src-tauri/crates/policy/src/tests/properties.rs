//! What holds for any command.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::wildcard::wildcard;

/// `@` is the command as it is, and `%` the command as one quoted word.
const SURROUNDINGS: &[&str] = &[
    "ls; @",
    "ls && { @\n}",
    "@\nls",
    "( @\n)",
    "{ @\n}",
    "echo $( @\n)",
    "if true; then @\nfi",
    "for i in 1 2; do @\ndone",
    "sh -c %",
    "eval %",
    "env A=1 timeout 5 bash -lc %",
    "ls | xargs sh -c %",
    "flock lock -c %",
];

const FRAGMENTS: &str =
    "$ ( ) { } [ ]] [[ ' \" ` \\ | & ; ;; < > << <<- EOF # = , .. / ~ * % ^ @ ! - é
    $( ${ $' if then fi for in do done case esac a 1 sh -c cmd /c powershell -e env xargs find -exec
    git -C cd rm tar ln -s curl python -m Get-Item $env: start";

fn surround(text: &str, surrounding: &str) -> String {
    match surrounding.split_once('@') {
        Some((before, after)) => format!("{before}{text}{after}"),
        None => surrounding.replace('%', &format!("'{}'", text.replace('\'', r"'\''"))),
    }
}

fn from(table: &'static str) -> impl Strategy<Value = &'static str> {
    select(lines(table).collect::<Vec<_>>())
}

fn noise() -> impl Strategy<Value = String> {
    let fragment = select(FRAGMENTS.split_whitespace().collect::<Vec<_>>());
    let pieces = prop::collection::vec((fragment, select(vec!["", " ", " ", "\n"])), 1..12);
    let shell_like = pieces.prop_map(|all| all.into_iter().flat_map(|(a, b)| [a, b]).collect());
    prop_oneof![4 => shell_like, 1 => "\\PC{1,40}"]
}

#[test]
fn wrapping_ordinary_work_keeps_it_allowed() {
    // A second round of a loop would start in another folder.
    let comparable =
        |text: &str, around: &str| !(around.starts_with("for") && text.contains("cd "));
    let wrapped: Vec<_> = lines(ALLOWED)
        .flat_map(|text| SURROUNDINGS.iter().map(move |around| (text, *around)))
        .filter(|(text, around)| comparable(text, around))
        .map(|(text, around)| surround(text, around).replace('\n', "⏎"))
        .collect();
    check(&policy(Level::Standard), &location(Os::Linux), Allow, &wrapped.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 400,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn wrapping_or_chaining_never_hides_a_danger(
        text in from(ASKED),
        layers in prop::collection::vec(select(SURROUNDINGS), 1..4),
    ) {
        // What follows an unfinished command may finish it.
        prop_assume!(!judge(text).reason.contains("could not be parsed"));
        let text = layers.iter().fold(text.to_owned(), |text, layer| surround(&text, layer));
        prop_assert_eq!(judge(&text).decision, Ask, "{}", text);
    }

    #[test]
    fn any_text_is_judged_and_strict_is_never_more_lenient(
        text in noise(),
        os in select(vec![Os::Linux, Os::Windows]),
    ) {
        let [standard, strict] = [Level::Standard, Level::Strict]
            .map(|level| policy(level).judge(&command(&text), &location(os)));
        prop_assert!(strict.decision >= standard.decision);
        // That is the answer to a panic in the walk.
        prop_assert!(!standard.reason.contains("not a request that Perigee can judge"));
        prop_assert!(!standard.reason.contains('\n'));
        for request in [paths::file(&text, true), paths::url(&text)] {
            prop_assert_ne!(policy(Level::Standard).judge(&request, &location(os)).decision, Decision::Deny);
        }
    }

    #[test]
    fn nothing_after_a_danger_excuses_it(text in noise()) {
        prop_assert_eq!(judge(&format!("rm a\n{text}")).decision, Ask);
    }

    #[test]
    fn a_star_matches_as_in_a_regular_expression(pattern in "[ab*]{0,6}", text in "[ab]{0,8}") {
        let expression = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
        prop_assert_eq!(wildcard(&pattern, &text), expression.is_match(&text));
    }
}
