-- Each test's result at the start of a run or of a task, with which later checks are compared.
CREATE TABLE baselines (
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    command     TEXT NOT NULL,               -- a hash, since a check can hold a key
    iteration   INTEGER NOT NULL,            -- the changes after this one are measured against it
    baseline    TEXT NOT NULL,               -- JSON: Baseline
    PRIMARY KEY (run_id, command, iteration)
) STRICT;
