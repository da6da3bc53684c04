//! Protobuf with no schema: a message as the fields that it is made of.

use prost::encoding::{WireType, decode_key, decode_varint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    pub number: u32,
    pub value: Raw<'a>,
    /// The field as it was written, with its tag.
    pub whole: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raw<'a> {
    Varint(u64),
    Fixed(u64),
    Bytes(&'a [u8]),
}

/// The field at the start of `bytes`. Groups, which Antigravity does not use, count as damage.
pub fn first(bytes: &[u8]) -> Option<Field<'_>> {
    let mut rest = bytes;
    let (number, kind) = decode_key(&mut rest).ok()?;
    let mut fixed = |length| {
        let digits = rest.split_off(..length)?.iter().rev();
        Some(Raw::Fixed(digits.fold(0, |sum, digit| sum << 8 | u64::from(*digit))))
    };
    let value = match kind {
        WireType::ThirtyTwoBit => fixed(4)?,
        WireType::SixtyFourBit => fixed(8)?,
        WireType::Varint => Raw::Varint(decode_varint(&mut rest).ok()?),
        WireType::LengthDelimited => {
            let length = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
            Raw::Bytes(rest.split_off(..length)?)
        }
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some(Field { number, value, whole: &bytes[..bytes.len() - rest.len()] })
}

/// The fields from the start, for as long as there are any.
pub fn walk(mut bytes: &[u8]) -> impl Iterator<Item = Field<'_>> {
    std::iter::from_fn(move || first(bytes).inspect(|field| bytes = &bytes[field.whole.len()..]))
}

/// Whether `bytes` are whole fields and nothing else.
pub fn is_message(bytes: &[u8]) -> bool {
    walk(bytes).map(|field| field.whole.len()).sum::<usize>() == bytes.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use prost::encoding::{bytes, fixed32, fixed64, uint64};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_prost_writes_reads_back_and_no_cut_field_does(
            fields in prop::collection::vec((1..1u32 << 29, 0..4, any::<u64>(), any::<Vec<u8>>()), 1..8),
        ) {
            let (mut message, mut expected) = (Vec::new(), Vec::new());
            for (number, kind, value, blob) in &fields {
                let (out, low) = (&mut message, *value as u32);
                let (raw, ()) = match kind {
                    0 => (Raw::Varint(*value), uint64::encode(*number, value, out)),
                    1 => (Raw::Fixed(*value), fixed64::encode(*number, value, out)),
                    2 => (Raw::Fixed(low.into()), fixed32::encode(*number, &low, out)),
                    _ => (Raw::Bytes(blob), bytes::encode(*number, blob, out)),
                };
                expected.push((*number, raw));
            }
            let read: Vec<_> = walk(&message).map(|field| (field.number, field.value)).collect();
            prop_assert_eq!(read, expected);
            prop_assert!(is_message(&message) && !is_message(&message[..message.len() - 1]));
        }

        #[test]
        fn the_fields_of_any_bytes_are_a_prefix_of_them(bytes: Vec<u8>) {
            let walked: Vec<u8> = walk(&bytes).flat_map(|field| field.whole.to_vec()).collect();
            prop_assert!(bytes.starts_with(&walked));
        }
    }
}
