-- Lookups into the log by user, page and outcome. They are derived from `audit_events`, a block of ids at a time.

-- The blocks that have lookups, with the times of their oldest and newest events. Later events have none yet.
CREATE TABLE audit_blocks (
    block      INTEGER PRIMARY KEY,
    first_time INTEGER NOT NULL,
    last_time  INTEGER NOT NULL
) STRICT;

-- Each entry is eight bytes: six of a term's digest, which also chooses the bucket, and two for an event's place.
CREATE TABLE audit_lookups (
    block   INTEGER NOT NULL,
    bucket  INTEGER NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (block, bucket)
) STRICT;
