//! Keeps a check from reaching back from the copy into the project.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use perigee_base::process::Changes;

use crate::check;

/// These keep a project's environment elsewhere, and find it by the project's path.
const ENVIRONMENT_QUESTIONS: [(&str, &str); 2] =
    [("poetry", "poetry env info --path"), ("pipenv", "pipenv --venv")];
const ANSWER_TIME: Duration = Duration::from_secs(30);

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

/// Has Python's package managers use the project's environment as it is.
pub async fn for_python_tools(command: &str, real_dir: &Path) -> Changes {
    // uv would otherwise install the copy into the project's `.venv`.
    let mut variables: Changes = vec![("UV_NO_SYNC", Some("1".into()))];
    for (tool, question) in ENVIRONMENT_QUESTIONS {
        if command.split_whitespace().any(|word| word == tool)
            && let Ok(answer) =
                check::run(question, real_dir, &Vec::new(), ANSWER_TIME, |_| {}).await
            && let Some(path) = answer.output.lines().find(|line| Path::new(line).is_dir())
        {
            variables.push(("VIRTUAL_ENV", Some(path.into())));
        }
    }
    variables
}

/// Has Python import the packages of the copy, whose project folder is `dir`.
pub fn python_path(dir: &Path, real_root: &Path, root: &Path) -> Changes {
    let inherited = env::var_os("PYTHONPATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty());
    let in_copy = |path: PathBuf| match path.strip_prefix(real_root) {
        Ok(relative) => root.join(relative),
        Err(_) => path,
    };
    // An editable install leads to the project's own packages, so the copy's must come first.
    let own = [dir.join("src"), dir.to_owned()];
    let paths: Vec<_> =
        inherited.map(in_copy).chain(own.into_iter().filter(|it| holds_package(it))).collect();
    if paths.is_empty() { Vec::new() } else { vec![("PYTHONPATH", env::join_paths(paths).ok())] }
}

fn holds_package(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        let is_tests = entry.file_name().to_string_lossy().starts_with("test");
        !is_tests && entry.path().join("__init__.py").exists()
    })
}

#[cfg(all(test, unix))]
mod tests {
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
