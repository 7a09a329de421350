CREATE TABLE users (name TEXT PRIMARY KEY, role TEXT, is_enabled INTEGER);
INSERT INTO users VALUES ('ada', 'ROLE_ADMIN', 1), ('bob', 'ROLE_USER', 1);

CREATE TABLE orders (id INTEGER PRIMARY KEY, owner TEXT, status TEXT);
INSERT INTO orders VALUES (1, 'ada', 'paid');
