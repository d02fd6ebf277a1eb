-- An edition becomes one source's part of a language. `named` is the source's name, path and groups, as JSON.
-- `location` is the digest of where it was read from. One that `follows_versions` has none of its own.
CREATE TABLE source_editions (
    tenant           TEXT NOT NULL,
    deployment       TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    language         TEXT NOT NULL,
    visibility       TEXT NOT NULL,
    location         BLOB NOT NULL,
    withheld         TEXT NOT NULL,
    ceiling          TEXT,
    rules            TEXT NOT NULL,
    source           TEXT NOT NULL,
    named            TEXT NOT NULL,
    follows_versions INTEGER NOT NULL,
    git_commit       TEXT,
    CONSTRAINT one_edition_of_a_source PRIMARY KEY (deployment, language, source)
) STRICT;
INSERT INTO source_editions
SELECT tenant, deployment, language, visibility, source, withheld, ceiling, rules, 'main', '{}', 0, NULL FROM editions;

CREATE TABLE source_placements (
    tenant     TEXT NOT NULL,
    deployment TEXT NOT NULL,
    language   TEXT NOT NULL,
    shard      BLOB NOT NULL,
    audience   TEXT NOT NULL,
    source     TEXT NOT NULL,
    CONSTRAINT one_placement_of_a_shard PRIMARY KEY (deployment, language, shard),
    FOREIGN KEY (deployment, language, source) REFERENCES source_editions (deployment, language, source) ON DELETE CASCADE,
    FOREIGN KEY (tenant, shard) REFERENCES shards (tenant, id)
) STRICT;
INSERT INTO source_placements SELECT tenant, deployment, language, shard, audience, 'main' FROM placements;

DROP TABLE placements;
DROP TABLE editions;
ALTER TABLE source_editions RENAME TO editions;
ALTER TABLE source_placements RENAME TO placements;
CREATE INDEX placements_by_shard ON placements (tenant, shard);

-- Where the syncing of a source stands. Its project may not exist. `pushes` counts its webhook's calls, and `demands`
-- the syncs that admins asked for. One that `is_held` waits for an admin. `status` is the rest, as JSON.
CREATE TABLE syncs (
    tenant  TEXT NOT NULL,
    project TEXT NOT NULL,
    source  TEXT NOT NULL,
    pushes  INTEGER NOT NULL,
    demands INTEGER NOT NULL,
    is_held INTEGER NOT NULL,
    status  TEXT NOT NULL,
    PRIMARY KEY (tenant, project, source)
) STRICT;
