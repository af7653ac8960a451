# A stream on a table that is partitioned over postgres_fdw equals sketch_agg over that table.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await_sql error_of is_clean new_server sql);
use Test::More;

my $coordinator = new_server('coordinator');
my %nodes = map { $_ => new_server($_) } qw(east west north);

sub add_shard
{
	my ($number, $server, $remote, $columns) = @_;

	sql($nodes{$server}, "CREATE TABLE $remote (" . ($columns // 'part int, customer int') . ')');
	return sql(
		$coordinator, "CREATE FOREIGN TABLE orders_$number PARTITION OF orders FOR VALUES IN ($number)
		SERVER $server OPTIONS (table_name '" . ($remote =~ tr/"//dr) . q{')});
}

sub fill
{
	my (@parts) = @_;
	my $parts = join q{,}, @parts;

	return sql($coordinator,
		"INSERT INTO orders SELECT p, 300 / g + p FROM unnest('{$parts}'::int[]) p, generate_series(1, 200) g");
}

sub follows
{
	my ($name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql(
		$coordinator, q{(SELECT stream_sketch('orders') = sketch_agg(customer) FROM orders)
		AND (SELECT bool_and(ok) FROM verify('orders'))
		AND (SELECT state = 'ready' AND nodes_current = nodes_total AND abs(estimate / (
			SELECT count(*) FROM orders a JOIN orders b USING (customer)) - 1) < 0.06 FROM monitors)},
		$name);
}

sql(
	$coordinator, 'CREATE EXTENSION postgres_fdw;
	CREATE TABLE orders (part int, customer int) PARTITION BY LIST (part);
	CREATE TABLE orders_0 PARTITION OF orders FOR VALUES IN (0)');
sql($coordinator, sprintf <<'SQL', $_, $nodes{$_}->host, $nodes{$_}->port) for keys %nodes;
	CREATE SERVER %1$s FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '%2$s', port '%3$d', dbname 'postgres', fetch_size '500');
	CREATE USER MAPPING FOR CURRENT_USER SERVER %1$s
SQL
like(error_of($coordinator, q{SELECT add_nodes_from('orders')}), qr/42809/, 'a table with no shard');

add_shard(1, 'east', 'orders');
add_shard(2, 'west', '"Orders two"');
add_shard(3, 'west', 'orders_3', 'note text, customer int, part int');
sql($nodes{west}, 'CREATE TABLE orders AS SELECT 9 AS part, 9 AS customer');
fill(0 .. 3);

sql($coordinator, q{ALTER FOREIGN TABLE orders_1 ALTER customer OPTIONS (column_name 'part')});
like(error_of($coordinator, q{SELECT add_nodes_from('orders')}), qr/0A000.*"customer"/, 'a renamed column');
sql($coordinator, 'ALTER FOREIGN TABLE orders_1 ALTER customer OPTIONS (DROP column_name)');

run_examples($coordinator, 'docs/shards.md');
follows('the rows that were there');
fill(0, 3, 3);
sql($coordinator, 'DELETE FROM orders WHERE part = 2 AND customer < 5');
follows('writes to any shard');

# Each kind of question finds the shards, and not the table of the parent's name on west.
sql(
	$coordinator, q{SELECT monitor_statistic('mean', 'orders', 'avg(customer)'),
	monitor_pattern('rising', 'orders', 'SEQ(1, 3) COUNT', 'part', 'to_timestamp(customer)'),
	create_stream('ranks', 'orders', 'customer', ranges => true)});
is( sql($coordinator, q{SELECT round((estimate('mean', true)).estimate::numeric, 9), pattern_value('rising', true),
		(range_count('ranks', 5, 9)).estimate}),
	sql($coordinator, q{SELECT round(avg(customer), 9), (SELECT count(*) FROM orders_1 a JOIN orders_3 b ON a.customer < b.customer),
		count(*) FILTER (WHERE customer BETWEEN 5 AND 9) FROM orders}),
	'a statistic, a pattern and a range');
sql($coordinator, q{SELECT drop_monitor('mean'), drop_monitor('rising'), drop_stream('ranks')});
like(error_of($coordinator, q{SELECT create_vote('v', 'orders', 'customer > 5')}), qr/0A000.*shards/, 'a vote is refused');

sql($coordinator, 'ALTER TABLE orders DETACH PARTITION orders_2');
follows('a detached shard');
add_shard(4, 'east', 'orders_4');
fill(4);
follows('a new shard on a node');

add_shard(5, 'north', 'orders');
fill(5);
await_sql($coordinator, q{(SELECT state = 'broken' FROM monitors)}, 'a shard on another server breaks it');
like(error_of($coordinator, q{SELECT stream_sketch('orders')}), qr/add_nodes_from/, 'with a hint');
is(sql($coordinator, q{SELECT add_nodes_from('orders')}), 'north', 'only that server is new');
follows('and mends it');

sql($nodes{east}, 'ALTER TABLE orders_4 ALTER customer TYPE bigint');
like(error_of($coordinator, q{SELECT stream_sketch('orders')}), qr/differ in column "customer"/, 'shards must agree on a type');
sql($nodes{east}, 'ALTER TABLE orders_4 ALTER customer TYPE int');
sql($coordinator, 'ALTER TABLE orders RENAME TO renamed; CREATE VIEW orders AS TABLE renamed');
fill(4);
follows('a renamed table');

sql($coordinator, 'CREATE ROLE analyst; GRANT USAGE ON FOREIGN SERVER east TO analyst');
like(
	error_of($coordinator, q{SET ROLE analyst; SELECT create_stream('x', 'orders_4', 'customer')}),
	qr/42501: permission denied for node "east"/,
	"USAGE on a server does not lend another role's mapping");
like(error_of($coordinator, q{SET ROLE analyst; SELECT remove_node('east')}), qr/42501/, 'nor the node');

sql($coordinator, q{SELECT drop_stream('orders', cascade => true), remove_node('west')});
is_clean($nodes{west}, 'a removed node is clean');
is(sql($coordinator, 'SELECT count(*) FROM orders_3'), 600, 'and its server still works');

done_testing();
