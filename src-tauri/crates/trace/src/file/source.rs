//! One file, read line by line as far as it has been written.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::mem;
use std::path::{Path, PathBuf};

use perigee_base::{Code, Problem, Result};

use super::ending::Ending;
use super::entry::Span;
use super::index::Index;
use super::line::Line;
use super::live;
use super::record::{MARKER, MAX_LINE_BYTES, MAX_PAGE_BYTES};
use super::start::Start;
use crate::{CallOverview, UnreadablePart};

const MAX_FLAWS: usize = 100;

pub struct Source {
    pub path: PathBuf,
    pub index: Index,
    file: File,
    start: Start,
    /// Whether the records have yet to begin.
    in_page: bool,
    /// Where the next line begins, and how many came before it.
    pub offset: u64,
    lines: u64,
    flaws: Vec<UnreadablePart>,
    /// How many there were after the last reading. Expanding a call may find more.
    flaws_read: usize,
    /// What is wrong with the end, for as long as nothing is added to it.
    cut: Option<UnreadablePart>,
    /// The line that says how the recording ended, until it has ended. Older files have none.
    ending: Option<Span>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Problem::io("read", path, &error);
        // Opening a pipe would wait for ever.
        if !fs::metadata(path).map_err(unreadable)?.is_file() {
            return Err(no_trace(path, "It is not a regular file."));
        }
        let file = File::open(path).map_err(unreadable)?;
        let start = Start::read(&file).map_err(unreadable)?.map_err(|why| no_trace(path, why))?;
        let mut source = Self {
            path: path.to_owned(),
            index: Index::new(path),
            file,
            start,
            in_page: start.has_page,
            offset: start.offset,
            lines: 0,
            flaws: Vec::new(),
            flaws_read: 0,
            cut: None,
            ending: None,
        };
        source.read_on().map_err(unreadable)?;
        source.why_no_trace().map_or(Ok(source), |why| Err(no_trace(path, &why)))
    }

    fn why_no_trace(&self) -> Option<String> {
        if self.in_page {
            let is_cut = self.start.is_signed && !self.is_hopeless();
            return (!is_cut).then(|| format!("No line `{MARKER}` begins its records."));
        }
        let first = self.flaws().find_map(|it| Some(format!("Line {}: {}", it.line?, it.message)));
        (!self.is_trace()).then(|| first.unwrap_or_else(|| "It has no calls.".into()))
    }

    fn is_trace(&self) -> bool {
        self.start.is_signed || self.index.too_new || !self.index.entries.is_empty()
    }

    /// Reads what was added since the last time, and says whether the calls or flaws changed.
    pub fn read_on(&mut self) -> io::Result<bool> {
        let before = (self.offset, self.cut.take());
        // Asked first, since a recorder may add its last calls and end while we read.
        let has_ended = !self.is_live();
        let mut reader = BufReader::with_capacity(256 << 10, self.file.try_clone()?);
        reader.seek(SeekFrom::Start(self.offset))?;
        let (mut line, end) = (Vec::new(), self.start.line_end);
        while !self.is_hopeless() {
            let (read, length) = Line::read(&mut reader, end, &mut line)?;
            let is_whole = read == Line::Whole;
            if read == Line::TooLong {
                self.note(
                    self.lines + 1,
                    format!("It is longer than {} MiB.", MAX_LINE_BYTES >> 20),
                );
                self.index.note_damage();
                self.lines += 1;
            } else if length > 0 && self.take(&line, is_whole) {
                self.lines += u64::from(is_whole);
            } else {
                break;
            }
            self.offset += length;
        }
        if self.in_page && !self.is_live() {
            self.cut = Some(self.flaw(None, "It was cut off before its first call.".into()));
        }
        let gap = if has_ended && !self.in_page { self.take_gap_at_end() } else { None };
        let has_new_gap = gap.is_some();
        if let Some(gap) = gap {
            self.index.add_gap(gap, self.lines + 1);
        }
        let flaws_before = mem::replace(&mut self.flaws_read, self.flaws.len());
        let has_moved = before != (self.offset, self.cut.clone());
        Ok(has_moved || has_new_gap || flaws_before < self.flaws_read)
    }

    /// Reads the ending again, since the recorder overwrites it. Gives the gap only once.
    fn take_gap_at_end(&mut self) -> Option<CallOverview> {
        let span = self.ending.take()?;
        Ending::parse(self.text(span).ok()?.as_bytes())?.gap()
    }

    /// Whether enough has been seen of a file that is no trace.
    fn is_hopeless(&self) -> bool {
        if self.in_page {
            self.offset > MAX_PAGE_BYTES
        } else {
            !self.is_trace() && self.flaws.len() > MAX_FLAWS
        }
    }

    /// `false` if the line is to be read again when more of it is there.
    fn take(&mut self, line: &[u8], is_whole: bool) -> bool {
        if self.in_page {
            // The ending's line begins as the marker does, so a part of a line proves nothing.
            if !is_whole {
                return false;
            }
            if Ending::parse(line).is_some() {
                self.ending = Some(Span { offset: self.offset, length: line.len() });
            }
            self.in_page = line.trim_ascii_end() != MARKER.as_bytes();
            return true;
        }
        // An editor or a browser closes the comment when it saves the page.
        if matches!(line.trim_ascii(), b"" | b"-->") {
            return true;
        }
        let number = self.lines + 1;
        match self.index.add(line, self.offset, number, self.start.has_page) {
            Ok(()) => {}
            Err(message) if is_whole => {
                self.note(number, message);
                self.index.note_damage();
            }
            Err(message) => {
                let message = if self.is_trace() {
                    "The file ends in the middle of this call.".into()
                } else {
                    message
                };
                self.cut = (!self.is_live()).then(|| self.flaw(Some(number), message));
                return false;
            }
        }
        true
    }

    pub fn is_live(&self) -> bool {
        live::is_held(&self.file, &self.path)
    }

    pub fn flaw(&self, line: Option<u64>, message: String) -> UnreadablePart {
        UnreadablePart { file: self.path.display().to_string(), line, message }
    }

    pub fn note(&mut self, line: u64, message: String) {
        let flaw = match self.flaws.len() {
            ..MAX_FLAWS => self.flaw(Some(line), message),
            MAX_FLAWS => self.flaw(None, "More lines are damaged than are listed here.".into()),
            _ => return,
        };
        if !self.flaws.contains(&flaw) {
            self.flaws.push(flaw);
        }
    }

    pub fn flaws(&self) -> impl Iterator<Item = &UnreadablePart> {
        self.flaws.iter().chain(&self.cut)
    }

    pub fn text(&self, span: Span) -> Result<String> {
        let mut bytes = vec![0; span.length];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(span.offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .and_then(|()| String::from_utf8(bytes).map_err(io::Error::other))
            .map_err(|error| Problem::io("read", &self.path, &error))
    }
}

fn no_trace(path: &Path, why: &str) -> Problem {
    Problem::new(
        Code::NotATrace,
        format!("{} is not a trace. {why}", path.display()),
        "Choose a file that Perigee or antigravity-trace wrote. `perigee trace list` shows yours.",
    )
}
