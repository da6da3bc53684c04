//! The time and the disk space that checkpoints of a large repository take.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use perigee_base::{Folders, Store};
use perigee_checkpoints::{Author, Checkpoints};
use perigee_ralph::run::{RunSpec, ledger};
use perigee_testkit::*;

use crate::{built, median, verdict};

pub const FILES: usize = 50_000;
const RUNS: usize = 20;
const IGNORE_RULES: &str = ".env\n*.log\n*.o\n/build/\nnode_modules/\n";

/// A repository of [`FILES`] files, all committed.
pub fn large_repository() -> Headless {
    let scene = Headless::new(built("../perigee"), Headless::NATIVE, Agent::saying(""));
    for number in 0..FILES {
        fs::create_dir_all(scene.project.join(name(number)).with_file_name("")).expect("a folder");
        scene.write(&name(number), &source(number));
    }
    scene.write(".gitignore", IGNORE_RULES);
    scene.git("add .");
    scene.git("-c gc.auto=0 commit -qm Many");
    scene
}

pub fn measure() -> bool {
    let scene = large_repository();
    let folders = Folders::within(&scene.sandbox.home(), &scene.sandbox.perigee_home());
    let store = Store::open(&folders).expect("a store");
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");

    let (mut firsts, mut laters, mut statuses, mut sizes) = (vec![], vec![], vec![], vec![]);
    for number in 0..RUNS {
        let id = format!("run{number}");
        let spec = RunSpec { dir: scene.project.join(&id), ..RunSpec::default() };
        ledger::create(&store, &id, &spec).expect("a run");
        statuses.push(timed(|| scene.git("status")).0);
        let (first, checkpoints) = timed(|| {
            let opened = runtime.block_on(Checkpoints::open(&store, &id, &scene.project));
            let checkpoints = opened.expect("checkpoints");
            runtime.block_on(checkpoints.begin(1, Author::Agent)).expect("the first checkpoint");
            checkpoints
        });
        firsts.push(first);
        scene.write(&name(number * 997), &source(FILES + number));
        laters.push(timed(|| runtime.block_on(checkpoints.end()).expect("a checkpoint")).0);
        assert_eq!(runtime.block_on(checkpoints.changes_of(1)).expect("the changes").len(), 1);
        sizes.push(megabytes_on_disk(&folders.data.join("checkpoints")));
    }

    let (very_first, second) = (firsts.remove(0), firsts[0]);
    let (first, later, git) = (median(&mut firsts), median(&mut laters), median(&mut statuses));
    println!("A repository of {FILES} files. Its very first checkpoint took {very_first:.0} ms");
    println!("  git status {git:.0} ms; the first checkpoint of the second run {second:.0} ms");
    println!(
        "  the first of each later run {first:.0} ms, one after a change {later:.0} ms (medians)"
    );
    println!("  on disk: {:.1} MB after one run, {:.1} MB after {RUNS}", sizes[0], sizes[RUNS - 1]);
    let verdicts = [
        verdict("the second run's first checkpoint, to git status", second / git, 2.0),
        verdict("a later run's first checkpoint, to git status", first / git, 2.0),
        verdict("a checkpoint after one change, to git status", later / git, 2.0),
        verdict("the disk of twenty runs, to one", sizes[RUNS - 1] / sizes[0], 1.2),
    ];
    !verdicts.contains(&false)
}

fn name(number: usize) -> String {
    format!("src/{}/{}/{number}.c", number / 1000, number / 25 % 40)
}

/// Twenty lines that no other file has.
fn source(number: usize) -> String {
    (0..20).map(|line| format!("int f{}(void);\n", (number * 20 + line) * 7919)).collect()
}

/// With the milliseconds that it took.
pub fn timed<T>(job: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let value = job();
    (began.elapsed().as_secs_f64() * 1000.0, value)
}

/// In whole blocks, as `du` counts.
fn megabytes_on_disk(path: &Path) -> f64 {
    let own = path.symlink_metadata().expect("a stored file").blocks() as f64 * 512.0 / 1e6;
    let children = fs::read_dir(path).into_iter().flatten().flatten();
    own + children.map(|child| megabytes_on_disk(&child.path())).sum::<f64>()
}
