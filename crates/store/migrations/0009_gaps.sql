-- Whether a tenant keeps the questions that had no good match, and for how many days. `run` is null while it does not.
-- It changes whenever questions that nodes still hold in memory must no longer be written.
CREATE TABLE gap_settings (
    tenant         TEXT PRIMARY KEY,
    run            INTEGER,
    retention_days INTEGER NOT NULL
) STRICT;

-- How often a question was asked on one day, counted from 1970 in UTC. A row has no number and no time, by which the
-- log could say who asked. `project` or `language` is empty where several were searched. The row with an empty
-- `question` counts those for which the day had no room.
CREATE TABLE gaps (
    tenant   TEXT NOT NULL,
    day      INTEGER NOT NULL,
    project  TEXT NOT NULL,
    language TEXT NOT NULL,
    question TEXT NOT NULL,
    asked    INTEGER NOT NULL,
    PRIMARY KEY (tenant, day, project, language, question)
) STRICT, WITHOUT ROWID;
