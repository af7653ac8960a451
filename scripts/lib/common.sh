# shellcheck shell=bash
# What every script needs: the project's root, messages, and a work directory that is cleaned up.
# Source this first, then any of the files beside it.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT
exit_actions=()

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# at_exit COMMAND...: runs the command when the script ends, however it ends; the latest first.
at_exit() {
	exit_actions=("$(printf '%q ' "$@")" "${exit_actions[@]}")
}

run_exit_actions() {
	local action
	trap '' INT TERM HUP PIPE
	for action in "${exit_actions[@]}"; do
		eval "$action" || true
	done
}

trap run_exit_actions EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	say "$output"
	return 1
}

# Sets WORK to $GMSKETCH_BUILD_DIR, which is kept for the next run, or to a temporary directory.
open_work_directory() {
	umask 022
	if [[ -n ${GMSKETCH_BUILD_DIR:-} ]]; then
		mkdir -p "$GMSKETCH_BUILD_DIR"
		WORK=$(cd "$GMSKETCH_BUILD_DIR" && pwd)
		[[ $WORK/ != "$ROOT"/* ]] || die "GMSKETCH_BUILD_DIR must be outside $ROOT"
		[[ -e $WORK/.gmsketch || -z $(ls -A "$WORK") ]] ||
			die "$WORK holds other files; name an empty or new directory in GMSKETCH_BUILD_DIR"
	else
		WORK=$(mktemp -d -t gmsketch.XXXXXX)
		at_exit rm -rf "$WORK"
		chmod 755 "$WORK"
	fi
	claim_work_directory
}

# The marker holds a process id, since servers would inherit a lock and might outlive the script.
claim_work_directory() {
	local marker=$WORK/.gmsketch
	if [[ -s $marker ]] && kill -0 "$(<"$marker")" 2>/dev/null; then
		die "process $(<"$marker") is using $WORK; name another directory in GMSKETCH_BUILD_DIR"
	fi
	echo $$ >"$marker"
	at_exit truncate --size=0 "$marker"
}

release_number() {
	sed -n "s/^default_version = '\(.*\)'/\1/p" "$ROOT/gmsketch.control"
}
