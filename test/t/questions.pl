# Heavy keys, skew and difference across nodes, in tables that are large enough to be sampled, and
# the examples of docs/questions.md.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await_sql conninfo error_of new_server sql);
use Messages qw(packed_spec);
use Test::More;

my $coordinator = new_server('coordinator');
my %place = (a => [ $coordinator, 'a' ], b => [ $coordinator, 'b' ]);

for my $name (sort keys %place)
{
	sql($coordinator, "CREATE DATABASE $name");
	sql($place{$name}, 'CREATE EXTENSION gmsketch');
	sql($coordinator, sprintf q{SELECT add_node('%s', %s)},
		$name, conninfo($coordinator, "dbname=$name"));
}

run_examples($coordinator, 'docs/questions.md', database => 'a');

# Keys -1 to -12 each fill a run of blocks on b, and outrank key 0 there. Key 0 has 1% of all the
# rows, but only with those on a, where keys -21 to -32 outrank it.
sql(
	$place{a}, q{CREATE UNLOGGED TABLE t AS
	SELECT CASE WHEN g <= 8000 THEN 0 ELSE -21 - g % 12 END AS k FROM generate_series(1, 116000) g});
sql(
	$place{b}, q{CREATE UNLOGGED TABLE t AS
	SELECT CASE WHEN g <= 156000 THEN -1 - (g - 1) / 13000 WHEN g <= 356000 THEN -100
		WHEN g > 1872000 THEN 0 ELSE g END AS k FROM generate_series(1, 1884000) g});
sql($coordinator, q{SELECT create_stream('s', 't', 'k')});
await_sql($coordinator, q{(SELECT bool_and(state = 'ready') FROM streams)}, 'the rows are counted');

my %exact;
for my $node (values %place)
{
	for my $line (split /\n/, sql($node, 'SELECT k, count(*) FROM t WHERE k <= 0 GROUP BY k'))
	{
		my ($key, $count) = split /[|]/, $line;

		$exact{$key} += $count;
	}
}

my @heavy = map { [ split /[|]/ ] } split /\n/, sql($coordinator, q{SELECT * FROM heavy_keys('s', 26)});
is_deeply([ map { $_->[0] } @heavy[ 0, 1 ] ], [ -100, 0 ], 'a key that is heavy only in sum is found');
is_deeply([ sort map { $_->[0] } @heavy ], [ sort keys %exact ], 'and so is every clustered key');
cmp_ok(scalar(grep { $exact{ $_->[0] } < $_->[2] || $exact{ $_->[0] } > $_->[3] } @heavy),
	'<=', 1, '95% of the intervals hold the counts');
is(scalar(grep { $_->[3] - $_->[2] > 100 } @heavy), 0, 'and a heavier key does not widen them');
is(sql($coordinator, q{SELECT key FROM heavy_keys('s', 2) OFFSET 1}), 0, 'a small k finds it too');

my $self_join = sql($place{b}, 'SELECT count(*) FROM t WHERE k > 0');
$self_join += $_**2 for values %exact;
is( sql(
		$coordinator, qq{SELECT row_count, abs(self_join_size / $self_join - 1) < 0.001,
		abs(effective_keys * $self_join / 4e12 - 1) < 0.001, round(top_key_share::numeric, 3) FROM skew('s')}),
	'2000000|t|t|0.100',
	'skew sums over the nodes');

# The node b as its own coordinator, so that the rows read are this transaction's.
sql($place{b}, q{CREATE TABLE few AS SELECT * FROM t LIMIT 10;
	SELECT create_stream('own', 't', 'k'), create_stream('row', 'few', 'ROW(few)')});
await_sql($place{b}, q{(SELECT bool_and(state = 'ready') FROM streams)}, 'b counts for itself');

sub rows_read_by
{
	my ($call) = @_;

	return sql(
		$place{b}, qq{BEGIN; SELECT FROM $call;
		SELECT sum(seq_tup_read) FROM pg_stat_xact_user_tables WHERE schemaname = 'public';
		COMMIT}) =~ s/\s//gr;
}

my $sampled = rows_read_by(q{heavy_keys('own')});
ok($sampled > 800_000 && $sampled < 1_100_000, 'a large table is only sampled') or diag($sampled);
is(rows_read_by(qq{difference('$_', '$_')}), 0, "comparing '$_' reads no row") for qw(own row);

sql(
	$_, q{CREATE TABLE accounts AS
	SELECT g AS id, nullif(g % 2, 0) AS flag, md5(g::text) AS name FROM generate_series(1, 20000) g})
  for values %place;
sql(
	$coordinator, q{SELECT create_stream(node || key, 'accounts', key, nodes => ARRAY[node])
	FROM unnest('{a, b}'::text[]) node, unnest('{accounts, ROW(accounts)}'::text[]) key});

my $drift =
  q{SELECT difference('aaccounts', 'baccounts'), difference('aROW(accounts)', 'bROW(accounts)')};
is(sql($coordinator, $drift), '(t,0,0,0)|(t,0,0,0)', 'copies on two nodes are identical');
sql($place{b}, q{UPDATE accounts SET name = 'changed' WHERE id = 2});
is(sql($coordinator, $drift), '(f,2,2,2)|(f,2,2,2)', 'a changed row with a NULL field is noticed');
sql($place{a}, q{UPDATE accounts SET name = 'changed' WHERE id = 2});
is(sql($coordinator, $drift), '(t,0,0,0)|(t,0,0,0)', 'and so is its repair');

# Requests with random bytes changed.
my $spec = packed_spec('accounts', 'id, flag', 'id < 3');
my @valid = ("\1\4\5$spec", "\1\5\0$spec$spec");

sub damaged
{
	my ($bytes) = @_;

	substr $bytes, rand length $bytes, 1, chr rand 8;
	return $bytes;
}

sql(
	$place{a}, q{DELETE FROM accounts WHERE id > 9;
	CREATE FUNCTION outcome(request bytea) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM gmsketch.node_request(request);
		RETURN 'answered';
	EXCEPTION WHEN OTHERS THEN
		RETURN SQLSTATE;
	END$$});
srand 1;
my $outcomes = sql(
	$place{a}, join q{;}, 'BEGIN; SELECT FROM pg_current_xact_id()',
	map { sprintf q{SELECT outcome('\x%s')}, unpack 'H*', $_ } @valid,
	map { damaged($_) } (@valid) x 400);
like($outcomes, qr/\A\s*answered\nanswered\n.*^08P01$/ms, 'damaged requests are refused');
unlike($outcomes, qr/^XX/m, 'and none with an internal error');

sql($place{b}, 'DROP TABLE t CASCADE');
like(error_of($coordinator, "SELECT $_('s')"), qr/55000: node "b"/, "$_ gives no partial answer")
  for qw(heavy_keys skew);

done_testing();
