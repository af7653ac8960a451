# top_pairs over several nodes, against plain SQL over the pooled rows; and docs/top-pairs.md.
use strict;
use warnings;

use DocExamples qw(run_examples);
use Fleet qw(await_sql conninfo error_of new_server sql);
use IPC::Run qw(start);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $server = new_server('coordinator', settings => "autovacuum = off\njit = off");
my @names = qw(a b c);
my %place = ((map { $_ => [ $server, $_ ] } @names), local => $server);

run_examples($server, 'docs/top-pairs.md');
sql($server, 'CREATE ROLE reader LOGIN; CREATE ROLE analyst LOGIN');
for my $name (@names)
{
	sql($server, "CREATE DATABASE $name");
	sql($place{$name}, 'CREATE EXTENSION gmsketch; GRANT pg_read_all_data TO reader');
	sql($server, sprintf q{SELECT add_node('%s', %s)},
		$name, conninfo($server, "dbname=$name user=reader"));
}

# Makes the table from the query's rows, each on the node that it names, and a table of them all.
sub spread
{
	my ($table, $query) = @_;

	sql($place{$_}, "CREATE TABLE $table AS SELECT * FROM ($query) q WHERE node = '$_'") for keys %place;
	return sql($server, "CREATE TABLE pooled_$table AS $query");
}

# The question is SQL for the score's name, k and min_support.
sub brute_force
{
	my ($rows, $question) = @_;

	return qq{SELECT best.* FROM (SELECT $question) question (name, k, least_support), LATERAL (
		WITH r AS (SELECT DISTINCT node || basket AS basket, item FROM $rows),
		f AS (SELECT item, count(*) FROM r GROUP BY 1),
		p AS (SELECT x.item AS x, y.item AS y, count(*) AS s
			FROM r x JOIN r y ON x.basket = y.basket AND x.item < y.item GROUP BY 1, 2)
		SELECT x::text, y::text, value, s
		FROM p JOIN f a ON a.item = x JOIN f b ON b.item = y, (SELECT count(DISTINCT basket) AS n FROM r) n,
			LATERAL (SELECT CASE name WHEN 'support' THEN s
				WHEN 'lift' THEN n * s / (a.count * b.count)::float8
				WHEN 'cosine' THEN s / sqrt(a.count * b.count)
				ELSE (n * s - a.count * b.count)
					/ nullif(sqrt(a.count * (n - a.count) * b.count * (n - b.count)), 0) END AS value) v
		WHERE s >= least_support AND value IS NOT NULL ORDER BY value DESC, s DESC, p.x, p.y LIMIT k) best};
}

# In each trial the nodes have other numbers of baskets and favour other items. Some have none.
spread(
	'trials', q{SELECT trial, node, basket,
		(abs(hashtext(concat_ws(' ', trial, node, basket, line))) % (3 + trial * 4)
			/ (1 + line % 3) + ascii(node) * (trial % 3)) % 50 AS item
	FROM generate_series(1, 12) trial, unnest('{a, b, c, local}'::text[]) node,
		generate_series(1, abs(hashtext(node || trial)) % 5 * trial * 2) basket,
		generate_series(1, 1 + basket % 8) line});

my $questions = q{generate_series(1, 12) t, unnest('{correlation, support, lift, cosine}'::text[]) name,
	LATERAL (VALUES (1 + t, 1), (5, t), (2000, 2)) q (k, least_support)};
my $expected = sql($server,
	"SELECT t, name, k, p.* FROM $questions, LATERAL (" . brute_force('pooled_trials WHERE trial = t', 'name, k, least_support') . ') p');

