# shellcheck shell=bash
# The linters, each over all of the project's code. They run in the copy of the tree, $SOURCE.

project_files() {
	find . -type f -not -path './build/*' "$@" -printf '%P\n' | sort
}

# files_in_language NAME_PATTERN INTERPRETER_PATTERN: by their names, or by their first lines.
files_in_language() {
	local file
	project_files -regextype posix-extended -regex "$1"
	project_files -not -name '*.*' | while read -r file; do
		if head -n 1 "$file" | grep --quiet --extended-regexp "^#!.*\b($2)\b"; then
			echo "$file"
		fi
	done
}

lint_clang_format() {
	project_files -name '*.[ch]' | xargs clang-format --dry-run --Werror
}

# tidy_file FILE FLAG...: skips a file that has passed with the same headers, flags and checks.
tidy_file() {
	local stamp findings
	stamp=$WORK/tidy/$({
		echo "$@"
		cat .clang-tidy "$1"
		cc -MM -MG "$@" | grep --only-matching '[^ ]*\.h\b' | xargs --no-run-if-empty cat
	} | sha256sum | cut -d' ' -f1)
	[[ ! -e $stamp ]] || return 0
	findings=$(clang-tidy --quiet "$1" -- "${@:2}" 2>&1) && touch "$stamp" && return
	grep --fixed-strings error: <<<"$findings" || echo "$findings"
	return 1
}

lint_clang_tidy() {
	mkdir -p "$WORK/tidy"
	export WORK
	export -f tidy_file
	project_files -name '*.c' |
		xargs --max-procs="$JOBS" -I{} nice bash -c 'tidy_file "$@"' tidy {} \
			-std=gnu11 -D_GNU_SOURCE -DGMSKETCH_VERSION='"0"' -Isrc -Itest -Itest/support \
			-isystem "$("$PG_CONFIG" --includedir-server)" -isystem "$("$PG_CONFIG" --includedir)"
}

lint_shellcheck() {
	files_in_language '.*\.sh' 'bash|sh' | xargs shellcheck --external-sources
}

lint_perlcritic() {
	files_in_language '.*\.p[lm]' perl | xargs --no-run-if-empty perlcritic --quiet
}

# The core includes only itself and headers that bring no server, I/O or clock. <stdio.h> is for
# snprintf, so its streams are looked for by name.
lint_core_is_pure() {
	local headers='assert|errno|float|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string|xxhash'
	local findings
	findings=$(
		grep --recursive --include='*.[ch]' --line-number '^ *# *include' src/core |
			grep --invert-match --extended-regexp "include (\"core/|<($headers)\.h>)" || true
		grep --recursive --include='*.[ch]' --line-number --word-regexp --extended-regexp \
			'FILE|stdout|stderr|(f?printf|fopen|puts)\(.*' src/core
	) || true
	echo "$findings"
	[[ -z $findings ]]
}
