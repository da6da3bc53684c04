//! What the start of a file says about how to read it.

use std::io::{self, BufReader, Read, Seek};

use memchr::memmem;

use super::record::MAX_PAGE_BYTES;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How the viewer's page begins, without white space.
const OPENING: &[u8] = br#"<!doctypehtml><htmllang="en"data-perigee="trace">"#;
const IN_ORIGINALS_PAGE: &[u8] = br#"<scriptsrc="antigravity-trace.js">"#;

#[derive(Clone, Copy)]
pub struct Start {
    /// Of the first line.
    pub offset: u64,
    pub line_end: u8,
    pub has_page: bool,
    /// Whether the page is Perigee's or antigravity-trace's, as far as it goes. Any other file is a
    /// trace only if it has a call.
    pub is_signed: bool,
}

impl Start {
    /// The inner error says why the file is no trace.
    pub fn read(mut file: impl Read + Seek) -> io::Result<Result<Self, &'static str>> {
        let mut start = Vec::new();
        file.by_ref().take(4096).read_to_end(&mut start)?;
        let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&start);
        let dense: Vec<_> = text.iter().copied().filter(|it| !it.is_ascii_whitespace()).collect();
        let has_page = match dense[..] {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'<' | b'{', 0, ..] | [0, b'<' | b'{', ..] => {
                return Ok(Err("It is saved as UTF-16. If it is a trace, save it as UTF-8."));
            }
            [b'<', ..] => true,
            [b'{', ..] => false,
            [] => return Ok(Err("It is empty.")),
            _ => return Ok(Err("It is neither HTML nor JSON lines in UTF-8.")),
        };
        let is_signed = dense.iter().zip(OPENING).all(|(found, ours)| found == ours)
            || memmem::find(&dense, IN_ORIGINALS_PAGE).is_some();
        file.rewind()?;
        let (offset, line_end) = ((start.len() - text.len()) as u64, line_end(file));
        Ok(Ok(Self { offset, line_end, has_page, is_signed }))
    }
}

/// CR if the first line ends without LF. Otherwise a CR is only white space.
fn line_end(file: impl Read) -> u8 {
    let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let bytes = BufReader::new(file.take(MAX_PAGE_BYTES)).bytes().map_while(Result::ok);
    bytes.skip_while(|byte| !is_break(byte)).take_while(is_break).min().unwrap_or(b'\n')
}
