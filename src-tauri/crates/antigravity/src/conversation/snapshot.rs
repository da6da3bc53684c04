//! One moment of a database that Antigravity may be writing, read without its noticing.
//!
//! Even read-only, SQLite creates `-wal` and `-shm` files, and its lock keeps the writer from
//! removing them. With `immutable=1` it leaves no trace, but misses all that is in the log. So a
//! closed database is read in place as immutable, and one with a log from a private copy into which
//! the log is replayed. Either is read again if the files changed meanwhile.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;

use super::Unreadable;
use super::wal::{Header, Log, Position};

const ATTEMPTS: usize = 8;
/// Longer than a tick of the clock that dates files.
const TICK: Duration = Duration::from_millis(50);

/// The size and time of a file and of its log. A short conversation changes only the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DatabaseStamp {
    file: (u64, SystemTime),
    log: Option<(u64, SystemTime)>,
}

impl DatabaseStamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::with_log(path, true)
    }

    /// Saves a call to the system when a folder's listing has shown that there is no log.
    pub(super) fn with_log(path: &Path, may_have_log: bool) -> io::Result<Self> {
        let measure = |path: &Path| match fs::metadata(path)? {
            found if found.is_file() => Ok((found.len(), found.modified()?)),
            _ => Err(io::Error::other("it is not a file")),
        };
        let log = may_have_log.then(|| measure(&log_of(path)).ok()).flatten();
        Ok(Self { file: measure(path)?, log })
    }

    pub fn modified(&self) -> SystemTime {
        self.log.map_or(self.file.1, |log| log.1.max(self.file.1))
    }

    /// Whether any later change will show. One within the same tick might not.
    pub fn is_reliable(&self) -> bool {
        self.modified().elapsed().unwrap_or_else(|ahead| ahead.duration()) > TICK
    }
}

pub(super) struct Database {
    pub path: PathBuf,
    /// Kept, so that the next read replays only what is new.
    replica: Option<Replica>,
}

struct Replica {
    file: NamedTempFile,
    log: Header,
    replayed: Position,
}

impl Database {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), replica: None }
    }

    /// `job` may run more than once.
    pub fn read<T>(
        &mut self,
        job: impl Fn(&Connection) -> Result<T, Unreadable>,
    ) -> Result<T, Unreadable> {
        for _ in 0..ATTEMPTS {
            let (before, replica) = (DatabaseStamp::of(&self.path)?, self.replica.take());
            let Some(log) = Log::open(&log_of(&self.path))? else {
                let read = job(&open(&self.path)?);
                if DatabaseStamp::of(&self.path)? == before {
                    return read;
                }
                continue;
            };
            let header = log.header;
            let replica = self.catch_up(replica, log);
            // While one log lasts, a checkpoint changes only pages that are replayed anyway.
            if Log::open(&log_of(&self.path))?.is_some_and(|log| log.header == header) {
                return job(&open(self.replica.insert(replica?).file.path())?);
            }
        }
        Err(Unreadable::Changing)
    }

    fn catch_up(&self, replica: Option<Replica>, mut log: Log) -> io::Result<Replica> {
        let (file, from) = match replica {
            Some(replica) if replica.log == log.header => (replica.file, replica.replayed),
            _ => {
                let mut file = NamedTempFile::with_prefix("perigee-")?;
                io::copy(&mut File::open(&self.path)?, file.as_file_mut())?;
                (file, log.start())
            }
        };
        Ok(Replica { replayed: log.replay(from, file.as_file())?, file, log: log.header })
    }
}

fn log_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
    // Without this, SQLite refuses all of a file that was cut short.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    // Pages are read once, in order. A file that is no database fails with the first query.
    let _ = connection.pragma_update(None, "cache_size", 16);
    // A view in a foreign file could run for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn writer(path: &Path) -> Connection {
        let db = Connection::open(path).unwrap();
        let setup = "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            PRAGMA cache_size = 4; CREATE TABLE IF NOT EXISTS t (k INTEGER PRIMARY KEY, v);";
        db.execute_batch(setup).unwrap();
        db
    }

    fn rows(db: &Connection) -> Result<Vec<(i64, Vec<u8>)>, Unreadable> {
        let mut all = db.prepare("SELECT k, v FROM t")?;
        Ok(all.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    fn statement() -> impl Strategy<Value = String> {
        let put = || {
            (0..6, 1..4000)
                .prop_map(|(k, n)| format!("REPLACE INTO t VALUES ({k}, randomblob({n}))"))
        };
        prop_oneof![
            6 => put(),
            1 => (0..6).prop_map(|k| format!("DELETE FROM t WHERE k >= {k}")),
            // Larger than the cache, so its frames reach the log.
            1 => Just("BEGIN; REPLACE INTO t VALUES (9, randomblob(30000)); ROLLBACK".into()),
            1 => "PRAGMA wal_checkpoint\\((PASSIVE|RESTART|TRUNCATE)\\)",
            1 => Just("VACUUM".into()),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..Default::default() })]

        #[test]
        fn a_read_gives_what_sqlite_itself_has_committed(
            script in prop::collection::vec((statement(), any::<bool>()), 1..25)
        ) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("100% é #1.db");
            let (writer, mut database) = (writer(&path), Database::new(&path));
            for (statement, then_read) in script {
                writer.execute_batch(&statement).unwrap();
                if then_read {
                    prop_assert_eq!(database.read(rows).unwrap(), rows(&writer).unwrap());
                }
            }
            let last = rows(&writer).unwrap();
            drop(writer);
            prop_assert_eq!(database.read(rows).unwrap(), last);
            prop_assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_transaction_with_a_torn_frame_is_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let (live, torn) = (folder.path().join("live.db"), folder.path().join("torn.db"));
        let writer = writer(&live);
        writer
            .execute_batch("INSERT INTO t VALUES (1, x'01'); INSERT INTO t VALUES (2, x'02')")
            .unwrap();
        let mut log = fs::read(log_of(&live)).unwrap();
        *log.last_mut().unwrap() ^= 1;
        fs::copy(&live, &torn).unwrap();
        fs::write(log_of(&torn), log).unwrap();
        assert_eq!(Database::new(&torn).read(rows).unwrap(), [(1, vec![1])]);
    }

    #[test]
    fn a_busy_writer_is_never_seen_half_way_and_never_held_up() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("busy.db");
        let (writer, done) = (writer(&path), AtomicBool::new(false));
        writer.busy_timeout(Duration::ZERO).unwrap();
        writer.execute_batch("PRAGMA wal_autocheckpoint = 100").unwrap();
        let mut database = Database::new(&path);
        std::thread::scope(|scope| {
            let done = &done;
            scope.spawn(move || {
                let both = "REPLACE INTO t VALUES (1, ?1), (2, ?1)";
                let failure = (0..2000).find_map(|n| writer.execute(both, [[n as u8; 3000]]).err());
                drop(writer);
                done.store(true, Ordering::Relaxed);
                assert_eq!(failure, None);
            });
            while !done.load(Ordering::Relaxed) {
                match database.read(rows) {
                    Ok(rows) => assert!(rows.is_empty() || rows[0].1 == rows[1].1),
                    Err(why) => assert!(matches!(why, Unreadable::Changing), "{why}"),
                }
            }
        });
        assert_eq!(database.read(rows).unwrap()[1].1, [1999_u32 as u8; 3000]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
