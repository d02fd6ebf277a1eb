-- One vector for each passage of a page. They are derived, and a page gets all of its vectors in one transaction.
-- `recipe` is the digest of the model and of the way that pages are cut into passages.
-- `source` is the digest of the model and the passage's text, by which another page's vector is found and copied.
CREATE TABLE vectors (
    tenant   TEXT NOT NULL,
    page     BLOB NOT NULL,
    recipe   BLOB NOT NULL,
    number   INTEGER NOT NULL,
    source   BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (tenant, page, recipe, number),
    FOREIGN KEY (tenant, page) REFERENCES pages (tenant, digest) ON DELETE CASCADE
) STRICT;
CREATE INDEX vectors_by_source ON vectors (tenant, source);

-- The shards whose pages all have their vectors, and how many those are.
CREATE TABLE embedded_shards (
    tenant   TEXT NOT NULL,
    shard    BLOB NOT NULL,
    recipe   BLOB NOT NULL,
    passages INTEGER NOT NULL,
    PRIMARY KEY (tenant, shard, recipe),
    FOREIGN KEY (tenant, shard) REFERENCES shards (tenant, id) ON DELETE CASCADE
) STRICT;
