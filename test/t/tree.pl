# A tree of coordinators answers as one coordinator of all its databases would.
#
#   root -+- north -+- a        north has rows of its own, and south and coast have none.
#         |         +- b        b has a server to itself, and so has south.
#         +- south --- coast --- c
#         +- d
use strict;
use warnings;

use Fleet qw(add_rows await_sql count_matches error_of is_clean new_node new_server settles sql);
use Test::More;

my $hub =
  new_server('hub', settings => "max_connections = 100\nmax_worker_processes = 20\ngmsketch.pin_pause = 10ms");
my $far = new_node('far');
my $hall = new_server('hall');
my %place = (root => [ $hub, 'postgres' ], b => [ $far, 'postgres' ], south => [ $hall, 'postgres' ]);

sql($hub, 'CREATE DATABASE blank; CREATE ROLE feeder LOGIN');
sql([ $hub, 'blank' ], 'CREATE EXTENSION gmsketch');
for my $name (qw(north coast a c d e))
{
	sql($hub, "CREATE DATABASE $name TEMPLATE blank");
	$place{$name} = [ $hub, $name ];
}
for my $name (qw(north a c d e))
{
	sql($place{$name}, 'CREATE TABLE t (id serial PRIMARY KEY, k int)');
	add_rows($place{$name}, 700 + ord $name);
}
sql($place{$_}, 'CREATE TABLE u AS SELECT g % 40 AS k FROM generate_series(1, 400) g') for qw(a b c d e);

sub adding
{
	my ($name, $options) = @_;
	my ($server, $database) = @{ $place{$name} };

	return sprintf q{SELECT add_node('%s', 'host=%s port=%d dbname=%s %s')}, $name, $server->host,
	  $server->port, $database, $options // q{};
}

sub total
{
	my ($query, @places) = @_;
	my $sum = 0;

	$sum += sql($_, $query) for @places;
	return $sum;
}

