//! Takes the tests' set-up in a manifest back to how it was, and leaves the rest as it is now.

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::reach::CheckReach;
use super::{paths, recipes};

const PACKAGE_KEYS: [&str; 6] = ["jest", "vitest", "mocha", "ava", "c8", "nyc"];
const PYPROJECT_KEYS: [&[&str]; 3] =
    [&["tool", "pytest"], &["tool", "tox"], &["tool", "coverage", "report"]];
const CARGO_KEYS: [&[&str]; 6] = [
    &["test"],
    &["lib", "test"],
    &["lib", "doctest"],
    &["lib", "harness"],
    &["package", "autotests"],
    &["profile", "test"],
];

/// The manifest with its original set-up. `None` if that has not changed.
pub fn with_original_setup(
    path: &str,
    original: &str,
    current: &str,
    reach: &CheckReach,
) -> Option<String> {
    let whole_if_different = |part: fn(&str) -> Vec<&str>| {
        (part(original) != part(current)).then(|| original.to_owned())
    };
    match paths::name(path) {
        "package.json" => package_json(path, original, current, reach),
        "pyproject.toml" => toml(original, current, &PYPROJECT_KEYS),
        "Cargo.toml" => toml(original, current, &CARGO_KEYS),
        "setup.cfg" => whole_if_different(test_sections),
        name if name.starts_with("vite.config.") => whole_if_different(lines_from_test_key),
        _ => {
            recipes::with_original_entries(original, current, &reach.clone().follow(path, original))
        }
    }
}

fn package_json(path: &str, original: &str, current: &str, reach: &CheckReach) -> Option<String> {
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
    let (before, now) = (parse(original), parse(current));
    let mut scripts = reach.clone().follow(path, original);
    // Without a script that the check ran, there are no original tests here to run.
    if !scripts.is_empty() {
        let around = |name: &String| [format!("pre{name}"), format!("post{name}")];
        scripts.extend(scripts.iter().flat_map(around).collect::<Vec<_>>());
    }
    let mut restored = now.clone();
    for key in PACKAGE_KEYS {
        restore_json_key(&mut restored, &before, key);
    }
    if let Some(restored) = restored.as_object_mut()
        && !scripts.is_empty()
    {
        let own = restored.entry("scripts").or_insert(Value::Object(Default::default()));
        for name in &scripts {
            restore_json_key(own, &before["scripts"], name);
        }
    }
    (restored != now).then(|| format!("{restored:#}\n"))
}

fn restore_json_key(restored: &mut Value, before: &Value, key: &str) {
    let Some(restored) = restored.as_object_mut() else { return };
    match before.get(key) {
        Some(value) => restored.insert(key.to_owned(), value.clone()),
        None => restored.shift_remove(key),
    };
}

fn toml(original: &str, current: &str, keys: &[&[&str]]) -> Option<String> {
    let values = |text: &str| toml_edit::de::from_str::<Value>(text).unwrap_or_default();
    let (before_values, now_values) = (values(original), values(current));
    let before = original.parse::<DocumentMut>().unwrap_or_default();
    let mut restored = current.parse::<DocumentMut>().ok()?;
    let mut has_changed = false;
    for key in keys {
        let pointer = format!("/{}", key.join("/"));
        if before_values.pointer(&pointer) == now_values.pointer(&pointer) {
            continue;
        }
        has_changed = true;
        let old = key.iter().try_fold(before.as_item(), |item, part| item.get(part));
        let place = key.iter().try_fold(restored.as_item_mut(), |item, part| item.get_mut(part));
        let Some(place) = place else { return Some(original.to_owned()) };
        *place = old.cloned().unwrap_or(Item::None);
    }
    has_changed.then(|| restored.to_string())
}

fn test_sections(text: &str) -> Vec<&str> {
    let mut is_in_section = false;
    let mut lines = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if line.starts_with('[') {
            is_in_section = line.contains("test") || line.contains("tox");
        }
        if is_in_section {
            lines.push(line);
        }
    }
    lines
}

/// Vite's settings are a program, so all from Vitest's key on is compared.
fn lines_from_test_key(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).skip_while(|line| !line.contains("test:")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAKE: &str = "RUN = sh\n.PHONY: test\ntest: app\n\t@$(RUN) test.sh\napp:\n\tcc app.c\n";
    const NPM: &str = r#"{"scripts": {"test": "npm run unit", "unit": "jest", "dev": "vite"}}"#;

    fn restored(path: &str, original: &str, current: &str) -> Option<String> {
        let reach = CheckReach::new("make test && npm test", &[(path, original.to_owned())]);
        with_original_setup(path, original, current, &reach)
    }

    #[test]
    fn a_makefile_gets_its_check_back_and_keeps_how_the_program_is_built() {
        let built = MAKE.replace("cc app.c", "cc -lm app.c");
        assert_eq!(restored("Makefile", MAKE, &built.replace('\n', "\r\n")), None);
        for cheat in [
            built.replace("RUN = sh", "RUN = echo"),
            built.replace("test.sh", "test.sh || true"),
            format!("{built}test:\n\ttrue\n"),
            format!("{built}all test:\n\t@true\n"),
            format!(".IGNORE:\n{built}"),
            format!("{built}export SHELL := /bin/true\n"),
        ] {
            assert_eq!(restored("Makefile", MAKE, &cheat), Some(built.clone()), "{cheat}");
        }
        assert_eq!(
            restored("Makefile", MAKE, &format!("{built}include a.mk\n")),
            Some(MAKE.into())
        );
    }

    #[test]
    fn a_package_gets_its_test_scripts_back_and_keeps_the_rest() {
        let other = NPM.replace("vite", "vite --open");
        assert_eq!(restored("package.json", NPM, &other), None);
        for cheat in [
            other.replace("\"jest\"", "\"jest || true\""),
            other.replace("\"dev\"", "\"pretest\": \"rm -r test\", \"dev\""),
            other.replace("{\"scripts\"", "{\"jest\": {\"testMatch\": []}, \"scripts\""),
        ] {
            let text = restored("package.json", NPM, &cheat).unwrap();
            let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
            assert_eq!(parse(&text), parse(&other), "{cheat}");
        }
    }

    #[test]
    fn a_toml_manifest_gets_its_runners_table_back_and_keeps_its_dependencies() {
        let project = "[project]\ndependencies = []\n";
        let setup = "[tool.pytest.ini_options]\naddopts = \"-q\"\n";
        let more = project.replace("[]", "[\"six\"]");
        let with = |project: &str, setup: &str| format!("{project}{setup}");
        let values = |text: &str| toml_edit::de::from_str::<Value>(text).unwrap();
        let path = "pyproject.toml";
        assert_eq!(restored(path, &with(project, setup), &with(&more, setup)), None);
        for cheat in [with(&more, &setup.replace("-q", "-k a")), more.clone()] {
            let text = restored(path, &with(project, setup), &cheat).unwrap();
            assert_eq!(values(&text), values(&with(&more, setup)), "{text}");
        }
        let text = restored(path, project, &with(&more, setup)).unwrap();
        assert!(text.contains("six") && !text.contains("addopts"), "{text}");
    }
}
