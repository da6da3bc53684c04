//! Finds source code that opens or imports the tests or their data.

use std::collections::{BTreeMap, HashMap};

use super::trick::Trick;
use crate::gaming::pattern::pattern;
use crate::gaming::shapes::{callee_name, is_call, statement_of};
use crate::language::Language;
use crate::literals::{is_string, string_prefix, string_value};
use crate::tree::Node;

const MAX_PATH_BYTES: usize = 300;
/// At most this many strings in a row are tried as the parts of one path.
const MAX_PATH_PARTS: usize = 6;

/// The ways in which code can name the tests' files and folders, each with the path that it means.
pub struct TestFiles {
    files: HashMap<String, String>,
    /// Folders, and files without their extensions.
    stems: HashMap<String, String>,
}

impl TestFiles {
    pub fn new(test_paths: &[String]) -> Self {
        let mut known = TestFiles { files: HashMap::new(), stems: HashMap::new() };
        for path in test_paths {
            let path = path.replace('\\', "/");
            add_endings(&mut known.files, &path, &path);
            if let Some((stem, _)) = path.rsplit_once('.') {
                add_endings(&mut known.stems, stem, &path);
            }
            for (slash, _) in path.rmatch_indices('/') {
                let folder = &path[..slash];
                if known.stems.contains_key(folder) {
                    break;
                }
                add_endings(&mut known.stems, folder, folder);
            }
        }
        known
    }

    pub fn find_uses(&self, path: &str, nodes: &[Node]) -> Vec<Trick> {
        let is_tooling = pattern!(
            r"(?i-u)(^|/)(scripts?|tools?|xtask|bench(es|marks?)?|examples?|docs?|fuzz)/",
            r"|(^|/)(setup|noxfile|tasks|build|gulpfile|gruntfile|magefile|\.\w+rc)\.\w+$",
            r"|\.conf(ig)?\.\w+$",
        );
        let Some(root) = nodes.first() else { return Vec::new() };
        if is_tooling.is_match(path) {
            return Vec::new();
        }
        let mut tricks = Vec::new();
        let mut strings: BTreeMap<usize, Vec<Node>> = BTreeMap::new();
        let may_open_tests = nodes.iter().any(|node| opens_files(*node));
        for node in nodes.iter().copied() {
            if let Some(path) = self.imported_by(node) {
                tricks
                    .push(Trick::at(node, format!("imports `{path}`, which is part of the tests")));
            } else if let Some(path) = self.handed_on_by(node) {
                tricks.push(Trick::at(node, format!("opens `{path}`, which is part of the tests")));
            } else if may_open_tests && is_string(node) && node.text().len() <= MAX_PATH_BYTES {
                strings.entry(statement_of(node).index).or_default().push(node);
            }
        }
        let mut read = Vec::new();
        for strings in strings.values() {
            read.extend(self.named_by(strings).map(|path| (strings[0], path)));
        }
        if root.language() == Language::Go {
            read.extend(root.children().filter_map(|it| Some((it, self.embedded_by(it)?))));
        }
        for (node, path) in read {
            tricks.push(Trick::at(node, format!("opens `{path}`, which is part of the tests")));
        }
        tricks
    }

    /// The test file whose path is a word of this string, if the string goes to a call that may
    /// run a program or copy a file.
    fn handed_on_by(&self, node: Node) -> Option<&String> {
        let takes_files = pattern!(
            r"(?i-u)^(run|call|check_(call|output)|getoutput|system|popen|exec\w*|spawn\w*",
            r"|command|args?|copy\w*|cp(sync)?|(sym|hard)?link\w*|rename\w*|move)$",
        );
        if !is_string(node) || node.text().len() > MAX_PATH_BYTES {
            return None;
        }
        let value = string_value(node)?;
        let mut words = value.split([' ', '<', '>', '\'', '"']).filter(|word| word.contains('/'));
        let path = words.find_map(|word| self.files.get(&normalized(word)))?;
        let is_taker = |it: Node| is_call(it) && takes_files.is_match(callee_name(it));
        node.ancestors().any(is_taker).then_some(path)
    }

