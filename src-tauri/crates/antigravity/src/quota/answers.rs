//! Turns what each source says into a reading. A field of an unexpected shape is unknown.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Client, QuotaReading, QuotaWindow, Source, pools};
use crate::wire::Refusal;

/// A plan has five buckets today.
const MAX_WINDOWS: usize = 64;
/// The longest email address.
const MAX_NAME_CHARS: usize = 254;

/// What `agy` gives a status line on stdin. `None` if it holds no quota, as at startup.
pub fn status_line(stdin: &Value, now: Timestamp) -> Option<QuotaReading> {
    let buckets = stdin["quota"].as_object()?.iter();
    let windows = buckets.filter_map(|(id, fields)| bucket(id, fields, now));
    Some(QuotaReading {
        account: email(&stdin["email"]),
        clients: vec![Client::Cli],
        plan: name(&stdin["plan_tier"]),
        agy_version: name(&stdin["version"]),
        session: ["conversation_id", "session_id", "cwd"].iter().find_map(|key| name(&stdin[key])),
        ..reading(Source::StatusLine, now, windows)?
    })
}

/// The answer to `RetrieveUserQuotaSummary`.
pub fn summary(body: &Value, now: Timestamp) -> Option<QuotaReading> {
    let response = &body["response"];
    let grouped = list(&response["groups"]).flat_map(|group| list(&group["buckets"]));
    let windows = (grouped.chain(list(&response["buckets"])))
        .filter_map(|fields| bucket(fields["bucketId"].as_str()?, fields, now));
    reading(Source::Summary, now, windows)
}

/// The `command.data` that `agy -p /usage` prints.
pub fn usage(data: &Value, now: Timestamp) -> Option<QuotaReading> {
    let buckets = list(&data["groups"]).flat_map(|group| list(&group["buckets"]));
    let windows = buckets.filter_map(|fields| bucket(fields["id"].as_str()?, fields, now));
    Some(QuotaReading { clients: vec![Client::Cli], ..reading(Source::Usage, now, windows)? })
}

/// The `command.data` that `agy -p /credits` prints.
pub fn credits(data: &Value) -> Option<u64> {
    count(&data["remaining_credits"])
}

/// The answer to `GetUserStatus`, or to `GetCommandModelConfigs`. It names the account even when
/// it has no pools.
pub fn user_status(body: &Value, now: Timestamp) -> QuotaReading {
    let user = &body["userStatus"];
    let rows = list(&user["cascadeModelConfigData"]["clientModelConfigs"])
        .chain(list(&body["clientModelConfigs"]));
    let mut windows: Vec<_> = rows.filter_map(|row| model_row(row, now)).collect();
    // Of a pool's rows, the first is kept.
    windows.sort_by(|a, b| a.1.remaining.unwrap_or(1.0).total_cmp(&b.1.remaining.unwrap_or(1.0)));
    let amounts = list(&user["userTier"]["availableCredits"]).map(|credit| {
        let amount = &credit["creditAmount"];
        if amount.is_null() { credit["creditType"].as_str().map(|_| 0) } else { count(amount) }
    });
    QuotaReading {
        account: email(&user["email"]),
        plan: name(&user["userTier"]["name"]),
        credits: amounts.flatten().reduce(u64::saturating_add),
        ..QuotaReading::new(Source::UserStatus, now, windows)
    }
}

/// A call to `model` that was refused at `at`, if that was for lack of quota. `plan` tells which
/// pools there are.
pub fn refusal(
    refusal: &Refusal,
    model: &str,
    at: Timestamp,
    plan: Option<&QuotaReading>,
) -> Option<QuotaReading> {
    if refusal.reason.as_deref() != Some("QUOTA_EXHAUSTED") {
        return None;
    }
    let in_plan = plan.and_then(|plan| plan.pool_of(model)).map(|pool| pool.id.as_str());
    let pool = in_plan.or(pools::of_model(model).first().copied())?;
    let delayed =
        || at.checked_add(SignedDuration::try_from_secs_f64(refusal.retry_after?).ok()?).ok();
    reading(Source::Trace, at, [whole_pool(pool, 0.0, refusal.resets_at.or_else(delayed), at)])
}

