-- A tenant's latest changes to one key, user or token, each under the epoch that it began. An epoch that has no row
-- here may have changed anything. `mark` tells the row from one that a database which was set back has lost.
CREATE TABLE holder_changes (
    tenant TEXT NOT NULL,
    epoch  INTEGER NOT NULL,
    mark   INTEGER NOT NULL,
    name   TEXT NOT NULL,
    PRIMARY KEY (tenant, epoch)
) STRICT, WITHOUT ROWID;

-- Tokens from before `pruned_until` are refused, since their revocations are no longer stored. A token without a time
-- of issue would be too, so nothing is pruned in a tenant that has been shown one.
CREATE TABLE token_horizons (
    tenant       TEXT PRIMARY KEY,
    pruned_until INTEGER,
    has_undated  INTEGER NOT NULL
) STRICT;

CREATE INDEX keys_by_age ON keys (tenant, created_at, id);
