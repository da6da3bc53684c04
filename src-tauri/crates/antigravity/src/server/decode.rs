//! From protobuf to JSON, without credentials.
//!
//! Bytes are never shown as hex or base64, where no one could find a secret in them: they are
//! text, a message, or left out.

pub use perigee_base::redact::MASK;
use prost_reflect::{
    DynamicMessage, Kind, MapKey, MessageDescriptor, ReflectMessage, Value as Reflected,
};
use serde_json::{Map, Value};

use super::is_secret;
use super::wire::{self, Raw};

/// Each level is up to two in JSON, of which readers take 128.
const DEEPEST: usize = 48;
const TOO_DEEP: &str = "[left out: nested too deeply]";
const SHORTEST_TOKEN: usize = 16;

#[derive(Debug, PartialEq)]
pub struct Decoded {
    pub value: Value,
    /// What stood under a secret's name, and may turn up elsewhere.
    pub secrets: Vec<String>,
}

impl Decoded {
    /// Masks the secrets in a message. For a message that came as JSON, where the same names are
    /// secret as in protobuf.
    pub fn of_json(mut value: Value) -> Self {
        let mut decoder = Decoder::default();
        decoder.mask_by_key(&mut value);
        Self { value, secrets: decoder.secrets }
    }
}

pub(super) fn by_name(kind: MessageDescriptor, bytes: &[u8]) -> Option<Decoded> {
    let mut decoder = Decoder::default();
    let mut fields = Map::from_iter([("@type".to_owned(), kind.full_name().into())]);
    fields.extend(decoder.named(&DynamicMessage::decode(kind, bytes).ok()?, 0));
    Some(Decoded { value: fields.into(), secrets: decoder.secrets })
}

pub(super) fn by_number(bytes: &[u8]) -> Option<Decoded> {
    let value = wire::is_message(bytes).then(|| numbered(bytes, 0))?.into();
    Some(Decoded { value, secrets: Vec::new() })
}

#[derive(Default)]
struct Decoder {
    secrets: Vec<String>,
}

impl Decoder {
    fn named(&mut self, message: &DynamicMessage, depth: usize) -> Map<String, Value> {
        let mut fields = Map::new();
        for (field, value) in message.fields() {
            let value = self.value(field.name(), value, &field.kind(), depth);
            fields.insert(field.json_name().to_owned(), value);
        }
        let mut unknown = Vec::new();
        for field in message.unknown_fields() {
            field.encode(&mut unknown);
        }
        fields.extend(numbered(&unknown, depth));
        fields
    }

    /// As in protobuf's own JSON, but 64-bit integers are text only when they must be.
    fn value(&mut self, name: &str, value: &Reflected, kind: &Kind, depth: usize) -> Value {
        match value {
            Reflected::String(text) if is_secret(name) => self.mask(text.as_bytes()),
            Reflected::Bytes(bytes) if is_secret(name) => self.mask(bytes),
            Reflected::String(text) => text.as_str().into(),
            Reflected::Bytes(bytes) => {
                as_text(bytes).map_or_else(|| blob(bytes, depth), Into::into)
            }
            Reflected::Bool(value) => (*value).into(),
            Reflected::I32(number) => (*number).into(),
            Reflected::U32(number) => (*number).into(),
            Reflected::I64(number) => integer(*number),
            Reflected::U64(number) => integer(*number),
            Reflected::F32(number) => (*number).into(),
            Reflected::F64(number) => (*number).into(),
            Reflected::EnumNumber(number) => {
                let known = kind.as_enum().and_then(|values| values.get_value(*number));
                known.map_or((*number).into(), |known| known.name().into())
            }
            Reflected::List(items) => {
                items.iter().map(|item| self.value(name, item, kind, depth)).collect()
            }
            Reflected::Map(entries) => {
                let entry = kind.as_message().map(|entry| entry.map_entry_value_field().kind());
                let kind = entry.as_ref().unwrap_or(kind);
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|(key, _)| *key);
                let entries = entries.into_iter().map(|(key, value)| {
                    let key = key_text(key);
                    let value =
                        self.value(if is_secret(name) { name } else { &key }, value, kind, depth);
                    (key, value)
                });
                entries.collect::<Map<_, _>>().into()
            }
            Reflected::Message(_) if depth >= DEEPEST => TOO_DEEP.into(),
            Reflected::Message(message) => {
                let mut value =
                    timestamp(message).unwrap_or_else(|| self.named(message, depth + 1).into());
                if is_secret(name) {
                    self.mask_within(&mut value);
                }
                value
            }
        }
    }

    fn mask(&mut self, secret: &[u8]) -> Value {
        self.secrets.extend(str::from_utf8(secret).ok().filter(|s| *s != MASK).map(str::to_owned));
        MASK.into()
    }

    /// An object under a secret's name is a schema, or has named fields itself.
    fn mask_by_key(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.mask_by_key(item);
                }
            }
            Value::Object(fields) => {
                for (key, item) in fields {
                    if is_secret(key) && !item.is_object() {
                        self.mask_within(item)
                    } else {
                        self.mask_by_key(item)
                    }
                }
            }
            _ => {}
        }
    }

    fn mask_within(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *value = self.mask(text.as_bytes()),
            Value::Array(items) => {
                for item in items {
                    self.mask_within(item);
                }
            }
            Value::Object(fields) => {
                for item in fields.values_mut() {
                    self.mask_within(item);
                }
            }
            _ => {}
        }
    }
}

