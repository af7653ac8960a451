# An idle system keeps its connections, writes nothing, and holds no snapshot.
use strict;
use warnings;

use Fleet qw(await_sql new_fleet sql);
use Test::More;

my ($coordinator, $east) = new_fleet(settings => 'autovacuum = off');

sub await_heartbeats
{
	my ($count) = @_;

	for (1 .. $count)
	{
		my $contact = sql($coordinator, q{SELECT last_contact FROM nodes WHERE name = 'a'});

		await_sql($coordinator, "(SELECT last_contact > '$contact' FROM nodes WHERE name = 'a')",
			'a heartbeat');
	}
	return;
}

# The server writes a little WAL by itself, so look for transactions, which all our writes are.
sub footprint
{
	return [
		(map { sql($_, 'SELECT pg_snapshot_xmax(pg_current_snapshot())') } $coordinator, $east),
		sql($east, q{SELECT pid FROM pg_stat_activity WHERE query LIKE 'CALL gmsketch%'})
	];
}

await_heartbeats(2);
my $before = footprint();
my $as_of = sql($coordinator, 'SELECT as_of FROM monitors');

# Longer than either end puts up with silence.
await_heartbeats(8);
is_deeply(footprint(), $before, 'no transaction and no new connection');
is(sql($coordinator, "SELECT as_of > '$as_of' FROM monitors"), 't', 'though as_of moves on');
await_sql(
	$_, q{NOT EXISTS (SELECT FROM pg_stat_activity
	WHERE pid <> pg_backend_pid() AND (backend_xmin IS NOT NULL OR xact_start IS NOT NULL))},
	'no snapshot or transaction is held on ' . $_->name) for $coordinator, $east;

done_testing();