fn reading(
    source: Source,
    now: Timestamp,
    windows: impl IntoIterator<Item = (String, QuotaWindow)>,
) -> Option<QuotaReading> {
    let reading = QuotaReading::new(source, now, windows.into_iter().take(MAX_WINDOWS));
    (!reading.pools.is_empty()).then_some(reading)
}

/// Here a fraction of 0 is written out, so a missing one is unknown.
fn bucket(id: &str, fields: &Value, now: Timestamp) -> Option<(String, QuotaWindow)> {
    let either = |snake: &str, camel: &str| {
        let found = [&fields[snake], &fields[camel], &fields["remaining"][camel]];
        found.into_iter().find(|value| !value.is_null()).unwrap_or(&Value::Null)
    };
    if !fields.is_object() {
        return None;
    }
    let id = plain(id)?;
    let (pool, span) = pools::of_bucket(&id, fields["window"].as_str());
    // A disabled bucket claims to be full.
    let disabled = fields["disabled"] == true;
    let mut window = QuotaWindow {
        id: id.clone(),
        span,
        remaining: fraction(either("remaining_fraction", "remainingFraction")),
        amount: count(either("remaining_amount", "remainingAmount")),
        resets_at: time(either("reset_time", "resetTime")),
        disabled,
        read_at: now,
    };
    if disabled {
        window.remaining = None;
        window.amount = None;
    }
    Some((pool.to_owned(), window))
}

/// Here a fraction of 0 is left out, so a reset time without one means empty.
fn model_row(row: &Value, now: Timestamp) -> Option<(String, QuotaWindow)> {
    let names = [&row["label"], &row["modelId"], &row["modelOrAlias"]["model"]];
    let pool = names.iter().find_map(|name| pools::of_model(name.as_str()?).first())?;
    let resets_at = time(&row["quotaInfo"]["resetTime"]);
    let remaining = match &row["quotaInfo"]["remainingFraction"] {
        Value::Null => resets_at.map(|_| 0.0),
        written => fraction(written),
    };
    Some(whole_pool(pool, remaining?, resets_at, now))
}

