-- The two-table queries of STATS-CEB. Each is one equality, and conditions on one table at a time.
SET search_path = stats, public;

CREATE FUNCTION pg_temp.planned_rows(query text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
	plan json;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || replace(query, 'COUNT(*)', '') INTO plan;
	RETURN plan->0->'Plan'->>'Plan Rows';
END$$;

CREATE TEMP TABLE parsed AS
SELECT row_number() OVER ()::int AS id, true_card, query,
	regexp_match(query, 'FROM (\w+) as (\w+), (\w+) as (\w+) WHERE') AS tables,
	string_to_array(substring(query FROM 'WHERE (.*);'), ' AND ') AS conditions
FROM queries WHERE n_tables = 2;

INSERT INTO joins (id, exact, planned) SELECT id, true_card, pg_temp.planned_rows(query) FROM parsed;

INSERT INTO sides
SELECT id, side, format('stats.%s AS %s', tables[2 * side + 1], alias),
	substring(conditions[1] FROM '\m' || alias || '\.\w+'),
	(SELECT coalesce(string_agg(condition, ' AND '), 'true') FROM unnest(conditions[2:]) AS condition
		WHERE starts_with(condition, alias || '.')),
	'0'
FROM parsed, generate_series(0, 1) AS side, LATERAL (SELECT tables[2 * side + 2]) AS named (alias);
