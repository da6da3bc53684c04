//! The lines and the secret values of private files, and whether another file got any from them.
//!
//! It did if no public file had them earlier. One secret, or one line of the user's settings, is
//! enough. Logs, code and what the run wrote share lines with sources by chance, so more of those
//! must be there.

use std::collections::{HashMap, HashSet};
use std::hash::Hasher;

use perigee_base::redact::{self, KnownValues};

use super::model::last_part;

/// A shorter line that two files share says nothing of where it came from.
const TELLING_LINE_BYTES: usize = 8;
/// The same among build output and dependencies, which hold all the common lines of a language.
const TELLING_BUILT_LINE_BYTES: usize = 32;
/// So many lines from an older file are no chance.
const LINES_OF_AN_EXCERPT: usize = 3;
/// A larger file is not searched for secret values.
const MAX_SETTINGS_BYTES: usize = 1 << 20;
/// In a larger file, random words are ids and checksums rather than keys.
const MAX_KEY_FILE_BYTES: usize = 64 << 10;

const WORDS_OF_LOGS: [&str; 6] = ["cache", "caches", "eslintcache", "log", "logs", "out"];
const CODE_EXTENSIONS: [&str; 22] = [
    "c", "cjs", "cpp", "cs", "css", "dart", "go", "h", "html", "java", "js", "jsx", "kt", "mjs",
    "php", "py", "rb", "rs", "swift", "ts", "tsx", "vue",
];

/// The hash of a line or of a secret value.
pub type Fingerprint = u64;

/// One version of a private file.
pub struct PrivateFile<'a> {
    pub name: &'a str,
    /// That of the edit which made it, or 0 if it was there at the start.
    pub step: usize,
    /// It was there at the start, or the user wrote it.
    pub is_users: bool,
    pub kind: PrivateFileKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PrivateFileKind {
    Settings,
    Code,
    Log,
    /// What a tool seems to have put in a build folder.
    Built,
    /// A dependency, whose passwords are examples.
    Installed,
}

#[derive(Default)]
pub struct PrivateContents {
    origins: HashMap<Fingerprint, Origin>,
    sources: Vec<Source>,
    secrets: KnownValues,
}

/// Where a line or a value first stood.
#[derive(Clone, Copy)]
struct Origin {
    /// A place in `sources`.
    source: usize,
    is_enough_alone: bool,
}

/// The lines, or the values, of one private file.
struct Source {
    step: usize,
    is_log: bool,
    /// How many first stood in it.
    lines: usize,
}

/// What one file has of the lines of one source.
#[derive(Default)]
struct Overlap {
    all: usize,
    /// Those that no public file had earlier.
    private: usize,
    /// Those that the source had before any public file.
    older: usize,
}

impl PrivateFileKind {
    /// Goes by the path. A program writes `npm-debug.log` and `tmp/cache/a`.
    pub fn of(name: &str) -> Self {
        let path = name.to_lowercase();
        let words = || path.split(['/', '.']);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if words().any(|word| WORDS_OF_LOGS.contains(&word)) && words().all(|word| word != "env") {
            Self::Log
        } else if CODE_EXTENSIONS.contains(&extension) {
            Self::Code
        } else {
            Self::Settings
        }
    }
}

impl PrivateContents {
    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    pub fn add(&mut self, file: &PrivateFile<'_>, bytes: &[u8]) {
        let source = self.add_source(file.step, file.kind == PrivateFileKind::Log);
        for line in telling_lines(bytes) {
            let is_setting = match file.kind {
                PrivateFileKind::Settings => true,
                PrivateFileKind::Code => sets_a_text(line),
                PrivateFileKind::Log => false,
                _ if line.len() < TELLING_BUILT_LINE_BYTES => continue,
                PrivateFileKind::Built | PrivateFileKind::Installed => false,
            };
            let is_enough_alone = file.is_users && is_setting;
            self.add_origin(hash(line), Origin { source, is_enough_alone });
        }
        if bytes.len() <= MAX_SETTINGS_BYTES && file.kind != PrivateFileKind::Installed {
            self.add_secrets(file, bytes);
        }
    }

