# shellcheck shell=bash
# The programs of bench/Makefile. Needs scripts/lib/common.sh.

# build_simulator NAME
build_simulator() {
	make --silent --jobs="$(nproc)" --directory="$ROOT/bench" "$1"
}

# simulate NAME ARGUMENT...
simulate() {
	"$ROOT/build/simulators/$1" "${@:2}"
}
