-- What SQLite has built in. It runs before the first migration.

-- The last id that `audit_events` has had, even if that row is gone.
CREATE TABLE audit_tip (record BIGINT NOT NULL);
INSERT INTO audit_tip VALUES (0);

CREATE FUNCTION instr(text, text) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT strpos($1, $2)';
CREATE FUNCTION json_quote(text) RETURNS text LANGUAGE sql STABLE AS 'SELECT to_json($1)::text';
CREATE FUNCTION json_each(text) RETURNS TABLE (value text) LANGUAGE sql IMMUTABLE
    AS 'SELECT json_array_elements_text($1::json)';
