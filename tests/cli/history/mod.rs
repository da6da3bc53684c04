//! `history` and `usage`, over constructed conversation databases.

mod bad_input;
mod filters;
mod follow;
mod index;
mod show;
mod usage;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use perigee_testkit::{Conversation, Sandbox};
use serde_json::Value;

use crate::cli;

fn agy(sandbox: &Sandbox, id: &str) -> Conversation {
    Conversation::new(sandbox, "antigravity-cli", id)
}

/// One field of each object in a list.
fn column(list: &Value, pointer: &str) -> Value {
    let field = |item: &Value| item.pointer(pointer).cloned().unwrap_or_default();
    list.as_array().unwrap_or_else(|| panic!("no list: {list}")).iter().map(field).collect()
}

fn listed(sandbox: &Sandbox, pointer: &str) -> Value {
    column(&cli(sandbox).json(&["history", "list"])["conversations"], pointer)
}

/// The ids that a search finds.
fn found(sandbox: &Sandbox, text: &str) -> Value {
    column(&cli(sandbox).json(&["history", "search", "--", text])["conversations"], "/id")
}

fn index_file(sandbox: &Sandbox) -> PathBuf {
    sandbox.perigee_home().join("cache/history.db")
}

/// Every file in a folder, with its bytes.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn cache_holds(sandbox: &Sandbox, text: &str) -> bool {
    let holds = |bytes: &Vec<u8>| bytes.windows(text.len()).any(|it| it == text.as_bytes());
    files(&sandbox.perigee_home().join("cache")).values().any(holds)
}
