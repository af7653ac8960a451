# shellcheck shell=bash
# The same table on a server of its own for each way of watching it, so that a server's whole CPU
# time belongs to one of them: bare, counts (a trigger keeps exact counts), one or five (streams).

TUNED=('shared_buffers = 1GB' 'work_mem = 256MB' 'max_wal_size = 8GB' 'synchronous_commit = off')
COLUMNS_OF_EVENTS='id bigint, key bigint, b int, c int, d int, e int, note text'

# start_peers SERVER...
start_peers() {
	local server
	for server in "$@"; do
		new_server "$server" "${TUNED[@]}"
		run "$server" "CREATE TABLE events ($COLUMNS_OF_EVENTS, PRIMARY KEY (id));
			CREATE SEQUENCE ids CACHE 1000"
		case $server in
		counts) keep_exact_counts ;;
		one) watch_events one key ;;
		five) watch_events five key b c d e ;;
		esac
	done
}

# One upsert for each distinct key of a statement, with room in each page for HOT updates.
keep_exact_counts() {
	sql counts <<-'SQL'
		CREATE TABLE counts (key bigint PRIMARY KEY, n bigint NOT NULL) WITH (fillfactor = 70);
		CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			INSERT INTO counts SELECT key, count(*) FROM added GROUP BY key
			ON CONFLICT (key) DO UPDATE SET n = counts.n + excluded.n;
			RETURN NULL;
		END
		$$;
		CREATE TRIGGER count_rows AFTER INSERT ON events REFERENCING NEW TABLE AS added
			FOR EACH STATEMENT EXECUTE FUNCTION count_rows();
	SQL
}

# watch_events SERVER KEY...: the coordinator is another database of the same server, so that both
# ends of the connection are in the server's CPU time.
watch_events() {
	local key
	new_database "$1/coordinator"
	add_nodes "$1/coordinator" "$1"
	for key in "${@:2}"; do
		run "$1/coordinator" "SELECT gmsketch.create_stream('$key', 'events', '$key');
			SELECT gmsketch.monitor_self_join('$key', '$key')"
	done
	await_answers "$1/coordinator"
}

# generated_events ROWS: a query.
generated_events() {
	echo "SELECT id::bigint, key, (key % 1000)::int AS b, (key / 3)::int AS c, id % 5000 AS d,
			(key * 7)::int AS e, 'a short note' AS note
		FROM (SELECT generate_series(1, $1) AS id, $SKEWED_KEY AS key) keys"
}

# log_rows SERVER: how many were ever written. A session reports its count as it ends.
log_rows() {
	await "$1" "NOT EXISTS (SELECT FROM pg_stat_activity
		WHERE application_name IN ('psql', 'pgbench') AND pid <> pg_backend_pid())"
	query "$1" "SELECT sum(n_tup_ins) FROM pg_stat_user_tables WHERE relname ~ '^change_log'"
}
