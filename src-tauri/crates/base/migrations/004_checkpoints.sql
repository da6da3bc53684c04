-- The project's files before and after each change, as trees in the run's private repository.
CREATE TABLE spans (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    iteration   INTEGER NOT NULL,
    author      TEXT NOT NULL,
    before      TEXT NOT NULL,
    after       TEXT,                        -- NULL while the change is under way
    detail      TEXT,                        -- JSON
    started_at  TEXT NOT NULL
) STRICT;
CREATE INDEX spans_by_run ON spans (run_id);
