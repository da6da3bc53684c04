//! agy-acp's `sessions.json`, read and written by its rules, so that both programs can use it.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use perigee_base::{Code, Problem, Result, files};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;

/// agy-acp holds the lock for a few milliseconds.
const LOCK_TIME: Duration = Duration::from_secs(10);

pub fn folder(home: &Path) -> PathBuf {
    home.join(".openab").join("agy-acp")
}

pub(super) struct SessionsFile {
    path: PathBuf,
}

impl SessionsFile {
    pub fn new(home: &Path) -> Self {
        Self { path: folder(home).join("sessions.json") }
    }

    /// Reads all sessions. An entry that makes no sense is passed over.
    pub fn read(&self) -> Result<BTreeMap<String, Session>> {
        let read = || {
            if self.path.exists() {
                self.lock().and_then(|_lock| self.contents())
            } else {
                Ok(Some(Value::Null))
            }
        };
        let contents =
            read().map_err(|e| Problem::io("read", &self.path, &e))?.ok_or_else(|| {
                let message = format!("{} is damaged.", self.path.display());
                Problem::new(Code::Io, message, "It is kept aside when the next session is saved.")
            })?;
        let entries = contents["sessions"].as_object().into_iter().flatten();
        let parse =
            |(id, entry): (&String, _)| Some((id.clone(), Session::deserialize(entry).ok()?));
        Ok(entries.filter_map(parse).collect())
    }

    /// Writes one session. Leaves the other entries, and the fields that we do not know, as they
    /// are.
    pub fn write(&self, id: &str, session: &Session) -> Result<()> {
        self.rewrite(id, session).map_err(|e| Problem::io("write", &self.path, &e))
    }

    fn rewrite(&self, id: &str, session: &Session) -> io::Result<()> {
        files::create_private_folder(self.path.parent().unwrap_or(&self.path))?;
        let _lock = self.lock()?;
        let mut contents = match self.contents()? {
            Some(contents) => contents,
            None => self.put_aside().map(|()| Value::Null)?,
        };
        let entry = &mut contents["sessions"][id];
        match (entry.as_object_mut(), serde_json::to_value(session)?) {
            (Some(old), Value::Object(new)) => old.extend(new),
            (_, new) => *entry = new,
        }
        let next = self.path.with_extension("tmp");
        let file = files::open_private(&next)?;
        file.set_len(0)?;
        let mut writer = BufWriter::new(&file);
        serde_json::to_writer_pretty(&mut writer, &contents)?;
        writer.flush()?;
        file.sync_all()?;
        files::rename(next, &self.path)
    }

    /// `None` if the file is damaged.
    fn contents(&self) -> io::Result<Option<Value>> {
        let text = files::read_text(&self.path)?.filter(|text| !text.trim().is_empty());
        let Some(text) = text else { return Ok(Some(json!({}))) };
        let is_sound =
            |all: &Value| all.is_object() && all.get("sessions").is_none_or(Value::is_object);
        Ok(jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok().filter(is_sound))
    }

    fn put_aside(&self) -> io::Result<()> {
        let now = Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ");
        let aside = self.path.with_extension(format!("json.damaged-{now}"));
        files::rename(&self.path, &aside)?;
        tracing::warn!("{} was damaged, and is kept as {}", self.path.display(), aside.display());
        Ok(())
    }

    fn lock(&self) -> io::Result<FileLock> {
        let (file, began) =
            (files::open_private(&self.path.with_extension("lock"))?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(FileLock(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(_) if began.elapsed() > LOCK_TIME => {
                    return Err(io::Error::other("another program keeps it locked"));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}

struct FileLock(File);

impl Drop for FileLock {
    // Closing is not enough while a child that is being started has the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn holding(text: &str) -> (tempfile::TempDir, SessionsFile) {
        let home = tempfile::tempdir().unwrap();
        let file = SessionsFile::new(home.path());
        fs::create_dir_all(folder(home.path())).unwrap();
        fs::write(&file.path, text).unwrap();
        (home, file)
    }

    fn of(conversation: &str) -> Session {
        Session { conversation_id: Some(conversation.into()), ..Session::default() }
    }

    #[test]
    fn a_write_keeps_what_it_does_not_know() {
        let before = r#"{"v": 2, "sessions": {"a": {"conversation_id": "1", "x": [1]}, "b": 7}}"#;
        let (_home, file) = holding(before);
        file.write("a", &of("2")).unwrap();
        let entry = json!({
            "conversation_id": "2", "x": [1], "last_step_idx": -1, "model_id": null,
            "additional_directories": [],
        });
        let after: Value = serde_json::from_slice(&fs::read(&file.path).unwrap()).unwrap();
        assert_eq!(after, json!({ "v": 2, "sessions": { "a": entry, "b": 7 } }));
        assert_eq!(file.read().unwrap(), [("a".into(), of("2"))].into());
    }

    #[test]
    fn a_file_that_an_editor_saved_reads_the_same() {
        let text =
            "\u{feff}{\r\n// mine\r\n\"sessions\": {\"a\": {\"conversation_id\": \"1\"},}}\r\n";
        assert_eq!(holding(text).1.read().unwrap(), [("a".into(), of("1"))].into());
    }

    #[test]
    fn a_damaged_file_is_kept_aside() {
        let deep = "[".repeat(100_000);
        for damaged in [r#"{"sessions": {"a": {"conv"#, "[]", r#"{"sessions": []}"#, &deep] {
            let (home, file) = holding(damaged);
            assert!(file.read().unwrap_err().message.ends_with("is damaged."));
            file.write("a", &of("1")).unwrap();
            assert_eq!(file.read().unwrap().len(), 1);
            let all = fs::read_dir(folder(home.path())).unwrap().map(|it| it.unwrap().path());
            let aside: Vec<_> = all.filter(|it| it.to_string_lossy().contains("damaged")).collect();
            assert_eq!(aside.len(), 1);
            assert_eq!(fs::read_to_string(&aside[0]).unwrap(), damaged);
        }
    }

    #[test]
    fn writers_at_one_time_lose_nothing() {
        let (_home, file) = holding("");
        std::thread::scope(|scope| {
            for id in ["a", "b", "c", "d", "e", "f"] {
                scope.spawn(|| file.write(id, &of(id)).unwrap());
            }
        });
        assert_eq!(file.read().unwrap().len(), 6);
    }
}
