#![no_main]

use perigee_fuzz::targets::MASKER;

libfuzzer_sys::fuzz_target!(init: MASKER.write_seeds(), |input: &[u8]| MASKER.feed(input));