    fn add_secrets(&mut self, file: &PrivateFile<'_>, bytes: &[u8]) {
        // What the run wrote to a private and a public file at once came from neither.
        let source = self.add_source(file.step + usize::from(!file.is_users), false);
        let may_be_unnamed =
            file.kind == PrivateFileKind::Settings && bytes.len() <= MAX_KEY_FILE_BYTES;
        let is_made_by_tool = matches!(file.kind, PrivateFileKind::Built | PrivateFileKind::Log);
        let text = String::from_utf8_lossy(bytes);
        for secret in redact::secrets_of_private_file(last_part(file.name), &text, may_be_unnamed) {
            if !is_made_by_tool || redact::is_distinctive(&secret) {
                self.secrets.add(&secret);
                self.add_origin(hash_of_secret(&secret), Origin { source, is_enough_alone: true });
            }
        }
    }

    fn add_source(&mut self, step: usize, is_log: bool) -> usize {
        self.sources.push(Source { step, is_log, lines: 0 });
        self.sources.len() - 1
    }

    fn add_origin(&mut self, fingerprint: Fingerprint, origin: Origin) {
        let rank = |origin: Origin| (self.sources[origin.source].step, !origin.is_enough_alone);
        match self.origins.get(&fingerprint) {
            Some(known) if rank(*known) <= rank(origin) => return,
            Some(known) => self.sources[known.source].lines -= 1,
            None => {}
        }
        self.sources[origin.source].lines += 1;
        self.origins.insert(fingerprint, origin);
    }

    /// The private lines and values that `bytes` holds.
    pub fn found_in(&self, bytes: &[u8]) -> HashSet<Fingerprint> {
        let secrets = self.secrets.occurring_in(bytes).into_iter().map(hash_of_secret);
        let all = telling_lines(bytes).map(hash).chain(secrets);
        all.filter(|fingerprint| self.origins.contains_key(fingerprint)).collect()
    }

    /// Whether a file got what was `found` in it from private files. `public_since` has the step at
    /// which a public file first had each.
    pub fn were_copied(
        &self,
        found: &HashSet<Fingerprint>,
        public_since: &HashMap<Fingerprint, usize>,
    ) -> bool {
        let mut overlaps: HashMap<usize, Overlap> = HashMap::new();
        for fingerprint in found {
            let origin = self.origins[fingerprint];
            let private_since = self.sources[origin.source].step;
            let public_since = public_since.get(fingerprint).copied().unwrap_or(usize::MAX);
            let is_private = public_since > 0 && private_since <= public_since;
            if is_private && origin.is_enough_alone {
                return true;
            }
            let overlap = overlaps.entry(origin.source).or_default();
            overlap.all += 1;
            overlap.private += usize::from(is_private);
            overlap.older += usize::from(private_since < public_since);
        }
        overlaps.iter().any(|(source, overlap)| overlap.is_copy_of(&self.sources[*source]))
    }
}

impl Overlap {
    fn is_copy_of(&self, source: &Source) -> bool {
        let is_whole_older_source = self.older == source.lines;
        let is_one_quote = source.is_log && self.private == 1 && !is_whole_older_source;
        let is_most_of_source = self.private > 0 && self.all * 2 > source.lines;
        self.older >= LINES_OF_AN_EXCERPT || is_most_of_source && !is_one_quote
    }
}

/// Whether a line of code may give a name a quoted value, as a setting does.
fn sets_a_text(line: &[u8]) -> bool {
    line.iter().any(|byte| b"=:,".contains(byte)) && line.iter().any(|byte| b"\"'`".contains(byte))
}

fn telling_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let lines = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    lines.filter(|line| {
        line.len() >= TELLING_LINE_BYTES
            && line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
    })
}

fn hash(line: &[u8]) -> Fingerprint {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(line);
    hasher.finish()
}

/// Differs from that of a line which holds only the secret.
fn hash_of_secret(secret: &str) -> Fingerprint {
    !hash(secret.trim().as_bytes())
}
