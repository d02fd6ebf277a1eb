-- Times are microseconds since 1970 in UTC. Digests are SHA-256.

-- `epoch` is raised in the same transaction as any change to the tenant's access. The row '*' is for all tenants.
CREATE TABLE epochs (
    tenant         TEXT PRIMARY KEY,
    epoch          INTEGER NOT NULL,
    locked_down    INTEGER NOT NULL,
    ended_sessions INTEGER NOT NULL
) STRICT;

CREATE TABLE users (
    tenant               TEXT NOT NULL,
    name                 TEXT NOT NULL,
    access               TEXT NOT NULL,
    issuer               TEXT,
    projects_from_issuer INTEGER NOT NULL,
    groups_from_issuer   INTEGER NOT NULL,
    disabled             INTEGER NOT NULL,
    signed_out_at        INTEGER,
    created_at           INTEGER NOT NULL,
    PRIMARY KEY (tenant, name)
) STRICT;

CREATE TABLE keys (
    id              TEXT PRIMARY KEY,
    tenant          TEXT NOT NULL,
    user_name       TEXT NOT NULL,
    client          TEXT NOT NULL,
    secret_digest   BLOB NOT NULL UNIQUE,
    limits          TEXT NOT NULL,
    environment     TEXT NOT NULL,
    audience        TEXT,
    created_at      INTEGER NOT NULL,
    expires_at      INTEGER NOT NULL,
    rotation_due_at INTEGER NOT NULL,
    replaced_by     TEXT,
    revoked_at      INTEGER,
    last_used_at    INTEGER,
    FOREIGN KEY (tenant, user_name) REFERENCES users (tenant, name)
) STRICT;
CREATE INDEX keys_by_user ON keys (tenant, user_name);

CREATE TABLE revoked_tokens (
    tenant     TEXT NOT NULL,
    id         TEXT NOT NULL,
    revoked_at INTEGER NOT NULL,
    PRIMARY KEY (tenant, id)
) STRICT;

CREATE TABLE used_once (
    digest     BLOB PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX used_once_by_expiry ON used_once (expires_at);

CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    owner      TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    -- For a guarded server: its name, and as JSON what the client has said of itself.
    upstream   TEXT,
    client     TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_owner ON sessions (tenant, owner, expires_at);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE subscriptions (
    session     TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    uri         TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (session, uri)
) STRICT, WITHOUT ROWID;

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
    -- draft, live, past or retired. A retired version has only retired deployments.
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- The deployment that was live before it, and the defaults that its site declared.
    replaces        TEXT,
    default_version TEXT,
    main_language   TEXT,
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
    -- Paths that the source had but did not publish, as JSON. Bringing one back widens it.
    withheld   TEXT NOT NULL,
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
-- `link` is the digest of the chain's previous link, this event's `digest` and its `id`.
-- An erased event has the outcome 'erased', and a seal for its body.
CREATE TABLE audit_events (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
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

-- `seal` is set on the oldest one when those before it are pruned.
CREATE TABLE audit_checkpoints (
    number INTEGER PRIMARY KEY,
    time   INTEGER NOT NULL,
    body   TEXT NOT NULL,
    seal   TEXT
) STRICT;

CREATE TABLE audit_receivers (
    receiver    BLOB PRIMARY KEY,
    last_record INTEGER NOT NULL
) STRICT;
