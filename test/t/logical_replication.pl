# Logical replication into and out of a watched table.
use strict;
use warnings;

use Fleet qw(add_rows await_sql new_node new_server settles sql watch);
use Test::More;

my $publisher = new_node('publisher', allows_streaming => 'logical');
my $subscriber = new_server('subscriber');

sql($subscriber, 'CREATE TABLE t (id int PRIMARY KEY, k int)');
watch($_) for $publisher, $subscriber;
settles($_, [$_], $_->name . ' at first') for $publisher, $subscriber;

sql($publisher, 'CREATE PUBLICATION everything FOR ALL TABLES');
sql($subscriber, sprintf q{CREATE SUBSCRIPTION copy CONNECTION $$%s$$ PUBLICATION everything},
	$publisher->connstr('postgres'));
$subscriber->wait_for_subscription_sync($publisher, 'copy');
settles($subscriber, [$subscriber], 'after the initial copy');

my %changes = (
	'writes' => 'UPDATE t SET k = k + 1 WHERE id % 2 = 0; DELETE FROM t WHERE id % 3 = 0',
	'a TRUNCATE' => 'TRUNCATE t',
	'new definitions' => q{SELECT rebuild('s'), monitor_range('r', 's', 1, 5)});
for my $change (sort keys %changes)
{
	sql($publisher, $changes{$change});
	add_rows($publisher, 500);
	settles($publisher, [$publisher], "the publisher after $change");
	$publisher->wait_for_catchup('copy');
	settles($subscriber, [$publisher], "the subscriber after $change");
}
is(sql($subscriber, 'SELECT name FROM monitors'), 'm', 'definitions are not replicated');

done_testing();
