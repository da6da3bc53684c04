//! The secret values among this process's variables and in a project's `.env` files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::bytes::is_among;
use super::env_file::{self, Variable};
use super::names::{NameKind, words_of};
use super::scope::Scope;
use super::search::{distinctive_secrets_in, find};
use super::values::{self, Shape, Syntax};
use crate::files;

/// How far below the project its packages' files are looked for, as in `apps/web/.env`.
const DEEPEST_FOLDER: usize = 2;
const MOST_FOLDERS: usize = 200;
const MOST_ENTRIES_PER_FOLDER: usize = 2000;
const SKIPPED_FOLDERS: &str = "build dist node_modules target vendor venv";
/// Files such as `.env.example` hold no real values.
const TEMPLATE_WORDS: &str = "dist example sample template";

/// Passwords of development set-ups, which are ordinary words everywhere else.
const COMMON_PASSWORDS: &str = "changeme database development localhost minioadmin password \
    postgres postgresql production rabbitmq username";
/// In a name, these mark a value that may look random but is no secret.
const PUBLIC_WORDS: &str = "bucket commit host id image model name public publishable region \
    release revision sha tag version";
/// At the end of a name, these mark a setting, whose value is masked only if it looks random.
const SETTING_WORDS: &str = "branch class collation database db dir domain driver env file folder \
    format from index lang locale module namespace options path prefix project queue schema service \
    table timezone title topic type tz uri url user username zone";

pub fn secrets_of_process() -> Vec<String> {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
            variables.push(Variable { name, value });
        }
    }
    named_secrets(&variables)
}

pub fn secrets_of_project(folder: &Path) -> Vec<String> {
    let mut secrets = Vec::new();
    for file in env_files(folder) {
        // What cannot be read here is left to the rules.
        let Ok(Some(text)) = files::read_text(&file) else { continue };
        let mut variables = env_file::parse(&text);
        let project = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        variables.push(Variable { name: "PROJECT_NAME".to_owned(), value: project });
        secrets.extend(named_secrets(&variables));
        // Such a file exists to hold secrets, so there an opaque value needs no telling name.
        secrets.extend(variables.iter().flat_map(opaque_parts).map(str::to_owned));
    }
    secrets
}

/// The secret values in a file that its owner keeps private, whatever its format.
///
/// With `may_be_unnamed`, so is each random word, such as a key that stands alone in its file.
pub fn secrets_of_private_file(file_name: &str, text: &str, may_be_unnamed: bool) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut variables = Vec::new();
    for place in find(text.as_bytes(), Scope::Text) {
        for line in text.get(place).unwrap_or_default().lines() {
            variables.push(Variable { name: "SECRET".into(), value: line.trim().into() });
        }
    }
    let file_name = file_name.to_lowercase();
    let mut secrets = Vec::new();
    if is_env_file(&file_name) {
        let parsed = env_file::parse(text);
        secrets.extend(parsed.iter().flat_map(opaque_parts).map(str::to_owned));
        variables.extend(parsed);
    } else if may_be_unnamed {
        let is_store = file_name.split('.').any(|part| NameKind::of(part).is_some());
        if is_store || !text.trim().contains(char::is_whitespace) {
            variables.extend(text.lines().flat_map(values_on_line));
        }
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"_-+".contains(it));
        let random = words.filter(|it| it.len() >= 16 && values::looks_random(it.as_bytes()));
        secrets.extend(random.map(str::to_owned));
    }
    secrets.extend(named_secrets(&variables));
    secrets
}

/// The values on a line of a file that exists to hold secrets, as if each had a secret's name.
fn values_on_line(line: &str) -> Vec<Variable> {
    let pieces: Vec<&str> = line.split('"').collect();
    let mut values = Vec::new();
    for pair in pieces[1..].chunks_exact(2) {
        if !pair[1].trim_start().starts_with([':', '=']) {
            values.push(pair[0]);
        }
    }
    if pieces.len() == 1 && !line.trim_start().starts_with(['#', '[', '-']) {
        let value = line.split_once(": ").or(line.split_once('=')).map_or(line, |pair| pair.1);
        values.push(value.trim().trim_matches('\''));
    }
    // A single word of letters is as likely a setting, or the heading of a section.
    values.retain(|value| !value.chars().all(|it| it.is_ascii_alphabetic() || "_:".contains(it)));
    values.into_iter().map(|it| Variable { name: "SECRET".into(), value: it.into() }).collect()
}