/// A field that comes several times has an array.
fn numbered(message: &[u8], depth: usize) -> Map<String, Value> {
    let mut fields = Map::new();
    for field in wire::walk(message) {
        let value = match field.value {
            Raw::Varint(number) | Raw::Fixed(number) => integer(number),
            Raw::Bytes(bytes) => as_text(bytes)
                .map_or_else(|| blob(bytes, depth), |text| without_tokens(text).into()),
        };
        match fields.entry(field.number.to_string()).or_insert(Value::Null) {
            first @ Value::Null => *first = value,
            Value::Array(items) => items.push(value),
            first => *first = vec![first.take(), value].into(),
        }
    }
    fields
}

fn blob(bytes: &[u8], depth: usize) -> Value {
    if !wire::is_message(bytes) {
        return format!("[left out: {} bytes]", bytes.len()).into();
    }
    if depth < DEEPEST { numbered(bytes, depth + 1).into() } else { TOO_DEEP.into() }
}

/// A message's first tag often reads as a line break, and its length as a letter.
fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_plain = |byte: &u8| !byte.is_ascii_control() || b"\t\n\r\x1b".contains(byte);
    let is_message = || bytes.starts_with(b"\n") && wire::is_message(bytes);
    let text = str::from_utf8(bytes).ok()?;
    (bytes.iter().all(is_plain) && !is_message()).then_some(text)
}

/// With no name to go by, whatever looks like a token may be one.
fn without_tokens(text: &str) -> String {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "_-+=".contains(c);
    let pieces = text.split_inclusive(|c| !is_inside(c)).flat_map(|piece| {
        let word = piece.trim_end_matches(|c| !is_inside(c));
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let is_token = word.len() >= SHORTEST_TOKEN && digits >= 2;
        [if is_token { MASK } else { word }, &piece[word.len()..]]
    });
    pieces.collect()
}

fn integer<N: Copy + Into<i128> + Into<Value> + ToString>(number: N) -> Value {
    let exact_in_javascript = Into::<i128>::into(number).unsigned_abs() < 1 << 53;
    if exact_in_javascript { number.into() } else { number.to_string().into() }
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::String(key) => key.clone(),
        MapKey::Bool(key) => key.to_string(),
        MapKey::I32(key) => key.to_string(),
        MapKey::I64(key) => key.to_string(),
        MapKey::U32(key) => key.to_string(),
        MapKey::U64(key) => key.to_string(),
    }
}