cmp_ok($expected =~ tr/\n//, '>', 5000, 'the random cases have pairs');
is_deeply(
	[   split /\n/,
		sql(
			$server, qq{SET work_mem = '64kB'; SELECT t, name, k, p.* FROM $questions,
			top_pairs('trials', 'basket', 'item', k, name, least_support, 'trial = ' || t) p})
	],
	[ split /\n/, $expected ],
	'random cases equal brute force');

# Each node has 30 pairs of its own with a support of 10, and one of 4 that all nodes share.
spread(
	'hidden', q{SELECT node, pair * 10 + copy AS basket, CASE pair WHEN 0 THEN '' ELSE node || pair END || side AS item
	FROM unnest('{a, b, c}'::text[]) node, generate_series(0, 30) pair,
		generate_series(1, CASE pair WHEN 0 THEN 4 ELSE 10 END) copy, unnest('{x, y}'::text[]) side});
is(sql($server, q{SELECT * FROM top_pairs('hidden', 'basket', 'item', 1, 'support')}),
	'x|y|12|12', 'the pair that is last on every node has the most support');

# x and y have a correlation of 0.1 on each node, and 0.208 on both; p and q have 0.188 throughout.
spread(
	'pooling', q{SELECT node, basket, item
	FROM (VALUES ('a', 100, 19), ('b', 400, 184)) n (node, alone, shared), generate_series(1, 1000) basket,
		LATERAL (VALUES ('x', basket <= alone), ('y', basket - alone + shared BETWEEN 1 AND alone),
			('p', basket % 100 < 20), ('q', basket % 100 BETWEEN 13 AND 32), ('all', true)) i (item, held)
	WHERE held});
is( sql(
		$server, q{SELECT item_a, item_b, round(score::numeric, 3)
		FROM (VALUES ('{a}'::text[]), ('{b}'), ('{a, b}')) n (names),
			top_pairs('pooling', 'basket', 'item', 1, nodes => names)}),
	"p|q|0.188\np|q|0.188\nx|y|0.208",
	'and likewise for correlation');

# 6,000 baskets, in which items 2i and 2i + 1 often meet.
spread(
	'large', q{SELECT node, basket, abs(hashint4(basket * 8 + line / 2 + ascii(node) * 100000)) % 450 * 2
		+ line % 2 * (1 + basket % 3 / 2 * line * basket % 298) AS item
	FROM unnest('{a, local}'::text[]) node, generate_series(1, 3000) basket, generate_series(0, 5) line});

my $large = q{SELECT * FROM top_pairs('large', 'basket', 'item', 10, min_support => 10)};
my (undef, $answer, $report) = $server->psql(
	'postgres', qq{SET search_path = public, gmsketch; SET work_mem = '64kB';
	SET log_temp_files = 0; SET client_min_messages = debug1; $large});
my ($counted) = $report =~ /top_pairs counted (\d+) pairs/;

is( $answer,
	sql($server, brute_force('pooled_large', q{'correlation', 10, 10})),
	'baskets that spill give the same answer');
like($report, qr/temporary file: .* size 7\d{4}$/m, 'their 8 bytes a row are in a file, but for work_mem');
cmp_ok($counted, '<', 1000, 'and few of the 50,000 pairs are counted');
like(error_of($server, "SET work_mem = '64kB'; SET temp_file_limit = '100kB'; $large"),
	qr/53400: node "local": .*temp_file_limit/, 'temp_file_limit applies');

# Returns a psql that is running the query.
sub begin_query
{
	my ($database, $query) = @_;
	my %psql = (input => "$query;\n", output => q{});

	$psql{process} = start([ qw(psql -XAtq -d), $server->connstr($database) ],
		'<', \$psql{input}, '>&', \$psql{output});
	$psql{process}->pump while length $psql{input};
	return \%psql;
}

sub output_of
{
	my ($psql) = @_;

	$psql->{process}->finish;
	return $psql->{output} =~ s/\A\s+|\s+\z//gr;
}

sub await_blocked
{
	my ($database) = @_;

	return await_sql($server,
		"EXISTS (SELECT FROM pg_stat_activity WHERE datname = '$database' AND wait_event_type = 'Lock')",
		"the call waits on $database");
}

# Holds b in its first round, with a past its own.
sub begin_held_call
{
	my $holder = begin_query('b', 'BEGIN; LOCK hidden');

	await_sql($place{b}, q{EXISTS (SELECT FROM pg_locks WHERE relation = 'hidden'::regclass)}, 'b is locked');
	my $call = begin_query('postgres',
		q{SELECT * FROM gmsketch.top_pairs('hidden', 'basket', 'item', 1, 'support', nodes => '{a, b}',
		filter => 'basket < 10')});
	await_blocked('b');
	await_sql(
		$server, q{EXISTS (SELECT FROM pg_stat_activity
		WHERE datname = 'a' AND state = 'idle in transaction' AND query ~ 'node_request')}, 'a has answered');
	return ($holder, $call);
}

sub nodes_are_released
{
	my ($name) = @_;

	return await_sql($server,
		q{NOT EXISTS (SELECT FROM pg_stat_activity WHERE usename = 'reader' AND xact_start IS NOT NULL)
		AND NOT EXISTS (SELECT FROM pg_ls_tmpdir())}, $name);
}

my ($holder, $call) = begin_held_call();
sql($place{a}, 'DELETE FROM hidden WHERE basket < 10');
$holder->{input} = "TRUNCATE hidden; INSERT INTO hidden VALUES ('b', 1, 'x'), ('b', 1, 'y'); COMMIT;\n";
output_of($holder);
is(output_of($call), 'x|y|5|5', 'a node keeps one snapshot, and takes it after its lock');

my $cancel = q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity
	WHERE datname = 'postgres' AND query ~ 'top_pairs' AND pid <> pg_backend_pid()};

