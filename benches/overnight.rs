//! A run's memory over 100 iterations.

use std::process::Stdio;

use perigee_testkit::*;

use crate::memory::Memory;
use crate::{built, verdict};

pub fn long_run() -> bool {
    let turn = [Step::run("echo x >> done"), Step::say(&"Some progress. ".repeat(2000))];
    let scene = Headless::new(built("../perigee"), Headless::NATIVE, Agent::scripted([turn]));
    let arguments =
        scene.start_args(&["--max-iterations", "100", "--check", "wc -l done; seq 20000; false"]);
    let runner =
        scene.cli().command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut runner = runner.expect("the run starts");
    let sizes = [1, 20, 40, 60, 80, 100].map(|count| {
        for count in count.max(20) - 19..=count {
            scene.agy.wait_for_prompts(count);
        }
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
