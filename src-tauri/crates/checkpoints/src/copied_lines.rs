//! Finds the files that hold lines or secret values which came from a private file.

use std::collections::{HashMap, HashSet};

use perigee_base::Result;

use super::model::{Entry, Name, text};
use super::private_contents::{Fingerprint, PrivateContents, PrivateFile, PrivateFileKind};
use super::repository::Repository;
use super::texts::Texts;

const MAX_IGNORED_BYTES: u64 = 16 << 20;
/// A line that only the public files beyond this have counts as private.
const MAX_PUBLIC_BYTES: u64 = 64 << 20;

/// One version of a file.
#[derive(Clone, Copy)]
pub struct FileVersion<'a> {
    pub name: &'a Name,
    pub entry: &'a Entry,
    /// That of the edit which made it, or 0 if it was there at the start.
    pub step: usize,
    /// It was there at the start, or the user wrote it.
    pub is_users: bool,
}

/// Reads the ignored files that checkpoints hold.
pub async fn contents_of_ignored(
    repository: &Repository,
    files: &[FileVersion<'_>],
) -> Result<PrivateContents> {
    let labelled = files.iter().map(|it| ((it, PrivateFileKind::of(&text(it.name))), it.entry));
    let mut texts = Texts::of(repository, labelled.collect()).await?;
    texts.keep_within(MAX_IGNORED_BYTES, |(_, kind)| *kind == PrivateFileKind::Log);
    let mut contents = PrivateContents::default();
    while let Some(portion) = texts.next_portion().await? {
        for ((&FileVersion { name, step, is_users, .. }, kind), bytes) in portion {
            contents.add(&PrivateFile { name: &text(name), step, is_users, kind }, &bytes);
        }
    }
    Ok(contents)
}

/// Those of the `shown` files that got any of the `private` contents. `public` are all versions of
/// the files that git does not ignore.
pub async fn files_with_copied_lines<'a>(
    repository: &Repository,
    shown: Vec<(&'a Name, &'a Entry)>,
    private: &PrivateContents,
    public: &[FileVersion<'_>],
) -> Result<Vec<&'a Name>> {
    if private.is_empty() {
        return Ok(Vec::new());
    }
    let mut suspects: HashMap<&Name, HashSet<Fingerprint>> = HashMap::new();
    let mut texts = Texts::of(repository, shown).await?;
    while let Some(portion) = texts.next_portion().await? {
        for (name, bytes) in portion {
            suspects.entry(name).or_default().extend(private.found_in(&bytes));
        }
    }
    // The public files are read only if they can clear a suspect.
    suspects.retain(|_, found| private.were_copied(found, &HashMap::new()));
    if suspects.is_empty() {
        return Ok(Vec::new());
    }

    let mut public_since = HashMap::new();
    let mut texts = Texts::of(repository, public.iter().map(|it| (it, it.entry)).collect()).await?;
    texts.keep_within(MAX_PUBLIC_BYTES, |file| (!suspects.contains_key(file.name), file.step));
    while let Some(portion) = texts.next_portion().await? {
        for (file, bytes) in portion {
            for fingerprint in private.found_in(&bytes) {
                let since = public_since.entry(fingerprint).or_insert(file.step);
                *since = file.step.min(*since);
            }
        }
    }
    suspects.retain(|_, found| private.were_copied(found, &public_since));
    Ok(suspects.into_keys().collect())
}
