# shellcheck shell=bash
# The lines about the time to an answer, and about idling.

FOUR_NODES=(node1 node2 node3 node4)

# add_events SERVER ROWS
add_events() {
	sql "$1" <<-SQL
		SET client_min_messages = warning;
		CREATE TABLE IF NOT EXISTS events (id bigint, key bigint);
		INSERT INTO events SELECT generate_series(1, $2), $SKEWED_KEY;
		VACUUM (FREEZE, ANALYZE) events;
	SQL
}

# timed SERIES SERVER SQL: fills SERIES.wall and SERIES.cpu, in a session that is already open.
timed() {
	local cpu
	cpu=$(server_cpu "$2")
	record "$1.wall" "$(sql "$2" --output=/dev/null <<-SQL
		SELECT count(*) FROM events WHERE false;
		SELECT clock_timestamp() AS started \gset
		$3;
		SELECT 1e6 * extract(epoch FROM clock_timestamp() - :'started') AS spent \gset
		\echo :spent
	SQL
	)"
	record "$1.cpu" $(($(server_cpu "$2") - cpu))
}

line_backfill() {
	local rows present=0 round ratio
	new_server one "${TUNED[@]}" 'max_parallel_workers_per_gather = 0'
	for rows in "$MILLION" $((10 * MILLION)); do
		add_events one $((rows - present))
		present=$rows
		forget_series
		for ((round = 0; round < 5; round++)); do
			timed scan one 'SELECT count(key) FROM events'
			timed backfill one "SELECT gmsketch.create_stream('events', 'events', 'key');
				SELECT gmsketch.stream_sketch('events')"
			run one "SELECT gmsketch.drop_stream('events')"
			await one "NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'events'::regclass)"
		done
		ratio=$(median_ratio backfill.wall scan.wall)
		target_row "Backfill of $(with_commas "$rows") rows" \
			"$(calculate '%.0f ms, %.1f times the peer (CPU %.1f times)' \
				"$(median backfill.wall) / 1000" "$ratio" "$(median_ratio backfill.cpu scan.cpu)")" \
			"$(calculate "\`count(key)\`: %.0f ms" "$(median scan.wall) / 1000")" \
			'at most twice' "$ratio <= 2"
	done
}

start_four_nodes() {
	local server
	for server in coordinator "${FOUR_NODES[@]}"; do
		new_server "$server" 'shared_buffers = 256MB' 'work_mem = 256MB' \
			'max_parallel_workers_per_gather = 0'
	done
	add_nodes coordinator "${FOUR_NODES[@]}"
}

# time_query SERIES TIMES SQL
time_query() {
	record "$1" "$(run_pgbench coordinator "$3" --transactions="$2")"
}

# time_answers SUFFIX
time_answers() {
	local round
	for ((round = 0; round < 5; round++)); do
		time_query "lookup$1" 20000 "SELECT * FROM lookup WHERE name = 'events'"
		time_query "estimate$1" 20000 "SELECT * FROM gmsketch.estimate('events')"
		time_query "fresh$1" 100 "SELECT * FROM gmsketch.estimate('events', fresh => true)"
		time_query "first_fresh$1" 1 "SELECT * FROM gmsketch.estimate('events', fresh => true)"
		time_query "exact$1" 2 \
			'SELECT sum(n * n) FROM (SELECT sum(n) AS n FROM key_counts GROUP BY key) keys'
	done
}

# fresh_row ROWS SUFFIX
fresh_row() {
	local gain
	gain=$(median_ratio exact_large "fresh$2")
	target_row "\`fresh => true\`, 4 nodes, $(with_commas "$1") rows" \
		"$(calculate "%.1f ms (a session's first: %.0f ms), %.0f times faster" \
			"$(median "fresh$2") / 1000" "$(median "first_fresh$2") / 1000" "$gain")" \
		"$(calculate 'exact query at this size: %.0f ms' "$(median "exact$2") / 1000")" \
		"50 times faster than it is at $(with_commas $((10 * MILLION))) rows" "$gain >= 50"
}

line_estimate() {
	local node ratio gain
	start_four_nodes
	for node in "${FOUR_NODES[@]}"; do
		add_events "$node" $((MILLION / 4))
		run "$node" 'CREATE VIEW key_counts AS SELECT key, count(*) AS n FROM events GROUP BY key'
	done
	gather coordinator key_counts "${FOUR_NODES[@]}"
	run coordinator "SELECT gmsketch.create_stream('events', 'events', 'key');
		SELECT gmsketch.monitor_self_join('events', 'events')"
	await_answers coordinator
	run coordinator "CREATE TABLE lookup AS SELECT 'events' AS name, * FROM gmsketch.estimate('events');
		ALTER TABLE lookup ADD PRIMARY KEY (name)"
	forget_series
	time_answers _small
	for node in "${FOUR_NODES[@]}"; do
		add_events "$node" $((9 * MILLION / 4))
		run "$node" CHECKPOINT
	done
	time_answers _large

	ratio=$(median_ratio estimate_large lookup_large)
	gain=$(median_ratio exact_large estimate_large)
	target_row "\`estimate()\`" \
		"$(calculate '%.0f µs, %.2f times the peer' "$(median estimate_large)" "$ratio")" \
		"$(calculate 'primary-key lookup: %.0f µs' "$(median lookup_large)")" \
		'at most twice' "$ratio <= 2"
	target_row "\`estimate()\`, $(with_commas $((10 * MILLION))) rows" \
		"$(with_commas "$(calculate %.0f "$gain")") times faster" \
		"$(calculate "exact query through \`postgres_fdw\`: %.0f ms" "$(median exact_large) / 1000")" \
		'1,000 times faster' "$gain >= 1000"
	fresh_row "$MILLION" _small
	fresh_row $((10 * MILLION)) _large
}

line_latency() {
	local median slowest commits=$((300 / SHRINK))
	start_four_nodes
	create_probe coordinator "${FOUR_NODES[@]}"
	run coordinator "CALL probe('$(conninfo node1)', $commits)"
	query coordinator 'SELECT round(milliseconds) FROM latencies' >"$WORK/latencies"
	median=$(percentile 50 <"$WORK/latencies")
	slowest=$(percentile 99 <"$WORK/latencies")
	target_row "From a commit to the new answer, 4 nodes, $commits commits" \
		"median $median ms, 99th percentile $slowest ms" '' 'under 50 ms and 250 ms' \
		"$median < 50 && $slowest < 250"
}

line_idle() {
	local server seconds=$((SHRINK > 1 ? 5 : 20))
	local -A cpu
	for server in coordinator node bare; do
		new_server "$server"
	done
	add_nodes coordinator node
	create_hundred_monitors coordinator node
	for server in coordinator node; do
		run "$server" 'VACUUM ANALYZE'
	done
	sleep 3
	for server in coordinator node bare; do
		cpu[$server]=$(server_cpu "$server")
	done
	sleep "$seconds"
	for server in coordinator node bare; do
		cpu[$server]=$(calculate %.2f "($(server_cpu "$server") - ${cpu[$server]}) / $seconds / 1e4")
	done
	target_row 'Idle, with 100 monitors' "coordinator ${cpu[coordinator]}%, node ${cpu[node]}%" \
		"bare server: ${cpu[bare]}%" 'under 1% of a core each' \
		"${cpu[coordinator]} < 1 && ${cpu[node]} < 1"
}
