-- A user's sign-in at a guarded server. `tokens` is encrypted for this row alone.
-- `version` changes with it. Until `leased_until`, one node is refreshing it, since a refresh token may work only once.
CREATE TABLE upstream_tokens (
    tenant       TEXT NOT NULL,
    user_name    TEXT NOT NULL,
    upstream     TEXT NOT NULL,
    tokens       TEXT NOT NULL,
    version      TEXT NOT NULL,
    leased_until INTEGER NOT NULL,
    PRIMARY KEY (tenant, user_name, upstream)
) STRICT;

-- A call that waits for its person to confirm it outside their client. `call_digest` is of the caller and the whole
-- call, and `shown` is what the person sees, encrypted.
CREATE TABLE confirmations (
    id           TEXT PRIMARY KEY,
    tenant       TEXT NOT NULL,
    user_name    TEXT NOT NULL,
    call_digest  BLOB NOT NULL UNIQUE,
    shown        TEXT NOT NULL,
    is_confirmed INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX confirmations_by_user ON confirmations (tenant, user_name, expires_at);

-- What kinds of content a session has been given. `digest` is of the session's address.
CREATE TABLE exposures (
    digest        BLOB PRIMARY KEY,
    tenant        TEXT NOT NULL,
    saw_untrusted INTEGER NOT NULL,
    saw_private   INTEGER NOT NULL,
    expires_at    INTEGER NOT NULL
) STRICT;
