-- The spans that each collector has taken.
CREATE TABLE exported (
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    collector   TEXT NOT NULL,               -- a hash, since a URL can hold a key
    span        BLOB NOT NULL,
    PRIMARY KEY (run_id, collector, span)
) STRICT, WITHOUT ROWID;
