//! What is known of the shell at one point of a command line.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::unknown::UNKNOWN;

/// With more possible folders than this, the folder counts as unknown.
const MAX_FOLDERS: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub struct State {
    /// Every folder that the shell may be in.
    pub folders: Vec<Rc<str>>,
    /// Where `popd` and `cd -` return to.
    pub earlier: Option<Vec<Rc<str>>>,
    pub variables: BTreeMap<Rc<str>, Rc<str>>,
}

/// What flows through a pipe.
#[derive(Clone, PartialEq)]
pub enum Stream {
    Nothing,
    Text(Rc<str>),
    /// Paths of files; each of these globs stands for some of them.
    Paths(Rc<[String]>),
    /// The content of this file.
    File(Rc<str>),
    Download,
    Unknown,
}

impl State {
    pub fn starting_in(folder: &str) -> Self {
        Self { folders: vec![folder.into()], ..Self::default() }
    }

    /// The cost of copying it.
    pub fn size(&self) -> usize {
        self.folders.len() + self.variables.len()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn forget(&mut self, name: &str) {
        self.set(name, &UNKNOWN.to_string());
    }

    /// Makes the value of every variable unknown.
    ///
    /// For a new shell, which inherits only what was exported.
    pub fn forget_all(&mut self) {
        let unknown: Rc<str> = UNKNOWN.to_string().into();
        for value in self.variables.values_mut() {
            *value = unknown.clone();
        }
    }

    pub fn add_folders(&mut self, folders: &[Rc<str>]) {
        self.folders.extend_from_slice(folders);
        self.folders.sort();
        self.folders.dedup();
        if self.folders.len() > MAX_FOLDERS {
            self.folders = vec![UNKNOWN.to_string().into()];
        }
    }

    /// Keeps what holds whether the shell came this way or through `other`.
    pub fn merge(&mut self, other: &Self) {
        self.add_folders(&other.folders);
        if self.earlier != other.earlier {
            self.earlier = None;
        }
        let names = self.variables.keys().chain(other.variables.keys());
        let differ = |name: &&Rc<str>| self.variables.get(*name) != other.variables.get(*name);
        for name in names.filter(differ).cloned().collect::<Vec<_>>() {
            self.forget(&name);
        }
    }
}

impl Stream {
    /// The cost of reading it.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Paths(paths) => paths.iter().map(String::len).sum(),
            _ => 0,
        }
    }

    /// Whether it is known to hold no more than white space.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::File(path) => &**path == "/dev/null" || path.eq_ignore_ascii_case("nul"),
            _ => false,
        }
    }

    /// The output of two commands, one after the other.
    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            (Self::Download, _) | (_, Self::Download) => Self::Download,
            _ => Self::Unknown,
        }
    }

    /// The arguments that `xargs` would make of it.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Paths(paths) => paths.to_vec(),
            Self::Text(text) => text.split_whitespace().map(str::to_owned).collect(),
            _ => vec![UNKNOWN.into()],
        }
    }
}
