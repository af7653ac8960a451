# The manual's statistics on two nodes: answers and alerts follow the pooled rows.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await await_sql conninfo error_of new_server sql);
use PostgreSQL::Test::Utils qw(system_or_bail);
use Test::More;

my $home = new_server('home', settings => "shared_preload_libraries = 'gmsketch'\nautovacuum = off");
my $away = new_server('away');

sub is_firing
{
	my ($alert, $state, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql($home, "firing = $state AND state = 'ready' FROM alerts WHERE name = '$alert'", $name);
}

sub fresh
{
	my ($monitor, $digits) = @_;

	return sql($home, "SELECT round(estimate::numeric, $digits) FROM estimate('$monitor', fresh => true)");
}

run_examples($home, 'docs/statistics.md');
is_firing('hot_spot', 'true', 'one hot sensor raises the variance');
sql(
	$away, 'CREATE TABLE sensors (id int PRIMARY KEY, temp int);
	CREATE TABLE requests (page text, at timestamptz DEFAULT now());
	CREATE TABLE air (ozone_ppb float8, dust_ug real);
	CREATE TABLE mail (body text, is_spam boolean)');
sql($home, sprintf q{SELECT add_node('away', %s)}, conninfo($away));

# Each node's sensors agree among themselves.
sql($home, 'UPDATE sensors SET temp = 21');
is_firing('hot_spot', 'false', 'equal sensors stop the alert');
sql($away, 'INSERT INTO sensors SELECT g, 26 FROM generate_series(1, 4) g');
is_firing('hot_spot', 'true', 'two nodes with no variance pool to a large one');
is(fresh('uneven_heat', 9), '6.250000000', 'numerics and integers are pooled');

# Counts of the mails with and without the word that are spam, and that are not.
sub add_mail
{
	my ($node, @counts) = @_;

	return sql(
		$node, sprintf q{INSERT INTO mail SELECT body, is_spam FROM (VALUES ('a prize', true, %d),
		('a prize', false, %d), ('hello', true, %d), ('hello', false, %d)) v (body, is_spam, n),
		generate_series(1, n)}, @counts);
}
add_mail($home, 90, 3, 2, 5);
is(fresh('word_information', 5), '0.10436', 'one node has little information');
add_mail($away, 4, 2, 3, 91);
is(fresh('word_information', 5), '0.49458', 'both have much');
is(fresh('word_chi_square', 9), sprintf('%.9f', 200 * (94 * 96 - 5 * 5)**2 / (99 * 101)**2), 'chi-square');
is_firing($_, 'true', "$_ fires") for qw(word_tells word_matters);

sql($home, 'INSERT INTO air VALUES (100, 10)');
is_firing('bad_air', 'true', 'ozone sets the index');
sql($away, 'INSERT INTO air VALUES (20, 53)');
is_firing('bad_air', 'false', 'the averages are within their limits');
is(fresh('air_index', 9), '90.000000000', 'and dust now sets the index');

my $pages = q{INSERT INTO requests SELECT '%s', now() - interval '%d minutes' FROM generate_series(1, %d)};
sql($home, sprintf $pages, '/', 40, 4000);
sql($away, sprintf $pages, '/sale', 0, 1000);
sql($away, sprintf $pages, '/sale', 90, 1000);
await_sql($home, q{estimate = 0.2 FROM estimate('page_share')}, 'a value at the threshold is exact');
is(sql($home, q{SELECT count(*) FROM alert_log WHERE name = 'page_is_hot'}), 0, 'and does not fire');
sql($away, sprintf $pages, '/sale', 0, 1);
is_firing('page_is_hot', 'true', 'one more row crosses it');
sql($home, sprintf $pages, '/', 40, 1000);
is_firing('page_is_hot', 'false', 'other pages dilute it');
for my $node ($home, $away)
{
	$node->append_conf('postgresql.conf', 'gmsketch.debug_window_clock = ' . (time + 30 * 60));
	$node->reload;
}
is_firing('page_is_hot', 'true', 'it fires again when those expire');
await(sub { fresh('page_share', 3) eq '1.000' });
is(sql($home, q{SELECT bool_and(ok) FROM verify('page_share')}), 't', 'the window equals a scan');

# The row that breaks a formula is written all the same.
sql($home, q{SELECT monitor_statistic('inverse', 'sensors', 'avg(130.0 / temp)', nodes => '{away}')});
await_sql($home, q{estimate = 5 FROM estimate('inverse')}, 'a statistic of one node');
sql($away, 'INSERT INTO sensors VALUES (9, 0)');
await_sql($home, q{state = 'broken' FROM monitors WHERE name = 'inverse'}, 'a division by zero breaks it');
sql($away, 'DELETE FROM sensors WHERE id = 9');
await_sql($home, q{state = 'ready' AND estimate = 5 FROM monitors WHERE name = 'inverse'}, 'until the row goes');

sql($away, 'CREATE TABLE mixed (x float8)');
sql($home, 'CREATE TABLE mixed (x int); CREATE ROLE stranger');
like(error_of($home, q{SELECT monitor_statistic('x', 'mixed', 'avg(x)')}), qr/42804/, 'nodes must agree on types');
like(
	error_of($home, q{SET ROLE stranger; SELECT monitor_statistic('x', 'sensors', 'count(*)', nodes => '{local}')}),
	qr/42501.*table sensors/s,
	'even a count needs the right to read');
like(error_of($home, q{SET ROLE stranger; SELECT estimate('uneven_heat')}), qr/42501/, 'and so does an answer');

$away->stop;
await_sql($home, q{(SELECT count(*) FROM contribution) = (SELECT count(*) FROM monitors)}, 'the last sums are saved');
$home->restart;
await_sql($home, q{max(at) < date_trunc('second', now()) FROM history('uneven_heat')},
	'the history has a point that the next will not replace');
sql($home, 'UPDATE sensors SET temp = 24');
await_sql($home, q{abs(estimate - 1) <= 0.05 AND nodes_current = 1 FROM estimate('uneven_heat')},
	'and stand in for an unreachable node after a restart');
$away->start;
is_firing('hot_spot', 'false', 'the alert is judged when the node returns');
await_sql($home, q{(SELECT abs(estimate - 1) <= 0.05 FROM history('uneven_heat') ORDER BY at DESC LIMIT 1)},
	'the history has the last change');
cmp_ok(sql($home, q{SELECT count(*) FROM history('uneven_heat')}), '>', 1, 'and the earlier ones');

my $dump = $home->basedir . '/dump.sql';
sql($home, q{SELECT drop_monitor('inverse'), remove_node('away'); UPDATE sensors SET temp = id});
system_or_bail('pg_dump', '--file', $dump, $home->connstr('postgres'));
sql($home, 'CREATE DATABASE restored');
system_or_bail('psql', '-Xq', '--set=ON_ERROR_STOP=1', '--output=/dev/null', '--file', $dump, $home->connstr('restored'));
await_sql([ $home, 'restored' ], q{estimate = 1.25 FROM estimate('uneven_heat')}, 'a dump restores statistics');

done_testing();
