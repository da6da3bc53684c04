//! What can be told of a check's runners from its command, and from the scripts that it names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::run::Runner;

const MAX_SCRIPT_BYTES: u64 = 256 << 10;
const MAX_SCRIPTS: usize = 16;

/// Programs that run tasks, and the files that define those.
const TASK_FILES: [(&[&str], &[&str]); 6] = [
    (&["npm", "pnpm", "yarn", "bun"], &["package.json", ".npmrc"]),
    (&["make", "gmake"], &["Makefile", "makefile", "GNUmakefile"]),
    (&["just"], &["justfile", "Justfile", ".justfile"]),
    (&["task"], &["Taskfile.yml", "Taskfile.yaml"]),
    (&["tox"], &["tox.ini", "tox.toml"]),
    (&["nox"], &["noxfile.py"]),
];

pub struct CheckCommand {
    /// The last part of each path or word, in the command and then in its scripts.
    words: Vec<String>,
    /// Whether it is a single command, which goes through no script.
    is_plain: bool,
}

impl CheckCommand {
    pub fn read(command: &str, dir: &Path) -> Self {
        let mut words = words_of(command);
        let mut scripts: Vec<&str> = Vec::new();
        for word in
            command.split(|letter: char| letter.is_whitespace() || "\"';&|".contains(letter))
        {
            if word.ends_with(".sh") || word.starts_with("./") || word.starts_with("script") {
                scripts.push(word);
            }
        }
        let mut is_plain = !command.contains(['&', ';', '|', '\n']);
        for script in scripts.into_iter().take(MAX_SCRIPTS) {
            if let Some(text) = read_script(&dir.join(script))
                && (script.ends_with(".sh") || text.lines().next().is_some_and(is_shell_line))
            {
                is_plain = false;
                words.extend(words_of(&text));
            }
        }
        // A Makefile may call npm, and a package's script may call make.
        let mut unread = TASK_FILES.to_vec();
        while let Some(index) = unread.iter().position(|(programs, _)| has_any(&words, programs)) {
            is_plain = false;
            for name in unread.remove(index).1 {
                words.extend(words_of(&tasks_in(dir, name).unwrap_or_default()));
            }
        }
        Self { words, is_plain }
    }

    pub fn has_word(&self, wanted: &[&str]) -> bool {
        has_any(&self.words, wanted)
    }

    /// Says whether `second` is the first or second word after `first`.
    pub fn has_pair(&self, first: &str, second: &[&str]) -> bool {
        self.words.iter().enumerate().any(|(index, word)| {
            let mut following = self.words[index + 1..].iter().take(2);
            word.eq_ignore_ascii_case(first) && following.any(|it| second.contains(&it.as_str()))
        })
    }

    pub fn names(&self, runner: Runner) -> bool {
        match runner {
            Runner::Pytest => self.has_word(&["pytest", "py.test", "pytest-3"]),
            Runner::Unittest => {
                self.has_word(&["unittest"]) || self.has_pair("manage.py", &["test"])
            }
            Runner::Node => self.has_word(&["node", "tsx"]) && self.has_word(&["--test"]),
            Runner::Jest => self.has_word(&["jest", "jest.js", "react-scripts"]),
            Runner::Vitest => self.has_word(&["vitest"]),
            Runner::Mocha => self.has_word(&["mocha", "_mocha", "ts-mocha"]),
            Runner::Cargo => self.has_pair("cargo", &["test", "t"]),
            Runner::Nextest => self.has_word(&["nextest", "cargo-nextest"]),
            Runner::Go => self.has_pair("go", &["test"]),
            Runner::Junit => self.has_word(&["mvn", "mvnw", "gradle", "gradlew"]),
            Runner::Tap => self.has_word(&["bats", "prove", "tap", "tape", "--tap"]),
        }
    }

    /// Says whether the check is nothing but a call of a runner.
    pub fn is_one_runner(&self) -> bool {
        self.is_plain && Runner::ALL.into_iter().any(|runner| self.names(runner))
    }

    /// Says whether the check may keep this runner from seeing our hook.
    pub fn may_hide_hook(&self, runner: Runner) -> bool {
        let own_signs: &[&str] = match runner {
            Runner::Pytest | Runner::Unittest => &["PYTHONPATH", "-I", "-E", "-S", "-Im", "-Em"],
            _ => &["NODE_OPTIONS", "node-options"],
        };
        self.has_word(own_signs)
            || self.has_pair("env", &["-i"])
            || self.has_word(&["ssh", "sudo"])
            || self.confines_node()
    }

    /// Says whether Node may be handed our options where it cannot read our files, and so stop.
    pub fn confines_node(&self) -> bool {
        self.has_word(&["--permission", "--experimental-permission"])
            || self.has_pair("docker", &["run", "exec"])
            || self.has_pair("docker-compose", &["run", "exec"])
            || self.has_pair("podman", &["run", "exec"])
    }
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

fn words_of(text: &str) -> Vec<String> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "-_./\\".contains(letter);
    let mut words = Vec::new();
    for path in text.split(|letter| !is_in_word(letter)) {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.trim_end_matches(".exe").trim_end_matches(".cmd").trim_end_matches(".bat");
        if !name.is_empty() {
            words.push(name.to_owned());
        }
    }
    words
}

fn is_shell_line(line: &str) -> bool {
    line.starts_with("#!") && line.contains("sh")
}

fn tasks_in(dir: &Path, name: &str) -> Option<String> {
    let text = read_script(&dir.join(name))?;
    if name != "package.json" {
        return Some(text);
    }
    let package: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let scripts = package.get("scripts")?.as_object()?.values();
    Some(scripts.filter_map(serde_json::Value::as_str).collect::<Vec<_>>().join("\n"))
}

/// Reads the start of a regular file.
pub fn read_script(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_SCRIPT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
