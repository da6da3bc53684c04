//! SQLite's write-ahead log, read as a plain file: <https://sqlite.org/fileformat.html#walformat>.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

const MAGIC: u32 = 0x377f_0682;
const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

/// The header of a write-ahead log. Its salts change whenever the log starts again from the top.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Header([u8; HEADER]);

pub struct Log {
    file: File,
    pub header: Header,
}

/// The end of a transaction in a log.
#[derive(Clone, Copy)]
pub struct Position {
    offset: u64,
    checksum: [u32; 2],
}

impl Log {
    /// `None` if there is no log, or none that SQLite would use.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Ok(None);
        }
        let mut header = Header([0; HEADER]);
        match File::open(path).and_then(|mut file| file.read_exact(&mut header.0).map(|()| file)) {
            Ok(file) => Ok(header.is_valid().then_some(Self { file, header })),
            Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub fn start(&self) -> Position {
        Position { offset: HEADER as u64, checksum: self.header.checksum() }
    }

    /// Writes the transactions after `from` into `database`, as a checkpoint would.
    pub fn replay(&mut self, from: Position, mut database: &File) -> io::Result<Position> {
        let page_size = u64::from(self.header.page_size());
        let mut frame = vec![0; FRAME_HEADER + page_size as usize];
        let (mut at, mut end, mut page_count) = (from, from, None);
        let (mut pending, mut committed) = (Vec::new(), BTreeMap::new());
        self.file.seek(SeekFrom::Start(at.offset))?;
        while self.next_frame(&mut frame, &mut at.checksum)? {
            pending.push((word(&frame, 0), at.offset + FRAME_HEADER as u64));
            at.offset += frame.len() as u64;
            // Only a transaction's last frame has the size of the database.
            if let pages @ 1.. = word(&frame, 4) {
                committed.extend(pending.drain(..));
                (end, page_count) = (at, Some(pages));
            }
        }
        let Some(page_count) = page_count else { return Ok(end) };
        for (&page, &offset) in committed.range(1..=page_count) {
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_exact(&mut frame[FRAME_HEADER..])?;
            database.seek(SeekFrom::Start(u64::from(page - 1) * page_size))?;
            database.write_all(&frame[FRAME_HEADER..])?;
        }
        database.set_len(u64::from(page_count) * page_size)?;
        Ok(end)
    }

    /// False at the end of the file, and at a frame that is left over or half written.
    fn next_frame(&mut self, frame: &mut [u8], checksum: &mut [u32; 2]) -> io::Result<bool> {
        match self.file.read_exact(frame) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(false),
            read => read?,
        }
        if frame[8..16] != self.header.0[16..24] {
            return Ok(false);
        }
        *checksum =
            self.header.sum(self.header.sum(*checksum, &frame[..8]), &frame[FRAME_HEADER..]);
        Ok(*checksum == [word(frame, 16), word(frame, 20)])
    }
}

impl Header {
    fn is_valid(&self) -> bool {
        word(&self.0, 0) & !1 == MAGIC
            && self.page_size().is_power_of_two()
            && (512..=65536).contains(&self.page_size())
            && self.sum([0, 0], &self.0[..24]) == self.checksum()
    }

    fn page_size(&self) -> u32 {
        word(&self.0, 8)
    }

    fn checksum(&self) -> [u32; 2] {
        [word(&self.0, 24), word(&self.0, 28)]
    }

    fn sum(&self, [mut a, mut b]: [u32; 2], bytes: &[u8]) -> [u32; 2] {
        let big_endian = word(&self.0, 0) & 1 == 1;
        for &pair in bytes.as_chunks::<8>().0 {
            let both = if big_endian {
                u64::from_be_bytes(pair).rotate_left(32)
            } else {
                u64::from_le_bytes(pair)
            };
            a = a.wrapping_add(both as u32).wrapping_add(b);
            b = b.wrapping_add((both >> 32) as u32).wrapping_add(a);
        }
        [a, b]
    }
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