fn timestamp(message: &DynamicMessage) -> Option<Value> {
    let is_time = message.descriptor().full_name() == "google.protobuf.Timestamp";
    let time: prost_types::Timestamp = is_time.then(|| message.transcode_to())?.ok()?;
    Some(jiff::Timestamp::new(time.seconds, time.nanos).ok()?.to_string().into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use prost_reflect::DescriptorPool;
    use serde_json::json;

    use super::*;
    use crate::server::{Schema, Subject};

    fn field(number: u32, bytes: impl AsRef<[u8]>) -> Vec<u8> {
        let mut field = Vec::new();
        prost::encoding::bytes::encode(number, &bytes.as_ref().to_vec(), &mut field);
        field
    }

    fn well_known(name: &str, bytes: &[u8]) -> Decoded {
        let name = format!("google.protobuf.{name}");
        by_name(DescriptorPool::global().get_message_by_name(&name).unwrap(), bytes).unwrap()
    }

    #[test]
    fn a_secret_is_masked_and_handed_over_and_unknown_fields_keep_their_numbers() {
        let message = [field(1, "antigravity"), field(3, "key"), field(99, "new")].concat();
        let decoded = Schema::new(&[]).decode(Subject::Stdin, &message).unwrap();
        let kind = "exa.codeium_common_pb.Metadata";
        let value = json!({"@type": kind, "ideName": "antigravity", "apiKey": MASK, "99": "new"});
        assert_eq!(decoded, Decoded { value, secrets: vec!["key".to_owned()] });
    }

    #[test]
    fn a_maps_keys_are_names_too() {
        let entry = |key, text| field(1, [field(1, key), field(2, field(3, text))].concat());
        let null = field(1, [field(1, "none"), field(2, b"\x08\x00")].concat());
        let decoded =
            well_known("Struct", &[entry("NPM_TOKEN", "a"), entry("HOME", "b"), null].concat());
        let fields = json!({
            "HOME": {"stringValue": "b"},
            "NPM_TOKEN": {"stringValue": MASK},
            "none": {"nullValue": "NULL_VALUE"},
        });
        assert_eq!((&decoded.value["fields"], decoded.secrets), (&fields, vec!["a".to_owned()]));
    }

    #[test]
    fn bytes_are_text_a_message_or_left_out() {
        let value = |bytes: &[u8]| well_known("BytesValue", &field(1, bytes)).value["value"].take();
        assert_eq!(value("é\n".as_bytes()), "é\n");
        assert_eq!(value(&field(1, "x".repeat(40))), json!({"1": "x".repeat(40)}));
        assert_eq!(value(b"\xff\xfesecret"), "[left out: 8 bytes]");
    }

    #[test]
    fn by_number_repeats_are_arrays_and_what_looks_like_a_token_goes() {
        let text = "see file:///src/some_long_module_name.rs, id é0f8fad5b-d9cb-469f-a165.";
        let large = b"\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01".to_vec();
        let message = [field(1, "a"), field(1, b"\x08\x07"), field(1, ""), field(2, text), large];
        let clean = "see file:///src/some_long_module_name.rs, id é[REDACTED].";
        let expected = json!({"1": ["a", {"1": 7}, ""], "2": clean, "3": u64::MAX.to_string()});
        assert_eq!(by_number(&message.concat()).unwrap().value, expected);
    }

    #[test]
    fn any_nesting_gives_json_that_reads_back() {
        let nested =
            (0..5000).fold(Vec::new(), |inner, _| [field(2, ""), field(2, inner)].concat());
        let text = by_number(&nested).unwrap().value.to_string();
        assert!(text.contains(TOO_DEEP) && serde_json::from_str::<Value>(&text).is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_token_with_no_name_never_shows(before: Vec<u8>, after: Vec<u8>, depth in 1..4) {
            let bytes = [&before[..], b"Qm4xT9vLr2Zk8WcN5hYd", &after].concat();
            let message = (0..depth).fold(bytes, |inner, _| field(1, inner));
            prop_assert!(!by_number(&message).unwrap().value.to_string().contains("T9vLr2Zk8W"));
        }
    }
}
