//! How each file looked when it was last read, so that only what has changed is read again. The
//! project's runs share it. It is only a cache: without it, all files are read.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use perigee_base::Result;

use super::model::{Name, text};
use super::{Snapshot, repository};

const FORMAT: &[u8] = b"perigee seen 1\n";

/// A stamp or digest that equals no other.
pub const UNSURE: u64 = 0;

#[derive(Debug, Default)]
pub struct Seen {
    /// It holds just the files of `folders`, as they were seen.
    pub snapshot: Option<Snapshot>,
    pub folders: HashMap<Name, SeenFolder>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeenFolder {
    /// Of its listing, if all of its files were taken and no rule had a say in that.
    pub digest: u64,
    pub permissions: u32,
    /// Most folders are as they were, so their files are not even decoded.
    encoded_files: Arc<[u8]>,
}

#[derive(Clone, Copy, Debug)]
pub struct SeenFile {
    pub stamp: u64,
    pub identity: u64,
}

impl SeenFolder {
    pub fn files(&self) -> BTreeMap<&[u8], SeenFile> {
        let mut reader = Reader(&self.encoded_files);
        let next = || {
            let name = reader.bytes()?;
            Some((name, SeenFile { stamp: reader.number()?, identity: reader.number()? }))
        };
        std::iter::from_fn(next).collect()
    }

    pub fn new(digest: u64, permissions: u32, files: &BTreeMap<&[u8], SeenFile>) -> Self {
        let mut encoded = Vec::new();
        for (name, file) in files {
            put_bytes(&mut encoded, name);
            encoded.extend_from_slice(&file.stamp.to_le_bytes());
            encoded.extend_from_slice(&file.identity.to_le_bytes());
        }
        Self { digest, permissions, encoded_files: encoded.into() }
    }

    /// Has a file count as new the next time.
    pub fn forget(&mut self, name: &[u8]) {
        let mut files = self.files();
        files.remove(name);
        *self = Self::new(UNSURE, self.permissions, &files);
    }
}

impl Seen {
    /// Reads how the files were last seen.
    ///
    /// Empty if the file is missing or damaged.
    pub fn load(path: &Path) -> Self {
        fs::read(path).ok().and_then(|bytes| Self::decode(&bytes)).unwrap_or_default()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes.strip_prefix(FORMAT)?);
        let snapshot = Some(Snapshot(text(reader.bytes()?)));
        let mut folders = HashMap::new();
        for _ in 0..reader.number()? {
            let (name, digest) = (reader.bytes()?.to_vec(), reader.number()?);
            let permissions = reader.number()?.try_into().ok()?;
            let encoded_files = reader.bytes()?.into();
            folders.insert(name, SeenFolder { digest, permissions, encoded_files });
        }
        Some(Self { snapshot, folders })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let Some(snapshot) = &self.snapshot else { return Ok(()) };
        let mut bytes = FORMAT.to_vec();
        put_bytes(&mut bytes, snapshot.0.as_bytes());
        bytes.extend_from_slice(&(self.folders.len() as u64).to_le_bytes());
        for (name, folder) in &self.folders {
            put_bytes(&mut bytes, name);
            bytes.extend_from_slice(&folder.digest.to_le_bytes());
            bytes.extend_from_slice(&u64::from(folder.permissions).to_le_bytes());
            put_bytes(&mut bytes, &folder.encoded_files);
        }
        repository::write(path, &bytes)
    }
}

fn put_bytes(output: &mut Vec<u8>, bytes: &[u8]) {
    output.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    output.extend_from_slice(bytes);
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u64> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*number))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let (bytes, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        self.0 = rest;
        Some(bytes)
    }
}
