-- What is known of the quota now: JSON of each type that implements the quota crate's State.
CREATE TABLE quota_state (
    name        TEXT PRIMARY KEY,
    value       TEXT NOT NULL
) STRICT;

-- One row for each value that a window had, from when it was first read to when it was last.
-- Times here are seconds since 1970, because rows are thinned by arithmetic on them.
CREATE TABLE quota_history (
    account     TEXT NOT NULL,               -- the email, or else the client that was read
    window_id   TEXT NOT NULL,
    since       INTEGER NOT NULL,
    until       INTEGER NOT NULL,
    pool        TEXT NOT NULL,
    remaining   REAL NOT NULL,
    resets_at   INTEGER,
    PRIMARY KEY (account, window_id, since)
) STRICT, WITHOUT ROWID;
