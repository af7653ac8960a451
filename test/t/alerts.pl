# Alerts change state when their monitor crosses a threshold, once, and at no other time.
use strict;
use warnings;

use Fleet qw(await await_sql error_of new_node sql watch);
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils qw(system_or_bail);
use Test::More;

# With the WAL writer this slow, a crash loses any commit that did not flush.
my $coordinator = new_node(
	'coordinator',
	allows_streaming => 1,
	settings => "shared_preload_libraries = 'gmsketch'\nwal_writer_delay = 10s\nautovacuum = off");
my $node = new_node('a');
watch($coordinator, $node);

sub alert_is
{
	my ($alert, $log, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql(
		$coordinator, qq{(SELECT coalesce(string_agg(left(firing::text, 1), '' ORDER BY at), '')
		FROM alert_log WHERE name = '$alert') = '$log'
		AND (SELECT firing = ('$log' LIKE '%t') AND state = 'ready' FROM alerts WHERE name = '$alert')},
		$name);
}

# Leaves this many rows on the node, beside the coordinator's own thousand.
sub resize
{
	my ($rows) = @_;

	return sql($node, "BEGIN; DELETE FROM t; INSERT INTO t (k) SELECT 1 FROM generate_series(1, $rows); COMMIT");
}

sub listener
{
	my $session = $coordinator->background_psql('postgres');

	$session->query_safe('SET ROLE stranger; LISTEN gmsketch');
	return $session;
}

# Returns the payloads that have arrived, once there are this many.
sub heard
{
	my ($session, $count) = @_;
	my @payloads;

	await(
		sub {
			push @payloads, $session->query_safe('SELECT') =~ /with payload "(.*)" received/g;
			return @payloads >= $count;
		});
	return map { decode_json($_) } @payloads;
}

like(
	error_of($node, q{SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's'), create_alert('x', 'm', 1)}),
	qr/55000.*HINT.*shared_preload_libraries/s,
	'an alert needs preloading');

sql(
	$coordinator, q{CREATE ROLE stranger; CREATE ROLE observer IN ROLE pg_monitor;
	SELECT monitor_range('rows', 's', NULL, NULL, tolerance => NULL),
		create_alert('many', 'rows', above => 2100, margin => 50, notify_estimate => true),
		create_alert('few "rows"', 'rows', below => 1500)});
my $few = 'few "rows"';

