# The exporter's configuration gives every series that the dashboard draws, with the right values.
use strict;
use warnings;

use Fleet qw(await await_sql new_fleet sql);
use HTTP::Tiny;
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;

my ($coordinator, @nodes) = new_fleet(settings => q{shared_preload_libraries = 'gmsketch'});

sql(
	$coordinator, q{CREATE ROLE watcher LOGIN IN ROLE pg_monitor;
	SELECT create_alert('big', 'm', above => 1), create_stream('later', 't', 'id'), pause('later'),
		monitor_self_join('unknown', 'later')});
$nodes[1]->stop;
await_sql(
	$coordinator,
	q{(SELECT state = 'unreachable' FROM nodes WHERE name = 'b')},
	'one node is down');

my $config = PostgreSQL::Test::Utils::tempdir() . '/exporter.yml';
my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();

append_to_file($config, slurp_file('contrib/prometheus-sql-exporter.yml'));
local @ENV{qw(PGHOST PGPORT PGUSER)} = ($coordinator->host, $coordinator->port, 'watcher');
my $exporter =
  IPC::Run::start([ 'prometheus-sql-exporter', "-config.file=$config", "-web.listen-address=$address" ]);
my $metrics;

ok( await(
		sub {
			$metrics = HTTP::Tiny->new(no_proxy => '127.0.0.1')->get("http://$address/metrics")->{content};
			return $metrics =~ /^sql_gmsketch_alert/m;
		}),
	'the exporter runs every query');
$exporter->kill_kill;
delete local $ENV{PGUSER};

sub value
{
	my ($metric, $column, $label) = @_;

	return $metrics =~ /^$metric(?=.*col="$column")(?=.*\Q$label\E).* (\S+)$/m ? $1 : undef;
}

cmp_ok(
	value('sql_gmsketch_monitor', $_, 'monitor="m"'), q{==},
	sql($coordinator, "SELECT $_ FROM estimate('m')"), "$_ is the monitor's")
  for qw(estimate low high nodes_current nodes_total);
is(value('sql_gmsketch_monitor', 'estimate', 'monitor="unknown"'), 'NaN', 'no answer is not zero');
is(value('sql_gmsketch_node', 'up', 'node="a"'), 1, 'a connected node is up');
is(value('sql_gmsketch_node', 'up', 'node="b"'), 0, 'and a stopped one is not');
unlike($metrics, qr/^sql_exporter_last_scrape_failed.* 1$/m, 'no row is refused');

my @queries = map { $_->{expr} }
  map { @{ $_->{targets} } } @{ decode_json(slurp_file('contrib/grafana-dashboard.json'))->{panels} };
my %drawn = map { $_ => 1 } map { /(sql_\w+\{[^}]*\})/g } @queries;

cmp_ok(scalar keys %drawn, '>', 5, 'the dashboard draws series');
ok(defined value(/^(\w+).*col="(\w+)"/, q{}), "$_ is exported") for sort keys %drawn;

done_testing();
