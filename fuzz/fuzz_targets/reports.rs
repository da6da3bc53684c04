#![no_main]

use perigee_fuzz::reports::REPORTS;

libfuzzer_sys::fuzz_target!(init: REPORTS.write_seeds(), |input: &[u8]| REPORTS.feed(input));
