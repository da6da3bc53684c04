#![no_main]

use perigee_fuzz::targets::DESCRIPTORS;

libfuzzer_sys::fuzz_target!(init: DESCRIPTORS.write_seeds(), |input: &[u8]| DESCRIPTORS.feed(input));
