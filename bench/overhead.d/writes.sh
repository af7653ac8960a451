# shellcheck shell=bash
# The lines about writers.

ONE_ROW="\set key random_zipfian(1, 100000, 1.001)
INSERT INTO events VALUES (nextval('ids'), :key::bigint, :key % 1000, :key / 3, :key % 5000,
	:key * 7, 'a short note')"
HOT_KEY="INSERT INTO events VALUES (nextval('ids'), 1, 1, 1, 1, 1, 'a short note')"
ONE_UPDATE="\set id random(1, :rows)
UPDATE events SET note = 'another note' WHERE id = :id"

# What `interleave` runs before each round.
reset_sql=
before_round() {
	[[ -z $reset_sql ]] || sql "$1" <<<"$reset_sql"
}

# overhead SERVER: over the bare table.
overhead() {
	echo "$(percent_over "$1.wall" bare.wall)% time, $(percent_over "$1.cpu" bare.cpu)% CPU"
}

# overhead_within SERVER PERL_LIMIT [PEER]: a condition on both clocks, in which PEER stands for
# that server's overhead.
overhead_within() {
	local clock
	for clock in wall cpu; do
		echo -n "$(percent_over "$1.$clock" "bare.$clock") <=" \
			"${2//PEER/($(percent_over "${3:-bare}.$clock" "bare.$clock"))} && "
	done
	echo 1
}

# bare_cost UNITS UNIT
bare_cost() {
	calculate "bare: %.2f µs a $2" "$(median bare.wall) / $1"
}

# beside_counts WHAT UNITS UNIT PERCENT
beside_counts() {
	verify_streams one/coordinator
	target_row "$1" "$(overhead one)" "$(bare_cost "$2" "$3"); counts trigger: $(overhead counts)" \
		"at most $4%, and half the trigger's" "$(overhead_within one "min($4, PEER / 2)" counts)"
}

run_script() {
	sql "$1" --file="$WORK/script.sql"
}

# script_copy STATEMENTS: writes a million rows to files, and the script that loads them.
script_copy() {
	local part file
	for ((part = 0; part < $1; part++)); do
		file=$(server_directory bare)/part_$part
		run bare "COPY (SELECT * FROM staged WHERE (id - 1) * $1 / $MILLION = $part) TO '$file'"
		echo "COPY events FROM '$file';"
	done >"$WORK/script.sql"
}

# script_insert STATEMENTS
script_insert() {
	local part
	for ((part = 0; part < $1; part++)); do
		echo "INSERT INTO events SELECT id + $((part * MILLION / $1)), key, b, c, d, e, note
			FROM staged LIMIT $((MILLION / $1));"
	done >"$WORK/script.sql"
}

# stage_rows SERVER...
stage_rows() {
	local server
	for server in "$@"; do
		sql "$server" >/dev/null <<-SQL
			SELECT setseed(0.5);
			CREATE UNLOGGED TABLE staged AS $(generated_events "$MILLION");
			VACUUM (FREEZE, ANALYZE) staged;
		SQL
	done
}

# bulk_line WHAT SCRIPT_WRITER: the same rows in ten statements, and in one of ten times the size.
bulk_line() {
	local statements
	start_peers bare counts one
	stage_rows bare counts one
	reset_sql='TRUNCATE events; CHECKPOINT'
	for statements in 10 1; do
		"$2" "$statements"
		interleave 9 run_script bare counts one
		beside_counts "$1, $(with_commas $((MILLION / statements))) rows a statement" \
			"$MILLION" row 10
	done
}

line_copy() {
	bulk_line "\`COPY\`" script_copy
}

line_insert() {
	bulk_line "\`INSERT ... SELECT\`" script_insert
}

# The load of `transact`.
pgbench_script=
clients=4
transactions=0
transact() {
	run_pgbench "$1" "$pgbench_script" --client="$clients" --define=rows=$((MILLION / 5)) \
		--transactions=$((transactions / clients)) >/dev/null
}

# use_transactions SCRIPT CLIENTS TRANSACTIONS
use_transactions() {
	pgbench_script=$1 clients=$2 transactions=$(($3 / SHRINK / $2 * $2)) reset_sql=
}

line_one_row() {
	start_peers bare counts one
	use_transactions "$ONE_ROW" 4 60000
	interleave 15 transact bare counts one
	beside_counts 'One-row transactions' "$transactions" transaction 12
}

# lock_waits SERVER: in a run of their own, since logging them slows those who wait. Any table makes
# writers queue to add a page to it, so those waits are left out.
lock_waits() {
	PGOPTIONS='-c log_lock_waits=on -c deadlock_timeout=1ms' transact "$1"
	grep 'still waiting for' "$(server_directory "$1")/log" |
		grep --count --invert-match 'on extension of' || true
}

