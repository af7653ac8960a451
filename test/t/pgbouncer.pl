# A node behind PgBouncer, under session and transaction pooling.
use strict;
use warnings;

use Fleet qw(add_rows await is_clean new_node new_server settles sql);
use IPC::Run qw(start);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;

my $coordinator = new_server('coordinator');
my $node = new_node('a');
my $user = sql($node, 'SELECT current_user');
my $bouncer;

END { $bouncer->kill_kill if $bouncer }

for my $mode (qw(session transaction))
{
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my ($host, $node_port, $base) = ($node->host, $node->port, $node->basedir . "/$mode");
	my $add = "SELECT add_node('a', 'host=$host port=$port dbname=postgres user=$user')";

	append_to_file("$base.users", qq{"$user" ""\n});
	append_to_file(
		"$base.ini", <<~"END");
		[databases]
		postgres = host=$host port=$node_port
		[pgbouncer]
		unix_socket_dir = $host
		listen_port = $port
		auth_type = trust
		auth_file = $base.users
		pool_mode = $mode
		logfile = $base.log
		END
	$bouncer = start([ 'pgbouncer', '--quiet', "$base.ini" ]);
	ok(await(sub { sql($coordinator, $add); 1 }), "$mode: the node is added");
	sql($coordinator, q{SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's')});
	settles($coordinator, [$node], "$mode: at first");
	add_rows($node, 5000);
	settles($coordinator, [$node], "$mode: after writes");

	$bouncer->kill_kill;
	add_rows($node, 5000);
	$bouncer = start([ 'pgbouncer', '--quiet', "$base.ini" ]);
	settles($coordinator, [$node], "$mode: after PgBouncer restarts");

	sql($coordinator, q{SELECT drop_stream('s', true), remove_node('a')});
	is_clean($node, "$mode: the node is left clean");
	$bouncer->kill_kill;
}

done_testing();
