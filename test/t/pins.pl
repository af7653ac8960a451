# Monitors pin heavy keys by themselves and follow them, and nothing else about a stream changes.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await await_sql conninfo error_of is_clean new_server settles sql);
use Test::More;

my $settings = "gmsketch.pin_pause = 10ms\nautovacuum = off";
my $coordinator = new_server('coordinator', settings => $settings);
my $remote = new_server('a');
my @nodes = ($coordinator, $remote);

# Each of 60 keys gets the same number of rows: all are heavy, so with pins a join is exact.
sub add_heavy
{
	my ($node, $table, $first, $rows) = @_;

	return sql($node, "INSERT INTO $table SELECT $first + g % 60 FROM generate_series(1, $rows) g");
}

sub exact_size
{
	my ($first, $other) = @_;
	my $counts = sub {
		my ($table) = @_;

		return '(SELECT k, sum(n) AS n FROM (VALUES '
		  . join(q{,},
			map { split /\n/, sql($_, "SELECT (k, count(*)) FROM $table GROUP BY k") } @nodes)
		  . ') v (k, n) GROUP BY k)';
	};

	return sql($coordinator,
		sprintf 'SELECT sum(l.n * r.n) FROM %s l JOIN %s r USING (k)', map { $counts->($_) } $first,
		$other);
}

