-- From index format 2, `shards.index_bytes` is only an index's head. These are its parts, which the head checks.
CREATE TABLE shard_parts (
    tenant TEXT NOT NULL,
    shard  BLOB NOT NULL,
    number INTEGER NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (tenant, shard, number),
    FOREIGN KEY (tenant, shard) REFERENCES shards (tenant, id) ON DELETE CASCADE
) STRICT;

-- One of its pages or images was found damaged, so the next publish that has the shard writes them again.
ALTER TABLE shards ADD COLUMN is_damaged INTEGER NOT NULL DEFAULT 0;
UPDATE shards SET is_damaged = 1 WHERE index_format = 0;

-- What reading a source came to, so that the next publish of it writes only the pages that changed. It is derived.
CREATE TABLE readings (
    tenant   TEXT NOT NULL,
    project  TEXT NOT NULL,
    source   BLOB NOT NULL,
    saved_at INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (tenant, project, source),
    FOREIGN KEY (tenant, project) REFERENCES projects (tenant, name) ON DELETE CASCADE
) STRICT;
