//! Indexing, rescanning and searching conversations that are made from real ones. Each of
//! Perigee's times is that of a whole command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use perigee_testkit::{Cli, Conversation, Fields, Sandbox};
use rusqlite::{Connection, OpenFlags};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{built, verdict};

const CONVERSATIONS: usize = 1000;
const TIMES_MORE: usize = 10;
/// A sample's steps are repeated up to this many.
const STEPS: usize = 50;
const RUNS: usize = 5;

pub fn measure() -> bool {
    let sandbox = Sandbox::new();
    sandbox.set_time_limit(crate::TIME_LIMIT);
    let folder = Conversation::folder(&sandbox, "antigravity-cli");
    let files = generate(&folder);
    let cli = Cli::new(&sandbox, built("../perigee"));
    let (index, list) = (
        sandbox.perigee_home().join("cache/history.db"),
        ["history", "list", "--json", "--limit=1"],
    );
    let first_indexing = || {
        let _ = fs::remove_file(&index);
        watch(cli.command(&list))
    };

    let read = median_of(|| {
        seconds(|| {
            for file in &files {
                plain_read(file);
            }
        })
    });
    let runs: Vec<_> = (0..3).map(|_| first_indexing()).collect();
    let (first, memory) = runs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("a run");
    let texts =
        rows::<String>(&Connection::open(&index).expect("the index"), "SELECT text FROM passages");
    let [words, trigrams] = ["unicode61", "trigram"].map(|tokenizer| {
        (0..3).map(|_| bare_insert(&texts, tokenizer)).fold(f64::INFINITY, f64::min)
    });
    let rescan = median_of(|| seconds(|| run(cli.command(&list))));
    let megabytes = |bytes: u64| bytes / 1_000_000;
    let size = |file: &PathBuf| fs::metadata(file).expect("a file").len();
    println!(
        "{CONVERSATIONS} conversations: {} MB, with {} MB of text; the index takes {} MB",
        megabytes(files.iter().map(size).sum()),
        megabytes(texts.iter().map(|text| text.len() as u64).sum()),
        megabytes(size(&index)),
    );
    println!("  first indexing {first:.2} s, rescan {:.1} ms", rescan * 1000.0);
    println!(
        "  plain read {read:.2} s; bare FTS5 insert {words:.2} s by words, {trigrams:.2} s by trigrams"
    );
    let mut met = vec![
        verdict("first indexing / (read + insert by words)", first / (read + words), 2.0),
        verdict("rescan / first indexing", rescan / first, 0.02),
    ];

    for (text, expected) in [("marker_0777", 1), ("認証", 10), ("tests pass", 30), ("zeppelin", 0)]
    {
        let search = ["history", "search", text, "--limit=30"];
        assert_eq!(
            cli.json(&search)["conversations"].as_array().map(Vec::len),
            Some(expected),
            "{text}"
        );
        let ours = median_of(|| seconds(|| run(cli.command(&search))));
        let grep = median_of(|| {
            let mut grep = Command::new("grep");
            // With no reader of its output, grep would stop at the first match.
            seconds(|| drop(grep.args(["-r", text]).arg(&folder).output().expect("grep")))
        });
        println!("  search for {text:?} {:.1} ms, grep -r {:.1} ms", ours * 1000.0, grep * 1000.0);
        met.push(verdict("search / grep -r", ours / grep, 0.1));
    }

    for (copy, file) in (1..TIMES_MORE).flat_map(|copy| files.iter().map(move |file| (copy, file)))
    {
        let name = format!("{copy}-{}", file.file_name().unwrap_or_default().display());
        fs::hard_link(file, folder.join(name)).expect("another name for the file");
    }
    let (more, more_memory) = first_indexing();
    assert_eq!(cli.json(&list)["total"], CONVERSATIONS * TIMES_MORE);
    println!("{TIMES_MORE} times as many, as links to the same files");
    println!(
        "  first indexing {more:.1} s; peak memory {more_memory:.0} MB, against {memory:.0} MB"
    );
    met.push(verdict("time per conversation, to before", more / first / TIMES_MORE as f64, 1.25));
    met.push(verdict("peak memory, to before", more_memory / memory, 1.5));
    met.iter().all(|&met| met)
}

