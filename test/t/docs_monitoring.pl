# The SQL of the README and of the pages on monitoring runs as it is shown.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await_sql conninfo new_server sql);
use Test::More;

my %nodes = map { $_ => new_server($_) } qw(eu us);
my $coordinator = new_server('coordinator');

run_examples($coordinator, 'docs/monitoring.md');
sql($coordinator, 'DROP EXTENSION gmsketch CASCADE; DROP TABLE orders');

for my $node (values %nodes)
{
	sql(
		$node, 'CREATE TABLE clicks AS SELECT g % 10 AS user_id FROM generate_series(1, 100) g;
		CREATE TABLE orders AS SELECT 1 AS user_id, g AS total FROM generate_series(-1, 3) g');
	run_examples($node, 'docs/operations.md');
	sql($node, 'GRANT SELECT, TRIGGER ON clicks TO monitor');
}
run_examples($coordinator, 'README.md',
	rewrite => sub { return shift =~ s/'host=(\w+)\.example[^']*'/conninfo($nodes{$1}, 'user=monitor')/ger });

# 20 clicks of user 1 meet 6 orders.
await_sql($coordinator, q{(SELECT estimate BETWEEN 114 AND 126 FROM estimate('clicks_x_orders'))},
	'the first use gives the size of the join');

done_testing();
