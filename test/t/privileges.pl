# Least privilege, over TLS and SCRAM: who may see what, and whose rights code runs with.
use strict;
use warnings;

use Fleet qw(add_rows await_sql conninfo error_of new_node new_server settles sql);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(system_or_bail);
use Test::More;

# TLS needs TCP. The servers listen on the loopback address only.
$PostgreSQL::Test::Cluster::use_tcp = 1;
$PostgreSQL::Test::Cluster::test_pghost = '127.0.0.1';

my $coordinator = new_server('coordinator');
my $node = new_node('a');
my $data = $node->data_dir;

system_or_bail(qw(openssl req -x509 -nodes -days 1 -subj /CN=node -newkey ec -pkeyopt),
	'ec_paramgen_curve:prime256v1', '-keyout', "$data/server.key", '-out', "$data/server.crt");
chmod 0600, "$data/server.key";
unlink "$data/pg_hba.conf";
$node->append_conf(
	'pg_hba.conf', <<~'END');
	hostssl all monitor 127.0.0.1/32 scram-sha-256
	host all monitor 127.0.0.1/32 reject
	host all all 127.0.0.1/32 trust
	END
$node->append_conf('postgresql.conf', 'ssl = on');
$node->restart;

sql($node, q{CREATE ROLE monitor LOGIN PASSWORD 'hunter2'; CREATE ROLE trusted LOGIN});
sql(
	$coordinator, q{CREATE ROLE analyst; CREATE ROLE stranger;
	CREATE ROLE observer IN ROLE pg_monitor;
	CREATE ROLE clerk IN ROLE pg_read_all_data, pg_write_all_data});

sub as
{
	my ($role, $query) = @_;

	return error_of($coordinator, "SET ROLE $role; $query");
}

sub add_node
{
	my ($options) = @_;

	return as('analyst', sprintf q{SELECT add_node('a', %s)}, conninfo($node, $options));
}

