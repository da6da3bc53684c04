//! Finds secrets that are not there whole: encoded, or cut in two by the end of a message.

use std::collections::HashSet;
use std::sync::LazyLock;

use perigee_antigravity::server::{MASK, TOKEN_PREFIX};
pub use perigee_base::redact::encoded_forms as forms;
use serde_json::Value;

/// This much of a secret is masked wherever it stands.
const PIECE: usize = 10;

/// A word that holds one of these is a token that nobody has told us of.
static ENCODED_PREFIXES: LazyLock<Vec<String>> = LazyLock::new(|| forms(TOKEN_PREFIX).split_off(1));

/// Whether what stood under a secret's name is to be masked elsewhere too. A word is not, nor
/// is the time at which a token expires.
pub fn is_distinctive(value: &str) -> bool {
    value.len() >= 12 && value.parse::<jiff::Timestamp>().is_err()
}

fn is_random(secret: &str) -> bool {
    secret.len() >= 16 && secret.bytes().any(|byte| byte.is_ascii_digit())
}

#[derive(Default)]
pub struct Screen {
    secrets: usize,
    pieces: HashSet<[u8; PIECE]>,
}

impl Screen {
    /// `secrets` begins with those of the last call.
    pub fn catch_up(&mut self, secrets: &[String]) {
        for secret in secrets[self.secrets..].iter().filter(|s| s.is_ascii() && is_random(s)) {
            self.pieces.extend(secret.as_bytes().array_windows::<PIECE>());
        }
        self.secrets = secrets.len();
    }

    pub fn apply(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.without_pieces(&without_encoded_tokens(text)),
            Value::Array(items) => {
                for item in items {
                    self.apply(item);
                }
            }
            Value::Object(fields) => {
                for item in fields.values_mut() {
                    self.apply(item);
                }
            }
            _ => {}
        }
    }

    fn without_pieces(&self, text: &str) -> String {
        let (mut clean, mut done) = (String::new(), 0);
        let windows = text.as_bytes().array_windows::<PIECE>().enumerate();
        for (at, _) in windows.filter(|(_, window)| self.pieces.contains(*window)) {
            if at > done || done == 0 {
                clean.extend([&text[done..at], MASK]);
            }
            done = at + PIECE;
        }
        clean + &text[done..]
    }
}

fn without_encoded_tokens(text: &str) -> String {
    let is_token = |word: &str| ENCODED_PREFIXES.iter().any(|prefix| word.contains(prefix));
    if !is_token(text) {
        return text.to_owned();
    }
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && !"+/-_=".contains(c);
    let pieces = text.split_inclusive(is_outside).flat_map(|piece| {
        let word = piece.trim_end_matches(is_outside);
        [if is_token(word) { MASK } else { word }, &piece[word.len()..]]
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SECRET: &str = "Qm4xT9vLr2Zk8WcN5hYd0PbJ";

    fn screened(text: &str) -> Value {
        let (mut screen, mut value) = (Screen::default(), text.into());
        screen.catch_up(&["an ordinary phrase".to_owned(), SECRET.to_owned()]);
        screen.apply(&mut value);
        value
    }

    #[test]
    fn each_piece_of_a_secret_goes_and_nothing_else() {
        let (first, second) = SECRET.split_at(11);
        assert_eq!(
            screened(&format!("{first}é{second}, {SECRET}")),
            "[REDACTED]é[REDACTED], [REDACTED]"
        );
        assert_eq!(screened("Qm4x is an ordinary phrase"), "Qm4x is an ordinary phrase");
    }

    #[test]
    fn a_value_needs_no_digit_to_be_distinctive_and_a_time_never_is() {
        let values = ["QmxTvLrZkWcNhYd", "Bearer", "2026-01-02T03:04:05Z"];
        assert_eq!(values.map(is_distinctive), [true, false, false]);
    }

    #[test]
    fn an_unknown_access_token_goes_even_when_encoded() {
        for before in ["", "a", "ab"] {
            let plain = format!("{before}ya29.unheard-of");
            for encoded in [BASE64_STANDARD.encode(&plain), hex::encode(plain.as_bytes())] {
                assert_eq!(screened(&format!("state: {encoded}.")), "state: [REDACTED].");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_encoding_of_bytes_around_a_secret_holds_one_of_its_forms(
            before: Vec<u8>, secret in "[!-~]{8,40}", after: Vec<u8>,
        ) {
            let bytes = [&before, secret.as_bytes(), &after].concat();
            for encoded in [BASE64_STANDARD.encode(&bytes), BASE64_URL_SAFE.encode(&bytes), hex::encode(&bytes)] {
                prop_assert!(forms(&secret).iter().any(|form| encoded.contains(form)));
            }
            prop_assert!(forms(&secret).iter().all(|form| form.len() >= secret.len()));
        }
    }
}
