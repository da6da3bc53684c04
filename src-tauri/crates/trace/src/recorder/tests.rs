use std::fs;

use hyper::HeaderMap;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::CallOverview;

const PATIENCE: Duration = Duration::from_secs(90);

fn start() -> (TempDir, Recorder, Receiver<RecorderEvent>) {
    let (folder, (tell, events)) = (tempfile::tempdir().unwrap(), mpsc::channel());
    let recorder = Recorder::start(folder.path().into(), "", move |event| drop(tell.send(event)));
    (folder, recorder, events)
}

fn call(text: &str) -> Call {
    let head = CallOverview {
        label: "STDIO".into(),
        endpoint: "STDOUT".into(),
        ..CallOverview::default()
    };
    Call { head, request: Some(text.into()), ..Call::default() }
}

/// Holds the writer until the sender is dropped.
fn stall(recorder: &Recorder, size: usize) -> Sender<()> {
    let (release, held) = mpsc::channel();
    recorder.record_with(size, move || {
        let _ = held.recv();
        call("slow")
    });
    release
}

/// Each record's request, and the calls lost before it.
fn written(tally: &RecordingCounts) -> Value {
    let text = fs::read_to_string(&tally.files[0]).unwrap();
    let records = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    records.map(|record| json!([record["request"], record["lostBefore"]])).collect()
}

#[test]
fn a_slow_writer_costs_records_where_they_were_and_is_reported_while_it_lasts() {
    let (_folder, recorder, events) = start();
    let release = stall(&recorder, QUEUE / 2);
    for _ in 0..2 {
        recorder.record_with(QUEUE / 2, || call("too much"));
    }
    recorder.record(call("small"));
    assert_eq!(events.recv_timeout(PATIENCE), Ok(RecorderEvent::Gap { reason: TOO_SLOW.into() }));
    drop(release);
    let tally = recorder.finish(PATIENCE);
    assert_eq!((tally.calls, tally.lost), (2, 2));
    assert_eq!(written(&tally), json!([["slow", null], ["small", 2]]));
    assert!(events.try_iter().all(|event| event == RecorderEvent::Recorded { model_call: false }));
}

#[test]
fn a_stuck_writer_does_not_hold_up_the_end() {
    let (_folder, recorder, _) = start();
    let _release = stall(&recorder, 0);
    let expected = RecordingCounts {
        lost: 1,
        lost_because: Some(TOO_SLOW.into()),
        ..RecordingCounts::default()
    };
    assert_eq!(recorder.finish(Duration::ZERO), expected);
}

#[test]
fn a_panic_in_a_decoder_or_a_hook_costs_one_record() {
    struct Faulty;
    impl Hook for Faulty {
        fn keeps(&mut self, _: Side, _: &HeaderMap, _: &[u8]) -> bool {
            panic!("on purpose")
        }
    }
    let (_folder, recorder, _) = start();
    recorder.record_with(0, || panic!("on purpose"));
    let flight =
        Flight::begin(&recorder, CallOverview::default(), &HeaderMap::new(), Box::new(Faulty));
    flight.chunk(Side::Request, &"a".into());
    flight.end(Ending::Cancelled);
    recorder.record(call("next"));
    assert_eq!(written(&recorder.finish(PATIENCE)), json!([["next", 2]]));
}

#[test]
fn a_secret_goes_from_calls_that_were_queued_before_it_was_known() {
    let (_folder, recorder, _) = start();
    let release = stall(&recorder, 0);
    recorder.record(call("a planted b"));
    recorder.register_secret("planted");
    drop(release);
    assert_eq!(written(&recorder.finish(PATIENCE))[1][0], "a [REDACTED] b");
}
