//! When Windows last changed a file in any way.
//!
//! Unlike the time of writing, this moves on when a program sets a file's times back. A file system
//! such as FAT does not keep it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::mem::offset_of;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use jiff::Timestamp;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_FULL_DIR_INFO,
    FILE_INFO_BY_HANDLE_CLASS, FILE_READ_ATTRIBUTES, FileBasicInfo, FileFullDirectoryInfo,
    GetFileInformationByHandleEx,
};

/// Windows counts in steps of 100 ns from the year 1601.
const STEPS_BEFORE_1970: i128 = 116_444_736_000_000_000;
const LISTING_BYTES: usize = 32 << 10;

/// Windows writes only to an address that suits its structures.
#[repr(align(8))]
struct Answer<const BYTES: usize>([u8; BYTES]);

/// That of a file or folder, or of a link itself.
pub fn of(path: &Path) -> Option<Timestamp> {
    let file = OpenOptions::new()
        .access_mode(FILE_READ_ATTRIBUTES)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path);
    let answer = ask::<{ size_of::<FILE_BASIC_INFO>() }>(&file.ok()?, FileBasicInfo)?;
    time_at(&answer.0, offset_of!(FILE_BASIC_INFO, ChangeTime))
}

/// Those of all that is in a folder, by name. This opens no file, which would be far slower.
pub fn in_folder(path: &Path) -> HashMap<OsString, Timestamp> {
    let mut times = HashMap::new();
    let folder = OpenOptions::new().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path);
    let Ok(folder) = folder else { return times };
    while let Some(answer) = ask::<LISTING_BYTES>(&folder, FileFullDirectoryInfo) {
        let entries = std::iter::successors(Some(&answer.0[..]), |entry| entry_after(entry));
        times.extend(entries.filter_map(name_and_time));
    }
    times
}

fn ask<const BYTES: usize>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS) -> Option<Answer<BYTES>> {
    let mut answer = Answer([0; BYTES]);
    let (start, length) = (answer.0.as_mut_ptr().cast(), u32::try_from(BYTES).ok()?);
    // SAFETY: the file is open, and Windows writes at most `length` bytes, which `answer` has.
    let result =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), class, start, length) };
    (result != 0).then_some(answer)
}

fn entry_after(entry: &[u8]) -> Option<&[u8]> {
    let distance = length_at(entry, offset_of!(FILE_FULL_DIR_INFO, NextEntryOffset))?;
    if distance == 0 { None } else { entry.get(distance..) }
}

fn name_and_time(entry: &[u8]) -> Option<(OsString, Timestamp)> {
    let length = length_at(entry, offset_of!(FILE_FULL_DIR_INFO, FileNameLength))?;
    let name = entry.get(offset_of!(FILE_FULL_DIR_INFO, FileName)..)?.get(..length)?;
    let units: Vec<_> = name.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    Some((OsString::from_wide(&units), time_at(entry, offset_of!(FILE_FULL_DIR_INFO, ChangeTime))?))
}

fn length_at(bytes: &[u8], offset: usize) -> Option<usize> {
    u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?).try_into().ok()
}

fn time_at(bytes: &[u8], offset: usize) -> Option<Timestamp> {
    let steps = i64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
    if steps == 0 {
        return None;
    }
    Timestamp::from_nanosecond((i128::from(steps) - STEPS_BEFORE_1970) * 100).ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_too_large_for_one_answer_gives_each_files_own_time() {
        let folder = tempfile::tempdir().unwrap();
        let names: Vec<_> = (0..600).map(|number| format!("café 日本語 {number}.txt")).collect();
        for name in &names {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let times = in_folder(folder.path());
        for name in names {
            let time = of(&folder.path().join(&name)).unwrap();
            assert_eq!(times[&OsString::from(name)], time);
            assert!(Timestamp::now().duration_since(time).abs().as_hours() == 0, "{time}");
        }
    }

    #[test]
    fn what_is_missing_has_no_time() {
        let missing = tempfile::tempdir().unwrap().path().join("missing");
        assert_eq!((of(&missing), in_folder(&missing)), (None, HashMap::new()));
    }
}
