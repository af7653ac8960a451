# Dumps, copies of a coordinator, and dropping the extension or the database.
use strict;
use warnings;

use Fleet qw(add_rows await_sql is_clean new_fleet settles sql watch);
use PostgreSQL::Test::Utils qw(system_or_bail);
use Test::More;

my ($coordinator, $east, $west) = new_fleet();
my @nodes = ($east, $west);

sub copy_database
{
	my ($server, $database) = @_;
	my $dump = $server->basedir . '/dump';

	sql($server, "CREATE DATABASE $database");
	system_or_bail('pg_dump', '--format=custom', "--file=$dump", $server->connstr('postgres'));
	system_or_bail('pg_restore', '--exit-on-error', '--dbname=' . $server->connstr($database), $dump);
	return [ $server, $database ];
}

sql($coordinator, q{SELECT monitor_range('r', 's', 2, 9)});
my $restored = copy_database($west, 'restored');
add_rows($restored, 700);
sql($coordinator, q{ALTER SERVER gmsketch_b OPTIONS (SET dbname 'restored')});
settles($coordinator, [ $east, $restored ], 'a node that is dumped and restored');
is(sql($restored, q{SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass}),
	3, 'keeps its one set of triggers');
sql($west, 'DROP DATABASE restored');
sql($coordinator, q{ALTER SERVER gmsketch_b OPTIONS (SET dbname 'postgres')});
settles($coordinator, \@nodes, q{a node's database can be dropped while it is watched});

my $copy = copy_database($coordinator, 'copy');
add_rows($east, 1500);
settles($copy, \@nodes, 'a restored coordinator');
settles($coordinator, \@nodes, 'beside the original');
my $counted = sql($east, 'SELECT array_agg(xmin::text ORDER BY id) FROM summary');
sql($copy, q{SELECT drop_monitor('r'); SELECT remove_node('a'); SELECT pause('s')});
await_sql($east, '(SELECT count(DISTINCT link) FROM claim) = 1', 'the copy withdraws');
add_rows($_, 1500) for @nodes;
settles($coordinator, \@nodes, 'the original goes on');
is(sql($east, 'SELECT array_agg(xmin::text ORDER BY id) FROM summary'),
	$counted, 'and had nothing to rebuild');
sql($coordinator, 'DROP DATABASE copy');

sql($coordinator, 'CREATE DATABASE second');
my $second = [ $coordinator, 'second' ];
sql($second, 'CREATE EXTENSION gmsketch');
watch($second, @nodes);
add_rows($west, 3000);
settles($second, \@nodes, 'a second coordinator');
is(sql($east, 'SELECT count(*) FROM coordinators'), 2, 'the node lists both');
sql($coordinator, 'CREATE DATABASE third TEMPLATE second');
settles($second, \@nodes, 'after serving as a template');
sql($coordinator, 'DROP DATABASE second');
await_sql($east, '(SELECT count(*) FROM coordinators) = 1', 'DROP DATABASE withdraws from the nodes');
settles($coordinator, \@nodes, 'and leaves the first alone');

sql($coordinator, q{CREATE TABLE own (k int); SELECT create_stream('own', 'own', 'k', nodes => '{local}')});
await_sql($coordinator, q{(SELECT bool_and(state = 'ready') FROM streams)}, 'a local stream too');
sql($coordinator, 'BEGIN; INSERT INTO own VALUES (1); DROP EXTENSION gmsketch CASCADE; COMMIT');
is_clean($_, 'DROP EXTENSION cleans node ' . $_->name) for @nodes;
await_sql(
	$coordinator, q{NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type LIKE 'gmsketch%')
	AND NOT EXISTS (TABLE pg_foreign_server) AND NOT EXISTS (TABLE pg_trigger)},
	'and leaves no worker, server or trigger');

sql($coordinator, 'CREATE EXTENSION gmsketch');
watch($coordinator, @nodes);
settles($coordinator, \@nodes, 'it can be installed again');

done_testing();
