-- Keys hash alike exactly when SQL's = calls them equal.
CREATE SCHEMA key_types;
SET search_path = key_types, gmsketch;
SET TimeZone = 'UTC';

CREATE DOMAIN quantity AS integer CHECK (VALUE > 0);
CREATE DOMAIN small_quantity AS quantity CHECK (VALUE < 10);
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE TYPE weather AS ENUM ('fine', 'wet', 'sad');
CREATE TYPE pair AS (id integer, gone date, name text);
ALTER TYPE pair DROP ATTRIBUTE gone;

-- Compares every two of the expressions, by = and by their sketches.
CREATE FUNCTION compare(VARIADIC keys text[], OUT equal_pairs integer, OUT disagreements text[])
LANGUAGE plpgsql AS $$
DECLARE
	equal boolean;
	alike boolean;
BEGIN
	equal_pairs := 0;
	FOR i IN 1..cardinality(keys) LOOP
		FOR j IN 1..i - 1 LOOP
			EXECUTE format('SELECT %1$s = %2$s, sketch_agg(%1$s) = sketch_agg(%2$s)', keys[i], keys[j])
				INTO equal, alike;
			equal_pairs := equal_pairs + equal::integer;
			IF equal IS DISTINCT FROM alike THEN
				disagreements := disagreements || format('%s, %s', keys[i], keys[j]);
			END IF;
		END LOOP;
	END LOOP;
END
$$;

-- Each of the literals as each of the types.
CREATE FUNCTION typed(types text[], VARIADIC literals text[]) RETURNS text[] LANGUAGE sql AS $$
	SELECT array_agg(format('%L::%s', literal, type)) FROM unnest(types) type, unnest(literals) literal
$$;

SELECT name, (compare(VARIADIC keys)).* FROM (VALUES
	('numbers', typed('{int2,int4,int8,numeric}', '5', '-5', '0', '-32768') ||
		typed('{numeric}', '5.00', '0.000', '0.5', '-0.5', '0.50', '5e4', '50000.0', 'NaN',
			  'Infinity', '-Infinity', '1e30', '-1e30', '9223372036854775808') ||
		typed('{int8,numeric}', '9223372036854775807', '-9223372036854775808', '4294967301')),
	('domains', typed('{quantity,small_quantity,int8}', '5', '6')),
	('floats', typed('{float4,float8}', '0', '-0', '0.5', '0.1', 'NaN', '-NaN', 'Infinity')),
	('text', typed('{text,varchar,name}', '', 'a', 'a ', 'A', 'é')),
	('padded', typed('{char(2),char(5)}', 'a', 'a ', ' a', '')),
	('bytea', typed('{bytea}', '', '\x00', '\x0000', 'a', '\x61')),
	('uuid', typed('{uuid}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
				   'A0EEBC999C0B4EF8BB6D6BB9BD380A11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12')),
	('dates', typed('{date,timestamp}', '2020-01-01', '2020-01-01 12:00', 'infinity', '-infinity') ||
		typed('{date}', '300000-01-01', '5000000-01-01')),
	('timestamptz', typed('{timestamptz}', '2020-01-01 12:00+00', '2020-01-01 14:00+02',
						  '2020-01-01 12:00+02')),
	('time', typed('{time}', '00:00', '24:00', '00:00:00.0')),
	('timetz', typed('{timetz}', '12:00+00', '14:00+02', '12:00+02', '12:00 UTC')),
	('interval', typed('{interval}', '1 mon', '30 days', '720 hours', '31 days -24 hours', '1 year',
					   '-1 second', '-1 day 23:59:59')),
	('inet', typed('{inet,cidr}', '10.0.0.0/8', '10.0.0.0', '::1', '::ffff:10.0.0.0') ||
		typed('{inet}', '10.0.0.1/8')),
	('macaddr', typed('{macaddr}', '08:00:2b:01:02:03', '08002b010203', '08:00:2b:01:02:04')),
	('bits', typed('{varbit,"\"bit\""}', '0', '00', '1', '10')),
	('boolean', typed('{boolean}', 't', 'yes', 'f')),
	('enum', typed('{mood}', 'sad', 'fine', 'sad')),
	('jsonb', typed('{jsonb}', '{"a": 1, "b": 2}', '{"b": 2.0, "a": 1}', '{"a": 2, "b": 1}', '1',
					'[1]', '[[1]]', '"1"', 'true', 'null', '[]', '{}', '[1, 2]', '[2, 1]')),
	('arrays', typed('{numeric[]}', '{1,2}', '{1.0,2}', '{2,1}', '{{1,2}}', '[0:1]={1,2}', '{}',
					 '{NULL}', '{NULL}', '{0}')),
	('ranges', typed('{numrange}', '[1,2)', '[1.0,2.0)', '[1,2]', '(,2)', '(2,)', 'empty', '[1,1)')),
	('multiranges', typed('{int4multirange}', '{[1,2),[2,3)}', '{[1,2]}', '{[1,2),[3,4)}', '{}')),
	('rows', ARRAY[$$(1, 'a')$$, $$(1.0, 'a'::varchar)$$, $$(1, 'b')$$, $$(2, 'a')$$]),
	('named rows', typed('{pair}', '(1,a)', '(1,"a")', '(1,b)')),
	('field borders', ARRAY[$$('ab', 'c')$$, $$('a', 'bc')$$, $$('c', 'ab')$$])
) families (name, keys);

