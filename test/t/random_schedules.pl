# Concurrent writers, DDL, operators' calls and crashes in random order, checked at each quiet point.
#
# GMSKETCH_SCHEDULES sets how many schedules run, and GMSKETCH_SEED which.
use strict;
use warnings;

use Fleet qw(count_matches error_of new_server settles sql watch);
use IPC::Run qw(start);
use Test::More;
use Time::HiRes qw(usleep);

my $schedules = $ENV{GMSKETCH_SCHEDULES} // 30;
my $seed = $ENV{GMSKETCH_SEED} // 1;
my $settings = "deadlock_timeout = 50ms\nsynchronous_commit = off";
my ($remote, $coordinator) = map { new_server($_, settings => $settings) } qw(remote coordinator);
my @nodes = ($remote, $coordinator);
my $crashes = 0;

my $schema = <<'SQL';
CREATE TABLE t (id int PRIMARY KEY, k int, w int DEFAULT 1) PARTITION BY RANGE (id);
CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (1000);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (1000) TO (2000);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (2000) TO (3000);
CREATE FUNCTION pick(n int) RETURNS int RETURN floor(random() * n);

CREATE FUNCTION write_something() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	first int = pick(3000);
	last int = least(first + pick(pick(60) + 1), 2999);
BEGIN
	CASE pick(7)
	WHEN 0, 1 THEN
		INSERT INTO t SELECT g, 100 / (1 + pick(50)), pick(9) - 2 FROM generate_series(first, last) g
		ON CONFLICT (id) DO UPDATE SET k = excluded.k;
	WHEN 2 THEN
		UPDATE t SET k = nullif(pick(30), 0), w = pick(5) WHERE id BETWEEN first AND last;
	WHEN 3 THEN
		UPDATE t SET id = (id + 1000) % 3000 WHERE id BETWEEN first AND first + 2;
	WHEN 4 THEN
		DELETE FROM t WHERE id BETWEEN first AND last;
	WHEN 5 THEN
		INSERT INTO t1 VALUES (1000 + first % 1000, pick(10)) ON CONFLICT DO NOTHING;
	WHEN 6 THEN
		PERFORM write_something(), write_something(), pg_sleep(random() / 100);
	END CASE;
	PERFORM 1 / pick(6);
EXCEPTION WHEN OTHERS THEN
	NULL;
END
$$;

CREATE PROCEDURE write_a_lot(seed float8) LANGUAGE plpgsql AS $$
DECLARE
	level int;
BEGIN
	PERFORM setseed(seed);
	FOR i IN 1..30 LOOP
		PERFORM write_something(), pg_sleep(random() / 200), write_something();
		level = pick(12);
		IF level = 0 THEN
			COMMIT;
			SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
		ELSIF level = 1 THEN
			COMMIT;
			SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
		ELSIF level = 2 THEN
			ROLLBACK;
		ELSE
			COMMIT;
		END IF;
	END LOOP;
END
$$;
SQL

# Each may fail, say by deadlock, and none leaves the table unfit.
my $write = 'SELECT write_something(), write_something()';
my @migrations = (
	'TRUNCATE t1',
	"BEGIN; $write; TRUNCATE t2; $write; COMMIT",
	"BEGIN; TRUNCATE t; $write; ROLLBACK",
	'VACUUM FULL t0',
	'ANALYZE t',
	"BEGIN; $write; ALTER TABLE t ALTER k TYPE bigint USING k + 1; $write; COMMIT",
	'ALTER TABLE t ALTER k TYPE int',
	'ALTER TABLE t ADD IF NOT EXISTS junk int; ALTER TABLE t DROP junk',
	"BEGIN; ALTER TABLE t0 DISABLE TRIGGER ALL; $write; ALTER TABLE t0 ENABLE TRIGGER ALL; COMMIT",
	'BEGIN; ALTER TABLE t DETACH PARTITION t1; DELETE FROM t1 WHERE k = 3;'
	  . 'ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (1000) TO (2000); COMMIT',
	'BEGIN; DROP TABLE t2; CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (2000) TO (3000); COMMIT',
	'ALTER TABLE t1 SET UNLOGGED',
	'ALTER TABLE t1 SET LOGGED',
	"BEGIN; $write; PREPARE TRANSACTION 'p'; SELECT pg_sleep(0.03); COMMIT PREPARED 'p'",
	"BEGIN; $write; PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'");
my @operations = (
	q{SELECT rebuild('s')},
	q{SELECT rebuild('weighted')},
	q{SELECT pause('s'); SELECT pg_sleep(0.03); SELECT resume('s')},
	q{BEGIN; SELECT drop_monitor('r'), monitor_range('r', 's', pick(5), 20); COMMIT},
	q{SELECT estimate('j', true)});

sub any_of
{
	my @choices = @_;

	return $choices[ rand @choices ];
}

sub start_writer
{
	my ($node) = @_;

	return start(
		[ 'psql', '-Xq', $node->connstr('postgres'), '-c', sprintf 'CALL write_a_lot(%f)', rand ],
		'>&', \my $ignored);
}

sub crash
{
	my ($node) = @_;

	# PostgreSQL itself cannot recover if it loses the rollback of an unlogged table's TRUNCATE.
	sql($node, q{SET synchronous_commit = on; SELECT pg_logical_emit_message(true, 'flush', '')});
	usleep(rand 30_000);
	$node->stop('immediate');
	$node->start;
	$crashes++;
	return;
}

sub run_schedule
{
	my @writers = map { start_writer($_) } @nodes, @nodes;

	for (0 .. rand 3)
	{
		usleep(rand 40_000);
		if (rand() < 0.7)
		{
			error_of(any_of(@nodes), any_of(@migrations));
		}
		else
		{
			error_of($coordinator, any_of(@operations));
		}
	}
	crash(any_of(@nodes)) if rand() < 0.25;
	$_->finish for @writers;
	return;
}

srand $seed;
sql($_, $schema) for @nodes;
watch($coordinator, $remote);
sql(
	$coordinator, q{SELECT create_stream('weighted', 't', 'k % 7', filter => 'id % 3 > 0', weight => 'w'),
	monitor_range('r', 's', 2, 20), monitor_join('j', 's', 'weighted')});

for my $schedule (1 .. $schedules)
{
	my $name = "seed $seed, schedule $schedule";

	run_schedule();
	sql($coordinator, q{SELECT resume('s')});
	last if !settles($coordinator, \@nodes, $name);
	last
	  if !ok(
		count_matches(
			$coordinator, \@nodes, 'weighted', 'SELECT sketch_agg(k % 7, w) FROM t WHERE id % 3 > 0'),
		"$name: weighted counts too");
}
cmp_ok(sql($_, 'SELECT count(*) FROM t'), '>', 0, 'rows were written on ' . $_->name) for @nodes;
note "$schedules schedules, $crashes crashes";

done_testing();
