#![no_main]

use perigee_fuzz::targets::TRACE;

libfuzzer_sys::fuzz_target!(init: TRACE.write_seeds(), |input: &[u8]| TRACE.feed(input));