line_hot_key() {
	local waits gain mode
	start_peers counts one
	for mode in off:32000 on:6400; do
		use_transactions "$HOT_KEY" 32 "${mode#*:}"
		PGOPTIONS="-c synchronous_commit=${mode%:*}" interleave 3 transact counts one
		gain=$(median_ratio counts.wall one.wall)
		target_row "32 writers on one key, \`synchronous_commit = ${mode%:*}\`" \
			"$(calculate '%.0f a second, %.1f times the peer' \
				"1e6 * $transactions / $(median one.wall)" "$gain")" \
			"$(calculate 'counts trigger: %.0f a second' "1e6 * $transactions / $(median counts.wall)")" \
			'twice the throughput' "$gain >= 2"
	done
	use_transactions "$HOT_KEY" 32 32000
	waits=$(lock_waits one)
	verify_streams one/coordinator
	target_row "Their lock waits, in $(with_commas "$transactions") transactions" "$waits" \
		"counts trigger: $(lock_waits counts)" none "$waits == 0"
}

# update_row WHAT ACTION UNITS UNIT
update_row() {
	local logged
	logged=$(log_rows one)
	interleave 11 "$2" bare one
	logged=$(($(log_rows one) - logged))
	target_row "$1" "$(overhead one); $logged log rows" "$(bare_cost "$3" "$4")" \
		'at most 5%; no log row' "$logged == 0 && $(overhead_within one 5)"
}

line_update() {
	local server rows=$((MILLION / 5))
	start_peers bare one
	for server in bare one; do
		run "$server" "ALTER TABLE events SET (fillfactor = 45);
			SELECT setseed(0.5); INSERT INTO events $(generated_events "$rows")"
	done
	# Pinning counts the table again, which would be taken for the updates' log rows.
	await one/coordinator 'bool_and(pinned > 0 AND counting IS NULL) FROM gmsketch.pins'
	printf "UPDATE events SET note = 'note number %d';\n" 1 2 3 4 >"$WORK/script.sql"
	reset_sql='VACUUM events'
	update_row "\`UPDATE\` of another column, $(with_commas "$rows") rows a statement" run_script \
		$((4 * rows)) row
	use_transactions "$ONE_UPDATE" 4 60000
	update_row "\`UPDATE\` of another column, one row a transaction" transact "$transactions" \
		transaction
}

# five_row WHAT ACTION ROUNDS TRANSACTIONS_A_ROUND
five_row() {
	local logged
	logged=$(log_rows five)
	interleave "$3" "$2" bare one five
	logged=$(calculate %.2f "($(log_rows five) - $logged) / ($3 * $4)")
	verify_streams five/coordinator
	target_row "Five streams, $1" "$(overhead five); $logged log rows a transaction" \
		"one stream: $(overhead one)" "twice one stream's; one log row" \
		"$logged <= 1 && $(overhead_within five '2 * PEER' one)"
}

line_five_streams() {
	start_peers bare one five
	use_transactions "$ONE_ROW" 4 60000
	five_row 'one-row transactions' transact 11 "$transactions"
	stage_rows bare
	script_copy 1
	# In one transaction with the load, so that TRUNCATE has no log row of its own.
	sed --in-place '1i BEGIN; TRUNCATE events;' "$WORK/script.sql"
	echo 'COMMIT;' >>"$WORK/script.sql"
	five_row "\`COPY\` of $(with_commas "$MILLION") rows" run_script 9 1
}

# memory_growth SERVER ROWS: megabytes from the writer's address space before to its peak, which no
# allocation can escape. Every key is different.
memory_growth() {
	sql "$1" <<-SQL
		CREATE FUNCTION pg_temp.kilobytes(field text) RETURNS bigint LANGUAGE sql
			RETURN substring(pg_read_file('/proc/self/status') FROM field || ':\s*(\d+)')::bigint;
		INSERT INTO events VALUES (0);
		SELECT pg_temp.kilobytes('VmSize') AS before \gset
		INSERT INTO events SELECT generate_series(1, $2);
		SELECT round((pg_temp.kilobytes('VmPeak') - :before) / 1024.0, 1);
	SQL
}

line_memory() {
	local server rows bare watched
	for server in bare one; do
		new_server "$server" 'autovacuum = off'
		run "$server" 'CREATE UNLOGGED TABLE events (key int)'
	done
	watch_events one key
	for rows in $((5 * MILLION)) $((50 * MILLION)); do
		bare=$(memory_growth bare "$rows")
		run bare 'TRUNCATE events'
		watched=$(memory_growth one "$rows")
		target_row "Memory of a transaction of $(with_commas "$rows") rows" "$watched MB" \
			"bare: $bare MB" 'under 32 MB more' "$watched - $bare < 32"
	done
	verify_streams one/coordinator
}
