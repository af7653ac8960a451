# Sliding windows on two nodes, under a clock that the test moves both ways.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await await_sql conninfo count_matches new_server sql);
use Test::More;

my $HOUR = 3600;
my $now = 1_900_000_000;

my ($home, $away) = map { new_server($_, settings => "autovacuum = off\nfsync = off") } qw(home away);
my @nodes = ($home, $away);

sub set_clock
{
	my ($time, @servers) = @_;

	for my $server (@servers)
	{
		$server->append_conf('postgresql.conf', "gmsketch.debug_window_clock = $time");
		$server->reload;
		await(sub { sql($server, 'SHOW gmsketch.debug_window_clock') == $time }) or BAIL_OUT('no reload');
	}
	return;
}

sub move_clock
{
	my ($seconds) = @_;

	$now += $seconds;
	return set_clock($now, @nodes);
}

sub recent
{
	return "t WHERE at >= date_bin('1 min', to_timestamp($now - $HOUR), '2000-01-01Z')
		AND at < date_bin('1 min', to_timestamp($now), '2000-01-01Z') + '1 min'";
}

# Rows with times from $from to $to seconds after the present.
sub insertion
{
	my ($count, $from, $to) = @_;

	return "INSERT INTO t (k, at) SELECT 40 / (1 + g % 23), to_timestamp($now + $from + ($to - ($from))
		* (g * 7919 % $count) / $count.0) FROM generate_series(1::bigint, $count) g;";
}

sub counts_match
{
	my ($name) = @_;

	return ok(await(sub { count_matches($home, \@nodes, 's', 'SELECT sketch_agg(k) FROM ' . recent()) }),
		"$name: the counts equal the recent rows");
}

# A query for the keys of both nodes' rows.
sub keys_of
{
	my ($rows) = @_;
	my $keys = join q{,}, grep { length } map { sql($_, "SELECT string_agg(k::text, ',') FROM $rows") } @nodes;

	return "SELECT unnest('{$keys}'::int[]) AS k";
}

sub monitors_match
{
	my ($name) = @_;
	my ($recent, $all) = (keys_of(recent()), keys_of('t'));

	return await_sql(
		$home, "(WITH recent AS ($recent), every AS ($all),
		r AS (SELECT k, count(*) AS n FROM recent GROUP BY k), e AS (SELECT k, count(*) AS n FROM every GROUP BY k)
		SELECT count(*) FILTER (WHERE state = 'ready' AND abs(estimate - exact) <= 0.011 * exact) = 3
		FROM monitors JOIN (VALUES ('self', (SELECT coalesce(sum(n * n), 0) FROM r)),
			('mixed', (SELECT coalesce(sum(r.n * e.n), 0) FROM r JOIN e USING (k))),
			('low', (SELECT count(*) FROM recent WHERE k BETWEEN 2 AND 9))) AS v (name, exact) USING (name))",
		"$name: the monitors follow");
}

# The janitor empties the log whenever it has been at work.
sub checkpoint
{
	sql($home, q{SELECT rebuild('spare')});
	return await(
		sub {
			sql($away, 'SELECT count(*) FROM (' . join(' UNION ALL ', map { "TABLE change_log_$_" } 0 .. 3) . ') l') == 0
			  && sql($home, q{SELECT bool_and(state = 'ready') FROM streams}) eq 't';
		}) || BAIL_OUT('the log is not emptied');
}

sub checkpoint_bytes
{
	my ($leaf) = @_;

	return sql($away, "SELECT max(length(records)) FROM checkpoint WHERE leaf = '$leaf'::regclass");
}

sub last_transaction
{
	return sql($away, 'SELECT pg_snapshot_xmax(pg_current_snapshot())');
}

run_examples($home, 'docs/windows.md');
sql(
	$home, q{SELECT drop_stream('last_hour', cascade => true);
	CREATE TABLE brief (at timestamptz);
	SELECT create_stream('brief', 'brief', '1', time_column => 'at', time_window => '1.5 s'),
		monitor_range('brief', 'brief', NULL, NULL);
	INSERT INTO brief VALUES (now())});
await_sql($home, q{(SELECT estimate = 0 FROM estimate('brief'))}, 'a row expires on the real clock');
sql($home, q{SELECT drop_stream('brief', cascade => true)});

