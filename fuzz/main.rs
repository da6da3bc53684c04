//! A seeded mutation fuzzer, which `scripts/fuzz` runs. An input that panics, or takes more than ten
//! seconds, is saved in `target/fuzz`, and the exit code is 1.

mod mutate;
mod targets;

use std::panic::catch_unwind;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use mutate::Mutator;
use targets::Target;

const HANG: Duration = Duration::from_secs(10);

fn main() -> ExitCode {
    let mut words = std::env::args().skip(1);
    let mut number = |usual| words.next().map_or(usual, |word| word.parse().expect("a number"));
    let time = Duration::from_secs(number(60));
    let seed = number(SystemTime::UNIX_EPOCH.elapsed().expect("a clock").as_secs());
    let names: Vec<_> = words.collect();
    println!("Seed {seed}");
    let chosen = targets::all()
        .into_iter()
        .filter(|it| names.is_empty() || names.iter().any(|name| name == it.name));
    let failed = chosen.filter(|target| !survives(target, seed, time)).count();
    ExitCode::from(u8::from(failed > 0))
}

fn survives(&Target { name, ref seeds, read }: &Target, seed: u64, time: Duration) -> bool {
    let ((ask, inputs), (answer, answers)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    thread::spawn(move || {
        inputs.iter().try_for_each(|input| answer.send(catch_unwind(|| read(&input)).ok()))
    });
    let run = |input: &[u8]| {
        ask.send(input.to_vec()).ok().and_then(|()| answers.recv_timeout(HANG).ok()?)
    };
    assert!(seeds.iter().any(|seed| run(seed) == Some(true)), "no seed of {name} is understood");

    let (mut mutator, began, mut count, mut understood) =
        (Mutator::new(seed, seeds.clone()), Instant::now(), 0, 0);
    while began.elapsed() < time {
        let input = mutator.next();
        let Some(is_understood) = run(&input) else {
            let file = format!("target/fuzz/{name}-{seed}-{count}");
            fs::create_dir_all("target/fuzz")
                .and_then(|()| fs::write(&file, input))
                .expect("a file for it");
            println!("{name}: FAILED on {file}");
            return false;
        };
        (count, understood) = (count + 1, understood + u32::from(is_understood));
        if is_understood {
            mutator.keep(input);
        }
    }
    println!("{name}: {count} inputs, {understood} of them understood");
    true
}
