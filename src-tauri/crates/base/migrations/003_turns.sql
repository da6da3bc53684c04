ALTER TABLE runs ADD COLUMN waits_until TEXT;

ALTER TABLE iterations ADD COLUMN task TEXT;     -- the title of a task of the run's list
ALTER TABLE iterations ADD COLUMN findings TEXT; -- JSON: Vec<Finding>

-- Each prompt that was sent. An iteration has several after a wait or a retry.
CREATE TABLE turns (
    run_id       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    iteration    INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    conversation TEXT,
    cost         TEXT,                       -- JSON: Cost
    started_at   TEXT NOT NULL,
    ended_at     TEXT,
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
