# shellcheck shell=bash
# The suites of scripts/test. From the top of the tree, list_SUITE prints the names of a suite's
# tests and run_SUITE runs one of them.

# First those that run in idle time; then the longest, so that the cores finish together.
# shellcheck disable=SC2034 # read by scripts/test
SUITES=(lint unit fuzz versions regress tap isolation)
TAP_TIME_LIMIT=${GMSKETCH_TAP_TIME_LIMIT:-600}

needs_server() {
	[[ " $* " =~ \ (regress|isolation|tap|versions)\  ]]
}

# install_test_packages SUITE...
install_test_packages() {
	local suite packages=()
	local -A needs=(
		[lint]='clang-format-22 clang-tidy-22 shellcheck libperl-critic-perl libcmocka-dev zlib1g-dev'
		[unit]='libcmocka-dev'
		[fuzz]='clang-22 libclang-rt-22-dev'
		[tap]='perl libipc-run-perl pgbouncer openssl prometheus-sql-exporter python3-psycopg'
		[versions]='perl libipc-run-perl'
		[package]='perl libipc-run-perl git unzip build-essential debhelper'
	)
	needs[tap]+=' libpostgresql-jdbc-java default-jdk-headless'
	for suite in "$@"; do
		read -r -a packages <<<"${packages[*]} ${needs[$suite]:-}"
	done
	install_build_packages "${packages[@]}"
}

# names_of DIRECTORY/PREFIX SUFFIX: what stands between them, in each file that has both.
names_of() {
	local file
	for file in "$1"*"$2"; do
		[[ ! -e $file ]] || basename "${file#"$1"}" "$2"
	done
}

list_lint() {
	echo clang_tidy clang_format shellcheck perlcritic core_is_pure folder_rules release_number \
		benchmarks_build
}

run_lint() {
	"lint_$1"
}

list_unit() {
	names_of test/unit/test_ .c
}

run_unit() {
	make --silent --directory=test/unit check BUILD="$WORK/unit" TESTS="$1"
}

list_fuzz() {
	names_of test/fuzz/fuzz_ .c
}

run_fuzz() {
	make --silent --directory=test/fuzz check BUILD="$WORK/fuzz" FUZZERS="$1"
}

# installcheck SERVER DIFFS MAKE_ARGUMENT...
installcheck() {
	rm -f "$2"
	PGHOST=$(server_directory "$1") PGPORT=5432 PGUSER=postgres \
		make_extension installcheck "${@:3}" && return
	[[ ! -e $2 ]] || head -n 70 "$2"
	return 1
}

list_regress() {
	names_of sql/ .sql
}

run_regress() {
	installcheck regress regression.diffs REGRESS="$1" ISOLATION= TAP_TESTS=
}

list_isolation() {
	names_of test/specs/ .spec
}

run_isolation() {
	installcheck isolation output_iso/regression.diffs ISOLATION="$1" REGRESS= TAP_TESTS=
}

list_tap() {
	names_of test/t/ .pl
}

# stop_tap_servers DIRECTORY: a test that was interrupted or timed out leaves its servers running.
stop_tap_servers() {
	[[ -d $1 ]] || return 0
	find "$1" -name postmaster.pid -printf '%h\n' | while read -r data; do
		stop_cluster "$data" || true
	done
}

# A server that was built without its Perl modules, as conda-forge's is, borrows Debian's.
tap_modules() {
	local directory
	for directory in "$(dirname "$("$PG_CONFIG" --pgxs)")/.." /usr/lib/postgresql/*/lib/pgxs/src; do
		if [[ -e $directory/test/perl/PostgreSQL/Test/Cluster.pm ]]; then
			echo "$directory/test/perl"
			return
		fi
	done
	die "cannot find PostgreSQL's Perl test modules; Debian has them in postgresql-server-dev-*"
}

run_tap() {
	run_tap_file "$1" "test/t/$1.pl"
}

# run_tap_file NAME FILE: a test starts at the top of the tree, which it can read; it writes under
# $TESTDIR.
run_tap_file() {
	local directory=$WORK/tap/$1 postgres_tests modules
	modules=$(tap_modules) || return
	postgres_tests=$(dirname "$("$PG_CONFIG" --pgxs)")/../test
	make_server_user_directory "$directory"
	as_server_user env TESTDIR="$directory" TESTDATADIR="$directory/tmp_check" \
		TESTLOGDIR="$directory/tmp_check/log" PG_REGRESS="$postgres_tests/regress/pg_regress" \
		PG_TEST_PORT_DIR="$(port_directory)" PATH="$PATH:/usr/sbin" LC_ALL=C \
		PERL5LIB="$modules:$SOURCE/test/lib${PERL5LIB:+:$PERL5LIB}" \
		prove --exec "timeout --foreground $TAP_TIME_LIMIT perl" "$2" && return
	stop_tap_servers "$directory"
	tail --lines=20 "$directory"/tmp_check/log/regress_log_*
	return 1
}

# Where TAP tests reserve their ports: one place for all of a user's runs, so that none clash.
port_directory() {
	echo "${TMPDIR:-/tmp}/gmsketch-ports-$(as_server_user id -u)"
}
