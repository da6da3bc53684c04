#![no_main]

use perigee_fuzz::targets::WARNINGS;

libfuzzer_sys::fuzz_target!(init: WARNINGS.write_seeds(), |input: &[u8]| WARNINGS.feed(input));