fn whole_pool(
    pool: &str,
    remaining: f64,
    resets_at: Option<Timestamp>,
    read_at: Timestamp,
) -> (String, QuotaWindow) {
    let (id, remaining) = (pool.to_owned(), Some(remaining));
    let window = QuotaWindow {
        id,
        span: None,
        remaining,
        amount: None,
        resets_at,
        disabled: false,
        read_at,
    };
    (pool.to_owned(), window)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Names reach terminals, menus and the model, so one with control characters is refused.
fn plain(text: &str) -> Option<String> {
    let text = text.trim();
    let fits = (1..=MAX_NAME_CHARS).contains(&text.chars().count());
    (fits && !text.contains(char::is_control)).then(|| text.to_owned())
}

fn name(value: &Value) -> Option<String> {
    plain(value.as_str()?)
}

fn email(value: &Value) -> Option<String> {
    name(value).map(|email| email.to_lowercase())
}

fn fraction(value: &Value) -> Option<f64> {
    value.as_f64().filter(|fraction| (0.0..=1.0).contains(fraction))
}

/// Protobuf's JSON writes a 64-bit number as a string.
fn count(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// The start of 1970 stands for none.
fn time(value: &Value) -> Option<Timestamp> {
    let time = match count(value) {
        Some(seconds) => Timestamp::from_second(seconds.try_into().ok()?).ok()?,
        None => value.as_str()?.parse().ok()?,
    };
    (time.as_second() > 0).then_some(time)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const SOON: &str = "2026-01-05T10:00:00Z";
    const LATER: &str = "2026-01-09T10:00:00Z";

    fn now() -> Timestamp {
        "2026-01-05T09:00:00Z".parse().unwrap()
    }

    /// Each pool as its id, what is left and its reset.
    fn pools(reading: &QuotaReading) -> Value {
        reading.pools.iter().map(|pool| json!([pool.id, pool.remaining, pool.resets_at])).collect()
    }

    #[test]
    fn a_missing_fraction_is_unknown_in_a_bucket_and_empty_in_a_models_row() {
        let buckets = json!([
            { "bucketId": "3p-5h", "resetTime": SOON },
            { "bucketId": "gemini-5h", "remaining": { "remainingFraction": 0 }, "resetTime": SOON },
        ]);
        let summary = summary(&json!({ "response": { "buckets": buckets } }), now()).unwrap();
        assert_eq!(pools(&summary), json!([["gemini", 0.0, SOON], ["3p", null, null]]));

        let rows = json!({ "clientModelConfigs": [
            { "label": "Gemini Pro", "quotaInfo": {} },
            { "label": "Gemini Flash", "quotaInfo": { "remainingFraction": 0.9 } },
            { "label": "Gemini Lite", "quotaInfo": { "remainingFraction": 0.4 } },
            { "label": "Gemini Argon" },
            { "label": "GPT", "quotaInfo": { "remainingFraction": 1, "resetTime": LATER } },
            { "modelId": "claude-opus", "quotaInfo": { "resetTime": SOON } },
        ]});
        let expected = json!([["gemini", 0.4, null], ["3p", 0.0, SOON]]);
        assert_eq!(pools(&user_status(&rows, now())), expected);
    }

    #[test]
    fn a_pool_is_as_low_as_its_enabled_windows_and_back_with_the_last_empty_one() {
        let stdin = json!({ "email": "Me@Example.com", "quota": {
            "new-weekly": { "remaining_fraction": 1, "disabled": true, "reset_time": "1970-01-01T00:00:00.000Z" },
            "3p-5h": { "remaining_fraction": 0, "reset_time": SOON },
            "3p-weekly": { "remaining_fraction": 0, "reset_time": LATER },
            "gemini-5h": { "remaining_fraction": 0.1, "reset_time": 1_767_607_200 },
            "gemini-weekly": { "remaining_fraction": 0.5, "reset_time": LATER },
        }});
        let reading = status_line(&stdin, now()).unwrap();
        let expected = json!([["gemini", 0.1, SOON], ["3p", 0.0, LATER], ["new", null, null]]);
        assert_eq!(pools(&reading), expected);
        assert_eq!(pools(&reading.as_of(SOON.parse().unwrap()))[0], json!(["gemini", 0.5, LATER]));
        assert_eq!(reading.account.as_deref(), Some("me@example.com"));
        assert_eq!(reading.pool_of("Gemini 4 Argon").unwrap().id, "gemini");
    }

    #[test]
    fn credits_are_zero_when_only_their_amount_is_left_out() {
        let of = |list| {
            user_status(
                &json!({ "userStatus": { "userTier": { "availableCredits": list } } }),
                now(),
            )
            .credits
        };
        assert_eq!(of(json!([{ "creditType": "AI", "creditAmount": "1000" }])), Some(1000));
        assert_eq!(of(json!([{ "creditType": "AI" }])), Some(0));
        assert_eq!([of(json!([])), of(json!([{}])), credits(&json!({}))], [None; 3]);
    }

    fn odd_value() -> impl Strategy<Value = Value> {
        prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            (-1.0..2.0).prop_map(Value::from),
            ".{0,12}".prop_map(Value::from),
            Just(json!([{}])),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_comes_a_fraction_is_true_or_unknown_and_the_reading_can_be_stored(
            id in ".{0,8}(-5h|-weekly)?", left in odd_value(), reset in odd_value(),
            disabled in odd_value(), email in odd_value(),
        ) {
            let bucket = json!({ "remaining_fraction": left, "reset_time": reset, "disabled": disabled });
            if let Some(reading) = status_line(&json!({ "email": email, "quota": { id: bucket } }), now()) {
                let pool = &reading.pools[0];
                prop_assert!(!pool.id.is_empty() && !pool.id.contains(char::is_control));
                prop_assert!(pool.remaining.is_none_or(|read| left.as_f64() == Some(read) && (0.0..=1.0).contains(&read)));
                let stored = serde_json::to_string(&reading).unwrap();
                prop_assert_eq!(serde_json::from_str::<QuotaReading>(&stored).unwrap(), reading);
            }
        }
    }
}
