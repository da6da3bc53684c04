//! Finds the package of a test binary, which Cargo's output leaves out.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use toml_edit::{DocumentMut, Item};

use crate::command::{CheckCommand, read_script};
use crate::project::Project;

pub struct Target {
    /// The crate's name.
    pub name: String,
    /// Its root file: from the project's folder once it is located, and until then from its package.
    pub source: String,
    pub is_located: bool,
    pub has_own_harness: bool,
}

impl Target {
    pub fn new(name: &str, source: String) -> Self {
        Self { name: name.to_owned(), source, is_located: false, has_own_harness: false }
    }
}

struct Package {
    name: String,
    folder: PathBuf,
    /// The folder from the project's, which is empty or ends with `/`.
    prefix: String,
    /// The crates that it declares, and whether each has a harness of its own.
    crates: HashMap<String, bool>,
}

pub struct Workspace {
    /// By name, which is the order in which Cargo tests them.
    packages: Vec<Package>,
    current: usize,
    located: HashSet<String>,
}

impl Workspace {
    pub fn read(command: &CheckCommand, project: &Project) -> Self {
        let mut packages: Vec<_> = project
            .manifests("Cargo.toml")
            .filter_map(|path| read_package(path, project))
            .collect();
        packages.sort_by(|one, other| (&one.name, &one.prefix).cmp(&(&other.name, &other.prefix)));
        let is_chosen = |package: &Package| {
            let folder = package.folder.file_name().unwrap_or_default().to_string_lossy();
            ["-p", "--package", "cd"]
                .iter()
                .any(|word| command.has_pair(word, &[&package.name, &folder]))
        };
        let current = packages.iter().position(is_chosen).unwrap_or(0);
        Self { packages, current, located: HashSet::new() }
    }

    /// Places the next binary in the first package that has its file, from the current one on.
    pub fn locate(&mut self, target: &mut Target) {
        let is_named_for_package = matches!(&*target.source, "src/lib.rs" | "src/main.rs");
        let mut found = None;
        for index in (self.current..self.packages.len()).chain(0..self.current) {
            let package = &self.packages[index];
            if (!is_named_for_package || package.crates.contains_key(&target.name))
                && package.folder.join(&target.source).is_file()
            {
                let is_new = !self.located.contains(&[&*package.prefix, &target.source].concat());
                if is_new || found.is_none() {
                    found = Some(index);
                }
                if is_new {
                    break;
                }
            }
        }
        if let Some(index) = found {
            let package = &self.packages[index];
            target.source.insert_str(0, &package.prefix);
            target.is_located = true;
            target.has_own_harness = package.crates.get(&target.name) == Some(&true);
            self.located.insert(target.source.clone());
            self.current = index;
        }
    }
}

fn read_package(manifest: PathBuf, project: &Project) -> Option<Package> {
    let document: DocumentMut = read_script(&manifest)?.parse().ok()?;
    let name = document.get("package")?.get("name")?.as_str()?.to_owned();
    let mut tables: Vec<Item> = document.get("lib").cloned().into_iter().collect();
    for kind in ["bin", "test", "bench", "example"] {
        if let Some(Ok(array)) = document.get(kind).cloned().map(Item::into_array_of_tables) {
            tables.extend(array.into_iter().map(Item::Table));
        }
    }
    let mut crates = HashMap::from([(name.replace('-', "_"), false)]);
    for table in tables {
        let crate_name = table.get("name").and_then(Item::as_str).unwrap_or(&name);
        let has_own_harness = table.get("harness").and_then(Item::as_bool) == Some(false);
        crates.insert(crate_name.replace('-', "_"), has_own_harness);
    }
    let prefix = project.relative(manifest.to_str()?)?.strip_suffix("Cargo.toml")?.to_owned();
    Some(Package { name, folder: manifest.parent()?.to_owned(), prefix, crates })
}
