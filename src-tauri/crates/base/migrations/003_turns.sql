ALTER TABLE iterations ADD COLUMN task TEXT; -- the title of a task of the run's list
ALTER TABLE iterations ADD COLUMN work TEXT; -- JSON: Work

-- Each prompt that was sent. An iteration has several after a wait or a retry.
CREATE TABLE turns (
    run_id       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    iteration    INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    conversation TEXT,
    spent        TEXT,                       -- JSON: Spent
    quota        TEXT,                       -- JSON: Vec<QuotaUse>
    started_at   TEXT NOT NULL,
    PRIMARY KEY (run_id, iteration, attempt)
) STRICT;

-- What the user wants the next prompt to say.
CREATE TABLE notes (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    text        TEXT NOT NULL,
    iteration   INTEGER,                     -- whose prompt took it; NULL while it waits
    written_at  TEXT NOT NULL
) STRICT;
