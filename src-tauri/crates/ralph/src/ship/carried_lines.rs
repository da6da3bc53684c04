//! Finds the agent's new files that hold uncommitted lines of the user's, by a move or a copy.

use std::collections::{HashMap, HashSet};
use std::fs;

use perigee_base::{Result, git};
use perigee_checkpoints::{Checkpoints, WorkFile};

use super::Checkout;
use super::entries::{Entries, Name};

/// A shorter line, such as a closing brace, says nothing of where it came from.
const SHORTEST_LINE: usize = 4;

/// Those of `files` that are new, and that are a copy of an uncommitted file of the user's or hold
/// most of the uncommitted lines of a file that is gone.
pub async fn carriers(
    checkout: &Checkout,
    checkpoints: &Checkpoints,
    files: &[(Name, &WorkFile)],
    head: &Entries,
    now: &Entries,
) -> Result<HashSet<Name>> {
    let is_new = |(name, file): &&(Name, &WorkFile)| {
        !file.history.found.exists() && now.get(name).is_some_and(|entry| entry.is_file())
    };
    let new: Vec<&Name> = files.iter().filter(is_new).map(|(name, _)| name).collect();
    if new.is_empty() {
        return Ok(HashSet::new());
    }
    let mut gone = Vec::new();
    for (name, file) in files.iter().filter(|(name, _)| !now.contains_key(name)) {
        let users = &file.history.users;
        if users.exists() && users.id() != head.get(name).map(|entry| entry.id.as_str()) {
            gone.push((name, users.clone()));
        }
    }
    // Each uncommitted line with the places of its files in `gone`, and how many each file has.
    let (mut sources, mut counts) = (HashMap::<Vec<u8>, Vec<usize>>::new(), Vec::new());
    for (place, (name, version)) in gone.into_iter().enumerate() {
        let contents = checkpoints.contents_of(&[version]).await?;
        let bytes = contents.into_iter().flatten().next().map(|it| it.bytes).unwrap_or_default();
        let mut committed = Vec::new();
        if let Some(entry) = head.get(name) {
            committed = checkout.git().args(["cat-file", "blob", &entry.id]).run().await?;
        }
        let own = &lines(&bytes) - &lines(&committed);
        counts.push(own.len());
        for line in own {
            sources.entry(line.to_vec()).or_default().push(place);
        }
    }

    let path_of = |name: &[u8]| checkout.top.join(git::path(name));
    let size_of = |name: &[u8]| {
        let found = path_of(name).symlink_metadata().ok().filter(|found| found.is_file());
        found.map(|found| found.len()).filter(|&size| size > 0)
    };
    let mut untouched = checkout.uncommitted().await?;
    for (name, _) in files {
        untouched.remove(name);
    }
    let mut by_size = HashMap::<u64, Vec<Name>>::new();
    for name in untouched {
        if let Some(size) = size_of(&name)
            && checkout.obstacle(head, &name).is_none()
        {
            by_size.entry(size).or_default().push(name);
        }
    }

    let mut carriers = HashSet::new();
    for name in new {
        let alike = size_of(name).and_then(|size| by_size.get(&size));
        if alike.is_none() && sources.is_empty() {
            continue;
        }
        let Ok(bytes) = fs::read(path_of(name)) else { continue };
        let is_same = |other: &Name| fs::read(path_of(other)).is_ok_and(|other| other == bytes);
        let mut shared = HashMap::<usize, usize>::new();
        for &place in lines(&bytes).into_iter().filter_map(|line| sources.get(line)).flatten() {
            *shared.entry(place).or_default() += 1;
        }
        let is_moved = shared.into_iter().any(|(place, count)| 2 * count >= counts[place]);
        if is_moved || alike.into_iter().flatten().any(is_same) {
            carriers.insert(name.clone());
        }
    }
    Ok(carriers)
}

fn lines(bytes: &[u8]) -> HashSet<&[u8]> {
    let all = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    all.filter(|line| line.len() >= SHORTEST_LINE).collect()
}
