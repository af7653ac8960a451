CREATE FUNCTION gmsketch.top_pairs(relation text, basket text, item text, k int DEFAULT 10,
	score text DEFAULT 'correlation', min_support bigint DEFAULT 1, filter text DEFAULT NULL,
	nodes text[] DEFAULT NULL)
RETURNS TABLE (item_a text, item_b text, score float8, support bigint)
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_top_pairs';
COMMENT ON FUNCTION gmsketch.top_pairs IS
	'the k pairs of items that go together best in the baskets of all nodes, exactly';

