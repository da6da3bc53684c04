//! The SQLite database in which Perigee's processes meet.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};

use crate::{Code, Folders, Problem, Result, blocking, files, locked};

/// Append only: a released migration never changes.
const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("../migrations/001_runs.sql")),
    M::up(include_str!("../migrations/002_quota.sql")),
    M::up(include_str!("../migrations/003_turns.sql")),
    M::up(include_str!("../migrations/004_checkpoints.sql")),
    M::up(include_str!("../migrations/005_bridge.sql")),
    M::up(include_str!("../migrations/006_export.sql")),
    M::up(include_str!("../migrations/007_baselines.sql")),
    M::up(include_str!("../migrations/008_undone_runs.sql")),
    M::up(include_str!("../migrations/009_live.sql")),
];

const BUSY_TIMEOUT: Duration = Duration::from_secs(15);

/// Perigee's database. Cheap to clone; clones share one connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    folders: Folders,
}

impl Store {
    /// Opens the database, creating and migrating it as needed.
    pub fn open(folders: &Folders) -> Result<Self> {
        folders.create()?;
        // Two processes that start together must not both migrate.
        let gate = folders.locks().join("migration");
        let _gate = files::open_private(&gate)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|e| Problem::io("lock", &gate, &e))?;

        let path = folders.database();
        // SQLite gives its side files the permissions of this one.
        if !path.exists() {
            files::open_private(&path).map_err(|e| Problem::io("create", &path, &e))?;
        }
        let mut connection = connect(folders).map_err(|error| problem(folders, &error))?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut connection).map_err(|error| {
            use rusqlite_migration::Error;
            match error {
                Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead) => {
                    let message = format!("{} was written by a newer Perigee.", path.display());
                    Problem::new(Code::StoreTooNew, message, "Update Perigee.")
                }
                Error::RusqliteError { err, .. } => problem(folders, &err),
                other => damaged(folders, &other),
            }
        })?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), folders: folders.clone() })
    }

    pub fn folders(&self) -> &Folders {
        &self.folders
    }

    /// Runs queries against one moment of the database.
    pub fn read<T>(&self, job: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, job)
    }

    /// Runs `job` in one transaction, then tells the processes that watch the store.
    pub fn write<T>(&self, job: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let value = self.write_quietly(job)?;
        files::signal(&self.folders.change_signal());
        Ok(value)
    }

    /// [`Store::write`] that wakes nobody, for what changes often and is polled by those who show it.
    pub fn write_quietly<T>(
        &self,
        job: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, job)
    }

    /// [`Store::write`], for what [`Folders::status_signal`] tells of.
    pub fn write_status<T>(
        &self,
        job: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.write(job).inspect(|_| files::signal(&self.folders.status_signal()))
    }

    pub fn notice_was_shown(&self, name: &str) -> Result<bool> {
        self.read(|db| db.prepare("SELECT 1 FROM notices WHERE name = ?")?.exists([name]))
    }

    pub fn mark_notice_shown(&self, name: &str) -> Result<()> {
        let now = Timestamp::now().to_string();
        self.write(|db| db.execute("INSERT OR IGNORE INTO notices VALUES (?, ?)", (name, now)))?;
        Ok(())
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        job: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let run = |mut connection: MutexGuard<Connection>| {
            let transaction = connection.transaction_with_behavior(behaviour)?;
            let value = job(&transaction)?;
            transaction.commit().map(|()| value)
        };
        blocking::in_place(|| run(locked(&self.connection)))
            .map_err(|error| problem(&self.folders, &error))
    }
}

fn connect(folders: &Folders) -> rusqlite::Result<Connection> {
    let connection = Connection::open(folders.database())?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "foreign_keys", true)?;
    // A deleted run leaves none of its text in the file.
    connection.pragma_update(None, "secure_delete", true)?;
    // In KiB. The system caches the file anyway, and a run or the tray keeps this open for days.
    connection.pragma_update(None, "cache_size", -256)?;
    Ok(connection)
}

fn problem(folders: &Folders, error: &rusqlite::Error) -> Problem {
    let fix = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "Close the other program that has it open, then try again."
        }
        Some(ErrorCode::DiskFull) => Problem::FREE_DISK_SPACE,
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::SystemIoFailure) => {
            "Check the disk and the folder's permissions, then try again."
        }
        _ => return damaged(folders, error),
    };
    let message = format!("Could not use {}: {error}.", folders.database().display());
    Problem::new(Code::Store, message, fix)
}

fn damaged(folders: &Folders, error: &dyn std::error::Error) -> Problem {
    Problem::new(
        Code::Store,
        format!("Could not read {}: {error}.", folders.database().display()),
        "Quit Perigee and move that file aside; a new one starts with no past runs.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders() -> (tempfile::TempDir, Folders) {
        let own = tempfile::tempdir().unwrap();
        let folders = Folders::within(own.path(), &own.path().join("data"));
        (own, folders)
    }

    #[test]
    fn many_openers_of_a_new_store_all_succeed_and_see_each_other() {
        let (_own, folders) = folders();
        std::thread::scope(|scope| {
            for n in 0..8 {
                let folders = &folders;
                scope.spawn(move || Store::open(folders)?.mark_notice_shown(&n.to_string()));
            }
        });
        let store = Store::open(&folders).unwrap();
        assert!((0..8).all(|n| store.notice_was_shown(&n.to_string()).unwrap()));
        assert!(!store.notice_was_shown("other").unwrap());
    }

    #[test]
    fn a_newer_store_is_refused() {
        let (_own, folders) = folders();
        let store = Store::open(&folders).unwrap();
        store.write(|db| db.pragma_update(None, "user_version", 999)).unwrap();
        assert_eq!(Store::open(&folders).err().unwrap().code, Code::StoreTooNew);
    }

    #[test]
    fn a_damaged_store_is_named_and_left_as_it_is() {
        let (_own, folders) = folders();
        folders.create().unwrap();
        let rubbish = "not a database ".repeat(100);
        std::fs::write(folders.database(), &rubbish).unwrap();
        let problem = Store::open(&folders).err().unwrap();
        assert!(problem.message.contains("perigee.db") && problem.fix.contains("aside"));
        assert_eq!(std::fs::read_to_string(folders.database()).unwrap(), rubbish);
    }

    #[cfg(unix)]
    #[test]
    fn the_store_is_private_to_the_user() {
        use std::os::unix::fs::PermissionsExt;
        let (_own, folders) = folders();
        Store::open(&folders).unwrap();
        let mode = |path| std::fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(folders.database()), mode(folders.data)), (0o600, 0o700));
    }
}
