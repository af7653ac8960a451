-- Votes and rule sets in one database: their meaning at the edges, bad input and privileges.
\i sql/include/streams.psql
CREATE TABLE sales (shop int, receipt int, article numeric, paid boolean) PARTITION BY LIST (shop);
CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2);

\set settle 'CALL pg_temp.await($$(SELECT bool_and(state = ''settled'') FROM polls)$$)'

-- Before it commits, a vote has no outcome; and no rows carry no vote.
BEGIN;
SELECT create_vote('any', 'sales', 'paid', quorum => 0);
SELECT * FROM vote('any');
COMMIT;
:settle;
SELECT * FROM vote('any');
BEGIN;
SELECT drop_vote('any'), create_vote('undone', 'sales', 'paid');
ROLLBACK;

-- A tie loses a vote, and NULL says no. A rule needs only to reach its thresholds. Repeated and
-- equal items count once, and rows with a NULL not at all.
INSERT INTO sales VALUES (1, 1, 5, true), (1, 1, 5, true), (1, 1, 7, true), (1, 2, 5, true),
	(2, 1, 5, true), (2, 1, 9, true), (2, 2, NULL, NULL), (2, NULL, 5, false), (2, NULL, 7, NULL);
SELECT create_vote('two thirds', 'sales', 'paid', 2 / 3::float8),
	create_vote('a little less', 'sales', 'paid -- a comment', 0.666),
	create_rule_set('thirds', 'sales', 'shop, coalesce(receipt, 0)', 'article', 0.5, 0.5),
	create_rule_set('receipts', 'sales', 'receipt -- a comment', 'article', 0.5, 1);
:settle;
SELECT name, outcome FROM unnest('{two thirds, a little less}'::text[]) AS name, vote(name);
SELECT * FROM rules('thirds') ORDER BY 1, 2;
SELECT * FROM rules('receipts') ORDER BY 1, 2;

-- They follow partitions, and 7.0 is 7.
ALTER TABLE sales DETACH PARTITION sales_2;
INSERT INTO sales VALUES (1, 2, 7.0, false);
CALL pg_temp.await($$(SELECT count(*) = 2 AND bool_and(settled) FROM rules('receipts'))$$);
SELECT antecedent::numeric[] = '{5}' AS from_5, consequent::numeric[] = '{5}' AS to_5
FROM rules('receipts') ORDER BY 1;
CALL pg_temp.await($$(SELECT outcome FROM vote('two thirds'))$$);
SELECT name, kind, relation, inherited, last_error FROM polls;

\set VERBOSITY terse
SELECT create_vote('any', 'sales', 'paid');
SELECT create_vote('', 'sales', 'paid');
SELECT create_vote('x', 'nowhere', 'paid');
SELECT create_vote('x', 'sales', NULL);
SELECT create_vote('x', 'sales', 'shop');
SELECT create_vote('x', 'sales', 'random() < 0.5');
SELECT create_vote('x', 'sales', 'paid; DROP TABLE sales');
SELECT create_vote('x', 'sales', 'paid', 1);
SELECT create_vote('x', 'sales', 'paid', 'NaN');
SELECT create_rule_set('x', 'sales', 'receipt', 'article', 0, 0.5);
SELECT create_rule_set('x', 'sales', 'receipt', 'article', 50, 0.5);
SELECT create_rule_set('x', 'sales', 'receipt', 'article', 0.5, -1);
SELECT create_rule_set('x', 'sales', 'receipt), (shop', 'article', 0.5, 0.5);
SELECT create_rule_set('x', 'sales', 'receipt', 'missing', 0.5, 0.5);
SELECT create_rule_set('x', 'sales', 'receipt', 'repeat(''x'', 2000 + shop)', 0.5, 0.5);
SELECT vote('receipts');
SELECT rules('any');
SELECT drop_rule_set('any');

-- One basket of 14 items has 4,750,202 rules.
CREATE TABLE wide AS SELECT generate_series(1, 14) AS item;
SELECT create_rule_set('x', 'wide', '1', 'item', 0.5, 0.5);

-- pg_monitor may see outcomes, but no items.
CREATE ROLE regress_voter;
SET ROLE regress_voter;
SELECT create_vote('x', 'sales', 'paid');
SELECT vote('any');
SELECT count(*) FROM polls;
RESET ROLE;
GRANT pg_monitor TO regress_voter;
SET ROLE regress_voter;
SELECT outcome FROM vote('two thirds');
SELECT rules('receipts');
SELECT drop_vote('any');
RESET ROLE;
DROP ROLE regress_voter;

SELECT count(CASE kind WHEN 'vote' THEN drop_vote(name)::text ELSE drop_rule_set(name)::text END)
FROM polls;
CALL pg_temp.await($$NOT EXISTS (SELECT FROM pg_trigger WHERE tgname LIKE 'gmsketch%' UNION ALL SELECT FROM seat)$$);
DROP TABLE sales, sales_2, wide;
