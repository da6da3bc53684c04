//! Makes snapshots out of others with `git fast-import`, which needs no index and writes one pack.

use perigee_base::Result;

use super::Snapshot;
use super::model::{Delta, Entry, text};
use super::repository::Repository;

/// Git wants a commit around the trees. It gets no ref, and nothing uses it.
const OPENING: &str = "commit refs/import\ncommitter Perigee <> 0 +0000\ndata 0\n";
const CLOSING: &str = "\nreset refs/import\n\ndone\n";

/// Changes to a tree.
pub struct Import(Vec<u8>);

impl Import {
    /// Starts a snapshot on top of `base`.
    ///
    /// With no `base`, it starts from nothing.
    pub fn onto(base: Option<&Snapshot>) -> Self {
        let mut import = Self(OPENING.into());
        if let Some(base) = base {
            import.command(&format!("M 040000 {}", base.0), b"");
        }
        import
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// A folder goes with all that is in it.
    pub fn remove(&mut self, name: &[u8]) {
        self.command("D", name);
    }

    pub fn put(&mut self, name: &[u8], entry: &Entry) {
        self.command(&format!("M {} {}", entry.mode, entry.blob), name);
    }

    pub fn put_bytes(&mut self, name: &[u8], mode: &str, bytes: &[u8]) {
        self.command(&format!("M {mode} inline"), name);
        self.0.extend_from_slice(format!("data {}\n", bytes.len()).as_bytes());
        self.0.extend_from_slice(bytes);
        self.0.push(b'\n');
    }

    /// Keeps the tree as it stands, and starts another from nothing.
    pub fn start_another(&mut self) {
        self.0.extend_from_slice(b"ls \"\"\ndeleteall\n");
    }

    /// Returns the last tree.
    pub async fn finish(self, repository: &Repository) -> Result<Snapshot> {
        self.finish_all(repository).await?.pop().ok_or_else(|| repository.damaged())
    }

    pub async fn finish_all(mut self, repository: &Repository) -> Result<Vec<Snapshot>> {
        self.command("ls", b"");
        self.0.extend_from_slice(CLOSING.as_bytes());
        let import = repository.git().args(["fast-import", "--quiet", "--done", "--depth=0"]);
        let listed = text(&import.input(self.0).run().await?);
        let ids = listed.lines().filter_map(|line| line.split_whitespace().nth(2));
        Ok(ids.map(|id| Snapshot(id.into())).collect())
    }

    fn command(&mut self, command: &str, name: &[u8]) {
        self.0.extend_from_slice(command.as_bytes());
        self.0.extend_from_slice(b" \"");
        for &byte in name {
            match byte {
                b'"' | b'\\' => self.0.extend_from_slice(&[b'\\', byte]),
                b'\n' => self.0.extend_from_slice(b"\\n"),
                _ => self.0.push(byte),
            }
        }
        self.0.extend_from_slice(b"\"\n");
    }
}

impl Repository {
    /// `base`, with each path as its delta leaves it.
    pub async fn with_changes(&self, base: &Snapshot, changes: &[Delta]) -> Result<Snapshot> {
        let mut import = Import::onto(Some(base));
        for change in changes.iter().filter(|change| change.new.is_none()) {
            import.remove(&change.name);
        }
        for change in changes {
            if let Some(entry) = &change.new {
                import.put(&change.name, entry);
            }
        }
        import.finish(self).await
    }
}
