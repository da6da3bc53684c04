#![no_main]

use perigee_fuzz::targets::COMMANDS;

libfuzzer_sys::fuzz_target!(init: COMMANDS.write_seeds(), |input: &[u8]| COMMANDS.feed(input));
