# shellcheck shell=bash
# Arrangements that several benchmarks measure. Needs cluster.sh.

# Key n is about n times rarer than key 1, and there are 100,000.
SKEWED_KEY='floor(100000 ^ random())::bigint'

# create_hundred_monitors COORDINATOR SERVER...: 40 self-joins, 30 joins and 30 ranges over ten
# streams, each on a table of its own.
create_hundred_monitors() {
	local node
	for node in "${@:2}"; do
		sql "$node" <<-SQL
			SELECT format('CREATE TABLE quiet_%s AS SELECT $SKEWED_KEY AS key
				FROM generate_series(1, 10000)', i)
			FROM generate_series(0, 9) i \gexec
		SQL
	done
	run "$1" "
		SELECT gmsketch.create_stream('s' || i, 'quiet_' || i, 'key') FROM generate_series(0, 9) i;
		SELECT gmsketch.monitor_self_join('self_join' || i, 's' || i % 10, 0.02 * (1 + i / 10))
		FROM generate_series(0, 39) i;
		SELECT gmsketch.monitor_join('join' || i, 's' || i % 10, 's' || (i + 1 + i / 10) % 10)
		FROM generate_series(0, 29) i;
		SELECT gmsketch.monitor_range('range' || i, 's' || i % 10, i, 100 * i)
		FROM generate_series(1, 30) i"
	await "$1" "bool_and(pinned > 0 AND counting IS NULL) FROM gmsketch.pins WHERE stream ~ '^s.\$'"
	await_answers "$1"
}

# create_probe COORDINATOR SERVER...: `CALL probe(CONNINFO, TIMES)` then adds to the coordinator's
# table `latencies` the time from a commit on that node to an answer that shows it.
create_probe() {
	local node
	for node in "${@:2}"; do
		run "$node" 'CREATE TABLE probe AS SELECT generate_series(1, 1000) AS key, 1 AS weight'
	done
	run "$2" 'INSERT INTO probe VALUES (0, 10000)'
	sql "$1" --file="$ROOT/bench/lib/probe.sql" >/dev/null
	await_answers "$1"
}
