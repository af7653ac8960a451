# Votes and rule sets in a tree of three levels, against plain SQL over all rows.
#
#   root --- east --- leaf1, leaf2        The root has no table. The leaves and the spare node are
#        \-- west                         databases of one server.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await await_sql conninfo error_of is_clean new_server sql);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my %servers = map { $_ => new_server($_, settings => 'max_worker_processes = 16') } qw(top middle bottom);
my %places;

sub new_place
{
	my ($name, $server) = @_;

	sql($servers{$server}, "CREATE DATABASE $name");
	$places{$name} = [ $servers{$server}, $name ];
	return sql($places{$name},
		'CREATE EXTENSION gmsketch; CREATE TABLE t (basket int, item text, yes boolean)');
}

sub addition
{
	my ($node) = @_;

	return sprintf q{SELECT add_node('%s', %s)}, $node, conninfo($places{$node}[0], "dbname=$node");
}

sub error_in
{
	my ($place, $query) = @_;

	return error_of($places{$place}[0], "\\connect $place\nSET search_path = public, gmsketch; $query");
}

# Each node has a taste of its own, so its own rules are not the tree's.
sub add_baskets
{
	my ($place, $first, $count, $taste) = @_;

	return sql(
		$places{$place}, "SELECT setseed(0.$first); INSERT INTO t
		SELECT b, 'it''s ' || (b % 3 + $taste + floor(6 * random() ^ 2)), NULL
		FROM generate_series($first, $first + $count - 1) b, generate_series(1, 4)");
}

sub vote_is
{
	my ($expected, $readers, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok(
		await(sub { !grep { sql($places{$_}, q{SELECT * FROM vote('v')}) ne $expected } @{$readers} }),
		$name) || diag(map { "$_: " . sql($places{$_}, 'TABLE polls') . "\n" } @{$readers});
}

my @holders = qw(east west leaf1 leaf2);

sub agrees_with_sql
{
	my ($name) = @_;
	my @readers = ('root', @holders);
	my $listing = 'SELECT antecedent, consequent, %s FROM %s ORDER BY 1, 2';
	my $rows = join q{}, map { sql($places{$_}, 'COPY t TO STDOUT') =~ s/(.)\z/$1\n/r } @holders;
	my $outcome = sql(
		$servers{top}, "TRUNCATE everything, pooled; COPY everything FROM STDIN;\n$rows\\.
		INSERT INTO pooled SELECT basket, item FROM everything;
		SELECT 2 * count(*) FILTER (WHERE yes) > count(*) FROM everything");
	my $rules = sql($servers{top}, sprintf $listing, 'true', 'apriori(0.04, 0.4)');
	my $query = sprintf $listing, 'settled', q{rules('r')};

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	vote_is("$outcome|t", \@readers, "$name: every node has the outcome $outcome");
	return ok($rules && await(sub { !grep { sql($places{$_}, $query) ne $rules } @readers }),
		"$name: every node has the " . ($rules =~ tr/\n// + 1) . ' rules of Apriori');
}

sub messages
{
	return join q{ }, map { sql($places{$_}, 'SELECT sum(messages) FROM polls') } 'root', @holders;
}

new_place(@{$_})
  for [qw(root top)], [qw(west top)], [qw(east middle)], map { [ $_, 'bottom' ] } qw(leaf1 leaf2 spare);
sql($servers{top},
	slurp_file('test/support/apriori.sql') . 'CREATE TABLE everything (basket int, item text, yes boolean)');
sql($places{root}, 'DROP TABLE t');
sql($places{east}, addition($_)) for qw(leaf1 leaf2);
sql($places{root}, addition($_)) for qw(east west);

like(error_in('leaf1', addition($_)), qr/42P19: adding node "$_" would form a cycle/, "a cycle through $_ is refused")
  for qw(root east);
my $adder = $servers{bottom}->background_psql('leaf2');
$adder->query_safe('SET search_path = gmsketch; BEGIN; ' . addition('spare'));
like(
	error_in('spare', q{SET statement_timeout = '300ms'; } . addition('root')),
	qr/57014/, 'an addition waits for one below it, which might close a cycle');
$adder->quit;

add_baskets($holders[$_], 1000 * (1 + $_), 150, $_) for 0 .. $#holders;
sql($places{leaf1}, 'UPDATE t SET yes = true');
sql($places{root},
	q{SELECT create_vote('v', 't', 'yes'), create_rule_set('r', 't', 'basket', 'item', 0.04, 0.4)});
agrees_with_sql('at first');

sql($places{west}, 'UPDATE t SET yes = true');
agrees_with_sql('at a tie');
sql($places{leaf2}, q{INSERT INTO t VALUES (NULL, 'no basket', true)});
agrees_with_sql('one row beyond the tie');

add_baskets('leaf2', 5000, 1500, 10);
sql($places{east}, q{DELETE FROM t WHERE item < 'it''s 2'});
sql($places{west}, 'UPDATE t SET basket = basket / 2 * 2');
agrees_with_sql('after inserts, deletes and updates');

# The probe takes the same ways as any message about the others would.
my $before = messages();
sql($places{$_}, 'INSERT INTO t VALUES (1, NULL, false)') for qw(leaf2 east);
sql($places{root}, q{SELECT create_vote('probe', 't', 'true')});
await_sql($places{$_}, q{(SELECT outcome AND settled FROM vote('probe'))}, "a second vote reaches $_")
  for qw(leaf2 root);
sql($places{root}, q{SELECT drop_vote('probe')});
await(sub { !grep { sql($places{$_}, 'SELECT count(*) FROM polls') != 2 } @holders });
is(messages(), $before, 'settled polls are silent, even through changes that do not matter');

sql($places{spare}, q{INSERT INTO t SELECT 9000 + g / 2, 'only here ' || g % 2, true FROM generate_series(1, 9000) g});
sql($places{leaf1}, addition('spare'));
push @holders, 'spare';
agrees_with_sql('once a node has joined a leaf');

$servers{bottom}->stop('immediate');
vote_is('t|f', [qw(root east west)], 'nodes that are away keep their say, and unsettle the vote');
is(sql($places{west}, 'SELECT DISTINCT state FROM polls'), 'unreachable', 'the view says why');
$servers{bottom}->start;
sql($places{leaf2}, 'TRUNCATE t');
agrees_with_sql('after a crash of the leaves, and TRUNCATE');

$servers{top}->stop;
vote_is('t|f', [qw(east leaf2)], 'nodes answer without the root');
$servers{middle}->restart;
$servers{top}->start;
vote_is('t|t', [qw(root spare)], 'the vote settles again after restarts above');
sql($places{leaf1}, q{SELECT remove_node('spare')});
pop @holders;
agrees_with_sql('once a node has left');
is_clean($places{spare}, 'which keeps no count');
like(error_in('spare', q{SELECT vote('v')}), qr/42704: vote "v" does not exist/, 'nor the vote');

sql($places{leaf1}, 'ALTER TABLE t RENAME item TO article; ALTER TABLE t DROP yes');
await_sql($places{root}, q{(SELECT state = 'broken' FROM polls WHERE name = 'v')}, 'a broken node shows at the root');
like(sql($places{leaf1}, q{SELECT last_error FROM polls WHERE name = 'v'}), qr/column "yes"/, 'and knows why');
sql($places{leaf1}, 'ALTER TABLE t ADD yes boolean DEFAULT true');
add_baskets('leaf1', 20000, 200, 1);
agrees_with_sql('after a migration');
sql($places{leaf1}, 'ALTER TABLE t RENAME article TO item');

sql($places{leaf2}, q{INSERT INTO t SELECT -b, i FROM generate_series(1, 60) b, generate_series(1, 700) i});
ok(await(sub { error_in('west', q{SELECT rules('r')}) =~ /54000: rule set "r" needs more than 200000/ }),
	'every node learns that the rows have outgrown the limit');
like(
	error_in('root', q{SELECT create_rule_set('s', 't', 'basket', 'item', 0.04, 0.5)}),
	qr/54000: rule set "s" needs more/, 'a new rule set past the limit is refused');
sql($places{leaf2}, 'DELETE FROM t');
agrees_with_sql('back within the limit');

sql($places{root}, q{SELECT drop_vote('v'), drop_rule_set('r')});
for my $node (@holders)
{
	is_clean($places{$node}, "dropping leaves no count on $node");
	is(sql($places{$node}, 'SELECT count(*) FROM seat'), 0, 'and no outcome');
}

run_examples($servers{top}, 'docs/votes.md', rewrite => sub { return shift =~ s/^-- A moment later.*$/DO \$\$BEGIN
	WHILE EXISTS (SELECT FROM gmsketch.polls WHERE state <> 'settled') LOOP PERFORM pg_sleep(0.01); END LOOP;
	END\$\$;/mr });

done_testing();
