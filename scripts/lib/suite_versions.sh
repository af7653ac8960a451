# shellcheck shell=bash
# The suite `versions`: the quick tests on a newer PostgreSQL, and those in test/versions, which use
# the two together. They run in turn, since they share the newer one's build.

NEWER_PG_CONFIG=${GMSKETCH_NEWER_PG_CONFIG:-}

list_versions() {
	[[ -n $NEWER_PG_CONFIG ]] || return 0
	echo build regress isolation newer_features
	names_of test/versions/ .pl
}

# test_newer ARGUMENT...: scripts/test, on the newer PostgreSQL.
test_newer() {
	GMSKETCH_BUILD_DIR=$WORK/newer "$ROOT/scripts/test" "$NEWER_PG_CONFIG" "$@"
}

build_newer() (
	mkdir -p "$WORK/newer"
	touch "$WORK/newer/.gmsketch"
	"$NEWER_PG_CONFIG" --version
	WORK=$WORK/newer PG_CONFIG=$NEWER_PG_CONFIG build_extension COPT=-Werror
)

run_versions() {
	case $1 in
	build) build_newer ;;
	regress | isolation) test_newer "$1" ;;
	newer_features) test_newer tap "$1" ;;
	*)
		build_newer &&
			GMSKETCH_NEWER_INSTALL=$WORK/newer/postgres$(dirname "$("$NEWER_PG_CONFIG" --bindir)") \
				run_tap_file "versions_$1" "test/versions/$1.pl"
		;;
	esac
}