-- An enum counts by its label, and a named row as its live fields.
SELECT sketch_agg('sad'::mood) = sketch_agg('sad'::weather) AS by_label,
	sketch_agg('(1,a)'::pair) = sketch_agg((1, 'a')) AS by_fields;

-- Neither the collation nor the way that a value is stored leaves a trace.
CREATE TABLE documents (compressed text, external text);
ALTER TABLE documents ALTER external SET STORAGE external;
INSERT INTO documents VALUES (repeat('ab', 50000), repeat('ab', 50000));
SELECT sketch_agg(compressed) = sketch_agg(repeat('ab', 50000)) AS compressed,
	sketch_agg(external COLLATE "POSIX") = sketch_agg(repeat('ab', 50000)) AS external
FROM documents;

-- Keys that PostgreSQL's own hash folds together: it gives these 65,536 only 256 hashes.
SELECT count(DISTINCT hashint8extended(key, 0)) AS postgres_hashes,
	round(self_join_size(sketch_agg(key)) / count(*)) AS estimate_over_exact
FROM (SELECT a::bigint << 32 | b FROM generate_series(0, 255) a, generate_series(0, 255) b) keys (key);

-- A row with a NULL field joins nothing. Deeper down a NULL is a value, as it is to =.
SELECT self_join_size(sketch_agg((1, NULL::integer))) AS null_field,
	self_join_size(sketch_agg(NULL::pair)) AS null_row,
	self_join_size(sketch_agg((1, (2, NULL::integer)))) AS null_in_inner_row,
	self_join_size(sketch_agg(ARRAY[NULL::integer])) AS null_element;

-- Rows of an anonymous type that the call does not spell out.
SELECT sketch_agg(key) = (SELECT sketch_agg((1, (2, 'a'::text)))) AS same
FROM (SELECT (1, (2, 'a'::text)) OFFSET 0) keys (key);
SELECT sketch_agg((key, (2, 'a'::text))) = sketch_agg((1, (2, 'a'::text))) AS constant_inner_row
FROM generate_series(1, 1) key;
SELECT sketch_agg(key) FROM (SELECT (1, 2) UNION ALL SELECT (1, 'a'::text)) keys (key);

-- Types whose equality cannot be honoured, even over no rows.
SELECT sketch_agg('{}'::json);
SELECT sketch_agg((1, box '0,0,1,1')) WHERE false;

-- Families that = would only join by rounding, or by a setting.
SELECT join_size(sketch_agg(1), sketch_agg(1::float8));
SELECT join_size(sketch_agg(now()), sketch_agg(localtimestamp));
SELECT join_size(sketch_agg((1, 'a')), sketch_agg(('a', 1)));

SET client_min_messages = warning;
DROP SCHEMA key_types CASCADE;
