use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;

fn text() -> impl Strategy<Value = String> {
    "(-->|</script>|<!--|&lt;|,\"request\":|[a/~01\\-\"\\\\\n\r\0\u{85}\u{2028}é🙂]){0,4}"
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
        // Long enough that a patch pays, and few enough that lists have equal items.
        "[ab]".prop_map(|letter| letter.repeat(300).into()),
    ];
    leaf.prop_recursive(4, 40, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::btree_map(text(), inner, 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// Inserts, removes or replaces at the end of `way`.
fn edit(value: &mut Value, way: &[Index], how: u8, new: Value) {
    match (value, way) {
        (Value::Array(items), [at]) if how == 0 => items.insert(at.index(items.len() + 1), new),
        (Value::Object(map), [_]) if how == 0 => drop(map.insert(format!("~/{}", map.len()), new)),
        (Value::Array(items), [at, rest @ ..]) if !items.is_empty() => {
            let at = at.index(items.len());
            if rest.is_empty() && how == 1 {
                drop(items.remove(at))
            } else {
                edit(&mut items[at], rest, how, new)
            }
        }
        (Value::Object(map), [at, rest @ ..]) if !map.is_empty() => {
            let key = map.keys().nth(at.index(map.len())).unwrap().clone();
            if rest.is_empty() && how == 1 {
                drop(map.remove(&key))
            } else {
                edit(&mut map[&key], rest, how, new)
            }
        }
        (value, _) => *value = new,
    }
}

/// Calls on two endpoints, each a few edits away from the one before.
fn calls() -> impl Strategy<Value = Vec<Call>> {
    let one_edit = (prop::collection::vec(any::<Index>(), 1..4), 0..3u8, value());
    let step = (any::<bool>(), prop::collection::vec(one_edit, 0..4), 0..8u8);
    (prop::collection::vec(value(), 4..8), prop::collection::vec(step, 1..10)).prop_map(
        |(first, steps)| {
            let mut body = Value::from(first);
            let calls = steps.into_iter().map(|(is_model_call, edits, missing)| {
                for (way, how, new) in edits {
                    edit(&mut body, &way, how, new);
                }
                let endpoint = if is_model_call { MODEL_CALL } else { "/other" };
                let mut call = call(0, endpoint, body.clone(), body[0].clone());
                call.request.take_if(|_| missing == 0);
                call.req_headers = json!({"x": body[1], "y": body[2]}).as_object().cloned();
                call.resp_headers = if missing == 1 { None } else { call.req_headers.clone() };
                call
            });
            calls.collect()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back_equal_in_any_order(calls in calls(), asked in any::<[Index; 12]>()) {
        let (_folder, files) = write(calls.clone());
        let mut trace = open(&files[0]);
        prop_assert_eq!(trace.heads().len(), calls.len());
        for index in asked.iter().map(|at| at.index(calls.len())).chain(0..calls.len()) {
            let mut found = trace.call(index).unwrap();
            (found.head.time, found.head.end_time, found.head.summary) = (None, None, None);
            prop_assert_eq!(&found, &calls[index]);
        }
        prop_assert_eq!(trace.flaws(), []);
        let text = fs::read_to_string(&files[0]).unwrap();
        let records = text.strip_prefix(&preamble()).unwrap();
        let unsafe_in_page = ['<', '>', '&', '\r', '\u{85}', '\u{2028}'];
        prop_assert!(!records.contains(unsafe_in_page));
    }

    #[test]
    fn an_export_with_nothing_to_mask_reads_back_equal(calls in calls()) {
        let (_folder, files) = write(calls);
        prop_assert_eq!(read(&exporting::exported(&files[0]).0), read(&files[0]));
    }
}

#[test]
fn a_file_cut_at_any_byte_shows_the_calls_before_the_cut() {
    let (folder, files) = write([agent(0, "a", &["é🙂"]), agent(1, "a", &["é🙂", "<two>"])]);
    let (bytes, all) = (fs::read(&files[0]).unwrap(), read(&files[0]));
    let (cut, first_record) = (folder.path().join("cut.html"), preamble().len());
    for length in 1..bytes.len() {
        fs::write(&cut, &bytes[..length]).unwrap();
        // A call that lacks only its line break is whole.
        let ends = bytes[..=length].iter().skip(first_record).filter(|&&byte| byte == b'\n');
        let is_clean = length >= first_record && bytes[length - 1..=length].contains(&b'\n');
        let mut trace = open(&cut);
        let found: Vec<_> = trace.calls().map(Result::unwrap).collect();
        assert_eq!(found, all[..ends.count()], "cut at {length}");
        assert_eq!(trace.flaws().len(), usize::from(!is_clean), "cut at {length}");
    }
}
