//! The trace viewer as one page, with which every trace file begins.

pub const PAGE: &str = include_str!(concat!(env!("OUT_DIR"), "/viewer.html"));
