//! Takes copies of calls and has them written, without ever holding a call up.