move_clock(0);
sql(
	$_, 'CREATE TABLE t (id serial, k int, at timestamptz) PARTITION BY HASH (id);
	CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	CREATE TABLE spare (k int); CREATE TABLE wide (k int, at timestamptz);' . insertion(900, -2 * $HOUR, 1.9 * $HOUR))
  for @nodes;
sql(
	$home, 'SELECT add_node(\'away\', ' . conninfo($away) . q{);
	SELECT create_stream('s', 't', 'k', time_column => 'at', time_window => '1 hour'),
		create_stream('all', 't', 'k'), create_stream('spare', 'spare', 'k'),
		monitor_self_join('self', 's', tolerance => 0.01), monitor_join('mixed', 's', 'all', tolerance => 0.01),
		monitor_range('low', 's', '2', '9', tolerance => 0.01)});
counts_match('at first');
monitors_match('at first');

checkpoint();
my $before = last_transaction();
for my $step (1500, -600, 4000)
{
	move_clock($step);
	monitors_match("$step s later");
}
counts_match('after expiry');
is(last_transaction(), $before, 'rows came and went with no write, and so with no recount');

is( sql($home, q{SELECT key, estimate FROM heavy_keys('s', 2); SELECT row_count FROM skew('s')}),
	sql($home, sprintf 'SELECT k, count(*) FROM (%1$s) r GROUP BY k ORDER BY 2 DESC LIMIT 2; SELECT count(*) FROM (%1$s) r',
		keys_of(recent())),
	'heavy_keys and skew see the window');

# Rows that are too far ahead to keep, and rows whose panes have left the checkpoints.
sql($away, insertion(300, 50 * $HOUR, 52 * $HOUR));
move_clock(51 * $HOUR);
monitors_match('far rows are due');
checkpoint();
move_clock(-52 * $HOUR);
my $expected = 'SELECT sketch_agg(k) FROM (' . keys_of(recent()) . ') r';
is(sql($home, "SELECT stream_sketch('s') = ($expected)"), 't', 'right at once after a long step back');
monitors_match('after a long step back');

srand 6;
for my $round (1 .. $ENV{GMSKETCH_SCHEDULES} // 8)
{
	my $reach = $HOUR * (1, 3, 60)[rand 3];
	my ($shift, $some) = (int((rand(2) - 1) * $reach), int rand 7);

	sql($nodes[rand 2], insertion(200, -$reach, $reach)
		  . "UPDATE t SET at = at + '$shift s' WHERE id % 7 = $some; DELETE FROM t WHERE id % 5 = $some");
	checkpoint() if rand 3 < 1;
	move_clock(int((rand(2) - 1) * $reach));
	counts_match("round $round");
}
monitors_match('after the rounds');

# One row in each of 40,000 panes would take over a megabyte.
sql($home, q{SELECT create_stream('wide', 'wide', 'k', nodes => '{away}', time_column => 'at', time_window => '1 hour')});
checkpoint();
sql($away, "INSERT INTO wide SELECT g, to_timestamp($now) + g * abs(g) * interval '1 min' FROM generate_series(-20000, 20000) g");
checkpoint();
cmp_ok(checkpoint_bytes('wide'), '<', 20_000, 'times over 1,500 years leave a small checkpoint');
sql($away, "TRUNCATE wide; INSERT INTO wide SELECT g, to_timestamp($now - g) FROM generate_series(1, 3000) g");
await_sql($home, q{(SELECT ok FROM verify('wide'))}, 'the emptied table is counted again');
checkpoint();
cmp_ok(checkpoint_bytes('wide'), '>', 20_000, 'live panes are kept');
move_clock(2 * $HOUR);
checkpoint();
cmp_ok(checkpoint_bytes('wide'), '<', 200, 'and dropped once expired, though their table is not written to');

# The copies are equal, but the clocks are not.
sql($_, "TRUNCATE wide; INSERT INTO wide SELECT g, to_timestamp($now - g) FROM generate_series(1, 9000, 9) g") for @nodes;
sql($home, q{SELECT create_stream('copy', 'wide', 'k', nodes => '{local}', time_column => 'at', time_window => '1 hour')});
set_clock($now + 300, $away);
sql($away, 'DELETE FROM wide WHERE k > 4000');
is(sql($home, q{SELECT identical, stream_sketch('wide') = stream_sketch('copy') FROM difference('wide', 'copy')}),
	't|f', 'difference compares the windows of one moment');
sql($away, 'DELETE FROM wide WHERE k = 10');
is(sql($home, q{SELECT identical, estimate FROM difference('wide', 'copy')}), 'f|1', 'and sees a recent row go');

done_testing();
