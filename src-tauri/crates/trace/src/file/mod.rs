//! Trace files: writing, reading, listing and sharing them.