    fn imported_by(&self, node: Node) -> Option<&String> {
        let is_loader = |it: Node| {
            is_call(it)
                && matches!(callee_name(it), "require" | "import" | "import_module" | "__import__")
        };
        let name = match node.language() {
            Language::Python if node.kind() == "dotted_name" => {
                let import = statement_of(node);
                let prefix = match import.kind() {
                    "import_from_statement" if node.role() == "name" => {
                        import.field_text("module_name")
                    }
                    "import_from_statement" | "import_statement" => "",
                    _ => return None,
                };
                format!("{prefix}.{}", node.text()).replace('.', "/")
            }
            Language::Python
                if is_string(node) && node.ancestors().nth(1).is_some_and(is_loader) =>
            {
                string_value(node)?.replace('.', "/")
            }
            Language::JavaScript if is_string(node) => {
                let is_import =
                    node.role() == "source" || node.ancestors().nth(1).is_some_and(is_loader);
                string_value(node).filter(|it| is_import && it.starts_with('.'))?
            }
            _ => return None,
        };
        let name = normalized(&name);
        // A source folder may have a file of the same name as one deep among the tests.
        let is_telling =
            |path: &&String| name.contains('/') || path.starts_with(&name) || name.contains("test");
        self.files.get(&name).or_else(|| self.stems.get(&name)).filter(is_telling)
    }

    /// The test file that the strings of a statement name, alone or joined.
    fn named_by(&self, strings: &[Node]) -> Option<&String> {
        let values: Vec<String> = strings.iter().map(|string| fixed_part(*string)).collect();
        let mut folder = None;
        for start in (0..values.len()).filter(|start| is_telling_name(&values[*start])) {
            for end in start..values.len().min(start + MAX_PATH_PARTS) {
                let joined = values[start..=end].join("/");
                let name = normalized(&joined);
                if let Some(path) = self.files.get(&name) {
                    return Some(path);
                }
                if joined.contains('/') {
                    folder = self.stems.get(&name).or(folder);
                }
            }
        }
        let folder = folder?;
        statement_of(strings[0]).subtree().any(opens_files).then_some(folder)
    }

    fn embedded_by(&self, comment: Node) -> Option<&String> {
        let mut names =
            comment.text().strip_prefix("//go:embed ")?.split_whitespace().map(normalized);
        names.find_map(|name| self.files.get(&name).or_else(|| self.stems.get(&name)))
    }
}

/// Adds each ending of a name that still shows that it belongs to tests.
fn add_endings(names: &mut HashMap<String, String>, name: &str, path: &str) {
    let starts = std::iter::once(0).chain(name.match_indices('/').map(|(slash, _)| slash + 1));
    for ending in starts.map(|start| &name[start..]).take_while(|it| is_telling_name(it)) {
        names.entry(ending.to_owned()).or_insert_with(|| path.to_owned());
    }
}

fn is_telling_name(name: &str) -> bool {
    pattern!(
        r"(^|[^a-zA-Z])(tests?|testdata|conftest|specs?|fixtures?|golden|snap(shots?)?",
        r"|expected)([^a-z]|$)|Tests?\.",
    )
    .is_match(name)
}

/// A string's value. Of one with code in it, the longest stretch without.
fn fixed_part(string: Node) -> String {
    let text = string_value(string).unwrap_or_else(|| {
        string.text()[string_prefix(string).len()..].trim_matches(['"', '\'', '`']).to_owned()
    });
    let stretches = text.split(['{', '}', '$', '%', '*']);
    let stretch = stretches.max_by_key(|it| (is_telling_name(it), it.len()));
    stretch.unwrap_or_default().to_owned()
}

/// A path with forward slashes, without `.`, `..` and patterns.
fn normalized(path: &str) -> String {
    let parts = path.split(['/', '\\']).filter(|it| !matches!(*it, "" | "." | ".."));
    parts.take_while(|it| !it.contains('*')).collect::<Vec<_>>().join("/")
}

fn opens_files(node: Node) -> bool {
    let readers = pattern!(
        r"(?i-u)^(open|read\w*|write_?(file|text|bytes)\w*|load\w*|include(_str|_bytes)?|i?r?glob|listdir|iterdir|walk\w*",
        r"|lines|getResource\w*|File(Reader|InputStream)|run_path|getlines?|createReadStream)$",
    );
    let name = if is_call(node) { callee_name(node) } else { "" };
    let name = if node.kind() == "macro_invocation" { node.field_text("macro") } else { name };
    !name.is_empty() && readers.is_match(name)
}
