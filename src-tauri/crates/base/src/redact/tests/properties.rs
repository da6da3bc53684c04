use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::markdown;
use crate::redact::unescape::MOST_ESCAPE_LAYERS;

const FORMS: [&str; 12] = [
    "ghp_{}",
    "sk_live_{}",
    "STRIPE_KEY={}",
    "password: {}",
    "{\"token\": \"{}\"}",
    "api_key: str = '{}'",
    "<apiKey>{}</apiKey>",
    "Server=db;Password={};",
    "https://me:{}@example.com/",
    "curl -u me:{} example.com",
    "Cookie: session={}",
    "Authorization: Bearer {}",
];

/// What Perigee does to text on its way out.
const ESCAPES: [fn(&str) -> String; 5] = [
    |text| serde_json::to_string(text).unwrap(),
    |text| format!("{text:?}"),
    |text| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20"),
    |text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
    |text| text.replace('\n', "\r\n"),
];

fn holds_a_piece(text: &str, secret: &str) -> bool {
    (0..=secret.len() - 8).any(|start| text.contains(&secret[start..start + 8]))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn masking_twice_changes_nothing_more(
        text in "(A_TOKEN=|--password |password: |Bearer |Authorization: |Cookie: a=|a://b:|token|a1b2c3d4e5f6g7h8|ghp_|[ \n\"'@=:$?é]){0,12}"
    ) {
        let once = secrets(&text);
        prop_assert!(!once.contains(char::REPLACEMENT_CHARACTER), "a character was cut");
        prop_assert_eq!(secrets(&once), once);
    }

    #[test]
    fn any_bytes_give_places_in_order(
        bytes in proptest::string::bytes_regex(r#"(?s-u:password|key|cookie|value|string|</key>|eyJ|\\u00|\x1b\[|[ \n"'`<>\[\]{}()=:|,;&%\\]|.){0,24}"#).unwrap(),
    ) {
        for scope in [Scope::SignIn, Scope::Text, Scope::Protocol] {
            let places = find(&bytes, scope);
            prop_assert!(places.iter().all(|place| !place.is_empty() && place.end <= bytes.len()));
            prop_assert!(places.is_sorted_by(|first, second| first.end < second.start));
        }
    }

    #[test]
    fn a_planted_secret_survives_no_escaping_before_or_after_masking(
        secret in "([a-zA-Z]{2,4}[0-9]){8,12}",
        form in proptest::sample::select(&FORMS[..]),
        before in "([a-z*_é]{1,8}[ \n]){0,4}",
        after in "([ \n][a-z*_é]{1,8}){0,4}",
        escapes in proptest::collection::vec(0..ESCAPES.len(), 0..=MOST_ESCAPE_LAYERS),
    ) {
        let mut text = format!("{before}{}{after}", form.replace("{}", &secret));
        for escape in escapes {
            text = ESCAPES[escape](&text);
        }
        for written in [secrets(&text), markdown::inline(&text), markdown::fenced("", &text)] {
            prop_assert!(!holds_a_piece(&written, &secret), "{written}");
        }
    }

    #[test]
    fn a_value_in_an_env_file_is_read_whatever_stands_around_it(
        value in "[a-z][a-zA-Z0-9!#%&*+/:=?@é-]{5,20}",
        before in "([A-Z=# \"'\\\\é:]{0,8}(\n|\r\n|\r)){0,4}",
        lead in "( |export |# )?",
        equals in " ?= ?",
        quote in "[\"']?",
        after in "( # note)?((\n|\r\n)[A-Z=\"'é]{0,8}){0,3}",
    ) {
        let text = format!("{before}{lead}A_KEY{equals}{quote}{value}{quote}{after}");
        let variables = env_file::parse(&text);
        prop_assert!(variables.iter().any(|it| it.name == "A_KEY" && it.value == value));
    }

    #[test]
    fn a_known_value_of_any_characters_survives_no_encoding(
        secret in "[a-z0-9]{8}[ -~é]{0,12}[a-z0-9]{8}",
        escape in 0..ESCAPES.len(),
    ) {
        let mut known = KnownValues::default();
        known.add(&secret);
        let written = secrets_with(&ESCAPES[escape](&format!("said {secret}.")), &known);
        prop_assert!(!written.contains(&secret[..8]), "{written}");
    }
}
