//! Compiles `proto/` into descriptors, and conversations into structs. It needs no `protoc`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use prost::Message;

const FOLDER: &str = "../../../proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    prost_build::compile_fds(protox::compile(["conversation.proto"], [FOLDER])?)?;
    let mut set = protox::compile(["extension_server.proto", "language_server.proto"], [FOLDER])?;
    for file in &mut set.file {
        file.source_code_info = None;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("proto.pb"), set.encode_to_vec())?)
}
