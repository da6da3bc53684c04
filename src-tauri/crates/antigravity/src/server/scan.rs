//! Finds the protobuf descriptors in a Go program, which holds them uncompressed.

use std::io::{self, Read};

use memchr::memmem;
use prost::Message;
use prost_types::FileDescriptorProto;

use super::wire;

/// Several times the largest descriptor seen. Twice this much of the program is in memory.
const LARGEST: usize = 1 << 20;

const SUFFIX: &[u8] = b".proto";
/// Its length fits one byte.
const LONGEST_NAME: usize = 127;
/// The tag of a descriptor's first field, the file's name.
const NAME_TAG: u8 = 0x0a;
/// Imports, messages, enums, services, extensions, public imports and weak ones.
const REPEATED: [u32; 7] = [3, 4, 5, 6, 7, 10, 11];
const LAST_FIELD: u32 = 15;

pub fn scan(program: impl Read, found: impl FnMut(FileDescriptorProto)) -> io::Result<()> {
    scan_in_steps(program, LARGEST, found)
}

/// Each round looks for those that start in the first half of a window of two steps.
fn scan_in_steps(
    mut program: impl Read,
    step: usize,
    mut found: impl FnMut(FileDescriptorProto),
) -> io::Result<()> {
    let mut window = Vec::with_capacity(2 * step);
    loop {
        let room = 2 * step - window.len();
        program.by_ref().take(room as u64).read_to_end(&mut window)?;
        if window.is_empty() {
            return Ok(());
        }
        let searched = &window[..window.len().min(step + 2 + LONGEST_NAME)];
        for at in memmem::find_iter(searched, SUFFIX) {
            if let Some(start) = start_of(&window[..at + SUFFIX.len()])
                && start < step
                && let Some(file) = descriptor(&window[start..])
            {
                found(file);
            }
        }
        window.drain(..step.min(window.len()));
    }
}

/// Where the field begins whose value, a path, ends with `bytes`.
fn start_of(bytes: &[u8]) -> Option<usize> {
    let printable = bytes.iter().rev().take(LONGEST_NAME).take_while(|b| b.is_ascii_graphic());
    (SUFFIX.len()..=printable.count()).find_map(|length| {
        let start = bytes.len().checked_sub(length + 2)?;
        (bytes[start..start + 2] == [NAME_TAG, length as u8]).then_some(start)
    })
}

/// Nothing marks a descriptor's end, but its fields come in order. Without that rule it would
/// swallow the first bytes of its neighbour.
fn descriptor(bytes: &[u8]) -> Option<FileDescriptorProto> {
    let (mut file, mut last) = (FileDescriptorProto::default(), 0);
    for field in wire::walk(bytes) {
        let in_order = field.number > last || (field.number == last && REPEATED.contains(&last));
        if !in_order || field.number > LAST_FIELD || file.merge(field.whole).is_err() {
            break;
        }
        last = field.number;
    }
    let is_empty = file.message_type.is_empty()
        && file.enum_type.is_empty()
        && file.service.is_empty()
        && file.extension.is_empty();
    (!is_empty).then_some(file)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use prost_types::DescriptorProto;

    use super::*;

    fn file(name: &str) -> FileDescriptorProto {
        FileDescriptorProto {
            name: Some(format!("{name}.proto")),
            dependency: vec!["other.proto".to_owned()],
            message_type: vec![DescriptorProto { name: Some("M".into()), ..Default::default() }],
            syntax: Some("proto3".to_owned()),
            ..Default::default()
        }
    }

    fn found(program: &[u8], step: usize) -> Vec<FileDescriptorProto> {
        let mut files = Vec::new();
        scan_in_steps(program, step, |file| files.push(file)).unwrap();
        files
    }

    #[test]
    fn a_neighbour_that_reads_as_a_field_is_not_swallowed() {
        let program = [&file("a").encode_to_vec()[..], b"P\x07"].concat();
        assert_eq!(found(&program, LARGEST), [file("a")]);
    }

    #[test]
    fn a_mere_mention_of_a_file_is_no_descriptor() {
        assert_eq!(found(b".proto\x0a\x07a.proto and more", LARGEST), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_is_found_once_wherever_the_window_is_cut(
            parts in prop::collection::vec(("[a-z/]{1,121}", any::<Vec<u8>>()), 0..12),
            step in 160..400usize,
        ) {
            let mut program = Vec::new();
            for (name, noise) in &parts {
                if !noise.is_empty() {
                    program.extend([0].iter().chain(noise));
                }
                program.extend(file(name).encode_to_vec());
            }
            let expected: Vec<_> = parts.iter().map(|(name, _)| file(name)).collect();
            prop_assert_eq!(found(&program, step), expected);
        }

        #[test]
        fn damage_anywhere_spares_the_next_descriptor(at in 0..30usize, byte: u8, cut in 0..30usize) {
            let mut program = file("abc").encode_to_vec();
            program[at] = byte;
            program.truncate(program.len() - cut);
            program.extend(file("next").encode_to_vec());
            prop_assert!(found(&program, LARGEST).contains(&file("next")));
        }
    }
}
