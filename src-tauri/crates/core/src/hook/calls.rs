//! When each product last called each hook: the time of one file for each pair.

use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use perigee_antigravity::hooks::HookEvent;
use perigee_antigravity::quota::Client;

use crate::{Folders, Problem, Result, files};

/// Notes a call. `None` is a product that was not recognised.
pub(super) fn note(folders: &Folders, client: Option<Client>, event: HookEvent) -> Result<()> {
    let path = file(folders, client, event);
    let touch = || -> io::Result<()> { files::open_private(&path)?.write_all(b"\n") };
    let noted = touch().or_else(|_| {
        files::create_private_folder(&folder(folders))?;
        touch()
    });
    noted.map_err(|error| Problem::io("write", &path, &error))
}

/// When a product last called a hook. Calls are noted only while the guard or the seat belt is on.
pub(crate) fn last_call(
    folders: &Folders,
    client: Option<Client>,
    event: HookEvent,
) -> Option<Timestamp> {
    file(folders, client, event).metadata().ok()?.modified().ok()?.try_into().ok()
}

fn folder(folders: &Folders) -> PathBuf {
    folders.data.join("hook-calls")
}

fn file(folders: &Folders, client: Option<Client>, event: HookEvent) -> PathBuf {
    folder(folders).join(format!("{}.{}", client.map_or("unknown", Client::folder), event.name()))
}
