-- The warnings of the project's last publish, as JSON.
ALTER TABLE projects ADD COLUMN warnings TEXT;

-- The lines of secret.key, where there is no such file: on PostgreSQL, and in a backup.
CREATE TABLE secrets (
    number INTEGER PRIMARY KEY,
    line   TEXT NOT NULL
) STRICT;

-- A browser's sign-in. Its cookie is not stored, and only the cookie decrypts `credential`.
CREATE TABLE sign_ins (
    digest     BLOB PRIMARY KEY,
    tenant     TEXT NOT NULL,
    user_name  TEXT NOT NULL,
    credential TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sign_ins_by_user ON sign_ins (tenant, user_name, expires_at);

-- A guarded server's catalogue as a lock file, which takes the place of the one whose digest is `replaces`.
CREATE TABLE approvals (
    upstream TEXT PRIMARY KEY,
    replaces TEXT NOT NULL,
    digest   TEXT NOT NULL,
    body     TEXT NOT NULL
) STRICT;