/// Copies of the samples, made longer, with text of their own from Perigee's docs and source.
fn generate(folder: &Path) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let shared =
        std::env::var_os("PERIGEE_SHARED").map_or_else(|| root.join("../shared"), PathBuf::from);
    let samples =
        ["engine", "agy"].map(|kind| files_in(&shared.join("samples").join(kind), "db")).concat();
    let samples: Vec<_> =
        samples.iter().filter(|file| !file.with_extension("db-wal").exists()).collect();
    let text_of = |folder, extension| -> String {
        files_in(&root.join(folder), extension).iter().flat_map(fs::read_to_string).collect()
    };
    let (prose, code) = (
        text_of("docs", "md"),
        text_of("src-tauri/crates/core/src", "rs") + &text_of("tests/cli", "rs"),
    );
    let mut seed = 1_usize;
    let mut piece = |text: &str, bytes: usize| {
        seed = seed.wrapping_mul(48_271) % 0x7fff_ffff;
        let start = text.floor_char_boundary(seed % (text.len() - bytes));
        text[start..text.floor_char_boundary(start + bytes)].to_owned()
    };

    let make = |number: usize| {
        let file = folder.join(format!("{number:08}.db"));
        fs::write(&file, fs::read(samples[number % samples.len()]).expect("a sample"))
            .expect("a copy");
        let db = Connection::open(&file).expect("the copy");
        let steps = rows::<Vec<u8>>(&db, "SELECT step_payload FROM steps");
        let types = rows::<i64>(&db, "SELECT step_type FROM steps");
        db.execute_batch("PRAGMA synchronous = OFF; BEGIN").expect("a transaction");
        for index in steps.len()..STEPS {
            let (step, step_type) =
                (Fields(steps[index % steps.len()].clone()), types[index % steps.len()]);
            let rare = if number.is_multiple_of(100) { "画面の認証を直して" } else { "" };
            let step = match step_type {
                14 => {
                    step.at(&[19, 2], format!("{} marker_{number:04} {rare}", piece(&prose, 150)))
                }
                15 => step.at(&[20, 1], piece(&prose, 400)).thinking(&piece(&prose, 300)),
                8 => step.at(&[14, 4], piece(&code, 3000)),
                21 => step.at(&[28, 21, 1], piece(&code, 800)),
                _ => step,
            };
            let add =
                "INSERT INTO steps (idx, step_type, status, step_payload) VALUES (?, ?, 3, ?)";
            db.execute(add, (index as i64, step_type, step.0)).expect("a step");
        }
        db.execute_batch("COMMIT").expect("the steps");
        file
    };
    (0..CONVERSATIONS).map(make).collect()
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|e| panic!("{}: {e}", folder.display()));
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    files.sort();
    files
}

fn rows<T: rusqlite::types::FromSql>(db: &Connection, sql: &str) -> Vec<T> {
    let mut query = db.prepare(sql).expect("a query");
    query.query_map([], |row| row.get(0)).and_then(Iterator::collect).expect("its rows")
}

fn plain_read(file: &Path) {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(format!("file:{}?immutable=1", file.display()), flags);
    let all = "SELECT step_payload FROM steps UNION ALL SELECT data FROM gen_metadata";
    assert!(rows::<Vec<u8>>(&db.expect("a database"), all).len() >= STEPS);
}

fn bare_insert(texts: &[String], tokenizer: &str) -> f64 {
    let folder = tempfile::tempdir().expect("a temp folder");
    let db = Connection::open(folder.path().join("bare.db")).expect("a database");
    let table = format!("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = {tokenizer}); BEGIN");
    seconds(|| {
        db.execute_batch(&table).expect("a table");
        let mut insert = db.prepare("INSERT INTO t VALUES (?)").expect("an insert");
        for text in texts {
            insert.execute([text]).expect("a row");
        }
        db.execute_batch("COMMIT").expect("the rows");
    })
}

fn run(mut command: Command) {
    assert!(command.stdout(Stdio::null()).status().expect("perigee").success());
}

/// The command's seconds, and the most megabytes that it was seen to hold.
fn watch(mut command: Command) -> (f64, f64) {
    let (started, mut system, mut most) = (Instant::now(), System::new().expect("the system"), 0);
    let mut child = command.stdout(Stdio::null()).spawn().expect("perigee");
    let (id, memory) = (Pid::from_u32(child.id()), ProcessRefreshKind::nothing().with_memory());
    while child.try_wait().expect("its status").is_none() {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
        most = most.max(system.process(id).map_or(0, |process| process.memory()));
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().expect("its status").success());
    (started.elapsed().as_secs_f64(), most as f64 / 1e6)
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn median_of(time: impl Fn() -> f64) -> f64 {
    crate::median(&mut (0..RUNS).map(|_| time()).collect::<Vec<_>>())
}
