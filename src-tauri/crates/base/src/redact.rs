//! Masks secrets in text that is about to be stored or logged.
//!
//! Only what is very likely a secret goes: the agent has to be able to read its test failures.

use std::borrow::Cow;
use std::sync::{LazyLock, PoisonError, RwLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

const MASK: &[u8] = b"[REDACTED]";

const KEY_BEGIN: &str = "-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----";
const KEY_END: &str = "-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----";
const BASE64: &str = "[A-Za-z0-9+/=]";
/// Between a key's lines, also inside a JSON string.
const BREAK: &str = r"(?:\s|\\[rn])+";
const KEY_TEXT: &str = "(?:-?[^-])*";

const KNOWN_TOKENS: [&str; 13] = [
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"(?:glpat|xox[abeprs]|xapp|GOCSPX)-[\w-]{10,}",
    r"sk-(?:ant|proj|svcacct|or)-[\w-]{16,}",
    r"sk-[A-Za-z0-9]{20,}",
    r"(?:[sr]k_live|[sr]k_test|whsec)_[A-Za-z0-9]{16,}",
    r"(?:npm|hf)_[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{20,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{16,}",
    r"1//0[\w-]{30,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
];

/// How the name of a secret ends.
const NAME: &str =
    "(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(?:API|ACCESS|SECRET|PRIVATE)[_-]?KEY)";
/// A shell word. It stops short of a substitution and of the next command.
const WORD: &str = r#"(?:"([^"\n`(]+)"|'([^'\n`(]+)'|([^\s"'`;&|<>()\\=-][^\s"'`;&|<>()\\]*))"#;
/// From a name to its value, in a header, JSON, YAML or code.
const IS: &str = r#"\\?["']?[ \t]*[:=][ \t]*\\?["']?"#;
const OPAQUE: &str = r"[\w+/~-][\w+/~.-]*=*";

/// The one group of `pattern` that matched is masked, if `is_secret` agrees.
struct Rule {
    pattern: Regex,
    is_secret: fn(&[u8]) -> bool,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |pattern: String, is_secret: fn(&[u8]) -> bool| Rule {
        // ASCII classes compile far faster than Unicode ones.
        pattern: RegexBuilder::new(&pattern).unicode(false).build().expect("a valid pattern"),
        is_secret,
    };
    let key_body = format!(r"(?:{BASE64}|\s|\\)+|{KEY_TEXT}{BASE64}{{40}}{KEY_TEXT}");
    vec![
        rule(format!("{KEY_BEGIN}({key_body}){KEY_END}"), |_| true),
        // An excerpt may hold just one end of a key.
        rule(format!("{KEY_BEGIN}((?:{BREAK}{BASE64}{{16,}})+)"), |_| true),
        rule(format!("((?:{BASE64}{{16,}}{BREAK})+(?:{BASE64}+{BREAK})?){KEY_END}"), |_| true),
        rule(format!(r"(?:\b|\\[nrt])({})", KNOWN_TOKENS.join("|")), |_| true),
        rule(r#"://[^\s/:@"'`?#]*:([^\s/"'`?#;|(]+)@"#.into(), is_literal),
        rule(format!("(?i)authorization{IS}(?:bearer|basic|token) +({OPAQUE})"), |_| true),
        rule(format!("(?i)x-[a-z-]*(?:[cx]srf-?token|api-key){IS}({OPAQUE})"), |_| true),
        rule(format!("{NAME}={WORD}"), is_literal),
        rule(format!("(?i)--[a-z_-]*{NAME}(?:=| +){WORD}"), is_literal),
        rule(r"(?i)[?&][a-z_]*pass(?:word|wd)=([\w%+/~.-]+)".into(), is_literal),
        // Tests of links compare short made-up tokens.
        rule(format!("(?i)[?&][a-z_]*{NAME}=([\\w%+/~.-]{{12,}})"), |_| true),
        rule(format!("(?i)(?:(?:{NAME}|authorization){IS}|bearer +|#t=)({OPAQUE})"), looks_random),
    ]
});

static REMEMBERED: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Masks this exact value in all that this process masks from now on.
pub fn remember(value: &str) {
    let value = value.trim();
    if value.len() >= 4 {
        REMEMBERED.write().unwrap_or_else(PoisonError::into_inner).push(value.to_owned());
    }
}

/// `text` with each secret replaced by `[REDACTED]`. Doing it twice changes nothing more.
pub fn secrets(text: &str) -> String {
    let mut text = text.to_owned();
    for value in REMEMBERED.read().unwrap_or_else(PoisonError::into_inner).iter() {
        text = text.replace(value, "[REDACTED]");
    }
    let mut bytes = text.into_bytes();
    for rule in RULES.iter() {
        if let Cow::Owned(masked) =
            rule.pattern.replace_all(&bytes, |all: &Captures| rule.mask(all))
        {
            bytes = masked;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Rule {
    fn mask(&self, groups: &Captures) -> Vec<u8> {
        let all = groups.get_match();
        let mut text = all.as_bytes().to_vec();
        let value = groups.iter().skip(1).flatten().next();
        if let Some(value) = value.filter(|value| (self.is_secret)(value.as_bytes())) {
            let place = value.start() - all.start()..value.end() - all.start();
            text.splice(place, MASK.iter().copied());
        }
        text
    }
}

/// Not a variable, a placeholder, a missing value, or the next word of a sentence about an option.
fn is_literal(value: &[u8]) -> bool {
    const PROSE: [&str; 9] =
        ["and", "argument", "flag", "is", "must", "option", "or", "requires", "to"];
    const MISSING: [&str; 5] = ["undefined", "null", "None", "nil", "unset"];
    !matches!(value, [b'$' | b'{', ..] | [b'%', .., b'%'])
        && !PROSE.iter().chain(&MISSING).any(|word| word.as_bytes() == value)
}

/// Longer than a word, and with more digits than a name in code has.
fn looks_random(value: &[u8]) -> bool {
    value.len() >= 16 && value.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The part between `«` and `»` is to be masked, and nothing else.
    #[track_caller]
    fn check(marked: &str) {
        let expected = regex::Regex::new("(?s)«.*?»").unwrap().replace_all(marked, "[REDACTED]");
        assert_eq!(secrets(&marked.replace(['«', '»'], "")), expected);
        assert_eq!(secrets(&expected), expected);
    }

    #[test]
    fn tokens_with_a_known_prefix_are_masked() {
        for prefix in ["ghp_", "github_pat_", "sk-", "sk-ant-", "xoxb-", "AIza", "ya29.", "npm_"] {
            check(&format!("using «{prefix}{}», é", "a1B2".repeat(9)));
        }
        check(&format!("id «AKIA{}»", "A1".repeat(8)));
        check("«eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln» expired");
    }

    #[test]
    fn values_are_masked_by_their_name() {
        check("curl -H 'Authorization: Bearer «abc.def»' localhost");
        check(r#"{"authorization": "Basic «dTpw==»", "csrfToken": "«0f8fad5b-d9cb-469f»"}"#);
        check("X-Codeium-Csrf-Token: «abc»");
        check("postgres://me:«p@ss:wörd»@db/app redis://:«pw»@db");
        check("NPM_TOKEN=«abc» PGPASSWORD='«two words»' AWS_SECRET_ACCESS_KEY=\"«a/b»\" make");
        check("server --csrf_token «abc» --password=«hunter2» --port 1");
        check("/cb?access_token=«abcdefghijkl»&password=«pw»&page=2#t=«0f8fad5b-d9cb-469f»");
    }

    #[test]
    fn private_keys_are_masked_whole_or_cut() {
        let line = "QUJD".repeat(16);
        let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
        check(&format!("a\n{begin}«\r\n{line}\r\nAB==\r\n»{end}\nb"));
        check(&format!(r#""{begin}«\n{line}\n»{end}\n""#));
        check(&format!("{begin}«\nweb | Proc-Type: 4\nweb | {line}\nweb | »{end}"));
        check(&format!("{begin}«\n{line}\n{line}»\ntest failed"));
        check(&format!("cut\n«{line}\nAB==\n»{end}"));
        check(&format!("starts_with(\"{begin}\") && ends_with(\"{end}\")"));
    }

    #[test]
    fn test_output_and_code_stay_readable() {
        check("assert '/reset?token=abc' == '/reset?token=abd'");
        check("API_TOKEN=undefined DB_PASSWORD=None postgres://me:undefined@db");
        check("expected token: Ident, found token=Comma");
        check(r#"assert password == "x" and API_TOKEN=="y"; let token = lexer.next_token_v2();"#);
        check("commit 9fceb02d0ae598e95dc970b74767f19372d61af8 MAX_TOKENS=4096");
        check("http://localhost:3000/@vite/client git@example.com:me/app.git");
        check("task-runner-with-a-very-long-name: Bearer authentication failed");
        check("the --token option is required; --password <PASSWORD>; --password-stdin x");
    }

    #[test]
    fn variables_substitutions_and_the_next_command_stay() {
        check(r#"API_TOKEN="$(cat key)" A_TOKEN=$OTHER B_TOKEN=`id` C_TOKEN=«x»;make"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn masking_twice_changes_nothing_more(
            text in "(A_TOKEN=|--password |Bearer |Authorization: |a://b:|token|a1b2c3d4e5f6g7h8|ghp_|[ \n\"'@=:$?é]){0,12}"
        ) {
            let once = secrets(&text);
            prop_assert!(!once.contains(char::REPLACEMENT_CHARACTER), "a character was cut");
            prop_assert_eq!(secrets(&once), once);
        }
    }
}
