//! Notices that a check fails in a worktree for want of what is installed in the user's checkout.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use perigee_base::git;
use perigee_base::words::pattern;
use regex::Regex;

use super::Worktree;

/// How shells, Node, Python, PHP and Ruby name what they cannot find.
static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)(?:Cannot find (?:module|package)|No module named|Failed opening required"#,
        r#"|Could not open input file:|Failed to resolve import) ['"]?([^\s'"]+)"#,
        r#"|([^\s:'"]+)'?(?:: (?:command )?not found|: No such file or directory"#,
        r#"| is not recognized as an internal)"#,
    ))
});
const ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];

/// Finds a path that a check's `output` misses, and that the user's `project` has and its worktree
/// lacks. What nobody has may be the very thing that the agent is to write.
pub fn missing_dependency(worktree: &Worktree, project: &Path, output: &str) -> Option<String> {
    let folders = project.ancestors().take_while(|it| it.starts_with(&worktree.repository));
    for (users, own) in folders.zip(worktree.dir.ancestors()) {
        for found in MISSING.captures_iter(output) {
            let Some(name) = found.get(1).or(found.get(2)) else { continue };
            let places = places_of(name.as_str(), users, own);
            let is_missing = |it: &&PathBuf| users.join(it).exists() && !own.join(it).exists();
            if let Some(place) = places.iter().find(is_missing) {
                return Some(String::from_utf8_lossy(&git::name(place)).into_owned());
            }
        }
    }
    None
}

/// Where a program, a package or a file of this name is installed, from the project's folder.
fn places_of(name: &str, users: &Path, own: &Path) -> Vec<PathBuf> {
    let path = Path::new(name).strip_prefix(own).unwrap_or(Path::new(name));
    let is_dependencies = |part: &&std::ffi::OsStr| DEPENDENCY_FOLDERS.iter().any(|it| part == it);
    if let Some(folder) = path.iter().find(is_dependencies) {
        return vec![folder.into()];
    }
    if path.is_absolute() || name.starts_with('.') {
        return Vec::new();
    }
    let parts = if name.starts_with('@') { 2 } else { 1 };
    let package: PathBuf = path.iter().take(parts).collect();
    let node = Path::new("node_modules");
    let mut places = vec![node.join(package), node.join(".bin").join(name)];
    let module = name.split('.').next().unwrap_or(name);
    for environment in ENVIRONMENTS.map(Path::new) {
        places.push(environment.join("bin").join(name));
        places.push(environment.join("Scripts").join(name).with_extension("exe"));
        let versions = users.join(environment).join("lib").read_dir().into_iter().flatten();
        let versions = versions.flatten().map(|it| environment.join("lib").join(it.file_name()));
        for library in versions.chain([environment.join("Lib")]) {
            let package = library.join("site-packages").join(module);
            places.extend([package.with_extension("py"), package]);
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_what_the_users_checkout_has_is_a_missing_dependency() {
        let folder = tempfile::tempdir().unwrap();
        let (users, own) = (folder.path().join("users"), folder.path().join("own"));
        let installed = "node_modules/.bin/jest node_modules/@scope/lib .venv/bin/pytest \
            .venv/lib/python3.13/site-packages/yaml app/vendor/autoload.php";
        for path in installed.split_whitespace() {
            fs::create_dir_all(users.join(path)).unwrap();
        }
        let (repository, dir) = (users.clone(), own.join("app"));
        let worktree = Worktree { repository, root: own, dir, branch: String::new() };
        for (output, missing) in [
            ("sh: 1: jest: not found", Some("node_modules/.bin/jest")),
            ("Error: Cannot find module '@scope/lib/sub'", Some("node_modules/@scope/lib")),
            ("make: ../.venv/bin/pytest: No such file or directory", Some(".venv")),
            ("No module named 'yaml.x'", Some(".venv/lib/python3.13/site-packages/yaml")),
            ("Failed opening required 'vendor/autoload.php'", Some("vendor")),
            ("Error: Cannot find module './cart'", None),
            ("ModuleNotFoundError: No module named 'cart'", None),
            ("FAIL user 7: not found", None),
        ] {
            let found = missing_dependency(&worktree, &users.join("app"), output);
            assert_eq!(found.as_deref(), missing, "{output}");
        }
    }
}
