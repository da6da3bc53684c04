//! One file, read line by line as far as it has been written.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;
use perigee_base::{Code, Problem, Result};

use super::index::{Index, Span};
use super::live;
use super::record::{MARKER, MAX_LINE_BYTES};
use crate::Flaw;

const MAX_PAGE_BYTES: u64 = 16 << 20;
const MAX_FLAWS: usize = 100;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Either tool's page names it.
const SIGNATURES: [&str; 2] = ["perigee", "antigravity-trace"];

pub struct Source {
    pub path: PathBuf,
    pub index: Index,
    file: File,
    part: Part,
    /// Where the next line begins, and how many came before it.
    offset: u64,
    lines: u64,
    flaws: Vec<Flaw>,
    /// What is wrong with the end, for as long as nothing is added to it.
    cut: Option<Flaw>,
}

#[derive(Clone, Copy)]
enum Part {
    Page { ended: bool, signed: bool },
    Records { in_page: bool },
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Problem::io("read", path, &error);
        // Opening a pipe would wait for ever.
        if !fs::metadata(path).map_err(unreadable)?.is_file() {
            return Err(no_trace(path, "It is not a regular file."));
        }
        let file = File::open(path).map_err(unreadable)?;
        let mut start = Vec::new();
        (&file).take(4096).read_to_end(&mut start).map_err(unreadable)?;
        let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&start);
        let part = match text.trim_ascii_start().first() {
            Some(b'<') => Part::Page { ended: false, signed: false },
            Some(b'{') => Part::Records { in_page: false },
            Some(_) => return Err(no_trace(path, "It is neither HTML nor JSON lines in UTF-8.")),
            None => return Err(no_trace(path, "It is empty.")),
        };
        let mut source = Self {
            path: path.to_owned(),
            index: Index::new(path),
            file,
            part,
            offset: (start.len() - text.len()) as u64,
            lines: 0,
            flaws: Vec::new(),
            cut: None,
        };
        source.read_on().map_err(unreadable)?;
        source.why_no_trace().map_or(Ok(source), |why| Err(no_trace(path, &why)))
    }

    fn why_no_trace(&self) -> Option<String> {
        match self.part {
            Part::Page { ended, signed } => ((ended && !signed) || self.offset > MAX_PAGE_BYTES)
                .then(|| format!("No line `{MARKER}` begins its records.")),
            Part::Records { in_page } => {
                let flaw = self.flaws.first().or(self.cut.as_ref().filter(|_| !in_page))?;
                let why = format!("Line {}: {}", flaw.line?, flaw.message);
                (self.index.entries.is_empty() && !self.index.too_new).then_some(why)
            }
        }
    }

    /// Reads what was added since the last time, and says whether that changed anything.
    pub fn read_on(&mut self) -> io::Result<bool> {
        let before = (self.offset, self.cut.take());
        let mut reader = BufReader::with_capacity(256 << 10, self.file.try_clone()?);
        reader.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        while !self.is_hopeless() {
            line.clear();
            let mut length =
                (&mut reader).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)?;
            let is_whole = line.ends_with(b"\n");
            if length == MAX_LINE_BYTES && !is_whole {
                length += reader.skip_until(b'\n')?;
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
            self.offset += length as u64;
        }
        if matches!(self.part, Part::Page { .. }) && !self.is_live() {
            self.cut = Some(self.flaw(None, "It was cut off before its first call.".into()));
        }
        Ok(before != (self.offset, self.cut.clone()))
    }

    /// Whether enough has been seen of a file that is no trace.
    fn is_hopeless(&self) -> bool {
        match self.part {
            Part::Page { .. } => self.offset > MAX_PAGE_BYTES,
            Part::Records { .. } => self.index.entries.is_empty() && self.flaws.len() > MAX_FLAWS,
        }
    }

    /// `false` if the line is to be read again when more of it is there.
    fn take(&mut self, line: &[u8], is_whole: bool) -> bool {
        let (text, number) = (line.trim_ascii(), self.lines + 1);
        match self.part {
            Part::Page { .. } if line.trim_ascii_end() == MARKER.as_bytes() => {
                self.part = Part::Records { in_page: true };
            }
            Part::Page { ended, signed } => {
                let text = text.to_ascii_lowercase();
                let has = |word: &str| memmem::find(&text, word.as_bytes()).is_some();
                let signed = signed || SIGNATURES.into_iter().any(has);
                self.part = Part::Page { ended: ended || has("</html>"), signed };
                return is_whole;
            }
            // An editor or a browser closes the comment when it saves the page.
            Part::Records { .. } if text.is_empty() || text == b"-->" => {}
            Part::Records { in_page } => match self.index.add(line, self.offset, number, in_page) {
                Ok(()) => {}
                Err(message) if is_whole => {
                    self.note(number, message);
                    self.index.note_damage();
                }
                Err(message) => {
                    let is_object =
                        text.starts_with(b"{") && in_page || !self.index.entries.is_empty();
                    let message = if is_object {
                        "The file ends in the middle of this call.".into()
                    } else {
                        message
                    };
                    self.cut = (!self.is_live()).then(|| self.flaw(Some(number), message));
                    return false;
                }
            },
        }
        true
    }

    pub fn is_live(&self) -> bool {
        live::is_held(&self.file, &self.path)
    }

    pub fn flaw(&self, line: Option<u64>, message: String) -> Flaw {
        Flaw { file: self.path.display().to_string(), line, message }
    }

    pub fn note(&mut self, line: u64, message: String) {
        let flaw = match self.flaws.len() {
            ..MAX_FLAWS => self.flaw(Some(line), message),
            MAX_FLAWS => self.flaw(None, "More lines are flawed than are listed.".into()),
            _ => return,
        };
        if !self.flaws.contains(&flaw) {
            self.flaws.push(flaw);
        }
    }

    pub fn flaws(&self) -> impl Iterator<Item = &Flaw> {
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
