# What watching costs a server: locks, the log's size, and worker slots.
use strict;
use warnings;

use Fleet qw(await await_sql count_matches error_of is_clean new_fleet new_node settles sql);
use List::Util qw(max);
use Test::More;

my ($coordinator, $east, $west) = new_fleet(settings => 'autovacuum = off');
my @nodes = ($east, $west);
my $log_size = join ' + ', map { "pg_relation_size('change_log_$_')" } 0 .. 3;

# Installing and removing triggers never makes writers queue behind a long transaction.
sql($_, 'CREATE TABLE u (k int)') for @nodes;
my $long = $east->background_psql('postgres');
my $impatient_write = q{SET lock_timeout = '5s'; INSERT INTO u VALUES (2)};
$long->query_safe('BEGIN; INSERT INTO u VALUES (1)');
sql($coordinator, q{SELECT create_stream('u', 'u', 'k')});
await_sql(
	$coordinator, q{(SELECT state = 'building' AND last_error LIKE 'waiting for older%'
	FROM streams WHERE name = 'u' AND node = 'a')}, 'the stream says what it waits for');
is(error_of($east, $impatient_write), q{}, 'writers go on');
is(sql($coordinator, q{SELECT self_join_size(stream_sketch('u'))}), 1, 'and so do readers');
$long->query_safe('COMMIT');
ok(await(sub { count_matches($coordinator, \@nodes, 'u', 'SELECT sketch_agg(k) FROM u') }),
	'both rows count in the end');
$long->query_safe('BEGIN; TABLE u');
sql($coordinator, q{SELECT drop_stream('u')});
await_sql($east, '(SELECT count(*) FROM summary) = 1', 'the stream is dropped');
is(error_of($east, $impatient_write), q{}, 'writers go on');
$long->query_safe('COMMIT');
await_sql($east, q{NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'u'::regclass)},
	'the triggers go in the end');

$long->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($east, q{SET synchronous_commit = off;
	DO 'BEGIN FOR i IN 1..8000 LOOP INSERT INTO t (k) VALUES (i); COMMIT; END LOOP; END'});
await_sql($east, 'NOT EXISTS (SELECT FROM unnest(ARRAY[0, 1, 2, 3]) n'
	  . q{ WHERE pg_relation_size('change_log_' || n) >= 256 * 1024)},
	'the log is emptied, beside an old snapshot');
$long->query_safe('COMMIT');
settles($coordinator, \@nodes, 'after the load');

# Twenty streams make each of these transactions log some 70 kB, and all of them 100 MB.
sql($coordinator, q{SELECT create_stream('s' || g, 't', 'id + ' || g) FROM generate_series(1, 20) g});
settles($coordinator, \@nodes, 'with many streams');
$coordinator->stop;
my $largest = 0;
for (1 .. 10)
{
	sql(
		$east, q{SET synchronous_commit = off;
		DO 'BEGIN FOR i IN 1..150 LOOP
			INSERT INTO t (k) SELECT 1 FROM generate_series(1, 390); COMMIT;
		END LOOP; END'});
	$largest = max($largest, sql($east, "SELECT $log_size"));
}
cmp_ok($largest, '<', 80 * 2**20, 'with no coordinator, the log stays bounded');
$coordinator->start;
settles($coordinator, \@nodes, 'when it returns');
$long->quit;

my $reader = $west->background_psql('postgres');
$reader->query_safe('BEGIN; ' . join q{}, map { "LOCK gmsketch.change_log_$_ IN ACCESS SHARE MODE;" } 0 .. 3);
sql($west, 'INSERT INTO t (k) VALUES (1)');
sql($coordinator, q{SELECT remove_node('b')});
await_sql($west, q{NOT EXISTS (SELECT FROM pg_trigger WHERE tgname LIKE 'gmsketch%') AND NOT EXISTS (TABLE checkpoint)},
	'a node is removed while its log is being read');
$reader->quit;
is_clean($west, 'and the log is emptied afterwards');

my $starved = new_node('starved', settings => "max_worker_processes = 0");
my $setup = q{SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's')};
like(error_of($starved, $setup), qr/53400.*max_worker_processes/s, 'no slot for the coordinator');
$starved->append_conf('postgresql.conf', "max_worker_processes = 1\nmax_logical_replication_workers = 0");
$starved->restart;
sql($starved, $setup);
await_sql($starved, q{(SELECT last_error LIKE '%max_worker_processes%' FROM streams)},
	'no slot for the initial count');
is(sql($starved, q{SELECT stream_sketch('s') = (SELECT sketch_agg(k) FROM t)}),
	't', 'reading scans the rows instead');
$starved->append_conf('postgresql.conf', 'max_worker_processes = 2');
$starved->restart;
settles($starved, [$starved], 'with two slots');

done_testing();
