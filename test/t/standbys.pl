# Standbys at either end, promotion, and a node that goes back in time.
use strict;
use warnings;

use Fleet qw(add_rows await_sql conninfo error_of new_fleet settles sql);
use PostgreSQL::Test::Cluster;
use Test::More;

my ($coordinator, $east, $west) = new_fleet(allows_streaming => 1);

sub copy_of
{
	my ($server, $name, %options) = @_;
	my $copy = PostgreSQL::Test::Cluster->new($name);

	$server->backup($name);
	$copy->init_from_backup($server, $name, %options);
	return $copy;
}

my $past = copy_of($west, 'past');
my $east_standby = copy_of($east, 'east_standby', has_streaming => 1);
my $standby = copy_of($coordinator, 'standby', has_streaming => 1);
$standby->append_conf('postgresql.conf', q{shared_preload_libraries = 'gmsketch'});
$_->start for $east_standby, $standby;

add_rows($_, 2000) for $east, $west;
settles($coordinator, [ $east, $west ], 'with standbys');
my $estimate = sql($coordinator, 'SELECT estimate FROM monitors');
await_sql($standby, "(SELECT (estimate, nodes_current) = ($estimate, 2) FROM estimate('m'))",
	'a standby shows the answer');
is( sql($standby, q{SELECT estimate FROM estimate('m', true)}),
	sql($coordinator, q{SELECT estimate FROM estimate('m', true)}),
	'and can ask the nodes');
like(error_of($standby, q{SELECT drop_monitor('m')}), qr/25006/, 'but changes nothing');
like(
	error_of($coordinator, sprintf q{SELECT add_node('x', %s)}, conninfo($east_standby)),
	qr/hot standby/, 'a standby is no node');

# libpq's list of hosts finds whichever is the primary.
sql($coordinator,
	sprintf q{ALTER SERVER gmsketch_a OPTIONS (SET host '%s,%s', SET port '%d,%d')},
	$east_standby->host, $east->host, $east_standby->port, $east->port);
settles($coordinator, [ $east, $west ], 'with a list of hosts');
$east->wait_for_catchup($east_standby);
$east->stop('immediate');
$east_standby->promote;
add_rows($east_standby, 3000);
settles($coordinator, [ $east_standby, $west ], q{a node's standby is promoted});

$coordinator->wait_for_catchup($standby);
$coordinator->stop('immediate');
$standby->promote;
await_sql($west, '(SELECT connected FROM coordinators)', 'a promoted coordinator takes over');
add_rows($west, 4000);
settles($standby, [ $east_standby, $west ], 'and follows the nodes');

# A copy that runs beside its original is another database, though it has the same identity.
$past->start;
sql($standby, sprintf q{SELECT add_node('copy', %s)}, conninfo($past));
settles($standby, [ $east_standby, $west, $past ], 'a physical copy is a node of its own');
sql($standby, q{SELECT remove_node('copy')});

sql($standby, sprintf q{ALTER SERVER gmsketch_b OPTIONS (SET port '%d')}, $past->port);
settles($standby, [ $east_standby, $past ], 'a node is restored to an earlier time');

sql($standby, sprintf q{ALTER SERVER gmsketch_b OPTIONS (SET port '%d')}, $east_standby->port);
await_sql(
	$standby, q{(SELECT count(*) = 1 FROM nodes WHERE last_error LIKE '%under another name%')
	AND (SELECT nodes_current FROM monitors) = 1}, 'two names that come to mean one database');
like(error_of($standby, q{SELECT estimate('m', true)}), qr/42710/, 'give no fresh answer');

done_testing();
