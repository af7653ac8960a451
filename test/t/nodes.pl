# Adding and removing nodes, and monitors that span them under every protocol.
use strict;
use warnings;

use Fleet qw(add_rows await_sql conninfo error_of is_clean new_fleet new_node settles sql);
use Test::More;

my ($coordinator, $east, $west) = new_fleet();
my @nodes = ($east, $west);

is(sql($coordinator, 'SELECT name, state FROM nodes'),
	"a|connected\nb|connected", 'local is no node while it lacks the table');

# The error for an unknown protocol lists the known ones.
my ($known) = error_of($coordinator, q{SELECT monitor_self_join('x', 's', protocol => '?')}) =~
  /The protocols are (.*)\./;
like($known, qr/'$_'/, "there is a protocol $_") for qw(auto geometric functional push);
sql($_, 'CREATE TABLE u AS SELECT g % 40 AS k FROM generate_series(1, 400) g') for @nodes;
sql(
	$coordinator, qq{
	SELECT create_stream('u', 'u', 'k'), create_stream('only_a', 'u', 'k', nodes => '{a}');
	SELECT monitor_self_join(p || ' self', 's', protocol => p),
		monitor_join(p || ' join', 's', 'u', protocol => p),
		monitor_join(p || ' lopsided', 's', 'only_a', protocol => p),
		monitor_range(p || ' range', 's', 3, 20, protocol => p),
		monitor_range(p || ' sketched', 's', 3, 20, protocol => p, method => 'sketch')
	FROM unnest(ARRAY[$known]) p});
settles($coordinator, \@nodes, 'every protocol');
for my $rows (3, 40, 700)
{
	add_rows($_, $rows) for @nodes;
	sql($west, "DELETE FROM t WHERE id % 50 = $rows % 50; INSERT INTO u VALUES (2), (3)");
	settles($coordinator, \@nodes, "after $rows more rows");
}
sql($_, 'DELETE FROM t WHERE id % 4 > 0') for @nodes;
settles($coordinator, \@nodes, 'after deletes');

my $in_range = 0;
$in_range += sql($_, 'SELECT count(*) FROM t WHERE k BETWEEN 3 AND 20') for @nodes;
is(sql($coordinator, q{SELECT estimate FROM estimate('auto range', true)}),
	$in_range, 'a range is exact');
is( sql($coordinator, q{SELECT stream_sketch('s', 'b')}),
	sql($west, 'SELECT sketch_agg(k) FROM t'),
	q{one node's sketch});
is(sql($east, q{SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'CALL gmsketch%'}),
	1, 'all monitors share one connection');
is(sql($east, q{SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass}),
	3, 'and one set of triggers');
sql(
	$coordinator, q{SELECT drop_stream('u', true), drop_stream('only_a', true);
	SELECT drop_monitor(name) FROM monitors WHERE name <> 'm'});

# Bad input leaves nothing behind.
sql($east, 'CREATE TABLE lonely (k int); CREATE TABLE mixed (k int)');
sql($west, 'CREATE TABLE mixed (k text)');
like(
	error_of($coordinator, q{SELECT create_stream('x', 'lonely', 'k')}),
	qr/42P01: node "b": relation "lonely" does not exist/,
	'a table that one node lacks');
like(
	error_of($coordinator, q{SELECT create_stream('x', 'mixed', 'k')}),
	qr/42804: .*number.*"a".*text.*"b"/,
	'keys of different families');
like(
	error_of($coordinator, sprintf q{SELECT add_node('twin', %s)}, conninfo($east)),
	qr/42710: node "twin" is the same database as node "a"/,
	'one database under two names');
like(
	error_of($coordinator, sprintf q{SELECT add_node('self', %s)}, conninfo($coordinator)),
	qr/42710: node "self" is the same database as node "local"/,
	q{the coordinator's own database});

my $late = new_node('c');
my $add_late = sprintf q{SELECT add_node('c', %s)}, conninfo($late);
sql($late, 'DROP EXTENSION gmsketch; DROP SCHEMA gmsketch');
like(error_of($coordinator, $add_late), qr/Run CREATE EXTENSION/, 'a node without the extension');
sql($late, 'CREATE EXTENSION gmsketch; ALTER TABLE t RENAME k TO j');
like(error_of($coordinator, $add_late), qr/42703: node "c"/, 'a node that a stream does not fit');
sql($late, 'ALTER TABLE t RENAME j TO k');
$late->stop;
like(error_of($coordinator, $add_late), qr/08001: node "c": could not connect/, 'a stopped node');
$late->start;
sql($coordinator, "BEGIN; $add_late; ROLLBACK");
is(sql($coordinator, 'SELECT count(*) FROM pg_foreign_server'), 2, 'no server is left over');
is_clean($late, 'and nothing on the node');

sql($coordinator, $add_late);
settles($coordinator, [ @nodes, $late ], 'a node that is added later');

# A migration of the key's type reaches the nodes one after another.
sql($east, 'ALTER TABLE t ALTER k TYPE text');
await_sql(
	$coordinator, q{(SELECT (state, nodes_current) = ('broken', 0) FROM monitors)
	AND (SELECT array_agg(node) = '{a}' FROM streams WHERE state = 'broken')},
	'keys that disagree break the stream');
like(error_of($coordinator, q{SELECT estimate('m', true)}), qr/42804/, 'and give no fresh answer');
sql($_, 'ALTER TABLE t ALTER k TYPE text') for $west, $late;
settles($coordinator, [ @nodes, $late ], 'once all nodes agree');

sql($coordinator, q{BEGIN; SELECT remove_node('b'); ROLLBACK});
settles($coordinator, [ @nodes, $late ], 'a removal that rolls back');
sql($coordinator, q{SELECT remove_node('b')});
is_clean($west, 'a removed node is left clean');
settles($coordinator, [ $east, $late ], 'without it');

$late->stop;
like(
	error_of($coordinator, q{SELECT remove_node('c')}),
	qr/08001: node "c".*force/s,
	'removing a stopped node needs force');
sql($coordinator, q{SELECT remove_node('c', force => true)});
settles($coordinator, [$east], 'after a forced removal');
$late->start;
is(sql($late, 'SELECT connected, relations FROM coordinators'), 'f|{t}', 'the orphan knows');
sql($late, 'SELECT forget_coordinator(id) FROM coordinators');
is_clean($late, 'and can be cleaned');
like(
	error_of($east, 'SELECT forget_coordinator(id) FROM coordinators'),
	qr/55006: that coordinator is connected/,
	'a live coordinator is not forgotten');

sql($coordinator, q{SELECT drop_stream('s', cascade => true)});
is_clean($east, 'a dropped stream leaves no trace');

done_testing();
