#![no_main]

use perigee_fuzz::targets::AGY;

libfuzzer_sys::fuzz_target!(init: AGY.write_seeds(), |input: &[u8]| AGY.feed(input));
