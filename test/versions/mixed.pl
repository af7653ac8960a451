# A coordinator of each major version watches a node of each.
use strict;
use warnings;

use Fleet qw(add_rows count_matches new_node settles sql watch);
use Test::More;

my $old = new_node('old');
my $new = new_node('new', install_path => $ENV{GMSKETCH_NEWER_INSTALL});
my @nodes = ($old, $new);

cmp_ok($new->pg_version->major, '>', $old->pg_version->major, 'the versions differ');
sql(
	$_, q{CREATE TABLE kinds AS SELECT n / 8.0 AS a, n / 8::float8 AS b, repeat('x', n) AS c,
		md5(n::text)::uuid AS d, to_timestamp(n) AS e, n * interval '1 day' AS f,
		inet '10.0.0.0' + n AS g, jsonb_build_object('a', n) AS h, ARRAY[n] AS i,
		int4multirange(int4range(0, n)) AS j FROM generate_series(1, 100) n}) for @nodes;

for my $server (@nodes)
{
	my $name = 'the ' . $server->name . ' coordinator';
	my $coordinator = [ $server, 'coordinator' ];

	sql($server, 'CREATE DATABASE coordinator');
	sql($coordinator, 'CREATE EXTENSION gmsketch');
	watch($coordinator, @nodes);
	sql(
		$coordinator, q{SELECT monitor_range('r', 's', 2, 9), monitor_self_join('k', 's', 0.05, 'keys');
		SELECT monitor_join(p, 's', 's', 0.05, p) FROM unnest('{geometric, functional, push}'::text[]) p;
		SELECT create_stream('kinds', 'kinds', 'kinds.*');
		SELECT create_stream(n, 'kinds', 'kinds.*', nodes => ARRAY[n]) FROM unnest('{old, new}'::text[]) n});
	settles($coordinator, \@nodes, $name);
	add_rows($_, 2000) for @nodes;
	sql($_, 'UPDATE t SET k = k + 1 WHERE id % 3 = 0; DELETE FROM t WHERE id % 5 = 0') for @nodes;
	settles($coordinator, \@nodes, "$name, after writes");

	ok(count_matches($coordinator, \@nodes, 'kinds', 'SELECT sketch_agg(kinds) FROM kinds'),
		"$name counts keys of many types");
	is(sql($coordinator, q{SELECT identical FROM difference('old', 'new')}),
		't', 'which the two versions hash alike');

	my $keys = join ',', map { sql($_, q{SELECT string_agg(k::text, ',') FROM t}) } @nodes;
	is( sql($coordinator, q{SELECT key FROM heavy_keys('s', 1)}),
		sql($server, "SELECT mode() WITHIN GROUP (ORDER BY k) FROM unnest('{$keys}'::int[]) k"),
		"$name finds the heaviest key");
}

done_testing();
