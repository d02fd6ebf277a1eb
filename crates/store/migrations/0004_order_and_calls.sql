-- A key is from before a sign-out if its count is below its user's. Keys that exist are placed by their times, once.
ALTER TABLE users ADD COLUMN sign_outs INTEGER NOT NULL DEFAULT 0;
ALTER TABLE keys ADD COLUMN sign_outs INTEGER NOT NULL DEFAULT 0;
UPDATE users SET sign_outs = 1 WHERE signed_out_at IS NOT NULL;
UPDATE keys SET sign_outs = 1 WHERE created_at >
    (SELECT signed_out_at FROM users WHERE users.tenant = keys.tenant AND users.name = keys.user_name);

-- When the key was replaced. It has no overlap if it expires no later than that.
ALTER TABLE keys ADD COLUMN rotated_at INTEGER;
UPDATE keys SET rotated_at = (SELECT created_at FROM keys successor WHERE successor.id = keys.replaced_by)
    WHERE replaced_by IS NOT NULL;

-- An operator named the user's projects or groups, so a first sign-in leaves them.
ALTER TABLE users ADD COLUMN projects_chosen INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN groups_chosen INTEGER NOT NULL DEFAULT 0;

-- A keyed hash of the network that an anonymous session was begun from. Limits on sessions count each apart.
ALTER TABLE sessions ADD COLUMN network TEXT NOT NULL DEFAULT '';
DROP INDEX sessions_by_owner;
CREATE INDEX sessions_by_owner ON sessions (tenant, owner, network, expires_at);

-- A guarded server's subscriptions become rows, like those to pages. They were the last field of `client`.
INSERT INTO subscriptions SELECT sessions.id, listed.value, 0 FROM sessions, json_each(
    CASE WHEN instr(client, '"subscriptions":') = 0 THEN '[]'
    ELSE rtrim(substr(client, instr(client, '"subscriptions":') + 16), '}') END) AS listed;

-- An answer or a cancellation, on its way to the node that has the call. `body` is NULL while an answer is awaited.
CREATE TABLE call_messages (
    digest     BLOB PRIMARY KEY,
    tenant     TEXT NOT NULL,
    body       TEXT,
    expires_at INTEGER NOT NULL
) STRICT;