sub becomes_exact
{
	my ($monitor, $size, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql(
		$coordinator, "(SELECT low = $size AND high = $size FROM estimate('$monitor', true))
		AND (SELECT $size BETWEEN low AND high FROM estimate('$monitor'))", $name);
}

for my $node (@nodes)
{
	sql($node, 'CREATE TABLE t (k int); CREATE TABLE u (k int)');
	add_heavy($node, 't', 0, 6000);
	add_heavy($node, 'u', 0, 600);
}

sql($coordinator, sprintf q{SELECT add_node('a', %s)}, conninfo($remote));
sql(
	$coordinator, q{SELECT create_stream('s', 't', 'k'),
	create_stream('other', 'u', 'k + 0'), create_stream('copy', 't', 'k'),
	monitor_self_join('m', 's'), monitor_self_join('published', 's', protocol => 'push'),
	monitor_range('range', 's', 1, 9), monitor_range('sketched', 's', 1, 9, method => 'sketch')});
becomes_exact('m', exact_size('t', 't'), 'a self-join pins its keys');
is(sql($coordinator, 'SELECT string_agg(pinned::text, $$ $$ ORDER BY stream) FROM pins'),
	'0 0 60', 'streams with no such monitor pin nothing');
await_sql($remote, '(SELECT count(*) = 4 FROM summary)', 'the pinned summary replaces the plain one');
settles($coordinator, \@nodes, 'with pins');

sql($coordinator, q{SELECT monitor_join('j', 's', 'other')});
becomes_exact('j', exact_size('t', 'u'), 'a joined stream takes over the pins');

add_heavy($remote, 't', 0, 100);
add_heavy($coordinator, 't', 0, 20_000);
add_heavy($remote, 'u', 5, 50);
sql($remote, 'DELETE FROM t WHERE k = 3; UPDATE t SET k = 5 WHERE k = 4');
becomes_exact('m', exact_size('t', 't'), 'small and bulk changes are counted');
becomes_exact('j', exact_size('t', 'u'), 'also by a computed key');
settles($coordinator, \@nodes, 'after changes');
is( sql(
		$coordinator, q{SELECT (difference('s', 'copy')).identical, skew('s') = skew('copy'),
		(SELECT estimate FROM estimate('published', true)) = self_join_size(stream_sketch('copy'))}),
	't|t|t',
	'readers see the same sketch as without pins');

sql($remote, 'CREATE TABLE old_specs AS SELECT spec FROM summary');

# An open writer holds up the count of the next pins on one node.
my $writer = $remote->background_psql('postgres');
$writer->query_safe('BEGIN; INSERT INTO t VALUES (1)');
sql($coordinator, 'UPDATE t SET k = k + 1000; UPDATE u SET k = k + 1000');
await_sql($coordinator, q{(SELECT counting > 0 FROM pins WHERE stream = 's')}, 'new keys are noticed');
settles($coordinator, \@nodes, 'while the next pins are counted');
$coordinator->restart;
settles($coordinator, \@nodes, 'after a restart in the middle');
$writer->query_safe('COMMIT');
$writer->quit;
becomes_exact('m', exact_size('t', 't'), 'the pins follow the keys');
becomes_exact('j', exact_size('t', 'u'), 'on both sides of a join');
settles($coordinator, \@nodes, 'with the next pins');

# A request to verify, as it would have been made just before the switch. The reply is "no problem".
await_sql(
	$remote, q{(SELECT bool_and(node_request('\x010300' || spec) = '\x0000') FROM old_specs
	WHERE spec NOT IN (SELECT spec FROM summary))}, 'a request that names the old pins is served');

my $size = exact_size('t', 't');
$remote->stop;
await_sql($coordinator, '(SELECT count(*) = 5 FROM contribution)', 'an absent node is remembered');
$coordinator->restart;
await_sql(
	$coordinator, "(SELECT nodes_current = 1 AND $size BETWEEN low AND high FROM estimate('m'))",
	'with its pinned counts');
$remote->start;

sql($coordinator, q{SELECT rebuild('s')});
becomes_exact('m', $size, 'pins outlast a rebuild');

sql($coordinator, 'CREATE ROLE visitor; GRANT USAGE ON SCHEMA gmsketch TO visitor');
is(sql($coordinator, 'SET ROLE visitor; SELECT count(*) FROM pins'), 0, 'a stranger sees no pins');
like(error_of($coordinator, 'SET ROLE visitor; TABLE pin_set'), qr/42501/, 'nor their hashes');

sql($coordinator, q{SELECT drop_stream(stream, cascade => true) FROM pins});
await_sql($coordinator, 'NOT EXISTS (TABLE pin_set)', 'pins go with their streams');
is_clean($remote, 'and leave nothing on a node');

# Negative weights, and a window whose clock stands still.
sql($coordinator, q{SELECT remove_node('a'); ALTER SYSTEM SET gmsketch.debug_window_clock = 1e9});
$coordinator->restart;
sql(
	$coordinator, q{CREATE TABLE w AS SELECT g % 60 AS k, CASE g % 2 WHEN 0 THEN 9 ELSE -7 END AS n,
		to_timestamp(1e9 - 1800 * (1 + 2 * (g % 7))) AS at FROM generate_series(1, 4200) g;
	SELECT create_stream('w', 'w', 'k', weight => 'n', time_column => 'at',
		time_window => '4 hours'), monitor_self_join('w', 'w')});
for my $now (1e9, 1e9 + 7200)
{
	sql($coordinator, "ALTER SYSTEM SET gmsketch.debug_window_clock = $now");
	$coordinator->reload;
	becomes_exact(
		'w',
		sql($coordinator, "SELECT sum(n * n) FROM (SELECT sum(n) AS n FROM w
			WHERE at > to_timestamp($now) - interval '4 hours' GROUP BY k) sums"),
		'pinned weights count within the window');
}

# For the scout alone, a scan takes many seconds.
sql(
	$coordinator, q{CREATE FUNCTION slow(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF (pg_stat_get_activity(pg_backend_pid())).backend_type = 'gmsketch scout' THEN
			PERFORM pg_sleep(0.002);
		END IF;
		RETURN k;
	END$$;
	CREATE TABLE long AS SELECT g % 60 AS k FROM generate_series(1, 6000) g;
	SELECT create_stream('long', 'long', 'slow(k)'), monitor_self_join('long', 'long')});
await_sql($coordinator, q{EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')},
	'the scout is scanning');
sql(
	$coordinator, q{BEGIN; LOCK long;
	CREATE OR REPLACE FUNCTION slow(k int) RETURNS int IMMUTABLE RETURN k; COMMIT});
ok(await(sub { $coordinator->log_contains('heavy keys later: .*gave way') }), 'and gives way to a command');
becomes_exact('long', 600_000, 'it tries again later');

run_examples($coordinator, 'docs/accuracy.md');
ok(!$coordinator->log_contains('terminated by signal'), 'no process crashed');

done_testing();