($holder, $call) = begin_held_call();
sql($server, $cancel);
nodes_are_released('a cancelled call releases a node that waits, and one that is idle');
like(output_of($call), qr/canceling statement/, 'and says so');
output_of($holder);

($holder, $call) = begin_held_call();
sql($server, q{SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = 'a' AND usename = 'reader'});
output_of($holder);
like(output_of($call), qr/ERROR: +node "a": /, 'a node that is lost between rounds fails the call');

# One basket has 5 billion pairs that tie, and the other two keep them from being dominated.
for my $name (qw(a local))
{
	sql($place{$name}, 'CREATE TABLE crowd AS SELECT g AS item, 0 AS basket FROM generate_series(1, 100000) g
		UNION ALL VALUES (100000, 1), (0, 2)');
	$call = begin_query(
		'postgres', qq{SET work_mem = '64kB';
		SELECT * FROM gmsketch.top_pairs('crowd', 'basket', 'item', score => 'support', nodes => '{$name}')});
	await_sql(
		$server, q{EXISTS (SELECT FROM pg_stat_activity WHERE wait_event ILIKE 'BufFileRead')
		AND (SELECT count(*) = 1 FROM pg_ls_tmpdir())}, "$name is counting pairs");
	sql($server, $cancel);
	nodes_are_released("$name stops counting when the call is cancelled");
	like(output_of($call), qr/canceling statement/, 'and the call ends');
}

my $on_c = q{SELECT support FROM top_pairs('hidden', 'basket', 'item', 1, 'support', nodes => '{c}')};

like(error_of($server, "SET ROLE analyst; $on_c"), qr/42501: permission denied for node "c"/,
	'the caller needs USAGE on the node');
sql($server, 'GRANT USAGE ON FOREIGN SERVER gmsketch_c TO analyst');
sql($place{c}, 'ALTER TABLE hidden ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON hidden USING (basket < 4)');
is(sql($server, "SET ROLE analyst; $on_c"), 3, q{the connecting role's policies apply});

my $caseless = q{(provider = icu, locale = '@colStrength=secondary', deterministic = false)};
my $has_icu = error_of($server, "CREATE COLLATION pg_temp.trial $caseless") !~ /0A000: ICU is not supported/;

$caseless = 'FROM "C"' if !$has_icu;

# The nodes spell items differently, and have types of different widths and labels.
my %odd = (
	a => [ 'smallint', 1, '1.0', q{'x', 'y'}, 'C' ],
	b => [ 'bigint', 9_000_000_000, '1.00', q{'z', 'y', 'x'}, 'any_case' ],
	c => [ 'int', 2, '1', q{'y', 'x', 'w'}, 'any_case' ]);
for my $name (@names)
{
	my ($integer, $rare, $one, $labels, $collation) = @{ $odd{$name} };

	sql(
		$place{$name}, qq{CREATE TYPE label AS ENUM ($labels);
		CREATE COLLATION any_case $caseless;
		CREATE TABLE odd (basket int, whole $integer, number numeric, label label, word text COLLATE "$collation");
		INSERT INTO odd VALUES (1, 9, $one, 'x', CASE '$name' WHEN 'b' THEN 'X' ELSE 'x' END), (1, 10, 2, 'y', 'y'),
			(2, $rare, 3, enum_first(NULL::label), 'z')});
}
sql($server, 'CREATE VIEW odd AS SELECT 1 / 0 AS basket');
is( sql(
		$server, q{SELECT item_a, item_b, support FROM unnest('{whole, number, label}'::text[]) item,
		top_pairs('odd', 'basket', item, score => 'support')}),
	"9|10|3\n1|2|3\nx|y|3",
	q{equal items meet across nodes, and the coordinator's view of that name is left out});
SKIP:
{
	skip 'the server has no ICU', 2 if !$has_icu;
	is(sql($server, q{SELECT support FROM top_pairs('odd', 'basket', 'word', nodes => '{b, c}')}),
		2, 'so do items that a collation calls equal');
	like(error_of($server, q{SELECT top_pairs('odd', 'basket', 'word')}),
		qr/42P21: nodes "a" and "b" disagree/, 'unless only some nodes do');
}
sql($place{b}, 'ALTER TABLE odd ALTER number TYPE text');
like(error_of($server, q{SELECT top_pairs('odd', 'basket', 'number')}),
	qr/42804: the item is numeric on node "a", but text on node "b"/, 'types must agree');
like(error_of($server, q{SELECT top_pairs('crowd', 'basket', 'item')}),
	qr/42P01: node "[bc]"/, 'every node must have the table');
nodes_are_released('errors leave nothing behind');

# Real requests, taken from the log, are sent again with a byte changed in one of them.
sql($server, q{ALTER ROLE reader SET log_statement = 'all'});
my $log_start = -s $server->logfile;
sql($server, q{SELECT top_pairs('odd', 'basket', 'whole', 1, nodes => '{a}')});
sql($server, 'ALTER ROLE reader RESET log_statement');

my $log = slurp_file($server->logfile, $log_start);
my ($statement) = $log =~ /(SELECT gmsketch.node_request[^\n]*)/;
my @requests = map { pack 'H*', $_ } $log =~ /parameters: \$1 = '\\x(\w+)'/gi;

sub replay
{
	my (@series) = @_;

	return sprintf q{SELECT outcome(ARRAY[%s]::bytea[])}, join q{,},
	  map { sprintf q{'\x%s'}, unpack 'H*', $_ } @series;
}

sub replay_damaged
{
	my @series = @requests;
	my $request = \$series[ rand @series ];

	substr ${$request}, rand length ${$request}, 1, chr rand 12;
	return replay(@series);
}

sql(
	$place{a}, qq{CREATE FUNCTION outcome(requests bytea[]) RETURNS text LANGUAGE plpgsql AS \$\$
	BEGIN
		FOR i IN 1 .. cardinality(requests) LOOP
			EXECUTE '$statement' USING requests[i], ''::bytea;
		END LOOP;
		RETURN 'answered';
	EXCEPTION WHEN OTHERS THEN
		RETURN SQLSTATE;
	END\$\$});
srand 1;
my (undef, $outcomes, $warnings) = $server->psql(
	'a', join q{;},
	replay(@requests),
	replay($requests[0]),
	replay($requests[1]),
	map { replay_damaged() } 1 .. 300);
like($outcomes, qr/\Aanswered\nanswered\n55000\n/, 'a search ends with its transaction');
like($outcomes, qr/^08P01$/m, 'damaged requests are refused');
unlike($outcomes, qr/^XX/m, 'and none with an internal error');
is($warnings, q{}, 'and nothing leaks');

# A coordinator of its own, with one partition here, two on a, and one on b.
my $sharded = [ $server, 'sharded' ];

sql($server, 'CREATE DATABASE sharded');
sql(
	$sharded, q{CREATE EXTENSION gmsketch; CREATE EXTENSION postgres_fdw;
	CREATE TABLE sales (node text, basket int, item int) PARTITION BY LIST (node);
	CREATE TABLE sales_here PARTITION OF sales DEFAULT});
sql($sharded, sprintf <<'SQL', $_, $server->host, $server->port) for qw(a b);
	CREATE SERVER %1$s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%2$s', port '%3$d', dbname '%1$s');
	CREATE USER MAPPING FOR PUBLIC SERVER %1$s OPTIONS (password_required 'false');
	GRANT USAGE ON FOREIGN SERVER %1$s TO analyst
SQL
for my $shard (qw(a1 a2 b1))
{
	my $name = substr $shard, 0, 1;

	sql($place{$name}, "CREATE TABLE shard_$shard (node text, basket int, item int)");
	sql(
		$sharded, "CREATE FOREIGN TABLE sales_$shard PARTITION OF sales FOR VALUES IN ('$shard')
		SERVER $name OPTIONS (table_name 'shard_$shard')");
}
sql(
	$sharded, q{SELECT add_nodes_from('sales');
	INSERT INTO sales SELECT ('{a1, a2, b1, here}'::text[])[1 + g / 4 % 4], g / 4, hashint4(g) % 6
	FROM generate_series(0, 199) g});

my $on_shards = q{SELECT * FROM top_pairs('sales', 'basket', 'item', 20, 'lift')};
my $as_analyst = sub { return ($server->psql('sharded', "SET ROLE analyst; SET search_path = public, gmsketch; $on_shards"))[2] };

is(sql($sharded, $on_shards), sql($sharded, brute_force('sales', q{'lift', 20, 1})), 'shards are read where they are');
like($as_analyst->(), qr/permission denied for table sales$/m, q{under their parent's grants});
sql($sharded, 'GRANT SELECT ON sales TO analyst; ALTER TABLE sales ENABLE ROW LEVEL SECURITY');
like($as_analyst->(), qr/row-level security of table sales/, 'and never around its policies');

done_testing();
