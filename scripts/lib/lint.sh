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
	project_files -name '*.[ch]' | xargs clang-format-22 --dry-run --Werror
}

# tidy_file FILE FLAG...: skips a file that has passed with the same headers, flags, checks and
# clang-tidy, in any checkout. Its analyzer takes seconds for each file.
tidy_file() {
	local stamp findings
	stamp=$TIDY_STAMPS/$({
		echo "$TIDY_BUILD" "$@"
		cat .clang-tidy "$1"
		cc -M -MG "$@" | grep --only-matching '[^ ]*\.h\b' | xargs --no-run-if-empty cat
	} | sha256sum | cut -d' ' -f1)
	[[ ! -e $stamp ]] || return 0
	findings=$(clang-tidy-22 --quiet "$1" -- "${@:2}" 2>&1) && touch "$stamp" && return
	grep --fixed-strings error: <<<"$findings" || echo "$findings"
	return 1
}

lint_clang_tidy() {
	TIDY_BUILD=$(sha256sum <"$(command -v clang-tidy-22)")
	TIDY_STAMPS=${XDG_CACHE_HOME:-$HOME/.cache}/gmsketch/tidy
	mkdir -p "$TIDY_STAMPS"
	export TIDY_BUILD TIDY_STAMPS
	export -f tidy_file
	project_files -name '*.c' |
		xargs --max-procs="$JOBS" -I{} nice bash -c 'tidy_file "$@"' tidy {} \
			-std=gnu23 -D_GNU_SOURCE -DGMSKETCH_VERSION='"0"' -Isrc -Itest -Itest/support \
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
	local headers='assert|errno|float|inttypes|limits|math|std(arg|ckdint|def|int|io|lib)|string|xxhash'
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

# allowed_folders: from the table in docs/internals.md, a line for each folder of src: its name, and
# those of the folders that it may use.
allowed_folders() {
	awk -F '|' '$2 ~ /^ `src\/[a-z_]+` $/ {
		folder = substr($2, 7, length($2) - 8)
		allowed = folder
		for (i = 0; i < count; i++)
			if ($4 ~ "the above|[^a-z_]" above[i] "[^a-z_]")
				allowed = allowed " " above[i]
		print allowed
		above[count++] = folder
	}' docs/internals.md
}

lint_folder_rules() {
	local path allowed forbidden status=0
	for path in src/*/; do
		if ! allowed=$(allowed_folders | grep --extended-regexp "^$(basename "$path")( |$)"); then
			echo "$path has no row in the table of folders in docs/internals.md"
			status=1
			continue
		fi
		# Whole paths, since some of the folders share their names with PostgreSQL's.
		forbidden=$(cd src && project_files -path './*/*' | grep -vE "^(${allowed// /|})/") || true
		if grep --recursive --include='*.[ch]' --line-number '^ *# *include' "$path" |
			grep --fixed-strings --word-regexp --regexp=.. --regexp="${forbidden:-..}"; then
			echo "docs/internals.md lets $path use only: $allowed"
			status=1
		fi
	done
	return "$status"
}

# Every file that names the release names the one in gmsketch.control.
lint_release_number() {
	local release
	release=$(release_number)
	diff <(printf "%s $release\n" META.json META.json debian/changelog CHANGELOG.md) <(
		perl -MJSON::PP -0777 -ne '$meta = decode_json($_);
			print "$ARGV $_->{version}\n" for $meta, $meta->{provides}{gmsketch}' META.json
		sed -n '1s/.*(\(.*\)).*/debian\/changelog \1/p' debian/changelog
		sed -n '/^## /{s/^## /CHANGELOG.md /p;q}' CHANGELOG.md
	)
}

lint_benchmarks_build() {
	make --silent --directory=bench BUILD="$WORK/simulators" CFLAGS=-O0
}
