//! Keeps a check from reaching back from the copy into the project.

use std::env;
use std::path::{Path, PathBuf};

use perigee_base::process::{self, Changes};

/// Replaces each word of `command` that is a path into the project, however that is spelled.
pub fn with_root_replaced(command: &str, dir: &Path, real_root: &Path, root: &Path) -> String {
    let command =
        command.replace(&format!("{}/", real_root.display()), &format!("{}/", root.display()));
    let is_separator = |c: char| c.is_whitespace() || "\"';&|()<>=".contains(c);
    let mut replaced = String::new();
    let mut rest = command.as_str();
    while let Some(first) = rest.chars().next() {
        let whole_root = real_root.to_str().filter(|path| {
            let after = rest.strip_prefix(path);
            after.is_some_and(|after| after.is_empty() || after.starts_with(is_separator))
        });
        let length = match whole_root {
            Some(path) => path.len(),
            None if is_separator(first) => first.len_utf8(),
            None => rest.find(is_separator).unwrap_or(rest.len()),
        };
        let (word, after) = rest.split_at(length);
        match place_in_project(word, dir, real_root) {
            Some(relative) => replaced += &root.join(relative).to_string_lossy(),
            None => replaced += word,
        }
        rest = after;
    }
    replaced
}

/// Where an absolute path leads within the project. A link at its end is not followed.
fn place_in_project(word: &str, dir: &Path, real_root: &Path) -> Option<PathBuf> {
    let at_home = word.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest)));
    let path = at_home.or_else(|| Path::new(word).is_absolute().then(|| dir.join(word)))?;
    let real = if path.is_dir() {
        dunce::canonicalize(&path).ok()?
    } else {
        dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?)
    };
    real.strip_prefix(real_root).ok().map(Path::to_owned)
}

/// The search paths, with each folder that lies under the first of a pair led to the second.
/// `python_environment` is the one to use, where that is not the active one.
pub async fn with_paths_moved(
    moves: &[(PathBuf, PathBuf)],
    python_environment: Option<PathBuf>,
) -> Changes {
    let moved = |path: PathBuf| {
        let real = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
        let mut places =
            moves.iter().filter_map(|(from, to)| Some(to.join(real.strip_prefix(from).ok()?)));
        // A relative one leads into the copy by itself.
        if path.is_absolute() { places.next().unwrap_or(path) } else { path }
    };
    let lists = [
        ("PATH", Some(process::login_path().await)),
        ("PYTHONPATH", env::var_os("PYTHONPATH")),
        ("NODE_PATH", env::var_os("NODE_PATH")),
        ("VIRTUAL_ENV", python_environment.map(Into::into).or(env::var_os("VIRTUAL_ENV"))),
    ];
    let mut variables = Changes::new();
    for (name, list) in lists {
        if let Some(list) = list {
            variables.push((name, env::join_paths(env::split_paths(&list).map(moved)).ok()));
        }
    }
    variables
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_command_that_names_the_project_is_led_into_the_copy() {
        let home = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(home.path()).unwrap();
        let real = home.join("my shop");
        fs::create_dir_all(real.join("api")).unwrap();
        std::os::unix::fs::symlink(&real, home.join("link")).unwrap();
        let replaced = |command: &str| {
            let command = command.replace("HOME", home.to_str().unwrap());
            let replaced = with_root_replaced(&command, &real, &real, Path::new("/copy"));
            replaced.replace(home.to_str().unwrap(), "HOME")
        };
        assert_eq!(replaced("cd 'HOME/my shop' && a"), "cd '/copy/' && a");
        assert_eq!(replaced("pytest \"HOME/my shop/api\""), "pytest \"/copy/api\"");
        assert_eq!(replaced("make -C HOME/link/api;b"), "make -C /copy/api;b");
        assert_eq!(replaced("cat 'HOME/my shop2' /dev/null"), "cat 'HOME/my shop2' /dev/null");
    }
}
