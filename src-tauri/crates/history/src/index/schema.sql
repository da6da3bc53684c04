-- Times are milliseconds since 1970.
CREATE TABLE conversations (
    key           INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    version       INTEGER,          -- a hash of the file's path, size and time; NULL: read it again
    listing       INTEGER NOT NULL, -- a hash of its row in the product's catalog
    parent        INTEGER,
    root          INTEGER NOT NULL, -- the conversation that the user began; for that one, itself
    started_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    client        TEXT,
    stated_parent TEXT,
    title         TEXT,             -- NULL: nothing could be read
    workspace     TEXT,
    prompts       INTEGER NOT NULL,
    wastes        TEXT,             -- JSON
    warning       TEXT,
    file          TEXT,
    failure       INTEGER           -- what went wrong in its last turn
) STRICT;
CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
CREATE INDEX conversations_with_warnings ON conversations (id) WHERE warning IS NOT NULL;

CREATE TABLE subagents (
    parent        INTEGER NOT NULL,
    child         TEXT NOT NULL,
    log           TEXT,
    at            INTEGER NOT NULL,
    PRIMARY KEY (parent, child)
) STRICT, WITHOUT ROWID;
CREATE INDEX subagents_by_child ON subagents (child);

CREATE TABLE calls (
    conversation  INTEGER NOT NULL,
    number        INTEGER NOT NULL,
    at            INTEGER NOT NULL,
    ended_at      INTEGER NOT NULL,
    model         TEXT,
    input         INTEGER,          -- NULL, like the next three, if it was not measured
    cached        INTEGER,
    output        INTEGER,
    thinking      INTEGER,
    response      TEXT,
    born          INTEGER NOT NULL, -- its conversation's start: of a call's copies the oldest counts
    PRIMARY KEY (conversation, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX calls_by_response ON calls (response, born) WHERE response IS NOT NULL;

CREATE TABLE passages (
    key           INTEGER PRIMARY KEY, -- its conversation's key, then its place there in the low bits
    step          INTEGER,             -- NULL for the title and the project
    kind          INTEGER,
    text          TEXT NOT NULL
) STRICT;

-- A row for each conversation. It only narrows a search down, so it keeps no text or positions.
CREATE VIRTUAL TABLE trigrams USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii
);
INSERT INTO trigrams (trigrams, rank) VALUES ('hashsize', 4000000);

-- One row: a hash of the sizes and times of the products' catalogs when they were last read, and
-- whether conversations have come or gone since they were last linked to their parents.
CREATE TABLE state (
    catalogs      INTEGER,
    is_untidy     INTEGER NOT NULL
) STRICT;
INSERT INTO state VALUES (NULL, 0);
