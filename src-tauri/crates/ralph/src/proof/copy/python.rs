//! Lets a check in the copy use the project's Python packages, and install none among them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use perigee_base::process::Changes;

use super::links::link;
use crate::check;

/// These keep a project's environment elsewhere, and find it by the project's path.
const ENVIRONMENT_QUESTIONS: [(&str, &str); 2] =
    [("poetry", "poetry env info --path"), ("pipenv", "pipenv --venv")];
const ANSWER_TIME: Duration = Duration::from_secs(30);
/// A larger file among an environment's programs is no script.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

/// Makes `layer` a virtual environment that is empty, and imports what `real` has. Whatever is
/// installed then goes into the layer.
pub fn make_layer(real: &Path, layer: &Path) -> io::Result<()> {
    fs::create_dir_all(layer)?;
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let own = layer.join(&name);
        if kind.is_symlink() {
            link(&fs::read_link(entry.path())?, &own)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), own)?;
        } else if name == "bin" || name == "Scripts" {
            copy_programs(&entry.path(), &own, [real, layer])?;
        } else if name == "Lib" {
            refer_to_packages(&entry.path(), &own)?;
        } else if name == "lib" || name == "lib64" {
            for python in fs::read_dir(entry.path())? {
                let python = python?;
                refer_to_packages(&python.path(), &own.join(python.file_name()))?;
            }
        }
    }
    Ok(())
}

/// A script names its environment's Python by its whole path, which is replaced.
fn copy_programs(real: &Path, own: &Path, environments: [&Path; 2]) -> io::Result<()> {
    fs::create_dir(own)?;
    let [old, new] = environments.map(|path| path.to_string_lossy());
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        let (path, found) = (own.join(entry.file_name()), entry.metadata()?);
        if found.is_symlink() {
            link(&fs::read_link(entry.path())?, &path)?;
        } else if found.is_file() {
            fs::copy(entry.path(), &path)?;
            if found.len() <= MAX_SCRIPT_BYTES
                && let Ok(script) = fs::read_to_string(&path)
                && script.contains(&*old)
            {
                fs::write(&path, script.replace(&*old, &new))?;
            }
        }
    }
    Ok(())
}

fn refer_to_packages(real_library: &Path, own_library: &Path) -> io::Result<()> {
    let packages = real_library.join("site-packages");
    if !packages.is_dir() {
        return Ok(());
    }
    let own = own_library.join("site-packages");
    fs::create_dir_all(&own)?;
    let literal = serde_json::Value::from(packages.to_string_lossy());
    fs::write(own.join("zz-project.pth"), format!("import site; site.addsitedir({literal})\n"))
}

/// The virtual environment that the check uses, if that lies outside the project.
pub async fn environment_elsewhere(command: &str, dir: &Path, root: &Path) -> Option<PathBuf> {
    let mut found = env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    for (tool, question) in ENVIRONMENT_QUESTIONS {
        if command.split_whitespace().any(|word| word == tool)
            && let Ok(answer) = check::run(question, dir, &Vec::new(), ANSWER_TIME, |_| {}).await
        {
            found =
                answer.output.lines().map(PathBuf::from).find(|it| is_environment(it)).or(found);
        }
    }
    let found = dunce::canonicalize(found?).ok()?;
    (is_environment(&found) && !found.starts_with(root)).then_some(found)
}

/// What Python needs in the copy of the project's folder `dir`, given the variables so far.
pub fn variables(dir: &Path, so_far: &Changes) -> Changes {
    let value_of = |name| so_far.iter().find(|it| it.0 == name).and_then(|it| it.1.clone());
    let mut variables: Changes = vec![("UV_NO_SYNC", Some("1".into()))];
    // Outside a virtual environment, `pip install -e .` would lead the user's Python to the copy.
    if value_of("VIRTUAL_ENV").is_none() {
        variables.push(("PIP_DRY_RUN", Some("1".into())));
    }
    // An editable install leads to the project's own packages, so the copy's must come first.
    let inherited = value_of("PYTHONPATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty());
    let own = [dir.join("src"), dir.to_owned()].into_iter().filter(|it| holds_package(it));
    let paths: Vec<_> = inherited.chain(own).collect();
    if !paths.is_empty() {
        variables.push(("PYTHONPATH", env::join_paths(paths).ok()));
    }
    variables
}

fn holds_package(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        let is_tests = entry.file_name().to_string_lossy().starts_with("test");
        !is_tests && entry.path().join("__init__.py").exists()
    })
}
