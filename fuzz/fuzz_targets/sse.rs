#![no_main]

use perigee_fuzz::targets::SSE;

libfuzzer_sys::fuzz_target!(init: SSE.write_seeds(), |input: &[u8]| SSE.feed(input));
