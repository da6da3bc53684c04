//! The names of messages and fields: from the user's own server, or else from `proto/`.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::panic::catch_unwind;

use prost::Message;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use prost_types::{DescriptorProto, FileDescriptorProto, FileDescriptorSet};

use super::decode::{self, Decoded};
use super::scan::scan;

const OWN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/proto.pb"));

/// Antigravity's own services are in packages under this one.
const PACKAGES: &str = "exa.";
const STDIN: &str = "exa.codeium_common_pb.Metadata";

/// Which message some bytes are. A call is named by its path, `/SERVICE/METHOD`.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Request(&'a str),
    Response(&'a str),
    Stdin,
}

pub struct Schema {
    pub recovered: DescriptorPool,
    pub own: DescriptorPool,
}

impl Schema {
    /// Builds the schema. `recovered` is what [`recover`] gave, or empty. A file that does not fit
    /// the rest is left out, with those that need it.
    pub fn new(recovered: &[u8]) -> Self {
        // prost-reflect builds this at first need and keeps it. In the midst of our own pool, it
        // would keep that memory from going back to the system.
        DescriptorPool::global();
        // It panics on descriptors of a kind that it does not know.
        let pool = |bytes| catch_unwind(|| pool(bytes)).unwrap_or_default();
        Self { own: pool(OWN), recovered: pool(recovered) }
    }

    /// `None` if `bytes` are no protobuf.
    pub fn decode(&self, subject: Subject, bytes: &[u8]) -> Option<Decoded> {
        let mut known = [&self.recovered, &self.own].into_iter().filter_map(|p| find(p, subject));
        known.find_map(|kind| decode::by_name(kind, bytes)).or_else(|| decode::by_number(bytes))
    }
}

fn pool(mut bytes: &[u8]) -> DescriptorPool {
    let mut pool = DescriptorPool::new();
    for file in FileDescriptorSet::decode(&mut bytes).unwrap_or_default().file {
        let _ = pool.add_file_descriptor_proto(file);
    }
    pool
}

fn find(pool: &DescriptorPool, subject: Subject) -> Option<MessageDescriptor> {
    let method = |path: &str| {
        let mut parts = path.split('?').next()?.rsplit('/');
        let (name, service) = (parts.next()?, parts.next()?);
        pool.get_service_by_name(service)?.methods().find(|method| method.name() == name)
    };
    match subject {
        Subject::Request(path) => Some(method(path)?.input()),
        Subject::Response(path) => Some(method(path)?.output()),
        Subject::Stdin => pool.get_message_by_name(STDIN),
    }
}

/// Reads a server's program, without running it, and gives the descriptors of its services with
/// all that they import: an encoded `FileDescriptorSet`, imports first.
pub fn recover(program: impl Read) -> io::Result<Vec<u8>> {
    // Encoded, they take a tenth of the memory.
    let (mut files, mut roots) = (BTreeMap::new(), Vec::new());
    scan(program, |mut file| {
        simplify(&mut file);
        if file.package().starts_with(PACKAGES) && !file.service.is_empty() {
            roots.push(file.name().to_owned());
        }
        let (name, imports) = (file.name().to_owned(), file.dependency.clone());
        let encoded = FileDescriptorSet { file: vec![file] }.encode_to_vec();
        files.entry(name).or_insert((imports, encoded));
    })?;
    let mut set = Vec::new();
    for root in &roots {
        add(root, &mut files, &mut set);
    }
    Ok(set)
}

fn add(name: &str, files: &mut BTreeMap<String, (Vec<String>, Vec<u8>)>, set: &mut Vec<u8>) {
    if let Some((imports, encoded)) = files.remove(name) {
        for import in &imports {
            add(import, files, set);
        }
        set.extend(encoded);
    }
}

/// Keeps what decoding needs. prost-reflect knows no editions, which read as proto2 does.
fn simplify(file: &mut FileDescriptorProto) {
    if file.syntax() != "proto3" {
        file.syntax = Some("proto2".to_owned());
    }
    (file.options, file.source_code_info) = (None, None);
    file.extension.clear();
    let imports = 0..file.dependency.len() as i32;
    file.public_dependency.retain(|index| imports.contains(index));
    file.weak_dependency.clear();
    for message in &mut file.message_type {
        simplify_message(message);
    }
}

fn simplify_message(message: &mut DescriptorProto) {
    message.options.take_if(|options| !options.map_entry());
    message.extension.clear();
    for field in &mut message.field {
        field.options = None;
    }
    for nested in &mut message.nested_type {
        simplify_message(nested);
    }
}

#[cfg(test)]
mod tests {
    use prost_types::{MethodDescriptorProto, ServiceDescriptorProto};
    use serde_json::json;

    use super::*;

    const STARTED: &str = "/exa.extension_server_pb.ExtensionServerService/LanguageServerStarted";

    fn file(name: &str, import: Option<&str>, input: Option<&str>) -> Vec<u8> {
        let method = |input: &str| MethodDescriptorProto {
            name: Some("Call".into()),
            input_type: Some(input.into()),
            output_type: Some(input.into()),
            ..Default::default()
        };
        let service = |input| ServiceDescriptorProto {
            name: Some("Service".into()),
            method: vec![method(input)],
            ..Default::default()
        };
        let file = FileDescriptorProto {
            name: Some(format!("{name}.proto")),
            package: Some(format!("exa.{name}")),
            dependency: import.map(|import| format!("{import}.proto")).into_iter().collect(),
            message_type: vec![DescriptorProto { name: Some("M".into()), ..Default::default() }],
            service: input.map(service).into_iter().collect(),
            syntax: Some("editions".into()),
            ..Default::default()
        };
        file.encode_to_vec()
    }

    #[test]
    fn a_service_gets_its_imports_and_one_that_lacks_them_harms_no_other() {
        let program = [
            file("broken", Some("absent"), Some(".exa.absent.M")),
            file("root", Some("leaf"), Some(".exa.leaf.M")),
            file("leaf", None, None),
            file("unused", None, None),
        ];
        let schema = Schema::new(&recover(&program.concat()[..]).unwrap());
        let names: Vec<_> = schema.recovered.files().map(|file| file.name().to_owned()).collect();
        assert_eq!(names, ["leaf.proto", "root.proto"]);
        let decoded = schema.decode(Subject::Request("/base/exa.root.Service/Call?a=b/c"), b"");
        assert_eq!(decoded.unwrap().value, json!({"@type": "exa.leaf.M"}));
    }

    #[test]
    fn without_descriptors_our_own_names_serve_and_then_numbers() {
        let schema = Schema::new(b"\xffdamaged");
        let decode = |subject, bytes| schema.decode(subject, bytes).map(|decoded| decoded.value);
        assert_eq!(decode(Subject::Request(STARTED), b"\x10\x07").unwrap()["lspPort"], 7);
        assert_eq!(decode(Subject::Request(STARTED), b"\x12\x01a"), Some(json!({"2": "a"})));
        assert_eq!(
            decode(Subject::Response("/new.Service/Call"), b"\x10\x07"),
            Some(json!({"2": 7}))
        );
        assert_eq!(decode(Subject::Stdin, b"\x0a\x05cut"), None);
    }
}
