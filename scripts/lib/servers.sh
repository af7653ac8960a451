# shellcheck shell=bash
# Throwaway servers. Each has its data, log and socket in one directory and listens on no TCP port,
# so it can clash with nothing. Needs WORK, and build_extension's PATH.

# The caller's settings must not lead a client to some other server.
unset PGHOST PGHOSTADDR PGPORT PGDATA PGDATABASE PGUSER PGSERVICE PGOPTIONS PGTARGETSESSIONATTRS

# as_server_user COMMAND...: PostgreSQL refuses root, and "postgres" could reach real clusters.
as_server_user() {
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env HOME="$WORK" "$@"
	else
		"$@"
	fi
}

# make_server_user_directory PATH: a new, empty directory that other users cannot enter.
make_server_user_directory() {
	rm -rf "$1"
	mkdir -p "$1"
	chmod 700 "$1"
	((EUID != 0)) || chown nobody: "$1"
	as_server_user test -w "$1" || die "the user nobody cannot reach $1; use a directory under /tmp"
}

# server_directory NAME: also the server's host, for libpq.
server_directory() {
	echo "$WORK/servers/$1"
}

server_conninfo() {
	echo "host=$(server_directory "$1") port=5432 dbname=postgres user=postgres"
}

# server_control NAME PG_CTL_ARGUMENT...
server_control() (
	cd "$(server_directory "$1")" &&
		quietly as_server_user pg_ctl --pgdata=data --log=log --wait "${@:2}"
)

# start_server NAME [SETTING...]: a new cluster, stopped when the script ends. A setting is a line
# of postgresql.conf.
start_server() {
	local directory
	directory=$(server_directory "$1")
	stop_server "$1"
	make_server_user_directory "$directory"
	(cd "$directory" && quietly as_server_user initdb --pgdata=data --username=postgres \
		--auth=trust --encoding=UTF8 --locale=C --no-sync) || die "could not create server $1"
	printf '%s\n' "listen_addresses = ''" "port = 5432" "unix_socket_directories = '$directory'" \
		"${@:2}" >>"$directory/data/postgresql.conf"
	at_exit stop_server "$1"
	server_control "$1" start || die "server $1 did not start: $(tail "$directory/log")"
}

# stop_cluster DATA_DIRECTORY: a stale process id may have been reused, so check whose it is.
stop_cluster() {
	local pid
	pid=$(head -n 1 "$1/postmaster.pid" 2>/dev/null) || return 0
	if as_server_user test "/proc/$pid/cwd" -ef "$1"; then
		(cd "$1" && quietly as_server_user pg_ctl --pgdata=. --mode=immediate --wait stop)
	fi
}

stop_server() {
	stop_cluster "$(server_directory "$1")/data"
}

# server_psql NAME PSQL_ARGUMENT...: stops at the first error.
server_psql() {
	psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --dbname="$(server_conninfo "$1")" "${@:2}"
}

# server_query NAME SQL: prints bare values.
server_query() {
	server_psql "$1" --no-align --tuples-only --command="$2"
}
