# Crashes, hangs and restarts of either end show at once, and mend with no operator.
use strict;
use warnings;

use Fleet qw(add_rows await await_sql error_of new_fleet settles sql);
use Test::More;

my ($coordinator, $east, $west) = new_fleet();
my @nodes = ($east, $west);
my $serving = q{SELECT pid FROM pg_stat_activity WHERE query LIKE 'CALL gmsketch%'};

sub west_is_out
{
	my ($name) = @_;

	return await_sql(
		$coordinator, q{(SELECT (nodes_current, nodes_total, state) = (1, 2, 'unreachable') FROM monitors)
		AND (SELECT state = 'unreachable' AND last_error <> '' FROM nodes WHERE name = 'b')
		AND (SELECT state = 'unreachable' FROM streams WHERE node = 'b')}, $name);
}

# The other node's changes still arrive, on top of the lost node's last contribution.
sub east_is_followed
{
	my ($west_sketch, $name) = @_;

	add_rows($east, 3000);
	return await_sql(
		$coordinator, qq{(SELECT abs(estimate / self_join_size(stream_sketch('s', 'a')
		+ '$west_sketch'::sketch) - 1) < 0.06 FROM monitors)}, $name);
}

my $west_sketch = sql($west, 'SELECT sketch_agg(k) FROM t');
$west->stop('immediate');
west_is_out('a crashed node shows');
my $outage = sql($coordinator, 'SELECT now()');
east_is_followed($west_sketch, 'and keeps its contribution');
is(sql($coordinator, "SELECT as_of < '$outage' FROM monitors"), 't', 'as_of stays behind');
like(error_of($coordinator, q{SELECT estimate('m', true)}), qr/node "b"/, 'fresh names the node');

await_sql($coordinator, 'EXISTS (TABLE contribution)', 'the contribution is written down');
$coordinator->restart;
west_is_out('after a restart of the coordinator too');
east_is_followed($west_sketch, 'the contribution is still there');
$west->start;
settles($coordinator, \@nodes, 'the node is back');

# A process that is stopped is, to the other end, a connection into a black hole.
my $pid = sql($west, $serving);
kill 'STOP', $pid;
west_is_out('a hung node shows');
east_is_followed($west_sketch, 'and delays no other');
add_rows($west, 500);
kill 'CONT', $pid;
settles($coordinator, \@nodes, 'the node goes on');

my ($postmaster) = split /\n/, PostgreSQL::Test::Utils::slurp_file($west->data_dir . '/postmaster.pid');
kill 'STOP', $postmaster;
like(
	error_of($coordinator, q{SET statement_timeout = 100; SELECT estimate('m', true)}),
	qr/57014/, 'a wait for a node can be cancelled');
like(
	error_of($coordinator, q{SELECT estimate('m', true)}),
	qr/node "b": could not connect.*in time/,
	'and ends by itself');
kill 'CONT', $postmaster;

sql($west, "SELECT pg_terminate_backend(($serving))");
sql($coordinator,
	q{SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type LIKE 'gmsketch%'});
add_rows($west, 2000);
settles($coordinator, \@nodes, 'terminated processes');

# A session's kept connection dies with the node.
my $session = $coordinator->background_psql('postgres');
my $fresh = q{SELECT estimate FROM gmsketch.estimate('m', true)};
my $before = $session->query_safe($fresh);
$west->restart;
is($session->query_safe($fresh), $before, 'fresh reconnects');
$session->quit;

# Prepared transactions count when they commit, across a crash.
sql($east, q{BEGIN; INSERT INTO t (k) SELECT 7 FROM generate_series(1, 900); PREPARE TRANSACTION 'kept'});
sql($east, q{BEGIN; DELETE FROM t WHERE k = 2; PREPARE TRANSACTION 'undone'});
settles($coordinator, \@nodes, 'while transactions are prepared');
$east->stop('immediate');
$east->start;
sql($east, q{COMMIT PREPARED 'kept'; ROLLBACK PREPARED 'undone'});
settles($coordinator, \@nodes, 'after they end');

sql($east, 'ALTER TABLE t SET UNLOGGED');
settles($coordinator, \@nodes, 'an unlogged table');
sql($east, 'CHECKPOINT');
$east->stop('immediate');
$east->start;
is(sql($east, 'SELECT count(*) FROM t'), 0, 'a crash empties it');
add_rows($east, 10);
settles($coordinator, \@nodes, 'and its count');

# With preloading, nobody has to call.
$coordinator->append_conf('postgresql.conf', q{shared_preload_libraries = 'gmsketch'});
$coordinator->stop('immediate');
await_sql($west, "NOT EXISTS ($serving)", 'the node notices that the coordinator is gone');
add_rows($west, 5000);
$coordinator->start;
await_sql($west, "EXISTS ($serving)", 'a preloaded coordinator starts by itself');
settles($coordinator, \@nodes, 'after a crash of the coordinator');

sql($west, 'DROP EXTENSION gmsketch CASCADE');
add_rows($west, 100);
west_is_out('a node that drops the extension shows');
sql($west, 'CREATE EXTENSION gmsketch');
settles($coordinator, \@nodes, 'and is counted again');

done_testing();
