//! Which folders a project's `.gitignore` files leave out. Git is not asked, as a project need not
//! be a repository.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use perigee_base::files;

const MAX_PATTERNS: usize = 5000;

/// The rules that hold in a folder.
#[derive(Clone, Default)]
pub struct Ignored(Vec<Rc<IgnoreFile>>);

struct IgnoreFile {
    dir: PathBuf,
    patterns: GlobSet,
    /// For each pattern, whether it begins with `!`.
    is_exception: Vec<bool>,
}

impl Ignored {
    /// Adds the rules of `file` in `dir`, which go before those so far.
    pub fn add(&mut self, dir: &Path, file: &str) {
        let Ok(Some(text)) = files::read_text(&dir.join(file)) else { return };
        let (mut patterns, mut is_exception) = (GlobSetBuilder::new(), Vec::new());
        let lines = text.lines().map(str::trim_end);
        for line in
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).take(MAX_PATTERNS)
        {
            let rule = line.trim_start_matches('!').trim_end_matches('/');
            let anywhere = if rule.contains('/') { "" } else { "**/" };
            let glob = format!("{anywhere}{}", rule.trim_start_matches('/'));
            if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
                patterns.add(glob);
                is_exception.push(line.starts_with('!'));
            }
        }
        if let Ok(patterns) = patterns.build() {
            self.0.push(Rc::new(IgnoreFile { dir: dir.to_owned(), patterns, is_exception }));
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        let verdict = |file: &Rc<IgnoreFile>| {
            let last = file.patterns.matches(path.strip_prefix(&file.dir).ok()?).pop()?;
            Some(!file.is_exception[last])
        };
        self.0.iter().rev().find_map(verdict).unwrap_or(false)
    }
}
