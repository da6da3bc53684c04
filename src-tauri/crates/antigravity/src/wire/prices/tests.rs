use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::wire::Tokens;

const NEW_YEARS_EVE: &str = "2026-12-31T23:59:59Z";
/// 100,000 tokens of each kind, which is the longest prompt that is not long.
const CALL: Tokens = Tokens { input: 100_000, cached: 100_000, output: 100_000, thinking: 40_000 };

/// What [`CALL`] costs, in hundredths of a cent.
fn cost(users: &str, model: &str, at: &str) -> Option<u64> {
    let price = Prices::with_users(users).unwrap().of(model, at.parse().unwrap())?;
    Some((price.of_call(CALL) * 10_000.0).round() as u64)
}

#[test]
fn a_model_is_priced_under_each_of_its_names() {
    for model in [
        "gemini-3.1-pro",
        "gemini-3.1-pro-low",
        "gemini-3.1-pro-preview",
        "models/gemini-3.1-pro-preview-customtools",
        "publishers/google/models/gemini-3.1-pro-preview-09-2026",
        "Gemini 3.1 Pro (High)",
        " GEMINI_3.1_PRO ",
    ] {
        assert_eq!(cost("", model, NEW_YEARS_EVE), Some(14_200), "{model}");
    }
    assert_eq!(cost("", "Gemini 4 Neon (XHigh)", NEW_YEARS_EVE), Some(18_150));
    assert_eq!(cost("", "gemini-4-hydrogen-medium", NEW_YEARS_EVE), Some(9_075));
}

#[test]
fn a_model_with_a_similar_name_has_no_price() {
    for model in ["gemini-3.8-flash-lite", "gemini-3.8-flash-preview-tts", "gemini-3-pro", "", "-"]
    {
        assert_eq!(cost("", model, NEW_YEARS_EVE), None, "{model}");
    }
}

#[test]
fn a_price_changes_on_its_day() {
    assert_eq!(cost("", "gemini-3.7-flash", NEW_YEARS_EVE), Some(4_575));
    assert_eq!(cost("", "gemini-3.7-flash", "2027-01-01T00:00:00Z"), Some(9_150));
    assert_eq!(cost("", "gemini-4-argon", "2026-11-30T23:59:59Z"), Some(12_100));
    assert_eq!(cost("", "gemini-4-argon", "2026-12-01T00:00:00Z"), Some(24_200));
}

#[test]
fn a_long_prompt_makes_its_whole_call_dearer_but_a_large_total_does_not() {
    let prices = Prices::with_users("").unwrap();
    let price = prices.of("gemini-3.1-pro", NEW_YEARS_EVE.parse().unwrap()).unwrap();
    let long = Tokens { cached: 150_000, ..CALL };
    assert!((price.of_call(long) - 2.26).abs() < 1e-9);
    assert!((price.of_total(long) - 1.43).abs() < 1e-9);
}

#[test]
fn the_users_price_wins_from_its_day_and_other_models_keep_theirs() {
    let users = "[[price]]\r\nmodel = 'Gemini 3.8 Flash'\r\nfrom = 2026-12-31\r\n\
                 input = 1 # cached tokens too\r\noutput = 2.5\r\n";
    assert_eq!(cost(users, "gemini-3.8-flash-low", "2026-12-30T12:00:00Z"), Some(4_575));
    assert_eq!(cost(users, "gemini-3.8-flash-low", NEW_YEARS_EVE), Some(4_500));
    assert_eq!(cost(users, "gemini-3.8-flash-low", "2027-06-01T00:00:00Z"), Some(4_500));
    assert_eq!(cost(users, "gemini-3.7-flash", NEW_YEARS_EVE), Some(4_575));
}

#[test]
fn a_slip_in_the_users_file_is_named() {
    for (lines, expected) in [
        ("model = 'a'\ninput = -1\noutput = 1", "line 3: -1 is not a valid price"),
        ("model = 'a'\ninput = nan\noutput = 1", "line 3: NaN is not a valid price"),
        ("model = 'a'\ninput = 0,5\noutput = 1", "line 3: "),
        ("model = 'a'\ninput = 1\nouput = 1", "line 4: unknown field `ouput`"),
        ("model = 'a'\ninput = 1", "missing field `output`"),
        ("model = 7\ninput = 1\noutput = 1", "line 2: expected a model's name"),
        ("models = []\ninput = 1\noutput = 1", "names no model"),
        ("model = 'a'\nfrom = 12:00:00\ninput = 1\noutput = 1", "line 3: 12:00:00 is not a date"),
        (
            "model = 'a-low'\ninput = 1\noutput = 1\n[[price]]\nmodel = 'A'\ninput = 2\noutput = 1",
            "a has two prices",
        ),
    ] {
        let cause = Prices::with_users(&format!("[[price]]\n{lines}")).unwrap_err();
        assert!(cause.contains(expected), "{lines}: {cause}");
    }
}

#[test]
fn a_name_without_a_version_is_an_alias() {
    assert!(["gemini-pro-default", "MODEL_PLACEHOLDER_M16", "auto"].into_iter().all(is_alias));
    assert!(!["gemini-9-ultra", "Gemini 3.1 Pro (High)"].into_iter().any(is_alias));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn a_price_is_found_under_the_name_that_it_was_given(name in "[a-zA-Z][a-zA-Z0-9 ().é_-]{0,24}") {
        let users = format!("[[price]]\nmodel = '{name}'\ninput = 1\noutput = 1");
        prop_assert_eq!(cost(&users, &name, NEW_YEARS_EVE), Some(3_000));
        prop_assert_eq!(cost(&users, &format!("{name} (Low)"), NEW_YEARS_EVE), Some(3_000));
    }
}
