-- The visibility that an admin last chose, which an author may return to. NULL is the edition's own visibility.
ALTER TABLE editions ADD COLUMN ceiling TEXT;

-- The restricting rules of the edition's source and whether each matched, as JSON.
ALTER TABLE editions ADD COLUMN rules TEXT NOT NULL DEFAULT '[]';
