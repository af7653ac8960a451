# What versions 16 to 18 added to the ways of writing rows, to expressions and to settings.
use strict;
use warnings;

use Fleet qw(await_sql count_matches error_of new_node sql);
use Test::More;

my $node = new_node('a');
my $version = $node->pg_version->major;

plan skip_all => 'this is version 15' if $version == 15;

sub counts
{
	my ($stream, $aggregate, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql($node, "(SELECT state = 'ready' FROM streams WHERE name = '$stream')", 'ready')
	  && ok(count_matches($node, [$node], $stream, $aggregate), $name);
}

# A session's first write goes through the triggers' conditions; later ones take shortcuts.c's way.
sub write_counts
{
	my ($name, $write) = @_;

	for my $first (q{}, 'INSERT INTO t (k) VALUES (1);')
	{
		sql($node, "$first $write");
		counts('s', undef, $first ? "$name, as a later write" : $name);
	}
	return;
}

# The row is written under one setting and deleted under another.
sub ignores_setting
{
	my ($name, $key, $setting) = @_;

	sql(
		$node, "CREATE TABLE $name (f float8, j jsonb);
		SELECT create_stream('$name', '$name', \$key\$$key\$key\$)");
	counts($name, "SELECT sketch_agg($key) FROM $name", "$name is a key");
	sql($node, qq{SET $setting; INSERT INTO $name VALUES (pi(), '{"day": "01/02/2020"}')});
	return counts($name, "SELECT sketch_agg($key) FROM $name", "which a writer's $setting leaves alone");
}

sql($node, q{SELECT create_stream('s', 't', 'k')});
counts('s', undef, 'at first');

ignores_setting('json_constructor', 'JSON_ARRAY(f RETURNING jsonb)', 'extra_float_digits = -5');

sql(
	$node, q{CREATE TABLE parts (n int, g int GENERATED ALWAYS AS (n * 2) STORED) PARTITION BY RANGE (n);
	CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (50);
	CREATE TABLE high PARTITION OF parts (g GENERATED ALWAYS AS (n % 3) STORED) DEFAULT;
	SELECT create_stream('parts', 'parts', 'g')});
my @parts = ('parts', 'SELECT sketch_agg(g) FROM parts');
counts(@parts, 'empty partitions');
sql($node, 'INSERT INTO parts SELECT generate_series(1, 99); UPDATE parts SET n = n + 10');
counts(@parts, 'rows that move to a partition with its own generation expression');

if ($version >= 17)
{
	write_counts(
		'MERGE by source',
		'MERGE INTO t USING generate_series(1, 1100, 2) g ON id = g
		WHEN MATCHED THEN UPDATE SET k = k + 1
		WHEN NOT MATCHED BY SOURCE AND k % 7 = 0 THEN DELETE
		WHEN NOT MATCHED BY SOURCE THEN UPDATE SET k = k + 2
		WHEN NOT MATCHED THEN INSERT (k) VALUES (3) RETURNING merge_action(), t.*');
	write_counts(
		'MERGE into a view',
		'CREATE TEMP VIEW v AS SELECT k AS other, id FROM t;
		MERGE INTO v USING generate_series(1, 99) g ON id = g
		WHEN MATCHED THEN UPDATE SET other = other + 1');
	write_counts(
		'MERGE within an UPDATE of another column',
		'WITH m AS (MERGE INTO t USING generate_series(1, 99) g ON id = g
			WHEN MATCHED THEN UPDATE SET k = k + 1 RETURNING id)
		UPDATE t SET id = id WHERE id > 500');
	write_counts('COPY that skips rows', "COPY t (k) FROM stdin (ON_ERROR ignore);\n1\nbad\n2\n\\.\n");

	sql(
		$node, 'MERGE INTO parts USING (VALUES (20)) v (m) ON n = m
		WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = 120 - n');
	counts(@parts, 'MERGE by source, across partitions');
	sql($node, 'ALTER TABLE parts ALTER g SET EXPRESSION AS (n % 5)');
	counts(@parts, 'SET EXPRESSION');

	ignores_setting('sql_json', q{JSON_VALUE(j, '$.day' RETURNING date)}, 'DateStyle = DMY');

	is( sql(
			$node, q{SELECT self_join_size(sketch_agg(i)), frequency(sketch_agg(i), interval 'infinity')
			FROM unnest('{infinity, infinity, -infinity, 1 day}'::interval[]) i}),
		'6|2',
		'infinite intervals are keys');
	like(
		error_of(
			$node,
			q{SELECT create_stream('w', 't', 'k', time_column => 'to_timestamp(k)', time_window => '-infinity')}),
		qr/22023: time_window must be a positive interval/,
		'a window cannot be minus infinity');

	# Counting these rows takes longer than the timeout.
	sql(
		$node, q{CREATE TABLE slow AS SELECT generate_series(1, 3) AS n;
		CREATE FUNCTION slowly(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_sleep(0.4); RETURN n; END';
		ALTER DATABASE postgres SET transaction_timeout = '1s'});
	{
		local $ENV{PGOPTIONS} = '-c transaction_timeout=0';
		sql($node, q{SELECT create_stream('slow', 'slow', 'slowly(n)')});
		await_sql($node, q{(SELECT state = 'ready' FROM streams WHERE name = 'slow')},
			'transaction_timeout does not stop the count of existing rows');
		sql($node, q{ALTER DATABASE postgres RESET ALL; SELECT drop_stream('slow')});
	}
}

if ($version >= 18)
{
	write_counts(
		'RETURNING old and new',
		'UPDATE t SET k = k + 1 WHERE id < 99 RETURNING old.k, new.k, old.ctid;
		UPDATE t SET id = id RETURNING old.*;
		INSERT INTO t VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET k = t.k + 1 RETURNING old, new;
		DELETE FROM t WHERE k % 11 = 0 RETURNING old, new');

	sql($node, 'ALTER TABLE t ADD doubled int GENERATED ALWAYS AS (k * 2)');
	write_counts('beside a virtual column',
		'UPDATE t SET k = k + 1 WHERE doubled < 20; DELETE FROM t WHERE doubled = 30');
	like(
		error_of($node, "SELECT create_stream('v', 't', $_)"),
		qr/0A000: .*"doubled" is a virtual generated column/,
		"a virtual column is refused in $_")
	  for q{'doubled'}, q{'t.*'}, q{'k', filter => 'doubled > 0'};

	sql($node, 'ALTER TABLE parts DROP g; ALTER TABLE parts ADD g int GENERATED ALWAYS AS (n * 2)');
	await_sql(
		$node,
		q{(SELECT state = 'broken' AND last_error ~ 'virtual' FROM streams WHERE name = 'parts')},
		q{one that takes a counted column's name breaks the stream});
	sql($node, q{INSERT INTO parts VALUES (1); SELECT rebuild('parts', key => 'n * 2')});
	counts(@parts, 'and its expression mends it');

	sql(
		$node, q{CREATE TABLE checked (a int NOT NULL, b int NOT NULL);
		CREATE TABLE unchecked AS SELECT 1 AS a, NULL::int AS b;
		ALTER TABLE unchecked ADD NOT NULL a NOT VALID, ADD NOT NULL b NOT VALID;
		SELECT create_stream(n, n, 'a, b') FROM unnest('{checked, unchecked}'::text[]) n});
	is(sql($node, q{SELECT identical FROM difference('checked', 'unchecked')}),
		'f', 'a NULL that a NOT VALID constraint let stay is a difference');

	my $address = sprintf 'host=%s port=%d dbname=postgres password=secret', $node->host, $node->port;
	sql($node, 'CREATE ROLE analyst; GRANT USAGE ON FOREIGN DATA WRAPPER gmsketch TO analyst');
	for my $option ('gssdelegation=1', 'oauth_issuer=none', 'sslkeylogfile=keys')
	{
		like(
			error_of($node, "SET ROLE analyst; SELECT add_node('b', '$address $option')"),
			qr/42501: .*only a superuser's node may use the option/,
			"$option needs a superuser");
	}

	sql($node, 'CREATE DATABASE other');
	sql([ $node, 'other' ], 'CREATE EXTENSION gmsketch');
	sql([ $node, 'other' ], "SELECT add_node('a', '$address oauth_client_secret=secret')");
	unlike(sql([ $node, 'other' ], 'SELECT srvoptions FROM pg_foreign_server'),
		qr/secret/, 'no secret is kept where every role reads it');
}

done_testing();
