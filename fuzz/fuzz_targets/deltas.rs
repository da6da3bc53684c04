#![no_main]

use perigee_fuzz::targets::DELTAS;

libfuzzer_sys::fuzz_target!(init: DELTAS.write_seeds(), |input: &[u8]| DELTAS.feed(input));
