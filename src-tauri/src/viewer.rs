//! The trace viewer as one page, with which every trace file begins.

pub const PAGE: &str = include_str!("../../ui/viewer.html");
