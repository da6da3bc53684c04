//! The hook's CPU time beside that of `true`, with a year of readings stored.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::{Cli, Sandbox};
use serde_json::json;

use crate::{built, verdict};

/// The two programs take turns, so that a change in the machine's load falls on both.
const ROUNDS: u32 = 10;
/// The system counts CPU time in hundredths of a second.
const CALLS: u32 = 400;
const BUCKETS: [&str; 4] = ["gemini-5h", "gemini-weekly", "3p-5h", "3p-weekly"];

pub fn measure() -> bool {
    let sandbox = Sandbox::new();
    let cli = Cli::new(&sandbox, built("../perigee"));
    let reset = Timestamp::now() + SignedDuration::from_hours(3);
    let quota: serde_json::Map<_, _> = (BUCKETS.iter())
        .map(|&id| (id.into(), json!({ "remaining_fraction": 0.8, "reset_time": reset })))
        .collect();
    let pushed = holding(&json!({ "email": "me@example.com", "quota": quota }));
    cli.command(&["statusline"]).stdin(pushed).output().expect("a status line");
    let readings = store_a_year(&sandbox);

    let input = holding(&json!({
        "conversationId": "00000000-0000-4000-8000-000000000001",
        "hookEventName": "PreInvocation",
        "invocationNum": 0,
        "lastUserInput": "Make the tests pass.",
        "modelName": "gemini-3.8-flash-high",
        "transcriptPath": "/home/me/.gemini/antigravity-cli/brain/1/transcript_full.jsonl",
    }));
    let mut hook = cli.command(&["hook", "pre-invocation"]);
    let (ours, floor) = cpu_ms_beside_true(&sandbox, &mut hook, &input);

    // A hook that had failed, or found no reading, would have been quick for the wrong reason.
    let mut strict = cli.command(&["hook", "pre-invocation", "--threshold", "90"]);
    let warning = strict.stdin(rewound(&input)).output().expect("the hook").stdout;
    assert!(String::from_utf8_lossy(&warning).contains("80.0% left"));
    assert!(!sandbox.perigee_home().join("hook-failures.json").exists());

    println!("The healthy hook, over {} calls, with {readings} readings stored", ROUNDS * CALLS);
    println!("  {ours:.2} ms of CPU a call; `true` takes {floor:.2} ms");
    verdict("CPU time, to that of `true`", ours / floor, 5.0)
}

/// The CPU time of one call of `hook`, and of `true`.
pub fn cpu_ms_beside_true(sandbox: &Sandbox, hook: &mut Command, input: &File) -> (f64, f64) {
    let mut nothing = sandbox.command("/bin/true");
    let (mut ours, mut floor) = (0.0, 0.0);
    for _ in 0..ROUNDS {
        ours += cpu_ms(hook, input) / f64::from(ROUNDS);
        floor += cpu_ms(&mut nothing, input) / f64::from(ROUNDS);
    }
    (ours, floor)
}

/// One of each window for every ten minutes, which is more than the store would keep.
fn store_a_year(sandbox: &Sandbox) -> usize {
    let store = rusqlite::Connection::open(sandbox.perigee_home().join("perigee.db"));
    let store = store.expect("the store");
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 365 * 144)
               INSERT INTO quota_history
               SELECT account, window_id, since - i * 600, since - i * 600, pool, i % 30 / 30.0, NULL
               FROM quota_history, n";
    store.execute(sql, []).expect("a year of readings")
}

pub fn holding(value: &serde_json::Value) -> File {
    let mut file = tempfile::tempfile().expect("a temporary file");
    write!(file, "{value}").expect("the input");
    rewound(&file)
}

fn rewound(mut file: &File) -> File {
    file.rewind().and_then(|()| file.try_clone()).expect("the input")
}

/// For one call, on average.
fn cpu_ms(command: &mut Command, input: &File) -> f64 {
    let before = childrens_cpu_ms();
    for _ in 0..CALLS {
        let status = command.stdin(rewound(input)).stdout(Stdio::null()).status();
        assert!(status.expect("a start").success());
    }
    (childrens_cpu_ms() - before) / f64::from(CALLS)
}

/// User and system time of all the children that have ended.
fn childrens_cpu_ms() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").expect("this process's figures");
    let fields = stat.rsplit_once(')').expect("its name").1.split_whitespace().skip(13).take(2);
    fields.map(|ticks| ticks.parse::<f64>().expect("a count of ticks") * 10.0).sum()
}
