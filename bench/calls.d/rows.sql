-- A node's tables, of :rows rows each.
SELECT setseed(0.25);
CREATE TABLE orders (
	id uuid, customer text, basket int, product text, step text, total numeric, at timestamptz, note text
) PARTITION BY HASH (id);
SELECT format('CREATE TABLE orders_%s PARTITION OF orders FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', i)
FROM generate_series(0, 7) i \gexec

INSERT INTO orders
SELECT md5(g::text)::uuid, 'customer-' || floor((:rows / 5) ^ random()), g / 5,
	'product ' || floor(2000 ^ random()), CASE g % 500 WHEN 0 THEN 'open' WHEN 250 THEN 'pay' ELSE 'view' END,
	round((10000 * random() ^ 4)::numeric, 2), now() - g * interval '37 ms', repeat('n', 100)
FROM generate_series(1, :rows) g;
CREATE TABLE copies AS SELECT * FROM orders WHERE basket > 0;
VACUUM ANALYZE;
