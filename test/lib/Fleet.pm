package Fleet;

# Servers for tests with several nodes, and the checks that those tests share.
#
# Unless a test says otherwise, each node has the table t, and the coordinator has the stream s on
# its column k and the monitor m of that stream's self-join.

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

our @EXPORT_OK = qw(add_rows await await_sql conninfo count_matches error_of is_clean new_fleet
  new_node new_server settles sql watch);

# Returns what the query prints. $place is a server, or [server, database].
sub sql
{
	my ($place, $query, @options) = @_;
	my ($server, $database) = ref $place eq 'ARRAY' ? @{$place} : ($place, 'postgres');

	return $server->safe_psql($database, "SET search_path = public, gmsketch; $query", @options);
}

# Returns the query's SQLSTATE and message, or nothing if it succeeds.
sub error_of
{
	my ($server, $query, @options) = @_;
	my ($status, undef, $stderr) = $server->psql('postgres',
		"\\set VERBOSITY verbose\nSET search_path = public, gmsketch; $query", @options);

	return $status ? $stderr : q{};
}

# Calls the function until it returns true, and returns false if that takes too long.
sub await
{
	my ($holds) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default / 2;

	until (eval { $holds->() })
	{
		return 0 if time > $deadline;
		usleep(20_000);
	}
	return 1;
}

sub await_sql
{
	my ($place, $condition, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok(await(sub { sql($place, "SELECT $condition") eq 't' }), $name)
	  || diag(eval { sql($place, 'TABLE nodes; TABLE streams; TABLE monitors') } // $@);
}

# Options: `settings`, lines of postgresql.conf; `install_path`; the rest go to initdb's wrapper.
sub new_server
{
	my ($name, %options) = @_;
	my $settings = delete $options{settings} // q{};
	my $server = PostgreSQL::Test::Cluster->new($name, install_path => delete $options{install_path});

	$server->init(%options);
	$server->append_conf('postgresql.conf',
		"log_statement = none\nmax_connections = 40\nmax_prepared_transactions = 10\n$settings");
	$server->start;
	sql($server, 'CREATE EXTENSION gmsketch');
	return $server;
}

sub add_rows
{
	my ($place, $count) = @_;

	return sql($place,
		"INSERT INTO t (k) SELECT 200 / (1 + g % 97) FROM generate_series(1, $count) g");
}

sub new_node
{
	my ($name, %options) = @_;
	my $node = new_server($name, %options);

	sql($node, 'CREATE TABLE t (id serial PRIMARY KEY, k int)');
	add_rows($node, 1000);
	return $node;
}

# As an SQL literal.
sub conninfo
{
	my ($server, $extra) = @_;

	return sprintf q{'host=%s port=%d dbname=postgres %s'}, $server->host, $server->port,
	  $extra // q{};
}

sub watch
{
	my ($coordinator, @nodes) = @_;

	sql($coordinator, sprintf q{SELECT add_node('%s', %s)}, $_->name, conninfo($_)) for @nodes;
	return sql($coordinator, q{SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's')});
}

# Returns a coordinator, and the nodes a and b that it watches. The options apply to all three.
sub new_fleet
{
	my (%options) = @_;
	my $coordinator = new_server('coordinator', %options);
	my @nodes = map { new_node($_, %options) } qw(a b);

	watch($coordinator, @nodes);
	settles($coordinator, \@nodes, 'at first') or croak 'the fleet did not start';
	return ($coordinator, @nodes);
}

# Does the stream equal sketch_agg over the nodes' rows? verify rules out that stream_sketch only
# scanned them.
sub count_matches
{
	my ($coordinator, $nodes, $stream, $aggregate) = @_;
	my $sum = join ' + ',
	  map { q{'} . sql($_, $aggregate // 'SELECT sketch_agg(k) FROM t') . q{'::sketch} } @{$nodes};

	$stream //= 's';
	return sql($coordinator,
		"SELECT (SELECT bool_and(ok) FROM verify('$stream')) AND stream_sketch('$stream') = $sum") eq
	  't';
}

# The invariant at a quiet point: right counts, and every monitor within its tolerance of them.
sub settles
{
	my ($coordinator, $nodes, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql(
		$coordinator, q{(SELECT bool_and(state = 'ready') FROM streams)
		AND (SELECT bool_and(m.state = 'ready' AND m.nodes_current = m.nodes_total
			AND abs(m.estimate - f.estimate) <= tolerance * abs(f.estimate))
		FROM monitors m, estimate(name, fresh => true) f)}, "$name: within tolerance")
	  && ok(count_matches($coordinator, $nodes), "$name: the counts equal the rows");
}

sub is_clean
{
	my ($node, $name) = @_;
	my $rows = join ' + ', map { "(SELECT count(*) FROM gmsketch.$_)" } qw(summary claim checkpoint),
	  map { "change_log_$_" } 0 .. 3;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql($node,
		"$rows + (SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'gmsketch%') = 0", $name);
}

1;
