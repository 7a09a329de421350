CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, api_token TEXT, subject TEXT, is_admin INTEGER);
INSERT INTO users VALUES (1, 'ada', 'ada-token', 'ada', 1), (2, 'bob', 'bob-token', 'bob', 0);

CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER, status TEXT);
INSERT INTO orders VALUES (1, 1, 'paid');

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, queue TEXT, payload TEXT, attempts INTEGER,
    reserved_at INTEGER, available_at INTEGER, created_at INTEGER
);
