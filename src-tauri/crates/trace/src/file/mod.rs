//! Trace files: writing, reading, listing and sharing them. `docs/trace-format.md` has the format.

mod diff;
mod encoder;
mod live;
mod name;
mod record;
mod writer;

pub use writer::Writer;
