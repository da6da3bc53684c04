-- The sessions that editors have opened through the bridge.
CREATE TABLE bridge_sessions (
    id          TEXT PRIMARY KEY,
    session     TEXT NOT NULL,               -- JSON: Session
    bridge      TEXT,                        -- the lock of the process that has it open
    updated_at  TEXT NOT NULL
) STRICT;
