//! Input that is built to be deep, wide or endless. A failure here is a hang or a crash.

use super::*;
use crate::syntax::{MAX_CASES, MAX_DEPTH, MAX_LENGTH};

const TOO_COMPLEX: &str = "nests too deeply or expands too far";

fn nest(opener: &str, core: &str, closer: &str, depth: usize) -> String {
    format!("{}{core}{}", opener.repeat(depth), closer.repeat(depth))
}

#[test]
fn nesting_is_followed_up_to_the_limit_and_refused_past_it() {
    for (opener, closer, limit) in [
        ("( ", " )", MAX_DEPTH),
        ("{ ", "; }", MAX_DEPTH),
        ("echo $(", ")", MAX_DEPTH),
        ("echo \"$(", ")\"", MAX_DEPTH),
        ("cat <(", ")", MAX_DEPTH),
        ("if true; then ", "; fi", MAX_DEPTH),
        ("while true; do ", "; done", MAX_DEPTH),
        ("case x in x) ", "\nesac", MAX_CASES),
        ("nohup ", "", MAX_DEPTH),
        ("eval ", "", MAX_DEPTH),
    ] {
        let reason = |core, depth| judge(&nest(opener, core, closer, depth)).reason;
        assert!(reason("ls", limit).contains("no rule asks"), "{}", reason("ls", limit));
        assert!(reason("rm a", limit).contains("deletes"), "{opener}");
        // The grammar backtracks most when the innermost command is broken.
        assert!(reason("ls &&;", limit).contains("could not be parsed"), "{opener}");
        for depth in [limit + 1, 3000] {
            assert!(reason("ls", depth).contains(TOO_COMPLEX), "{opener} {depth}");
        }
    }
}

#[test]
fn the_limits_on_nesting_hold_when_combined() {
    let mut text = "rm a".to_owned();
    for _ in 0..MAX_DEPTH {
        text = nest("if :; then ", &format!("echo $({text})"), "; fi", MAX_DEPTH);
    }
    assert!(judge(&text).reason.contains("deletes"));
}

#[test]
fn any_fragment_may_be_repeated_up_to_the_length_limit() {
    let fragments = "( $( ${ $(( (( \"$( ` { {a, {a,b} a[ a=( <( <<a <<'' ~99999999999 99999999999> \\
        [[ ! f() a|a&& ../ %a% @( $x= -o for case elif function";
    for fragment in fragments.split_whitespace() {
        for (os, separator) in [(Os::Linux, " "), (Os::Windows, "")] {
            for count in [15, MAX_LENGTH / (fragment.len() + 1) - 10] {
                let text = format!("{}\n'", [fragment, separator].concat().repeat(count));
                let verdict = policy(Level::Strict).judge(&command(&text), &location(os));
                assert_eq!(verdict.decision, Ask, "{fragment} {count}");
            }
        }
    }
}

#[test]
fn little_text_cannot_make_much_work() {
    for text in [
        format!("echo {}", "{a,b}".repeat(40)),
        format!("a=x; {}", "a=$a$a; ".repeat(60)),
        nest("for a in 1 2 3 4 5 6 7 8; do ", "ls", "; done", MAX_DEPTH),
        "f() { f; f; f; }; f".into(),
        ":(){ :|:& };:".into(),
    ] {
        assert!(judge(&text).reason.contains(TOO_COMPLEX), "{text}");
    }
    assert_eq!(judge("while true; do cd ..; done; touch a").decision, Ask);
}

#[test]
fn long_commands_are_judged_up_to_the_limit() {
    let document = |length| format!("cat > a <<'EOF'\n{}\nEOF", "(".repeat(length));
    let frame = document(0).len();
    assert_eq!(judge(&document(MAX_LENGTH - frame)).decision, Allow);
    assert!(judge(&document(MAX_LENGTH - frame + 1)).reason.ends_with("limit of 64 KiB."));
    assert_eq!(judge(&"touch src/a.rs\n".repeat(1000)).decision, Allow);
}

#[test]
fn control_characters_are_not_guessed_at() {
    for text in ["ls\rrm a", "r\0m a", "ls \u{1b}[2K", "echo \u{fdd2}"] {
        assert!(judge(text).reason.contains("could not be parsed"), "{text:?}");
    }
}
