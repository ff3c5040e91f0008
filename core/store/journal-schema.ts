export const JOURNAL_FILE = 'journal.db'

/** The migrations of journal.db. Once released, an entry never changes: add another. */
export const journalMigrations = [
  `CREATE TABLE events (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     at INTEGER NOT NULL,
     stream TEXT NOT NULL,
     type TEXT NOT NULL,
     body TEXT NOT NULL,
     hash BLOB NOT NULL
   ) STRICT;
   CREATE INDEX events_by_stream ON events (stream, seq);
   CREATE INDEX events_by_time ON events (at);

   CREATE TABLE checkpoints (
     stream TEXT NOT NULL,
     build TEXT NOT NULL,
     seq INTEGER NOT NULL,
     state BLOB NOT NULL,
     PRIMARY KEY (stream, seq)
   ) STRICT;

   CREATE TABLE deposits (
     at INTEGER NOT NULL,
     zone TEXT NOT NULL,
     signal TEXT NOT NULL,
     amount REAL NOT NULL
   ) STRICT;
   CREATE INDEX deposits_by_time ON deposits (at);

   CREATE TABLE signers (id TEXT PRIMARY KEY, private_key TEXT NOT NULL, sent INTEGER NOT NULL) STRICT;

   CREATE TABLE documents (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;`,

  `CREATE TABLE excerpts (id TEXT PRIMARY KEY, salt BLOB NOT NULL, text TEXT NOT NULL) STRICT;

   CREATE TABLE excerpt_sources (
     excerpt TEXT NOT NULL REFERENCES excerpts ON DELETE CASCADE,
     run TEXT NOT NULL,
     pane TEXT,
     at INTEGER NOT NULL
   ) STRICT;
   CREATE INDEX excerpt_sources_by_excerpt ON excerpt_sources (excerpt);`,
]
