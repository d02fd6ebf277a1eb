-- Times are microseconds since 1970 in UTC. Digests are SHA-256.

-- Raised in the same transaction as any change to the tenant's keys, users or deployments.
CREATE TABLE epochs (
    tenant TEXT PRIMARY KEY,
    epoch  INTEGER NOT NULL
) STRICT;

CREATE TABLE users (
    tenant     TEXT NOT NULL,
    name       TEXT NOT NULL,
    access     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant, name)
) STRICT;

CREATE TABLE keys (
    id            TEXT PRIMARY KEY,
    tenant        TEXT NOT NULL,
    user_name     TEXT NOT NULL,
    client        TEXT NOT NULL,
    secret_digest BLOB NOT NULL UNIQUE,
    limits        TEXT NOT NULL,
    created_at    INTEGER NOT NULL,
    expires_at    INTEGER NOT NULL,
    revoked_at    INTEGER,
    FOREIGN KEY (tenant, user_name) REFERENCES users (tenant, name)
) STRICT;
CREATE INDEX keys_by_user ON keys (tenant, user_name);

CREATE TABLE projects (
    tenant          TEXT NOT NULL,
    name            TEXT NOT NULL,
    default_version TEXT,
    main_language   TEXT,
    PRIMARY KEY (tenant, name)
) STRICT;

-- The stored truth: a page as JSON, under the digest of that JSON.
CREATE TABLE pages (
    tenant TEXT NOT NULL,
    digest BLOB NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (tenant, digest)
) STRICT;

CREATE TABLE images (
    tenant TEXT NOT NULL,
    digest TEXT NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (tenant, digest)
) STRICT;

CREATE TABLE page_images (
    tenant TEXT NOT NULL,
    page   BLOB NOT NULL,
    image  TEXT NOT NULL,
    PRIMARY KEY (tenant, page, image),
    FOREIGN KEY (tenant, page) REFERENCES pages (tenant, digest) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- A shard's id is the digest of its language and its pages' digests. Its index can be rebuilt from them.
CREATE TABLE shards (
    tenant       TEXT NOT NULL,
    id           BLOB NOT NULL,
    index_format INTEGER NOT NULL,
    index_digest BLOB NOT NULL,
    index_bytes  BLOB NOT NULL,
    PRIMARY KEY (tenant, id)
) STRICT;

CREATE TABLE shard_pages (
    tenant TEXT NOT NULL,
    shard  BLOB NOT NULL,
    path   TEXT NOT NULL,
    page   BLOB NOT NULL,
    -- What the parity report compares.
    fingerprint       INTEGER,
    in_another_script INTEGER NOT NULL,
    PRIMARY KEY (tenant, shard, path),
    FOREIGN KEY (tenant, shard) REFERENCES shards (tenant, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant, page) REFERENCES pages (tenant, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX shard_pages_by_page ON shard_pages (tenant, page);

CREATE TABLE deployments (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    project    TEXT NOT NULL,
    version    TEXT NOT NULL,
    -- Counts the version's deployments from 1, so that their order does not rest on a clock.
    number     INTEGER NOT NULL,
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (tenant, project, version, number),
    FOREIGN KEY (tenant, project) REFERENCES projects (tenant, name)
) STRICT;
CREATE UNIQUE INDEX one_live_deployment ON deployments (tenant, project, version) WHERE state = 'live';

-- One language of a deployment, with the ceiling and the digest of the source that it was published from.
CREATE TABLE editions (
    tenant     TEXT NOT NULL,
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    language   TEXT NOT NULL,
    visibility TEXT NOT NULL,
    source     BLOB NOT NULL,
    PRIMARY KEY (deployment, language)
) STRICT;

CREATE TABLE placements (
    tenant     TEXT NOT NULL,
    deployment TEXT NOT NULL,
    language   TEXT NOT NULL,
    shard      BLOB NOT NULL,
    audience   TEXT NOT NULL,
    PRIMARY KEY (deployment, language, shard),
    FOREIGN KEY (deployment, language) REFERENCES editions (deployment, language) ON DELETE CASCADE,
    FOREIGN KEY (tenant, shard) REFERENCES shards (tenant, id)
) STRICT;
CREATE INDEX placements_by_shard ON placements (tenant, shard);

-- `body` is the event as JSON. `tenant`, `time`, `user_name` and `outcome` repeat its fields for queries.
-- `link` is the digest of the chain's previous link and this event's `digest`.
CREATE TABLE audit_events (
    id        INTEGER PRIMARY KEY,
    tenant    TEXT NOT NULL,
    time      INTEGER NOT NULL,
    user_name TEXT,
    outcome   TEXT NOT NULL,
    chain     TEXT NOT NULL,
    sequence  INTEGER NOT NULL,
    digest    BLOB NOT NULL,
    link      BLOB NOT NULL,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX audit_events_by_time ON audit_events (tenant, time);
