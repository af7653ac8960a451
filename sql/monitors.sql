-- Monitors of the local database, beside the exact answers.
\i sql/include/streams.psql
CREATE TABLE clicks (user_id bigint, page text, at timestamptz, price numeric);
CREATE TABLE orders (user_id int, total int);
INSERT INTO clicks SELECT 1000 / g, chr(97 + g % 26), '2024-01-01+00'::timestamptz + g * interval '1 hour', g / 8.0
FROM generate_series(1, 1000) g;
INSERT INTO orders SELECT g % 30, g % 5 - 1 FROM generate_series(1, 300) g;

-- A whole setup can be one transaction, and there is no answer before the first complete one.
BEGIN;
SELECT create_stream('clicks', 'clicks', 'user_id'), create_stream('pages', 'clicks', 'page'),
	create_stream('times', 'clicks', 'at'), create_stream('prices', 'clicks', 'price'),
	create_stream('pairs', 'clicks', 'page, user_id'),
	create_stream('orders', 'orders', 'user_id', filter => 'total > 0'),
	create_stream('totals', 'orders', 'user_id', weight => 'total');
SELECT monitor_self_join('self', 'clicks'), monitor_join('join', 'clicks', 'orders', tolerance => 0.01),
	monitor_range('low', 'clicks', NULL, 3), monitor_range('fraction', 'clicks', 1.5, 4.5),
	monitor_range('reversed', 'clicks', 5, 1), monitor_range('all', 'clicks', NULL, NULL),
	monitor_range('text', 'pages', 'b', 'd'' OR true --'), monitor_range('numeric', 'prices', 2, 10.25),
	monitor_range('time', 'times', '2024-01-02+00', '2024-01-09+00'::timestamptz),
	monitor_range('pair', 'pairs', '(b,2)', '(d,1)'), monitor_range('weighted', 'totals', 3, 12),
	monitor_range('sketched', 'clicks', 2, 5, method => 'sketch');
SELECT * FROM estimate('self');
SELECT estimate FROM estimate('all', fresh => true);
COMMIT;

CREATE TEMP VIEW exact (name, answer) AS VALUES
	('self', (SELECT count(*) FROM clicks a JOIN clicks b USING (user_id))),
	('join', (SELECT count(*) FROM clicks JOIN orders USING (user_id) WHERE total > 0)),
	('low', (SELECT count(*) FROM clicks WHERE user_id <= 3)),
	('fraction', (SELECT count(*) FROM clicks WHERE user_id BETWEEN 1.5 AND 4.5)),
	('reversed', (SELECT count(*) FROM clicks WHERE user_id BETWEEN 5 AND 1)),
	('all', (SELECT count(user_id) FROM clicks)),
	('text', (SELECT count(*) FROM clicks WHERE page BETWEEN 'b' AND 'd'' OR true --')),
	('numeric', (SELECT count(*) FROM clicks WHERE price BETWEEN 2 AND 10.25)),
	('time', (SELECT count(*) FROM clicks WHERE at BETWEEN '2024-01-02+00' AND '2024-01-09+00')),
	('pair', (SELECT count(*) FROM clicks WHERE (page, user_id) BETWEEN ('b', 2) AND ('d', 1))),
	('weighted', (SELECT sum(total) FROM orders WHERE user_id BETWEEN 3 AND 12)),
	('sketched', (SELECT count(*) FROM clicks WHERE user_id BETWEEN 2 AND 5));
\set fresh 'SELECT name, answer, estimate FROM exact, estimate(name, fresh => true)'
\set settled '(SELECT bool_and(state = ''ready'' AND abs(estimate - answer) <= tolerance * answer AND answer BETWEEN low AND high) FROM monitors JOIN exact USING (name))'
:fresh;
CALL pg_temp.await(:'settled');

INSERT INTO clicks SELECT g % 7, 'c', '2024-01-05+00', 3 FROM generate_series(1, 2000) g;
INSERT INTO clicks VALUES (NULL, NULL, NULL, NULL);
DELETE FROM orders WHERE user_id < 4;
:fresh;
CALL pg_temp.await(:'settled');

DELETE FROM clicks;
CALL pg_temp.await(:'settled');
SELECT name, kind, tolerance, streams, nodes_current, nodes_total, as_of > now() - interval '1 minute'
FROM monitors WHERE name IN ('self', 'join', 'low', 'sketched');
SELECT name, node, relation, key, state, progress, last_error FROM streams WHERE relation = 'orders';
SELECT name, state, last_error FROM nodes;

-- Clients pass parameters of no type, and need no search_path.
SET search_path = '';
PREPARE declare_range AS SELECT gmsketch.monitor_range('prepared', 'orders', $1, $2);
EXECUTE declare_range('5', '6');
SELECT estimate = (SELECT count(*) FROM public.orders WHERE user_id IN (5, 6) AND total > 0)
FROM gmsketch.estimate('prepared', true);

SELECT count(gmsketch.drop_stream(name, cascade => true)) FROM gmsketch.streams;
DROP TABLE public.clicks, public.orders CASCADE;
CALL pg_temp.await($$NOT EXISTS (SELECT FROM pg_stat_activity
	WHERE backend_type LIKE 'gmsketch%' AND datname = current_database())$$);
