//! The messages in a conversation's database, as `build.rs` generates them.

include!(concat!(env!("OUT_DIR"), "/perigee.conversation.rs"));
