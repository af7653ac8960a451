# shellcheck shell=bash
# Clocks, series of samples, and Markdown. Needs cluster.sh, and Linux's /proc.

# calculate FORMAT PERL_EXPRESSION...
calculate() {
	perl -MList::Util=max,min -e "printf shift, $(printf '(%s),' "${@:2}")" -- "$1"
}

# holds PERL_CONDITION
holds() {
	[[ $(calculate %d "($1) ? 1 : 0") == 1 ]]
}

microseconds() {
	echo "${EPOCHREALTIME/./}"
}

postmaster_pid() {
	head -n 1 "$(server_directory "$1")/data/postmaster.pid"
}

# server_cpu SERVER: microseconds used by all its processes, those that have ended too.
server_cpu() {
	perl "$ROOT/bench/lib/processes.pl" cpu "$(postmaster_pid "$1")"
}

# A series is a file of numbers.
forget_series() {
	rm -rf "$WORK/series"
	mkdir "$WORK/series"
}

# record SERIES VALUE
record() {
	echo "$2" >>"$WORK/series/$1"
}

# percentile PERCENT: of the numbers on standard input, by nearest rank.
percentile() {
	local values
	mapfile -t values < <(sort --general-numeric-sort)
	((${#values[@]})) || die "nothing was measured"
	echo "${values[(${#values[@]} * $1 + 99) / 100 - 1]}"
}

# median SERIES
median() {
	percentile 50 <"$WORK/series/$1"
}

# median_ratio SERIES BASE_SERIES: round by round, so that a slow spell of the machine cancels.
median_ratio() {
	paste "$WORK/series/$1" "$WORK/series/$2" | perl -lane 'print $F[0] / $F[1]' | percentile 50
}

# percent_over SERIES BASE_SERIES
percent_over() {
	calculate %+.1f "100 * ($(median_ratio "$1" "$2") - 1)"
}

# interleave ROUNDS ACTION SERVER...: calls `ACTION SERVER` for each in turn, starting with another
# in each round, after `before_round SERVER`. Fills the series SERVER.wall and SERVER.cpu. The CPU
# time is that of the whole round, to include what earlier rounds left to the background.
interleave() {
	local servers=("${@:3}") round turn server start
	local -A cpu
	forget_series
	for ((round = 0; round < $1; round++)); do
		for server in "${servers[@]}"; do
			before_round "$server"
			cpu[$server]=$(server_cpu "$server")
		done
		for ((turn = round; turn < round + ${#servers[@]}; turn++)); do
			server=${servers[turn % ${#servers[@]}]}
			start=$(microseconds)
			"$2" "$server"
			record "$server.wall" $(($(microseconds) - start))
		done
		sleep 0.3
		for server in "${servers[@]}"; do
			record "$server.cpu" $(($(server_cpu "$server") - ${cpu[$server]}))
		done
	done
}

# run_pgbench PLACE SCRIPT_TEXT PGBENCH_ARGUMENT...: prints the mean latency, in microseconds.
run_pgbench() {
	local output
	output=$(pgbench --no-vacuum --protocol=prepared --random-seed=1 --file=- "${@:3}" \
		"$(conninfo "$1")" <<<"$2" 2>&1) || die "pgbench failed: $output"
	[[ $output =~ tps\ =\ ([0-9.]+) ]] || die "pgbench gave no rate: $output"
	calculate %.2f "1e6 / ${BASH_REMATCH[1]}"
}

# with_commas INTEGER
with_commas() {
	sed --regexp-extended ':again; s/([0-9])([0-9]{3})(,|$)/\1,\2\3/; t again' <<<"$1"
}

# table_row CELL...
table_row() {
	printf '| %s ' "$@"
	echo '|'
}

# table_head CELL...
table_head() {
	echo
	table_row "$@"
	printf '| --- %.0s' "$@"
	echo '|'
}

# target_row CELL... PERL_CONDITION: the last cell says whether the condition holds.
target_row() {
	local verdict='**missed**'
	! holds "${*: -1}" || verdict=met
	table_row "${@:1:$#-1}" "$verdict"
}

describe_machine() {
	[[ -z ${PG_CONFIG:-} ]] || printf '%s, ' "$("$PG_CONFIG" --version | cut -d' ' -f1,2)"
	echo "$(nproc) cores of" \
		"$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)."
}