/// The values with a secret's name, and the secrets within others, such as a URL's password.
fn named_secrets(variables: &[Variable]) -> Vec<String> {
    let (named, others): (Vec<_>, Vec<_>) = variables.iter().partition(|it| has_secret_name(it));
    let mut secrets = Vec::new();
    // A password that is also the name of the database or the project stands all over the output.
    let plain_words: HashSet<&str> = others.iter().map(|other| other.value.as_str()).collect();
    for Variable { value, .. } in named {
        let can_be_told_apart = match values::shape(value.as_bytes()) {
            Shape::Random => true,
            Shape::Mixed => value.len() >= 6,
            Shape::Word | Shape::Number => {
                value.len() >= 8
                    && !is_among(value.as_bytes(), COMMON_PASSWORDS)
                    && !plain_words.contains(value.as_str())
            }
            Shape::Harmless => is_passphrase(value),
        };
        let is_file =
            value.starts_with('/') && !value.starts_with("//") && Path::new(value).exists();
        if can_be_told_apart && !is_file {
            secrets.push(value.clone());
        }
    }
    for Variable { value, .. } in variables {
        if value.contains([':', '=']) {
            secrets.extend(distinctive_secrets_in(value).into_iter().map(str::to_owned));
        }
    }
    secrets
}

fn has_secret_name(Variable { name, value }: &Variable) -> bool {
    NameKind::of(name).is_some_and(|kind| {
        (kind == NameKind::Password && is_passphrase(value))
            || values::is_secret(name.as_bytes(), kind, Syntax::Setting, value.as_bytes())
    })
}

/// A variable holds no messages, so there a sentence is a passphrase too.
fn is_passphrase(value: &str) -> bool {
    value.len() >= 8
        && value.contains(' ')
        && value.starts_with(char::is_alphanumeric)
        && !value.contains(['/', '\\'])
        && !values::is_placeholder(value.as_bytes())
}

/// A value that reads as no setting, or else its random parts, such as a key in a URL's path.
fn opaque_parts(Variable { name, value }: &Variable) -> Vec<&str> {
    let words = words_of(name);
    if words.iter().any(|word| is_among(word.as_bytes(), PUBLIC_WORDS)) {
        return Vec::new();
    }
    if value.contains([' ', ':', '@']) {
        let parts = value.split(|it: char| !it.is_ascii_alphanumeric() && !"_-".contains(it));
        return parts.filter(|it| it.len() >= 20 && values::looks_random(it.as_bytes())).collect();
    }
    let is_setting = value.contains(['/', ',', '.'])
        || words.last().is_some_and(|word| is_among(word.as_bytes(), SETTING_WORDS));
    let is_opaque = match values::shape(value.as_bytes()) {
        Shape::Random => value.len() >= 12,
        Shape::Mixed => !is_setting && value.len() >= 12,
        Shape::Word => !is_setting && value.len() >= 20,
        Shape::Number | Shape::Harmless => false,
    };
    if is_opaque { vec![value] } else { Vec::new() }
}

/// Those in `folder`, a little below it, and above it as far as the root of its repository.
fn env_files(folder: &Path) -> Vec<PathBuf> {
    let mut folders = vec![(folder.to_owned(), 0)];
    if let Some(levels) = folder.ancestors().position(|above| above.join(".git").exists()) {
        let above = folder.ancestors().skip(1).take(levels);
        folders.extend(above.map(|above| (above.to_owned(), DEEPEST_FOLDER)));
    }
    let mut found = Vec::new();
    for visited in 0..MOST_FOLDERS {
        let Some((folder, depth)) = folders.get(visited).cloned() else { break };
        let Ok(entries) = fs::read_dir(folder) else { continue };
        for entry in entries.flatten().take(MOST_ENTRIES_PER_FOLDER) {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let is_skipped = name.starts_with('.') || is_among(name.as_bytes(), SKIPPED_FOLDERS);
            if is_folder && !is_skipped && depth < DEEPEST_FOLDER {
                folders.push((entry.path(), depth + 1));
            } else if !is_folder && is_env_file(&name) {
                found.push(entry.path());
            }
        }
    }
    found
}

fn is_env_file(name: &str) -> bool {
    let is_template = name.split('.').any(|part| is_among(part.as_bytes(), TEMPLATE_WORDS));
    !is_template && (name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars")
}
