//! The language server: its flags and its protobuf messages.
