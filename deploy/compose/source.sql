CREATE TABLE customers (id integer PRIMARY KEY, plan text NOT NULL, credit numeric(12,2), last_login timestamptz);
CREATE TABLE listings (id integer PRIMARY KEY, title text NOT NULL, price numeric(10,2) NOT NULL);

INSERT INTO customers VALUES (1, 'Pro', 120.50, NULL), (2, 'Free', NULL, NULL);
INSERT INTO listings VALUES (1, 'Loft by the harbour', 80);
