export const RECORDINGS_FILE = 'recordings.db'

/** The migrations of recordings.db. Once released, an entry never changes: add another. */
export const recordingMigrations = [
  `CREATE TABLE panes (id TEXT PRIMARY KEY, cursor INTEGER NOT NULL UNIQUE, row TEXT NOT NULL) STRICT;

   CREATE TABLE states (
     cursor INTEGER PRIMARY KEY,
     pane TEXT NOT NULL,
     at INTEGER NOT NULL,
     state TEXT NOT NULL,
     exit_code INTEGER
   ) STRICT;
   CREATE INDEX states_by_pane ON states (pane, at);

   CREATE TABLE chunks (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     pane TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     ended_at INTEGER NOT NULL,
     output_bytes INTEGER NOT NULL,
     stored_bytes INTEGER NOT NULL,
     lines BLOB,
     events BLOB NOT NULL
   ) STRICT;
   CREATE INDEX chunks_by_pane ON chunks (pane, started_at, id, ended_at, output_bytes, stored_bytes);

   CREATE TABLE tails (
     id INTEGER PRIMARY KEY,
     pane TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     ended_at INTEGER NOT NULL,
     output_bytes INTEGER NOT NULL,
     lines TEXT,
     events BLOB NOT NULL
   ) STRICT;
   CREATE INDEX tails_by_pane ON tails (pane);

   CREATE TABLE gaps (
     pane TEXT NOT NULL,
     started_at INTEGER NOT NULL,
     ended_at INTEGER,
     cause TEXT NOT NULL,
     PRIMARY KEY (pane, started_at)
   ) STRICT;`,
]

export const SEARCH_FILE = 'search.db'

/** The terms come ready made, with spaces between them, and any other character may be part of one. */
const TOKENIZER = `"ascii tokenchars '!""#$%&''()*+,-./:;<=>?@[\\]^_\`{|}~\x7f'"`

/** The migrations of search.db. */
export const searchMigrations = [
  `CREATE TABLE progress (chunk INTEGER NOT NULL) STRICT;
   INSERT INTO progress VALUES (0);

   CREATE TABLE passages (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     chunk INTEGER NOT NULL,
     pane TEXT NOT NULL,
     lines BLOB NOT NULL
   ) STRICT;
   CREATE INDEX passages_by_chunk ON passages (chunk);

   CREATE VIRTUAL TABLE grams USING fts5 (
     text, tokenize = ${TOKENIZER},
     detail = 'none', content = '', contentless_delete = 1
   );`,
  // SQL cannot read a passage's time from its compressed lines, so the chunks are indexed again.
  `DROP TABLE passages;
   INSERT INTO grams (grams) VALUES ('delete-all');
   UPDATE progress SET chunk = 0;

   CREATE TABLE passages (
     id INTEGER PRIMARY KEY AUTOINCREMENT,
     chunk INTEGER NOT NULL,
     pane TEXT NOT NULL,
     ended_at INTEGER NOT NULL,
     lines BLOB NOT NULL
   ) STRICT;
   CREATE INDEX passages_by_chunk ON passages (chunk);
   CREATE INDEX passages_by_time ON passages (ended_at, id, pane);`,
]
