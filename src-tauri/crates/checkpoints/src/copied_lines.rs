//! Finds the files that hold lines which came from an ignored file.
//!
//! A line came from one if no public file had it earlier. One line of the user's settings is enough
//! to make a file private. Logs, code and what the run wrote share lines with sources by chance, so
//! more of those must be there.

use std::collections::{HashMap, HashSet};
use std::hash::Hasher;

use perigee_base::Result;

use super::model::{Entry, Name, text};
use super::repository::Repository;
use super::texts::Texts;

/// A shorter line that two files share says nothing of where it came from.
const TELLING_LINE_BYTES: usize = 8;
/// So many lines from an older file are no chance.
const LINES_OF_AN_EXCERPT: usize = 3;
const MAX_IGNORED_BYTES: u64 = 16 << 20;
/// A line that only the public files beyond this have counts as private.
const MAX_PUBLIC_BYTES: u64 = 64 << 20;

const WORDS_OF_LOGS: [&str; 6] = ["cache", "caches", "eslintcache", "log", "logs", "out"];
const CODE_EXTENSIONS: [&str; 22] = [
    "c", "cjs", "cpp", "cs", "css", "dart", "go", "h", "html", "java", "js", "jsx", "kt", "mjs",
    "php", "py", "rb", "rs", "swift", "ts", "tsx", "vue",
];

/// One version of a file.
#[derive(Clone, Copy)]
pub struct FileVersion<'a> {
    pub name: &'a Name,
    pub entry: &'a Entry,
    /// That of the edit which made it, or 0 if it was there at the start.
    pub step: usize,
    /// It was there at the start, or the user wrote it.
    pub is_users: bool,
}

type LineHash = u64;

/// The telling lines of the ignored files.
#[derive(Default)]
struct IgnoredLines {
    origins: HashMap<LineHash, Origin>,
    sources: Vec<Source>,
}

/// Where a line first stood.
#[derive(Clone, Copy)]
struct Origin {
    /// A place in `sources`.
    source: usize,
    is_enough_alone: bool,
}

/// One version of an ignored file.
struct Source {
    step: usize,
    is_log: bool,
    /// How many lines first stood in it.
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

/// Those of the `shown` files that have lines from `ignored` ones. `public` are all other versions.
pub async fn files_with_copied_lines<'a>(
    repository: &Repository,
    shown: Vec<(&'a Name, &'a Entry)>,
    ignored: &[FileVersion<'_>],
    public: &[FileVersion<'_>],
) -> Result<Vec<&'a Name>> {
    let ignored = IgnoredLines::read(repository, ignored).await?;
    if ignored.origins.is_empty() {
        return Ok(Vec::new());
    }
    let mut suspects: HashMap<&Name, HashSet<LineHash>> = HashMap::new();
    let mut texts = Texts::of(repository, shown).await?;
    while let Some(portion) = texts.next_portion().await? {
        for (name, bytes) in portion {
            for line in telling_lines(&bytes).map(hash) {
                if ignored.origins.contains_key(&line) {
                    suspects.entry(name).or_default().insert(line);
                }
            }
        }
    }
    // The public files are read only if they can clear a suspect.
    suspects.retain(|_, lines| ignored.were_copied(lines, &HashMap::new()));
    if suspects.is_empty() {
        return Ok(Vec::new());
    }

    let mut public_since = HashMap::new();
    let mut texts = Texts::of(repository, public.iter().map(|it| (it, it.entry)).collect()).await?;
    texts.keep_within(MAX_PUBLIC_BYTES, |file| (!suspects.contains_key(file.name), file.step));
    while let Some(portion) = texts.next_portion().await? {
        for (file, bytes) in portion {
            for line in telling_lines(&bytes).map(hash) {
                if ignored.origins.contains_key(&line) {
                    let since = public_since.entry(line).or_insert(file.step);
                    *since = file.step.min(*since);
                }
            }
        }
    }
    suspects.retain(|_, lines| ignored.were_copied(lines, &public_since));
    Ok(suspects.into_keys().collect())
}

impl IgnoredLines {
    async fn read(repository: &Repository, files: &[FileVersion<'_>]) -> Result<Self> {
        let labelled = files.iter().map(|file| ((file, is_log(file.name)), file.entry));
        let mut texts = Texts::of(repository, labelled.collect()).await?;
        texts.keep_within(MAX_IGNORED_BYTES, |(_, is_log)| *is_log);
        let mut all = Self::default();
        while let Some(portion) = texts.next_portion().await? {
            for ((file, is_log), bytes) in portion {
                all.add(file, is_log, &bytes);
            }
        }
        for origin in all.origins.values() {
            all.sources[origin.source].lines += 1;
        }
        Ok(all)
    }

    fn add(&mut self, file: &FileVersion<'_>, is_log: bool, bytes: &[u8]) {
        let (source, is_code) = (self.sources.len(), is_code(file.name));
        self.sources.push(Source { step: file.step, is_log, lines: 0 });
        let rank = |origin: Origin| (self.sources[origin.source].step, !origin.is_enough_alone);
        for line in telling_lines(bytes) {
            let is_enough_alone = file.is_users && !is_log && (!is_code || sets_a_text(line));
            let origin = Origin { source, is_enough_alone };
            let known = self.origins.entry(hash(line)).or_insert(origin);
            if rank(origin) < rank(*known) {
                *known = origin;
            }
        }
    }

    /// Whether a file got these `lines` from ignored files. `public_since` has the step at which a
    /// public file first had each.
    fn were_copied(
        &self,
        lines: &HashSet<LineHash>,
        public_since: &HashMap<LineHash, usize>,
    ) -> bool {
        let mut overlaps: HashMap<usize, Overlap> = HashMap::new();
        for line in lines {
            let origin = self.origins[line];
            let ignored_since = self.sources[origin.source].step;
            let public_since = public_since.get(line).copied().unwrap_or(usize::MAX);
            let is_private = public_since > 0 && ignored_since <= public_since;
            if is_private && origin.is_enough_alone {
                return true;
            }
            let overlap = overlaps.entry(origin.source).or_default();
            overlap.all += 1;
            overlap.private += usize::from(is_private);
            overlap.older += usize::from(ignored_since < public_since);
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

/// Whether its path says that a program writes it, as with `npm-debug.log` or `tmp/cache/a`.
fn is_log(name: &[u8]) -> bool {
    let path = text(name).to_lowercase();
    let is_settings = path.split(['/', '.']).any(|word| word == "env");
    !is_settings && path.split(['/', '.']).any(|word| WORDS_OF_LOGS.contains(&word))
}

fn is_code(name: &[u8]) -> bool {
    text(name).rsplit_once('.').is_some_and(|(_, extension)| CODE_EXTENSIONS.contains(&extension))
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

fn hash(line: &[u8]) -> LineHash {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(line);
    hasher.finish()
}
