# A sketch owes nothing to the database that made it: not its encoding, collations or OIDs.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('portability');
$node->init;
$node->start;
for my $encoding (qw(utf8 latin1))
{
	$node->safe_psql('postgres',
		"CREATE DATABASE $encoding ENCODING '$encoding' LOCALE 'C' TEMPLATE template0");
	$node->safe_psql(
		$encoding, q{
		CREATE EXTENSION gmsketch;
		CREATE TYPE city AS ENUM ('Bern', U&'Z\00fcrich');
		CREATE TABLE trips AS SELECT unnest(enum_range(NULL::city)) AS city});
}

# In the JSON, the two names have different lengths in UTF-8 only, so their stored order differs.
for my $key ('city', 'city::text', 'city::text::char(9)', 'ARRAY[city]',
	q{jsonb_build_object(city, 1, 'zzzzzz', 2)})
{
	my $query = "SELECT gmsketch.sketch_agg($key) FROM trips";

	is($node->safe_psql('latin1', $query), $node->safe_psql('utf8', $query),
		"$key hashes alike in two databases of different encodings");
}

$node->safe_psql('utf8',
	'CREATE TABLE saved AS SELECT gmsketch.sketch_agg(city)::gmsketch.sketch(7, 4096) AS s FROM trips'
);
$node->safe_psql('latin1',
	(run_command([ 'pg_dump', '--table=saved', '--inserts', $node->connstr('utf8') ]))[0]);
is($node->safe_psql('latin1', q{SELECT gmsketch.frequency(s, U&'Z\00fcrich'::city) FROM saved}),
	1, 'a dumped sketch answers in another database');

SKIP:
{
	skip 'the server has no ICU', 3
	  if $node->psql('utf8',
		q{CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary',
									 deterministic = false)});

	for my $key (q{'a' COLLATE caseless}, q{(1, 'a' COLLATE caseless)},
		q{ARRAY['a' COLLATE caseless]})
	{
		my (undef, undef, $error) = $node->psql('utf8', "SELECT gmsketch.sketch_agg($key)");

		like($error, qr/cannot use nondeterministic collation "caseless"/, "$key is refused");
	}
}

# For each contributed type: two spellings of one value, and another value.
my %values = (
	citext => [ 'Bern', 'BERN', 'Basel' ],
	hstore => [ 'a=>1, b=>2', 'b=>2,a=>1', 'a=>2, b=>1' ],
	ltree => [ 'a.b', 'a.b', 'ab' ]);
for my $type (sort keys %values)
{
	my ($one, $same, $other) = map { "gmsketch.sketch_agg('$_'::$type)" } @{ $values{$type} };

  SKIP:
	{
		skip "$type is not installed", 1 if $node->psql('utf8', "CREATE EXTENSION $type");
		is( $node->safe_psql(
				'utf8', "SELECT gmsketch.join_size($one, $same), gmsketch.join_size($one, $other)"),
			'1|0',
			"$type joins as its = does");
	}
}

done_testing();
