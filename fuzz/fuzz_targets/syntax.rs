#![no_main]

use perigee_fuzz::targets::SYNTAX;

libfuzzer_sys::fuzz_target!(init: SYNTAX.write_seeds(), |input: &[u8]| SYNTAX.feed(input));
