-- The coordinator's side of bench/real_data, which sets :steps and :batch. A set's own file then
-- calls deal() for its tables, lists its questions, and defines start_monitoring().
CREATE TABLE settings AS SELECT :steps AS steps, :batch AS batch, 0.05 AS tolerance;
CREATE TABLE tables (name text, columns text, key text, shrinks boolean, definition text);
CREATE TABLE questions (position serial, monitor text, is_range boolean, exact_query text);
CREATE TABLE observations (position serial, monitor text, distance float8);
CREATE TABLE results (position serial, phase text, monitor text, exact float8, estimate float8,
	low float8, high float8, fresh float8, worst_distance float8);
CREATE SCHEMA dealt;

-- Gives each row of a table its node, its step, and a place in order that is its primary key there.
-- The view public.NAME has the rows that the nodes should hold.
CREATE PROCEDURE deal(source regclass, key text, node text, ordering text,
	shrinks boolean DEFAULT true) LANGUAGE plpgsql AS $$
DECLARE
	name text := (SELECT relname FROM pg_class WHERE oid = source);
BEGIN
	EXECUTE format('CREATE TABLE dealt.%I AS
		SELECT %s AS node, ntile((SELECT steps FROM settings)) OVER w - 1 AS step,
			row_number() OVER w AS place, *
		FROM %s WINDOW w AS (ORDER BY %s)', name, node, source, ordering);
	EXECUTE format('CREATE INDEX ON dealt.%1$I (step, node); ANALYZE dealt.%1$I', name);
	EXECUTE format('CREATE VIEW public.%1$I AS SELECT * FROM dealt.%1$I
		WHERE NOT %L::boolean OR step >= current_setting(''bench.deleted_steps'')::int', name, shrinks);
	INSERT INTO tables
	SELECT name, string_agg(quote_ident(attname), ', ' ORDER BY attnum), key, shrinks,
		format('CREATE TABLE replayed.%I (place bigint PRIMARY KEY, %s);', name,
			string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum))
	FROM pg_attribute WHERE attrelid = source AND attnum > 0;
END
$$;

-- One statement for each batch of a node's rows in a step.
CREATE FUNCTION batches(t tables, statement text, node int, step int) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY EXECUTE format('SELECT %s FROM (
			SELECT *, (row_number() OVER (ORDER BY place) - 1) / (SELECT batch FROM settings) AS batch
			FROM dealt.%I WHERE node = $1 AND step = $2) r
		GROUP BY batch ORDER BY batch', statement, t.name) USING node, step;
END
$$;

CREATE FUNCTION insert_script(node int, step int) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT format(E'COPY replayed.%I FROM STDIN (FORMAT csv);\n%s\n\\.', name, lines)
	FROM tables t, batches(t,
		format($s$string_agg(substr(left((place, %s)::text, -1), 2), E'\n' ORDER BY place)$s$, columns),
		node, step) lines
$$;

CREATE FUNCTION delete_script(node int, step int) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT format('DELETE FROM replayed.%I WHERE place BETWEEN %s;', name, ends)
	FROM tables t, batches(t, $s$min(place) || ' AND ' || max(place)$s$, node, step) ends
	WHERE shrinks
$$;

-- At a quiet point. The standing answers are all read before any node is asked.
CREATE PROCEDURE observe() LANGUAGE sql AS $$
	WITH standing AS MATERIALIZED (SELECT name, estimate FROM gmsketch.monitors)
	INSERT INTO observations (monitor, distance)
	SELECT name, CASE WHEN standing.estimate = fresh.estimate THEN 0
		ELSE coalesce(abs(standing.estimate / nullif(fresh.estimate, 0) - 1), 'Infinity') END
	FROM standing, gmsketch.estimate(name, fresh => true) fresh
$$;

CREATE PROCEDURE compare_with_exact(phase text, deleted_steps int) LANGUAGE plpgsql AS $$
DECLARE
	question questions;
	exact float8;
BEGIN
	PERFORM set_config('bench.deleted_steps', deleted_steps::text, true);
	FOR question IN SELECT * FROM questions ORDER BY position LOOP
		EXECUTE question.exact_query INTO exact;
		INSERT INTO results (phase, monitor, exact, estimate, low, high, fresh, worst_distance)
		SELECT phase, question.monitor, exact, estimate, low, high,
			(gmsketch.estimate(question.monitor, fresh => true)).estimate,
			(SELECT max(distance) FROM observations WHERE monitor = question.monitor)
		FROM gmsketch.estimate(question.monitor);
	END LOOP;
	TRUNCATE observations;
END
$$;

CREATE VIEW broken_bounds AS
	SELECT format('%s after the %s: %s', monitor, phase, complaint)
	FROM results JOIN questions USING (monitor), settings, LATERAL (VALUES
		(worst_distance <= tolerance, 'further from the fresh estimate than the tolerance'),
		(abs(fresh / exact - 1) <= 0.05, 'the fresh estimate is not within 5% of the exact answer'),
		(NOT is_range OR fresh = exact, 'the fresh range is not exact')) checks (kept, complaint)
	WHERE kept IS NOT TRUE;

CREATE FUNCTION commas(float8) RETURNS text LANGUAGE sql RETURN to_char($1, 'FM999,999,999,990');

CREATE FUNCTION accuracy_report(data_set text) RETURNS TABLE (line text) LANGUAGE sql AS $$
	SELECT format('| %s | %s | %s | %s | %s | %s to %s | %s | %s |', data_set, monitor, phase,
		commas(exact), commas(estimate), commas(low), commas(high),
		CASE WHEN fresh = exact THEN 'none' ELSE to_char(100 * (fresh / exact - 1), 'FMS990.00%') END,
		to_char(100 * worst_distance, 'FM990.00%'))
	FROM results JOIN questions USING (monitor) ORDER BY questions.position, results.position
$$;

-- A key as text takes its characters and a separator.
CREATE FUNCTION traffic_report(deleted_steps int) RETURNS TABLE (a text, b text, c text, d text)
LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY EXECUTE format('SELECT commas(count(*)), commas(count(*) FILTER (WHERE deleted)),
			commas((SELECT sum(bytes_sent + bytes_received) FROM gmsketch.nodes)),
			commas(sum(bytes * (1 + deleted::int)))
		FROM (%s) changes (bytes, deleted)',
		(SELECT string_agg(format('SELECT length(concat_ws('','', %s)) + 1, %L::boolean AND step < $1
			FROM dealt.%I', key, shrinks, name), ' UNION ALL ') FROM tables)) USING deleted_steps;
END
$$;
