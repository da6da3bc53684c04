-- What the agent planned, thought and called in each iteration.
CREATE TABLE feed (
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    iteration   INTEGER NOT NULL,
    number      INTEGER NOT NULL,            -- its place in the iteration, from 1
    key         INTEGER NOT NULL,            -- a hash by which later news of it finds it
    revision    INTEGER NOT NULL,            -- rises with each change within the iteration
    kind        TEXT NOT NULL,
    state       TEXT NOT NULL,
    text        TEXT NOT NULL,
    at          TEXT NOT NULL,
    PRIMARY KEY (run_id, iteration, number)
) STRICT;
CREATE UNIQUE INDEX feed_by_key ON feed (run_id, iteration, key);
CREATE INDEX feed_by_revision ON feed (run_id, iteration, revision);

-- The terms that a run's process has yet to take.
CREATE TABLE new_terms (
    run_id      TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    terms       TEXT NOT NULL                -- JSON: Terms
) STRICT;

ALTER TABLE approvals ADD COLUMN rule TEXT;          -- JSON: AllowRule that would allow it always
ALTER TABLE approvals ADD COLUMN rule_saved_at TEXT; -- when the user chose that
CREATE INDEX approvals_with_saved_rule ON approvals (rule_saved_at) WHERE rule_saved_at IS NOT NULL;
DROP INDEX approvals_by_run;
CREATE INDEX approvals_by_run ON approvals (run_id, iteration);
