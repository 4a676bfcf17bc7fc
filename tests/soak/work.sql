PRAGMA journal_mode = WAL;
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT, extra TEXT);
CREATE TABLE changes(id INTEGER, difference REAL);
CREATE TRIGGER logged AFTER UPDATE ON orders BEGIN
	INSERT INTO changes VALUES (new.id, new.amount - old.amount);
END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
INSERT INTO orders
SELECT i, i * 7919 % 997, i * 31 % 10007 / 100.0, printf('word%d word%d', i % 101, i % 13),
	json_object('day', date('2020-01-01', '+' || (i % 900) || ' days'), 'tags', json_array(i % 5, i % 7))
FROM n;
CREATE INDEX by_customer ON orders(customer, amount);
BEGIN;
UPDATE orders SET amount = amount * 1.1 WHERE customer % 10 = 0;
SAVEPOINT undone;
DELETE FROM orders WHERE id % 2;
ROLLBACK TO undone;
COMMIT;
SELECT count(*), round(sum(difference), 2) FROM changes;
SELECT customer, round(sum(amount), 2), rank() OVER (ORDER BY sum(amount) DESC) FROM orders GROUP BY 1;
SELECT strftime('%Y-%m', extra ->> 'day'), count(*), sum(tag.value)
FROM orders, json_each(extra, '$.tags') AS tag GROUP BY 1;
CREATE VIRTUAL TABLE words USING fts5(note);
INSERT INTO words SELECT note FROM orders;
SELECT count(*) FROM words WHERE words MATCH 'word7 AND word1*';
ANALYZE;
SELECT count(*) FROM orders a JOIN orders b ON b.customer = a.id WHERE b.note LIKE '%word9';
VACUUM;
PRAGMA integrity_check;
