-- Times are RFC 3339 in UTC. Columns marked JSON hold the Rust type that is named.

CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    spec        TEXT NOT NULL,               -- JSON: RunSpec
    progress    TEXT NOT NULL,               -- JSON: Progress, all that a new process needs to go on
    status      TEXT NOT NULL,
    activity    TEXT NOT NULL,
    problem     TEXT,                        -- JSON: Problem
    wish        TEXT NOT NULL DEFAULT 'run', -- what the user last asked for: run, pause, cancel
    started_at  TEXT NOT NULL,
    updated_at  TEXT NOT NULL,
    ended_at    TEXT
) STRICT;

-- Number 0 holds only the check that runs before the first prompt.
CREATE TABLE iterations (
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    prompt      TEXT,
    answer      TEXT,
    note        TEXT,
    result      TEXT,                        -- JSON: CheckResult
    started_at  TEXT NOT NULL,
    ended_at    TEXT,
    PRIMARY KEY (run_id, number)
) STRICT;

-- Every decision of auto-accept, and every question put to a person.
CREATE TABLE approvals (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id      TEXT REFERENCES runs (id) ON DELETE CASCADE,
    iteration   INTEGER,
    window_id   TEXT NOT NULL,
    window      TEXT NOT NULL,
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    answerable  INTEGER NOT NULL,
    state       TEXT NOT NULL,
    decided_by  TEXT,
    asked_at    TEXT NOT NULL,
    expires_at  TEXT,
    decided_at  TEXT
) STRICT;
CREATE INDEX approvals_by_run ON approvals (run_id);
CREATE INDEX approvals_pending ON approvals (state) WHERE state = 'pending';

-- Changes to files outside Perigee's folders, written before the change is made.
CREATE TABLE journal (
    purpose     TEXT NOT NULL,
    path        TEXT NOT NULL,
    before      BLOB,                        -- NULL: there was no such file
    after       BLOB NOT NULL,
    changed_at  TEXT NOT NULL,
    PRIMARY KEY (purpose, path)
) STRICT;

-- Things that the user is told only once.
CREATE TABLE notices (
    name        TEXT PRIMARY KEY,
    shown_at    TEXT NOT NULL
) STRICT;
