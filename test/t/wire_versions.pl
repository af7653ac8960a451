# Ends whose wire versions differ say so, and go on once they agree again.
use strict;
use warnings;

use Fleet qw(add_rows await_sql conninfo error_of new_node new_server settles sql watch);
use Test::More;

my $node = new_node('a');
my $coordinator = new_server('coordinator');
my $complaint = 'the coordinator speaks gmsketch wire version 99, but the node speaks version '
  . '[0-9]+[^0-9]+Install the same release of gmsketch at both ends';

watch($coordinator, $node);
settles($coordinator, [$node], 'at first');

# To the node's library, the coordinator now seems to be of version 99.
sql(
	$node, q{ALTER PROCEDURE serve RENAME TO real_serve;
	ALTER FUNCTION node_request RENAME TO real_node_request;
	CREATE PROCEDURE gmsketch.serve(int, bigint, bigint) LANGUAGE plpgsql
		AS 'BEGIN CALL gmsketch.real_serve(99, $2, $3); END';
	CREATE FUNCTION gmsketch.node_request(bytea, bytea) RETURNS bytea
		RETURN real_node_request(set_byte($1, 0, 99));
	SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'CALL gmsketch.serve%'});
add_rows($node, 2000);

await_sql($coordinator,
	"(SELECT state = 'unreachable' AND last_error ~ '$complaint' FROM nodes WHERE name = 'a')",
	'the view of nodes names both versions');
await_sql($coordinator, '(SELECT nodes_current = 0 FROM monitors)', 'the answer is marked as old');
like(error_of($coordinator, $_), qr/0A000: .*$complaint/s, "so does $_")
  for q{SELECT estimate('m', fresh => true)}, q{SELECT create_stream('other', 't', 'id')};
like(error_of($coordinator, 'SELECT add_node(\'b\', ' . conninfo($node) . ')'),
	qr/0A000: .*$complaint/s, 'and add_node');

sql(
	$node, 'BEGIN; DROP PROCEDURE serve; DROP FUNCTION node_request;
	ALTER PROCEDURE real_serve RENAME TO serve;
	ALTER FUNCTION real_node_request RENAME TO node_request; COMMIT');
settles($coordinator, [$node], 'once they agree');

done_testing();
