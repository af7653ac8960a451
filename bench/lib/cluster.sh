# shellcheck shell=bash
# Throwaway coordinators and nodes, for the demo and the benchmarks. Source this first.
# A place is a database, written SERVER or SERVER/DATABASE.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
source "$ROOT/scripts/lib/packages.sh"
source "$ROOT/scripts/lib/build.sh"
source "$ROOT/scripts/lib/servers.sh"

export LC_ALL=C
running_servers=()
declare -A server_ports=()

# prepare_postgres [PACKAGE...]: installs what is missing, and builds.
# shellcheck disable=SC2120 # the arguments are optional
prepare_postgres() {
	install_build_packages "$@"
	open_work_directory
	say "Building"
	build_extension || die "the build failed"
}

is_count() {
	[[ $1 =~ ^[1-9][0-9]{0,8}$ ]]
}

conninfo() {
	local database=postgres
	[[ $1 != */* ]] || database=${1#*/}
	echo "$(server_conninfo "${1%/*}") port=${server_ports[${1%/*}]:-5432} dbname=$database"
}

# sql PLACE [PSQL_ARGUMENT...]: prints bare values, separated by tabs.
sql() {
	server_psql "${1%/*}" --dbname="$(conninfo "$1")" --no-align --tuples-only \
		--field-separator=$'\t' "${@:2}"
}

# query PLACE SQL
query() {
	sql "$1" --command="$2"
}

# run PLACE SQL: for its effect alone.
run() {
	query "$1" "$2" >/dev/null
}

# new_server NAME [SETTING...]: with the extension in its first database.
new_server() {
	start_server "$1" 'jit = off' "search_path = 'public, gmsketch'" \
		"port = ${server_ports[$1]:-5432}" "${@:2}"
	running_servers+=("$1")
	run "$1" 'CREATE EXTENSION gmsketch'
}

# new_database SERVER/DATABASE
new_database() {
	run "${1%/*}" "CREATE DATABASE \"${1#*/}\""
	run "$1" 'CREATE EXTENSION gmsketch'
}

discard_servers() {
	local server
	for server in "${running_servers[@]}"; do
		stop_server "$server"
		rm -rf "$(server_directory "$server")"
	done
	running_servers=()
}

# add_nodes COORDINATOR SERVER...
add_nodes() {
	local node
	for node in "${@:2}"; do
		run "$1" "SELECT gmsketch.add_node('$node', '$(conninfo "$node")')"
	done
}

# gather COORDINATOR VIEW SERVER...: a view of that name on the coordinator reads the servers' own
# through postgres_fdw, all at once. What a server's view aggregates is aggregated on that server.
gather() {
	local node parts=()
	for node in "${@:3}"; do
		run "$1" "SET client_min_messages = warning;
			CREATE EXTENSION IF NOT EXISTS postgres_fdw;
			CREATE SERVER IF NOT EXISTS exact_$node FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
				host '$(server_directory "$node")', port '${server_ports[$node]:-5432}',
				dbname 'postgres', async_capable 'on', fetch_size '100000');
			CREATE USER MAPPING IF NOT EXISTS FOR postgres SERVER exact_$node OPTIONS (user 'postgres');
			CREATE SCHEMA IF NOT EXISTS $node;
			IMPORT FOREIGN SCHEMA public LIMIT TO ($2) FROM SERVER exact_$node INTO $node"
		parts+=("UNION ALL TABLE $node.$2")
	done
	parts[0]=${parts[0]#UNION ALL}
	run "$1" "CREATE VIEW $2 AS ${parts[*]}"
}

# await PLACE CONDITION
await() {
	local deadline=$((SECONDS + 120))
	until [[ $(query "$1" "SELECT $2") == t ]]; do
		((SECONDS < deadline)) || die "waited in vain on $1 for $2"
		sleep 0.05
	done
}

# await_answers COORDINATOR: until every monitor has heard from every node.
await_answers() {
	await "$1" 'bool_and(estimate IS NOT NULL AND nodes_current = nodes_total)
		FROM gmsketch.monitors'
}

# verify_streams COORDINATOR: a figure means nothing unless the rows were counted.
verify_streams() {
	[[ $(query "$1" "SELECT bool_and(ok)
		FROM (SELECT DISTINCT name FROM gmsketch.streams) s, gmsketch.verify(name)") == t ]] ||
		die "a stream of $1 differs from its table"
}

stop_jobs() {
	local pid
	for pid in $(jobs -pr); do
		kill "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
}

# start_pgbench PLACE LOG PGBENCH_ARGUMENT...: in the background, until it or the script ends.
start_pgbench() {
	pgbench --no-vacuum --protocol=prepared "${@:3}" "$(conninfo "$1")" >"$2" 2>&1 &
	at_exit stop_jobs
}
