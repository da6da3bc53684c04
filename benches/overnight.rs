//! A checkpoint of a large repository, and a run's memory over 100 iterations.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use perigee_base::{Folders, Store};
use perigee_ralph::checkpoint::{Author, Checkpoints};
use perigee_ralph::run::{RunSpec, ledger};
use perigee_testkit::*;

use crate::memory::Memory;
use crate::{built, median, verdict};

const FILES: usize = 50_000;
const ROUNDS: usize = 21;

pub fn checkpoint() -> bool {
    let scene = Headless::new(built("../perigee"), Headless::NATIVE, Agent::saying(""));
    let name = |number: usize| format!("src/{}/{}/{number}.c", number / 1000, number / 25 % 40);
    for number in 0..FILES {
        fs::create_dir_all(scene.project.join(name(number)).with_file_name("")).expect("a folder");
        scene.write(&name(number), &format!("int f{number}(void);\n").repeat(20));
    }
    ["add .", "-c gc.auto=0 commit -qm Many"].into_iter().for_each(|line| drop(scene.git(line)));

    let store = Store::open(&Folders::within(&scene.sandbox.home(), &scene.sandbox.perigee_home()))
        .expect("a store");
    ledger::create(&store, "bench", &RunSpec::default()).expect("a run");
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
    let time = |job: &dyn Fn()| {
        let began = Instant::now();
        job();
        began.elapsed().as_secs_f64() * 1000.0
    };
    let began = Instant::now();
    let checkpoints =
        runtime.block_on(Checkpoints::open(&store, "bench", &scene.project)).expect("checkpoints");
    runtime.block_on(checkpoints.begin(1, Author::Agent)).expect("the first");
    println!(
        "A repository of {FILES} files. Its first checkpoint took {:.1} s",
        began.elapsed().as_secs_f64()
    );
    let round = |number| {
        scene.write(&name(number * 997), "int changed(void);\n");
        let status = time(&|| drop(scene.git("status")));
        (time(&|| drop(runtime.block_on(checkpoints.end()).expect("a checkpoint"))), status)
    };
    let (mut ours, mut gits): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    assert_eq!(runtime.block_on(checkpoints.changes_of(1)).expect("the changes").len(), ROUNDS);
    let (ours, git) = (median(&mut ours), median(&mut gits));
    println!(
        "  after one file has changed: a checkpoint {ours:.0} ms, git status {git:.0} ms, medians of {ROUNDS}"
    );
    verdict("to git status", ours / git, 2.0)
}

pub fn long_run() -> bool {
    let turn = [Step::run("echo x >> done"), Step::say(&"Some progress. ".repeat(2000))];
    let scene = Headless::new(built("../perigee"), Headless::NATIVE, Agent::scripted([turn]));
    let arguments =
        scene.start_args(&["--max-iterations", "100", "--check", "wc -l done; seq 20000; false"]);
    let runner =
        scene.cli().command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut runner = runner.expect("the run starts");
    let sizes = [1, 20, 40, 60, 80, 100].map(|count| {
        (count.max(20) - 19..=count).for_each(|count| drop(scene.agy.wait_for_prompts(count)));
        Memory::of(&[runner.id()])
    });
    runner.wait().expect("its end");
    assert_eq!(scene.cli().json(&["loop", "show"])["outcome"], "max_iterations");
    println!("A run's memory in iterations 1, 20, 40, 60, 80 and 100");
    for size in sizes {
        println!("  {size}");
    }
    verdict("private memory in the 100th, to the 20th", sizes[5].private / sizes[1].private, 1.1)
}
