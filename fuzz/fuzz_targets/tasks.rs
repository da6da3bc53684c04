#![no_main]

use perigee_fuzz::targets::TASKS;

libfuzzer_sys::fuzz_target!(init: TASKS.write_seeds(), |input: &[u8]| TASKS.feed(input));
