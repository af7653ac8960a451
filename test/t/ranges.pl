# range_count and quantile over two nodes: unlike keys, windows, busy writers and damaged messages.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await await_sql conninfo error_of new_server sql);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $now = 1_900_000_020;
my $judge = slurp_file('sql/include/ranges.psql') =~ s/^\\set.*//mgr;
my ($home, $away) = map { new_server($_, settings => 'fsync = off') } qw(home away);
my @nodes = ($home, $away);

run_examples($home, 'docs/ranges.md');
sql($home, 'SELECT drop_stream(name) FROM streams');

sub is_within_bounds
{
	my ($stream, $type, $query, $name) = @_;
	my $keys = join ' UNION ALL ',
	  map { sprintf q{SELECT unnest('%s'::%s[])}, sql($_, "SELECT ARRAY($query)"), $type } @nodes;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(sql($home, "$judge SELECT pg_temp.judge('$stream', \$\$$keys\$\$)"), 'within bounds', $name);
}

# The restart also shows that edges and buckets last.
sub restart_at
{
	($now) = @_;
	for my $node (@nodes)
	{
		$node->append_conf('postgresql.conf', "gmsketch.debug_window_clock = $now");
		$node->restart;
	}
	return;
}

sub is_verified
{
	my ($name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql($home, 'bool_and(ok) FROM (SELECT DISTINCT name FROM streams) s, verify(name)', $name);
}

sub recent
{
	return "SELECT at FROM t WHERE at >= to_timestamp($now - 3600) AND at < to_timestamp($now + 60)";
}

restart_at($now);
sql($home, 'CREATE TABLE t (id serial, k int, day date, at timestamptz)');
sql($away, 'CREATE TABLE t (id serial, k numeric, day timestamp, at timestamptz)');
sql(
	$_, "INSERT INTO t (k, day, at) SELECT g * g % 9973 / 2.0, timestamp '2024-01-01' + g * interval '5 hours',
	to_timestamp($now - 5000 + g) FROM generate_series(1, 8000) g") for @nodes;
sql($away, 'UPDATE t SET k = k + 2000');
sql($home, q{SELECT add_node('away', } . conninfo($away) . ')');
sql(
	$home, q{SELECT create_stream('k', 't', 'k', ranges => true), create_stream('day', 't', 'day', ranges => true),
	create_stream('recent', 't', 'at', ranges => true, time_column => 'at', time_window => '1 hour')});
await_sql($_, q{count(*) = 3 FROM summary WHERE edges <> '' AND relid = 't'::regclass}, 'edges are chosen')
  for @nodes;
is_verified('at first');

is_within_bounds('k', 'numeric', 'SELECT k FROM t', 'integers on one node, fractions on the other');
is_within_bounds('day', 'timestamp', 'SELECT day FROM t', 'dates on one node, timestamps on the other');
is_within_bounds('recent', 'timestamptz', recent(), 'a window');
is( sql($home, q{SET TimeZone = 'Asia/Tokyo'; SELECT low <= 2 * 3600 AND high >= 2 * 3600
	FROM range_count('recent', NULL, '2030-03-18 02:46:59')}),
	't', q{an end is read in the caller's time zone on every node});

restart_at($now + 1800);
is_verified('half a window later');
sql($_, q{BEGIN; LOCK t; PREPARE TRANSACTION 'lock'}) for @nodes;
is( error_of($home, q{SET statement_timeout = '60s';
	SELECT range_count('recent', NULL, quantile('recent', 0.9)), quantile('k', 0.5), range_count('k', 7, 3000)}),
	q{}, 'no node scans, though the window has moved');
sql($_, q{ROLLBACK PREPARED 'lock'}) for @nodes;
is_within_bounds('recent', 'timestamptz', recent(), 'the window has lost old rows and gained future ones');

# The keys outrun the edges, which are replaced while writers are at work.
my $version = q{SELECT string_agg(xmin::text, ',' ORDER BY id) FROM summary};
my $script = $away->basedir . '/writer.sql';
PostgreSQL::Test::Utils::append_to_file($script, <<'SQL');
BEGIN;
INSERT INTO t (k) SELECT currval('t_id_seq') ^ 2 FROM generate_series(1, 5) WHERE nextval('t_id_seq') > 0;
DELETE FROM t WHERE ctid = (SELECT ctid FROM t LIMIT 1 FOR UPDATE SKIP LOCKED);
COMMIT;
SQL
my $before = sql($away, $version);
ok( await(
		sub {
			PostgreSQL::Test::Utils::system_or_bail(qw(pgbench --no-vacuum --client=3 --rate=400 --transactions=100),
				"--file=$script", $away->connstr('postgres'));
			return sql($away, $version) ne $before;
		}),
	'a refit happens among writers');
is_within_bounds('k', 'numeric', 'SELECT k FROM t', 'after the writers');
$away->stop('immediate');
like(error_of($home, q{SELECT quantile('k', 0.5)}), qr/08...: .*"away"/, 'a node that is down is named');
$away->start;
is_verified('after refits and a crash');

sql($away, 'ALTER TABLE t ALTER k TYPE float8');
like(
	error_of($home, q{SELECT range_count('k', 1, 2)}),
	qr/42804: the key is number in node "local", but float in node "away"/,
	'keys that have come to differ are refused');
sql($away, 'DELETE FROM t WHERE id % 500 > 0; ALTER TABLE t ALTER k TYPE numeric');
is_verified('the key is a number again');

# The node damages one byte near the end of each request, or anywhere in each reply.
sql(
	$away, q{ALTER FUNCTION node_request RENAME TO sound_request;
	CREATE FUNCTION damaged(bytes bytea, reach int) RETURNS bytea LANGUAGE sql
	RETURN set_byte(bytes, length(bytes) - 1 - floor(random() * least(reach, length(bytes)))::int,
		floor(random() * 256)::int);
	CREATE SEQUENCE calls;
	CREATE FUNCTION gmsketch.node_request(request bytea, route bytea) RETURNS bytea LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM setseed(nextval('public.calls') / 1e6);
		RETURN CASE WHEN random() < 0.3 THEN gmsketch.sound_request(public.damaged(request, 20))
			ELSE public.damaged(gmsketch.sound_request(request), 1000) END;
	END$$});
my $outcomes = sql(
	$home, q{CREATE FUNCTION outcome(stream text, g int) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		RETURN CASE WHEN g % 3 = 0 THEN range_count('k', 1, 2.5)::text ELSE quantile(stream, 0.99) END;
	EXCEPTION WHEN OTHERS THEN
		RETURN SQLSTATE;
	END$$;
	SELECT outcome(stream, g) FROM unnest('{k,day}'::text[]) stream, generate_series(1, 24) g});
like($outcomes, qr/^08P01$/m, 'damaged messages are refused');
unlike($outcomes, qr/^XX/m, 'and none with an internal error');
ok(!$_->log_contains('terminated by signal'), 'no process crashed') for @nodes;

done_testing();
