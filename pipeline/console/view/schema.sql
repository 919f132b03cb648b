-- Raise FORMAT in database.py with any change here, or in what the indexer or search.py write.

-- A partition, and how far it has been read. `source` and `offset` in the other tables say when a row expires.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, topic TEXT, number INTEGER, topic_id TEXT, start INTEGER DEFAULT 0, next INTEGER DEFAULT 0,
    UNIQUE (topic, number)
);
-- The state topic's records about the pipeline itself.
CREATE TABLE facts (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE erasures (subject TEXT PRIMARY KEY, written INTEGER) WITHOUT ROWID;
CREATE TABLE statuses (uid TEXT PRIMARY KEY, replays INTEGER, status TEXT) WITHOUT ROWID;

CREATE TABLE turns (subject TEXT, written INTEGER, source INTEGER, offset INTEGER, turn BLOB);
CREATE INDEX turns_of_subject ON turns (subject);
CREATE INDEX turns_by_offset ON turns (source, offset);

-- The `id` of an order or a letter grows with its time, so that lists and searches need no sorting.
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, subject TEXT, written INTEGER, source INTEGER, offset INTEGER,
    shop TEXT, stage TEXT, revision INTEGER, phone TEXT, total REAL, collect REAL, by_person INTEGER,
    history BLOB, record BLOB
);
CREATE INDEX orders_of_subject ON orders (subject);
CREATE INDEX orders_by_offset ON orders (source, offset);
CREATE INDEX orders_by_stage ON orders (stage, id, shop);
CREATE INDEX orders_by_shop ON orders (shop, id, stage);
CREATE INDEX orders_by_phone ON orders (phone);

-- `target` is what a request names: a conversation's order, or else the letter's own uid.
CREATE TABLE letters (
    id INTEGER PRIMARY KEY, uid TEXT UNIQUE, subject TEXT, written INTEGER, source INTEGER, offset INTEGER,
    shop TEXT, status TEXT, reason TEXT, replays INTEGER, target TEXT, summary BLOB, text TEXT, record BLOB
);
CREATE INDEX letters_of_subject ON letters (subject);
CREATE INDEX letters_by_offset ON letters (source, offset);
CREATE INDEX letters_by_status ON letters (status, id, reason, shop);
CREATE INDEX letters_of_target ON letters (target);

-- What letters gave when they were sent. `origin` is the place of their message in the input topic.
CREATE TABLE results (origin TEXT, subject TEXT, written INTEGER, source INTEGER, offset INTEGER, record BLOB);
CREATE INDEX results_of_origin ON results (origin);

-- What people have asked. With no `outcome` it is queued. `seen` is the replays and status of a message's letter.
CREATE TABLE requests (
    id TEXT PRIMARY KEY, target TEXT, action TEXT, who TEXT, at REAL, seen TEXT,
    outcome TEXT, cause TEXT, problem TEXT, revision INTEGER, answered REAL
) WITHOUT ROWID;
CREATE INDEX requests_of_target ON requests (target);
CREATE INDEX queued_requests ON requests (at) WHERE outcome IS NULL;

-- search.py makes the words, so the tokeniser has only to split them at spaces.
CREATE VIRTUAL TABLE orders_words USING fts5 (words, tokenize = ascii, prefix = '3 4', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE letters_words USING fts5 (words, tokenize = ascii, prefix = '3 4', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE orders_terms USING fts5vocab (orders_words, instance);
CREATE VIRTUAL TABLE letters_terms USING fts5vocab (letters_words, instance);
CREATE TABLE orders_unindexed (id INTEGER PRIMARY KEY);
CREATE TABLE letters_unindexed (id INTEGER PRIMARY KEY);
