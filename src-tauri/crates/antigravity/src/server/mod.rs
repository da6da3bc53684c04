//! The language server: its flags and its protobuf messages.

mod decode;
pub mod flags;
mod methods;
mod scan;
mod schema;
pub mod wire;

pub use decode::{Decoded, MASK};
pub use flags::Flags;
pub use methods::{
    CSRF_HEADER, Started, TOKEN_PREFIX, is_heartbeat, is_opaque, is_secret, is_started,
};
pub use schema::{Schema, Subject, recover};
