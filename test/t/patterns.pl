# Patterns over three nodes: plans, late commits, alerts, crashes and a restore.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await_sql conninfo new_server sql);
use Test::More;

my $PRIME = 1_000_003;
my $coordinator = new_server('coordinator', settings => q{shared_preload_libraries = 'gmsketch'});
my ($east, $west) = map { new_server($_) } qw(east west);
my @nodes = ($coordinator, $east, $west);

# Each is a sequence and a window in seconds.
my %patterns = (single => [ [qw(A C D)], 900 ], repeated => [ [qw(A B C+ D)], 150 ], pair => [ [qw(A X Y D)], 700 ]);

# The count modulo a prime, by one pass over the window of each first event.
sub central_count
{
	my ($events, $sequence, $window) = @_;
	my @places = map { [ substr($_, 0, 1), length > 1 ] } @{$sequence};
	my @times = sort { $a <=> $b } keys %{$events};
	my $total = 0;

	for my $start (grep { $events->{$_}{ $places[0][0] } } @times)
	{
		my @counts = ($events->{$start}{ $places[0][0] }, (0) x $#places);

		for my $instant (map { $events->{$_} } grep { $_ > $start && $_ <= $start + $window } @times)
		{
			for my $i (reverse 1 .. $#places)
			{
				$counts[$i] += ($instant->{ $places[$i][0] } // 0) * ($counts[ $i - 1 ] + $places[$i][1] * $counts[$i]);
				$counts[$i] %= $PRIME;
			}
		}
		$total += $counts[-1];
	}
	return $total % $PRIME;
}

sub agrees
{
	my ($name, @monitors) = @_;
	my %events;

	for my $line (map { split /\n/, sql($_, 'SELECT at, kind, count(*) FROM e GROUP BY 1, 2') } @nodes)
	{
		my ($at, $kind, $count) = split /\|/, $line;

		$events{$at}{$kind} += $count;
	}
	my $wanted = join ', ',
	  map { sprintf q{('%s', %d)}, $_, central_count(\%events, @{ $patterns{$_} }) } @monitors ? @monitors : keys %patterns;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return await_sql(
		$coordinator, "bool_and(nodes_current = 3 AND n > 0 AND pattern_value(name) % $PRIME = n)
		FROM monitors JOIN (VALUES $wanted) AS wanted (name, n) USING (name)", $name);
}

sub monitor
{
	my ($name) = @_;
	my ($sequence, $window) = @{ $patterns{$name} };

	return sql($coordinator, sprintf q{SELECT monitor_pattern('%s', 'e', 'SEQ(%s) WITHIN %d s COUNT', 'kind', 'to_timestamp(at)')},
		$name, join(', ', @{$sequence}), $window);
}

# Times are whole seconds, so events tie within a node and across nodes.
sub add_events
{
	my ($node, $kind, $from, $to, $step) = @_;

	return sql($node, "INSERT INTO e SELECT '$kind', g FROM generate_series($from, $to, $step) g");
}

sub plan_of
{
	return sql($coordinator, "SELECT string_agg(concat_ws(' ', sequence, placement, sink, nullif(cut_by, '{}')), '; ')
		FROM explain_pattern('$_[0]')");
}

sql($_, 'CREATE TABLE e (kind text, at int)') for @nodes;
sql($coordinator, sprintf q{SELECT add_node('%s', %s)}, $_->name, conninfo($_)) for $east, $west;
add_events($nodes[$_], 'C', 0, 6000, 1 + $_) for 0 .. 2;
add_events(@{$_}) for [ $east, 'A', 0, 6000, 600 ], [ $west, 'B', 20, 6000, 600 ], [ $coordinator, 'D', 150, 6000, 600 ],
  [ $east, 'X', 0, 6000, 1 ], [ $east, 'Y', 0, 6000, 2 ], [ $west, 'X', 50, 6000, 1200 ];

monitor('single');
agrees('a frequent type on every node', 'single');
is(plan_of('single'), 'SEQ(A) coordinator; SEQ(C) every node {A,D}; SEQ(D) coordinator', 'stays there');
cmp_ok(sql($coordinator, 'SELECT sum(bytes_sent + bytes_received) FROM nodes'), '<', 2500,
	'so 5,000 remote events cost less than half a byte each');

monitor($_) for qw(repeated pair);
agrees('a frequent type under +, and two adjacent ones');
is(plan_of('pair'), 'SEQ(A, X, Y) one node east {D}; SEQ(D) coordinator', 'those have one sink, which also has every A');
is(sql($coordinator, q{SELECT bool_and(pattern_value(name) = pattern_value(name, true) AND (SELECT bool_and(ok) FROM verify(name))) FROM monitors}),
	't', 'a fresh answer and a scan agree');

my $before = sql($coordinator, q{SELECT pattern_value('single')});
sql($coordinator, "SELECT create_alert('more', 'single', above => $before)");
sql($west, q{BEGIN; INSERT INTO e VALUES ('A', 610), ('C', 700), ('Y', 701); PREPARE TRANSACTION 'late'});
sql($east, q{DELETE FROM e WHERE kind IN ('C', 'Y') AND at % 7 = 0; UPDATE e SET at = at + 5 WHERE kind = 'A' AND at = 1200});
agrees('deletes and updates');
is(sql($coordinator, 'SELECT count(*) FROM alert_log'), 0, 'fewer matches raise no alert');
sql($west, q{COMMIT PREPARED 'late'});
add_events($west, 'A', 30, 6000, 1200);
agrees('late commits');
await_sql($coordinator, q{(SELECT firing FROM alerts) AND (SELECT estimate FROM history('single') ORDER BY at DESC LIMIT 1) = pattern_value('single')},
	'more matches raise one, and history shows them');

$before = sql($coordinator, q{SELECT pattern_value('single')});
$west->stop('immediate');
await_sql($coordinator, "nodes_current = 2 AND estimate = $before FROM estimate('single')", 'a lost node keeps its contribution');
add_events($east, 'D', 400, 6000, 1200);
await_sql($coordinator, "pattern_value('single') > $before", 'while the others go on');
$west->start;
add_events($west, 'C', 1, 6000, 50);
agrees('after a node has crashed');

$coordinator->stop('immediate');
sql($east, q{DELETE FROM e WHERE kind = 'A' AND at = 0});
$coordinator->start;
agrees('after the coordinator has crashed');

# C becomes rare, and D frequent.
add_events($_, 'D', 7000, 19_000, 1) for $east, $west;
add_events(@{$_}) for [ $east, 'A', 7000, 19_000, 4000 ], [ $west, 'C', 7010, 19_000, 4000 ];
agrees('after the rates have shifted', 'single');
sql($_, 'DELETE FROM e WHERE at > 6000') for $east, $west;
await_sql($coordinator, q{(SELECT bool_and(plans_made > 1) FROM explain_pattern('single'))}, 'there is a new plan');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$coordinator->command_ok([ 'pg_dump', '--file', $dump, 'postgres' ], 'dump');
sql($coordinator, 'CREATE DATABASE copy');
$coordinator->command_ok([ qw(psql --quiet --set ON_ERROR_STOP=1 --file), $dump, 'copy' ], 'restore');
agrees('in the original');
is(sql([ $coordinator, 'copy' ], q{SELECT pattern_value('repeated', true)}),
	sql($coordinator, q{SELECT pattern_value('repeated')}), 'a restored copy has the same pattern');

run_examples($east, 'docs/patterns.md');

done_testing();