my $login = 'user=monitor password=hunter2 sslmode=require channel_binding=require';
like(add_node($login), qr/42501.*foreign-data wrapper/, 'adding a node needs a grant');
sql($coordinator, 'GRANT USAGE ON FOREIGN DATA WRAPPER gmsketch TO analyst');
like(add_node('user=trusted'), qr/2F003/, 'and a password');
like(add_node('user=trusted password=unused'), qr/2F003/, 'that the node asks for');
like(add_node("$login sslkey=$data/server.key"), qr/42501.*sslkey/, q{and none of the server's files});
like(add_node('user=monitor password=wrong'), qr/password authentication failed/, q{libpq's own error});
is(add_node($login), q{}, 'an ordinary role adds a node');

my $create = q{SELECT create_stream('s', 't', 'k'), monitor_self_join('m', 's')};
like(as('analyst', $create), qr/42501.*permission denied for table t/, q{the node's role must read});
sql($node, 'GRANT SELECT (k) ON t TO monitor');
like(as('analyst', $create), qr/42501.*TRIGGER/s, 'and may add triggers');
sql($node, 'GRANT TRIGGER ON t TO monitor');
like(as('analyst', q{SELECT create_stream('x', 't', 'k', filter => 'id > 5')}),
	qr/42501/, 'other columns stay hidden');
like(as('stranger', $create), qr/42501.*permission denied for node/, 'a node is not for all to use');
is(as('analyst', $create), q{}, 'these grants are enough');
add_rows($node, 2000);
settles($coordinator, [$node], 'with least privilege');

for my $call (
	q{estimate('m')}, q{estimate('m', true)},
	q{stream_sketch('s')}, q{verify('s')},
	q{pause('s')}, q{rebuild('s')},
	q{drop_stream('s', true)}, q{drop_monitor('m')},
	q{monitor_range('r', 's', 1, 1)}, q{remove_node('a')})
{
	like(as('stranger', "SELECT $call"), qr/42501/, "a stranger may not call $call");
}
my $views = 'SELECT to_json(v) FROM nodes v; SELECT to_json(v) FROM streams v; TABLE monitors';
is(sql($coordinator, "SET ROLE stranger; $views"), q{}, 'and sees empty views');
my $observed = sql($coordinator, "SET ROLE observer; $views; TABLE pg_user_mappings");
like($observed, qr/"connected".*"ready".*self_join/s, 'pg_monitor sees the views');
unlike($observed, qr/hunter2/, 'but no password');
like(as('observer', q{SELECT stream_sketch('s')}), qr/42501/, 'and no sketch');

my %loss = (
	'REVOKE SELECT (k) ON t FROM monitor' => 'GRANT SELECT (k) ON t TO monitor',
	'ALTER TABLE t ENABLE ROW LEVEL SECURITY' => 'ALTER ROLE monitor BYPASSRLS');
for my $restriction (sort keys %loss)
{
	sql($node, $restriction);
	await_sql($coordinator, q{(SELECT state FROM monitors) = 'broken'}, "$restriction breaks the stream");
	like(as('analyst', q{SELECT stream_sketch('s')}), qr/55000/, 'and nothing can be read');
	add_rows($node, 500);
	sql($node, $loss{$restriction});
	settles($coordinator, [$node], 'when the right is back');
}

# The rest is about tables of the coordinator's own.
sql(
	$coordinator, q{CREATE TABLE own (k int); GRANT SELECT, TRIGGER ON own TO analyst;
	GRANT CREATE ON SCHEMA public TO analyst, stranger;
	CREATE TABLE secrets AS SELECT 42 AS secret;
	INSERT INTO own VALUES (1);
	SET ROLE analyst;
	CREATE FUNCTION whoami(int) RETURNS text IMMUTABLE LANGUAGE plpgsql
		AS 'BEGIN RETURN current_user; END';
	CREATE FUNCTION escape(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
		BEGIN PERFORM set_config('role', 'none', false); RETURN (SELECT secret FROM public.secrets); END$$;
	SELECT create_stream('who', 'own', 'whoami(k)', nodes => '{local}'),
		create_stream('escape', 'own', 'escape(k)', nodes => '{local}')});
await_sql($coordinator, q{NOT EXISTS (SELECT FROM streams WHERE state = 'building')}, 'local streams');
is(sql($coordinator, 'INSERT INTO own VALUES (2); SELECT current_user = session_user'),
	't', 'a superuser writes');
is(sql($coordinator, q{SELECT frequency(stream_sketch('who'), 'analyst'::text)}),
	2, q{the key runs with its author's rights, in the count and in the write});
like(as('analyst', q{SELECT stream_sketch('escape')}), qr/55000.*raises an error/, 'and cannot shed them');

like(as('clerk', q{INSERT INTO change_log_0 VALUES ('\x00')}), qr/42501/, 'counts cannot be forged');
like(as('clerk', 'DELETE FROM stream_definition'), qr/42501/, 'nor definitions');
like(as('clerk', 'SELECT capture_insert(ctid) FROM own'), qr/39P01/, 'capture cannot be called');
is(sql($coordinator, 'SET ROLE clerk; SELECT count(*) FROM checkpoint'), 0, 'stored counts are hidden');

sql($coordinator, 'GRANT SELECT, TRIGGER ON own TO stranger');
sql(
	$coordinator, q{SET ROLE stranger; CREATE TRIGGER again AFTER INSERT ON own FOR EACH ROW
	WHEN (capture_insert(NEW.ctid)) EXECUTE FUNCTION never_fired()});
sql($coordinator, 'INSERT INTO own VALUES (3)');
like(as('analyst', q{SELECT stream_sketch('who')}), qr/another trigger/, 'an imitation is noticed');
sql($coordinator, 'DROP TRIGGER again ON own');
is(sql($coordinator, q{SELECT frequency(stream_sketch('who'), 'analyst'::text)}), 3, 'and undone');
sql(
	$coordinator, q{SET ROLE stranger; CREATE OR REPLACE TRIGGER gmsketch_insert AFTER INSERT ON own
	FOR EACH ROW WHEN (NEW.k > 9 AND capture_insert(NEW.ctid)) EXECUTE FUNCTION never_fired()});
like(as('analyst', q{SELECT stream_sketch('who')}), qr/another trigger/, 'so is a changed condition');

done_testing();