sub shows
{
	my ($columns, $values, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql($hub, "(SELECT ($columns) = ($values) FROM monitors WHERE name = 'rows')", $name);
}

my @rows = @place{qw(north a b c d)};
my $health = 'state, nodes_current, nodes_total';

sql($place{north}, join q{;}, map { adding($_) } qw(a b));
sql($place{coast}, adding('c'));
sql($place{south}, adding('coast'));
sql($hub, join q{;}, map { adding($_) } qw(north south d));
sql(
	$hub, q{SELECT create_stream('s', 't', 'k'), create_stream('u', 'u', 'k');
	SELECT monitor_range('rows', 's', 1, 1000, tolerance => 1e-9);
	SELECT monitor_self_join(p || ' self', 's', protocol => p),
		monitor_join(p || ' join', 's', 'u', protocol => p),
		monitor_range(p || ' sketched', 's', 3, 20, protocol => p, method => 'sketch')
	FROM unnest('{auto, geometric, functional, push}'::text[]) p});
settles($hub, \@rows, 'at first');
shows($health, q{'ready', 5, 5}, 'every database with rows counts as a node');
for my $count (3, 6000)
{
	add_rows($_, $count) for @rows;
	sql($place{c}, "DELETE FROM t WHERE id % 50 = $count % 50; INSERT INTO u VALUES (2), (3)");
	settles($hub, \@rows, "after $count more rows");
}
sql($place{a}, 'TRUNCATE t');
add_rows($place{a}, 100);
settles($hub, \@rows, 'after a node is counted again');

# Questions that go to the nodes.
is( sql($hub, q{SELECT string_agg(node, ' ') FROM verify('s')}),
	'd north north/a north/b south/coast/c',
	'verify has a row for each');
is( sql($hub, q{SELECT string_agg(node, ' ') FROM tree() WHERE reachable}),
	'd north north/a north/b south south/coast south/coast/c',
	'and tree for the relays too');
is( sql($hub, q{SELECT stream_sketch('s', 'south')}),
	sql($place{c}, 'SELECT sketch_agg(k) FROM t'),
	q{a relay's sketch is its subtree's});
ok(count_matches($hub, [ @place{qw(a b c d)} ], 'u', 'SELECT sketch_agg(k) FROM u'),
	'a table that no relay has');
is( sql($hub, q{SELECT estimate, nodes_current, nodes_total FROM estimate('rows', true)}),
	total('SELECT count(*) FROM t', @rows) . '|5|5',
	'a fresh count');
is( sql($hub, q{SELECT key, round(estimate) FROM heavy_keys('s', 1)}),
	'2|' . total('SELECT count(*) FROM t WHERE k = 2', @rows),
	'the heaviest key');
is(sql($hub, q{SELECT row_count FROM skew('s')}), total('SELECT count(*) FROM t', @rows), 'skew');
is( sql(
		$hub, q{BEGIN; SELECT FROM create_stream('part', 't', 'k', nodes => '{north}');
		SELECT row_count FROM skew('part'); ROLLBACK}) =~ s/\s//gr,
	total('SELECT count(*) FROM t', @place{qw(north a b)}),
	'a stream that names a relay covers its subtree');
is( sql(
		$hub, q{SELECT abs(estimate / self_join_size(stream_sketch('s') - stream_sketch('u')) - 1) < 1e-9
		FROM difference('s', 'u')}),
	't',
	'a difference, where a relay has one of the tables');

# Pins, statistics and ranges pass through relays. Patterns and pairs do not, and say so.
my $pooled = join q{,}, map { split /\n/, sql($_, 'SELECT (k, count(*)) FROM t GROUP BY k') } @rows;
$pooled = "(SELECT k FROM (VALUES $pooled) v (k, n), generate_series(1, n)) t";
await_sql(
	$hub, "(SELECT bool_and(pinned > 0 AND counting IS NULL) FROM pins)
	AND (SELECT sum(n * n) FROM (SELECT count(*) AS n FROM $pooled GROUP BY k) c)
	BETWEEN (estimate('auto self', true)).low AND (estimate('auto self', true)).high", 'heavy keys are pinned');
settles($hub, \@rows, 'with pins');
sql($hub, q{SELECT monitor_statistic('spread', 't', 'var_pop(k)'), create_stream('ranks', 't', 'k', ranges => true)});
await_sql(
	$hub, "(SELECT abs((estimate('spread', true)).estimate / var_pop(k) - 1) < 1e-12
		AND abs((estimate('spread')).estimate / var_pop(k) - 1) <= 0.05 FROM $pooled)", 'a statistic');
await_sql($place{c}, '(SELECT count(*) = 6 FROM summary)', 'a leaf keeps a histogram');
is( sql($hub, q{SELECT low, high, quantile('ranks', 0.9), (SELECT bool_and(ok) FROM verify('ranks')) FROM range_count('ranks', 3, 20)}),
	sql($hub, "SELECT count(*) FILTER (WHERE k BETWEEN 3 AND 20), count(*) FILTER (WHERE k BETWEEN 3 AND 20),
		percentile_disc(0.9) WITHIN GROUP (ORDER BY k), true FROM $pooled"),
	'a range and a quantile');
sql($hub, q{SELECT drop_monitor('spread'), drop_stream('ranks')});
like(error_of($hub, "SELECT $_"), qr/0A000: .* cannot span/, "no relay for $_")
  for q{monitor_pattern('p', 't', 'SEQ(1, 2) COUNT', 'k', 'to_timestamp(id)')}, q{top_pairs('t', 'id', 'k')};
like(error_of($hall, q{SELECT node_request('\x0163')}), qr/0A000: .* cannot span/,
	'a relay refuses a request that it has no rule for');
sql($place{$_}, 'CREATE TABLE lonely (k int)') for qw(a b d);
like(
	error_of($hub, q{SELECT create_stream('x', 'lonely', 'k')}),
	qr{42P01: node "south/coast/c": relation "lonely" does not exist},
	'an error names the path to its node');

# Limits. A route has 20 bytes for each relay that a request has passed.
like(error_of($hall, q{SELECT node_request('\x0100', repeat('x', 8 * 20)::bytea)}),
	qr/54000: a tree can be at most 8 relays deep/, 'a ninth relay refuses');
is(error_of($hall, q{SELECT node_request('\x0100', repeat('x', 6 * 20)::bytea)}),
	q{}, 'a seventh and an eighth do not');
sql(
	[ $hub, 'blank' ], q{CREATE OR REPLACE FUNCTION gmsketch.node_request(request bytea, route bytea DEFAULT '')
	RETURNS bytea LANGUAGE sql AS $$
		SELECT '\xfb7f'::bytea || string_agg(set_byte('\x00000007', 2, 8 + length(rest))
			|| (100000 + g)::text::bytea || '\x01' || rest, '')
		FROM generate_series(1, 16379) g,
			(SELECT CASE get_byte(request, 1) WHEN 0 THEN '' ELSE '\x00'::bytea END AS rest) growth $$});
$place{blank} = [ $hub, 'blank' ];
like(error_of($hub, adding('blank')), qr/54000: a tree can have at most 16384 nodes/,
	'a relay that claims too many nodes is refused');

# A node that hangs is not known to be current, though its relay still answers.
my @serving = split /\n/,
  sql($hub, q{SELECT pid FROM pg_stat_activity WHERE datname = 'c' AND query LIKE 'CALL%'});
kill 'STOP', @serving;
my $hung_at = sql($hub, q{SELECT clock_timestamp() + '0.5 s'});
await_sql($hub, "(SELECT min(last_contact) > '$hung_at' FROM nodes)", 'the relays are heard');
is(sql($hub, "SELECT bool_and(as_of < '$hung_at') FROM monitors"), 't', 'but as_of stands still');
kill 'CONT', @serving;

# Outages.
my $in_b = sql($far, 'SELECT count(*) FROM t');
my @others = @place{qw(north a c d)};

$far->stop('immediate');
my $stopped_at = sql($hub, 'SELECT clock_timestamp()');
shows($health, q{'unreachable', 4, 5}, 'a node below a relay goes down');
await_sql($hub, q{(SELECT bool_and(state = 'unreachable' AND last_error LIKE 'node "b": %')
	FROM streams WHERE node = 'north')}, 'the streams name it');
like(error_of($hub, q{SELECT estimate('rows', true)}), qr{08001: node "north/b"}, 'no fresh answer');
is(sql($hub, q{SELECT node FROM verify('s') WHERE NOT ok}), 'north/b', 'verify goes on without it');
for my $victim (q{}, q{datname = 'north' AND query LIKE 'CALL%'},
	q{datname = 'postgres' AND backend_type = 'gmsketch coordinator'})
{
	is(sql($hub, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE $victim"),
		't', "ending the process with $victim")
	  if $victim;
	add_rows($place{a}, 50);
	shows(
		"estimate, as_of < '$stopped_at', nodes_current",
		$in_b + total('SELECT count(*) FROM t', @others) . ', true, 4',
		'it keeps its contribution, and the others go on');
}
$far->start;
add_rows($far, 500);
settles($hub, \@rows, 'once it is back');
await_sql($place{north}, 'count(*) = 0 FROM relayed_shares', 'its stored counts are dropped');

sql($place{coast}, adding('e'));
push @rows, $place{e};
settles($hub, \@rows, 'a node that is added below');
$hall->stop('immediate');
shows("$health, estimate", q{'unreachable', 4, 6, } . total('SELECT count(*) FROM t', @rows),
	'a relay that goes down takes its nodes along');
add_rows($place{c}, 300);
$hall->start;
settles($hub, \@rows, 'once the relay is back');

sql($place{e}, 'ALTER TABLE t ALTER k TYPE text');
await_sql($hub, q{(SELECT (state, nodes_current) = ('broken', 0) FROM monitors WHERE name = 'auto self')},
	'keys that disagree below a relay');
like(error_of($hub, q{SELECT estimate('auto self', true)}), qr/42804/, 'give no fresh answer');
sql($place{coast}, q{SELECT remove_node('e')});
pop @rows;
is_clean($place{e}, 'a node that its relay removes is left clean');
settles($hub, \@rows, 'without it');

sql($place{e}, 'ALTER TABLE t ALTER k TYPE int USING k::int');
sql($place{d}, adding('e'));
settles($hub, [ @rows, $place{e} ], 'a node that becomes a relay');
sql($place{d}, q{SELECT remove_node('e')});
settles($hub, \@rows, 'and ceases to be one');

# One database by two paths.
like(error_of($hub, adding('c')), qr{42710: node "c" is the same database as node "south/coast/c"},
	'a second path from the root is refused');
sql($place{coast}, adding('a'));
shows("state, estimate", q{'broken', } . total('SELECT count(*) FROM t', @rows),
	'one that a relay cannot know of is reported, and adds nothing');
like(error_of($hub, q{SELECT stream_sketch('s')}), qr{42710: node "south/coast/a" .* "north/a"},
	'it gives no fresh answer');
sql($place{coast}, q{SELECT remove_node('a')});
settles($hub, \@rows, 'once that path is gone');

# A foreign table stands for the rows of one database, even if that is a relay.
sql(
	$hub, sprintf q{CREATE EXTENSION postgres_fdw; SELECT remove_node('north');
	CREATE SERVER north FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%d', dbname 'north');
	CREATE USER MAPPING FOR CURRENT_USER SERVER north;
	CREATE FOREIGN TABLE shard (k int) SERVER north OPTIONS (table_name 't');
	SELECT add_nodes_from('shard');
	SELECT create_stream('shard', 'shard', 'k'), monitor_range('shard', 'shard', 1, 999)},
	$hub->host, $hub->port);
await_sql(
	$hub, q{(SELECT (estimate, nodes_total) = ((SELECT count(*) FROM shard), 1) FROM estimate('shard'))
	AND stream_sketch('shard') = (SELECT sketch_agg(k) FROM shard)}, 'a shard on a relay');
sql($hub, q{SELECT drop_stream('shard', true)});

sql($hub, q{SELECT remove_node('south')});
is_clean($place{$_}, "removing a relay cleans $_") for qw(south coast c);

# A relay acts with the rights of the role that its coordinator connects as.
sql($hub, q{SELECT drop_stream('u', true)});
like(error_of($hub, adding('coast', 'user=feeder')), qr/42501.*"feeder" lacks USAGE.*"gmsketch_c"/,
	q{a relay's nodes are not for all to use});
sql($place{coast}, 'GRANT USAGE ON FOREIGN SERVER gmsketch_c TO feeder');
sql($hub, adding('coast', 'user=feeder'));
settles($hub, \@rows, 'with a grant');
sql($place{coast}, 'REVOKE USAGE ON FOREIGN SERVER gmsketch_c FROM feeder');
shows($health, q{'broken', 4, 5}, 'a revoked grant breaks the stream');
like(error_of($hub, q{SELECT stream_sketch('s')}), qr/42501/, 'and fresh answers');
is_clean($place{c}, 'and the node stops counting');
sql($place{coast},
	'GRANT USAGE ON FOREIGN SERVER gmsketch_c TO feeder; CREATE TABLE t AS SELECT 1 AS k');
await_sql($hub, q{(SELECT last_error ~ 'permission denied' FROM streams WHERE node = 'coast')},
	q{a relay's own table needs its grants});
like(error_of($hub, q{SELECT stream_sketch('s')}), qr/permission denied/, 'for fresh answers too');
sql($place{coast}, 'GRANT SELECT, TRIGGER ON t TO feeder');
settles($hub, [ @rows, $place{coast} ], 'and then counts');
sql($place{coast}, 'DROP TABLE t');
shows($health, q{'broken', 5, 6}, 'its loss does not go unnoticed');

sql($hub, q{SELECT drop_stream('s', true)});
is_clean($place{$_}, "dropping the stream cleans $_") for qw(north a b coast c d);

done_testing();