my %refusals = (
	q{create_alert('x', 'rows')} => '22023.*needs a threshold',
	q{create_alert('x', 'rows', 'NaN')} => '22023.*above must be a finite',
	q{create_alert('x', 'rows', 1, margin => -1)} => '22023.*negative',
	q{create_alert('x', 'rows', 1, margin => NULL)} => '22004',
	q{create_alert('x', 'rows', above => 1, below => 2)} => '22023.*never stop',
	q{create_alert('x', 'none', 1)} => '42704',
	q{create_alert('', 'rows', 1)} => q{42602.*an alert's name},
	q{create_alert('many', 'rows', 1)} => '42710',
	q{drop_alert('none')} => '42704',
	q{history('none')} => '42704',
	q{sparkline('rows', width => 0)} => '22023',
	q{monitor_self_join('x', 's', NULL, 'geometric')} => '0A000.*needs a tolerance');
like(error_of($coordinator, "SELECT $_"), qr/$refusals{$_}/, $_) for sort keys %refusals;

sql($coordinator, q{BEGIN; SELECT create_alert('x', 'rows', 1), drop_alert('many'); ROLLBACK});
is(sql($coordinator, 'SELECT name FROM alerts'), "$few\nmany", 'definitions roll back');
alert_is('many', q{}, 'an alert starts quiet, though the stream was building');

my $session = listener();
resize(1101);
alert_is('many', 't', 'one row too many fires it');
my ($payload) = heard($session, 1);
is_deeply(
	$payload,
	{
		name => 'many',
		monitor => 'rows',
		firing => JSON::PP::true,
		estimate => 2101,
		at => $payload->{at}
	},
	'the notification is JSON');
is(sql($coordinator, "SELECT at = '$payload->{at}' AND at = since FROM alert_log JOIN alerts USING (name)"),
	't', 'with the time of the log');

for my $rows (1051, 1101, 1051)
{
	resize($rows);
	await_sql($coordinator, "(SELECT $rows + 1000 BETWEEN low AND high AND (low = high OR $rows > 1051)
		FROM estimate('rows'))", "the bounds follow to $rows");
}
alert_is('many', 't', 'within the margin nothing changes');
resize(1050);
alert_is('many', 'tf', 'at the margin it stops');
resize(499);
alert_is($few, 't', 'below fires too');
is_deeply(
	[ map { [ $_->{name}, 0 + $_->{firing}, exists $_->{estimate} ] } heard($session, 2) ],
	[ [ 'many', 0, !!1 ], [ $few, 1, !!0 ] ],
	'each change is sent once, and by default with no estimate');
$session->quit;

my $log = sql($coordinator, 'TABLE alert_log');
$coordinator->stop('immediate');
$coordinator->start;
alert_is($few, 't', 'after a crash it is still firing');
is(sql($coordinator, 'TABLE alert_log'), $log, 'and the log is the same');

# A commit that waits for the standby holds the lock that NOTIFY needs.
my $worker = q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'gmsketch coordinator' AND datname = 'postgres'};
my $pid = sql($coordinator, $worker);
$session = listener();
sql($coordinator, q{ALTER SYSTEM SET synchronous_standby_names = 'gone'; SELECT pg_reload_conf()});
resize(1000);
alert_is($few, 'tf', 'a missing synchronous standby stalls nothing');
is(scalar heard($session, 1), 1, 'not even the notification');
my $stuck = $coordinator->background_psql('postgres');
$stuck->query_until(qr/sent/, "\\echo sent\nBEGIN; CREATE TABLE u (); NOTIFY other; COMMIT;\n");
await_sql($coordinator, q{EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep')},
	'another notifier is stuck');
resize(2000);
alert_is('many', 'tft', 'changes are logged meanwhile');
resize(1000);
alert_is('many', 'tftf', 'each of them');
sql($coordinator, 'ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()');
is_deeply([ map { 0 + $_->{firing} } heard($session, 2) ], [ 1, 0 ], 'and sent afterwards, in order');
is(sql($coordinator, $worker), $pid, 'by the same worker');
$_->quit for $stuck, $session;

# Without the node's thousand rows, the total would be below the threshold.
my $state = q{(SELECT DISTINCT state FROM alerts)};
$node->stop('immediate');
await_sql($coordinator, "$state = 'unreachable'", 'an outage shows');
is(sql($coordinator, q{SELECT 2000 BETWEEN low AND high FROM estimate('rows')}), 't', 'and keeps the bounds');
$coordinator->restart;
await_sql($coordinator, "$state = 'unreachable'", 'after a restart too');
$node->start;
alert_is($few, 'tf', 'an outage is no crossing');

sql($coordinator, q{SELECT pause('s')});
await_sql($coordinator, "$state = 'paused'", 'a pause shows');
sql($coordinator, q{SELECT resume('s')});
alert_is($few, 'tf', 'nor is a pause, or the count after it');
sql($node, 'BEGIN; DROP TABLE t; COMMIT');
await_sql($coordinator, "$state = 'broken'", 'a broken stream shows');
sql($node, 'CREATE TABLE t AS SELECT 1 AS k FROM generate_series(1, 3000)');
sql($coordinator, q{SELECT rebuild('s')});
alert_is('many', 'tftft', 'a crossing in the meantime is found afterwards');
alert_is($few, 'tf', 'and the broken stream was none');

is( sql($coordinator, "SET ROLE $_->[0]; SELECT (SELECT count(*) FROM alerts), count(*) FROM alert_log"),
	$_->[1], "what $_->[0] sees")
  for [ stranger => '0|0' ], [ observer => '2|7' ];
like(error_of($coordinator, "SET ROLE $_->[0]; SELECT $_->[1]"), qr/42501/, "$_->[0] cannot call $_->[1]")
  for [ observer => q{drop_alert('many')} ], [ observer => q{create_alert('x', 'rows', 1)} ],
  [ stranger => q{history('rows')} ], [ stranger => q{sparkline('rows')} ];

# As if it had changed 1,001 times. A new definition makes the worker read that.
sql(
	$coordinator, qq{BEGIN; UPDATE alert_state SET changes = 1001, announced = 1001;
	SELECT drop_alert('$few'); COMMIT});
await_sql($coordinator, '(SELECT count(*) FROM alert_change) = 5', 'a log goes with its alert');
resize(1000);
await_sql(
	$coordinator, 'NOT (SELECT firing FROM alerts) AND (SELECT count(*) FROM alert_change) = 5',
	'a change takes the place of the one a thousand before');

my $dump = $coordinator->basedir . '/dump';
sql($coordinator, 'CREATE DATABASE restored');
system_or_bail('pg_dump', '--format=custom', "--file=$dump", $coordinator->connstr('postgres'));
system_or_bail('pg_restore', '--exit-on-error', '--dbname=' . $coordinator->connstr('restored'), $dump);
is( sql([ $coordinator, 'restored' ], q{SELECT a.name, above, margin, tolerance IS NULL FROM alerts a
		JOIN monitors m ON m.name = monitor}), 'many|2100|50|t', 'alerts are dumped');

sql($coordinator, q{SELECT drop_monitor('rows'), create_alert('join', 'm', above => 1)});
alert_is('join', 't', 'one that is born beyond its threshold fires');
is(sql($coordinator, 'SELECT name FROM alert_definition'), 'join', 'alerts go with their monitor');

my $size = sql($coordinator, q{SELECT estimate FROM estimate('m', fresh => true)});
sql(
	$coordinator, qq{SELECT monitor_self_join('exact', 's', tolerance => NULL),
	monitor_self_join('ball', 's', protocol => 'geometric'),
	create_alert('exact', 'exact', above => $size), create_alert('ball', 'ball', above => 2 * $size)});
alert_is($_, q{}, "$_: quiet at first") for qw(exact ball);
sql($node, 'INSERT INTO t VALUES (1)');
alert_is('exact', 't', 'with no tolerance, one row takes a self-join over its threshold');
resize(3000);
alert_is('ball', 't', 'a published protocol has alerts too');

sql($coordinator, q{SELECT drop_stream('s', cascade => true)});
await_sql(
	$coordinator, 'NOT (' . join(' OR ', map { "EXISTS (TABLE $_)" } qw(alert_definition alert_state alert_change history_point)) . ')',
	'and nothing is left behind');

done_testing();
