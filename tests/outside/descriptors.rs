//! Descriptors from the program of Google's real engine, which is built like the language server.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use perigee_antigravity::server::{MASK, Schema, Subject, is_opaque, recover};
use serde_json::{Value, json};

use crate::shared;

const SERVER: &str = "exa.language_server_pb.LanguageServerService";
const EXTENSION: &str = "exa.extension_server_pb.ExtensionServerService";

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let package = python("import google.antigravity as p; print(p.__path__[0], end='')");
    let package = PathBuf::from(String::from_utf8(package).unwrap());
    let program = format!("bin/localharness{}", std::env::consts::EXE_SUFFIX);
    Schema::new(&recover(File::open(package.join(program)).unwrap()).unwrap())
});

fn python(code: &str) -> Vec<u8> {
    let python = crate::installed("PERIGEE_ENGINE_PYTHON");
    let output = Command::new(python).args(["-c", code]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A message with `bytes` as its field 1.
fn wrapped(bytes: &[u8]) -> Vec<u8> {
    [
        &[
            0x0a,
            bytes.len() as u8 | 0x80,
            (bytes.len() >> 7) as u8 | 0x80,
            (bytes.len() >> 14) as u8,
        ],
        bytes,
    ]
    .concat()
}

#[test]
fn the_services_of_every_channel_are_recovered_whole() {
    let methods = |name| SCHEMA.recovered.get_service_by_name(name).expect(name).methods().len();
    assert_eq!([SERVER, EXTENSION].map(methods), [342, 53]);
    let others = ["exa.api_server_pb.ApiServerService", "exa.analytics_pb.AnalyticsService"];
    assert_eq!(others.map(methods), [114, 7]);
}

#[test]
fn our_own_messages_agree_with_the_real_ones() {
    assert_eq!(SCHEMA.own.all_messages().len(), 9);
    for own in SCHEMA.own.all_messages() {
        let real = SCHEMA
            .recovered
            .get_message_by_name(own.full_name())
            .unwrap_or_else(|| panic!("no {}", own.full_name()));
        for own in own.fields() {
            let real =
                real.get_field(own.number()).unwrap_or_else(|| panic!("no {}", own.full_name()));
            let shapes = [own, real].map(|field| {
                (field.name().to_owned(), format!("{:?}", field.kind()), field.is_list())
            });
            assert_eq!(shapes[0], shapes[1]);
        }
    }
    for own in SCHEMA.own.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
        let service = SCHEMA.recovered.get_service_by_name(own.parent_service().full_name());
        let real = service.unwrap().methods().find(|real| real.name() == own.name()).unwrap();
        let types =
            [own, real].map(|it| [it.input(), it.output()].map(|m| m.full_name().to_owned()));
        assert_eq!(types[0], types[1]);
    }
}

#[test]
fn the_calls_that_carry_credentials_are_known_as_opaque() {
    let service = SCHEMA.recovered.get_service_by_name(EXTENSION).unwrap();
    let names = service.methods().map(|method| method.name().to_owned());
    let opaque: Vec<_> = names.filter(|name| is_opaque(name)).collect();
    let sync = ["SubscribeToUnifiedStateSyncTopic", "PushUnifiedStateSyncUpdate"];
    assert_eq!(opaque, [["GetSecretValue", "StoreSecretValue"], sync].concat());
}

#[test]
fn a_secret_is_masked_by_its_real_name() {
    let path = format!("/{SERVER}/MigrateApiKey");
    let decoded = SCHEMA.decode(Subject::Response(&path), &wrapped(b"planted")).unwrap();
    let kind = "exa.language_server_pb.MigrateApiKeyResponse";
    assert_eq!(decoded.value, json!({"@type": kind, "session_token": MASK}));
}

#[test]
fn the_steps_of_a_real_conversation_are_read_by_name() {
    // Opening a database may write beside it.
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&copy, std::fs::read(shared("samples/engine/fix_failing_test.db")).unwrap())
        .unwrap();
    let database = rusqlite::Connection::open(&copy).unwrap();
    let mut query = database.prepare("SELECT step_payload FROM steps ORDER BY idx").unwrap();
    let steps = query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    let message: Vec<u8> = steps.flat_map(|step| wrapped(&step.unwrap())).collect();

    let path = format!("/{SERVER}/GetCascadeTrajectorySteps");
    let value = SCHEMA.decode(Subject::Response(&path), &message).unwrap().value;
    let steps = value["steps"].as_array().unwrap();
    assert_eq!(steps[0]["type"], "CORTEX_STEP_TYPE_USER_INPUT");
    assert!(steps[0]["metadata"]["createdAt"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    let command = steps.iter().find_map(|step| step.get("runCommand")).unwrap();
    assert_eq!(command["commandLine"], "sh test.sh");
    assert_eq!(numbered_fields(&value), 0, "{value:#}");
}

fn numbered_fields(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(numbered_fields).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, value)| usize::from(name.parse::<u32>().is_ok()) + numbered_fields(value))
            .sum(),
        _ => 0,
    }
}
