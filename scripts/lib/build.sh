# shellcheck shell=bash
# Builds a copy of the tree and installs it into a copy of PostgreSQL, both under $WORK. Neither the
# checkout nor the system's PostgreSQL is written to. Needs WORK and PG_CONFIG.

# Sets SOURCE. Only files whose contents changed get a new time, so make rebuilds just those.
copy_source() {
	SOURCE=$WORK/source
	rsync --recursive --links --perms --chmod=a+rX --checksum --delete \
		--exclude=/.git --exclude-from="$ROOT/.gitignore" "$ROOT/" "$SOURCE/"
}

# repoint_server SERVER DIRECTORY...: makes it look for those directories in the copy. conda-forge's
# has fixed paths, with room after each for its installer to write a longer one; so do the same.
repoint_server() {
	local directory
	for directory in "${@:2}"; do
		OLD=$directory NEW=$WORK/postgres$directory perl -0777 -i -pe '
			my $room = "\0" x (length($ENV{NEW}) - length($ENV{OLD}) + 1);
			s/\Q$ENV{OLD}$room\E/$ENV{NEW}\0/g or exit 1' "$1" ||
			die "a copy of this PostgreSQL would go on using $directory"
	done
}

# PostgreSQL finds its files relative to its programs, so a copy that keeps the layout just works.
copy_postgres() {
	local directories
	mapfile -t directories < <("$PG_CONFIG" --bindir --pkglibdir --sharedir)
	[[ -x ${directories[0]}/postgres ]] || die "there is no server in ${directories[0]}"
	rsync --recursive --relative --links --copy-unsafe-links --times --perms --chmod=a+rX \
		--exclude=bitcode --exclude=man --exclude='gmsketch*' "${directories[@]}" "$WORK/postgres/"
	PATH=$WORK/postgres${directories[0]}:$PATH
	[[ $(pg_config --sharedir) != "${directories[2]}" ]] ||
		repoint_server "$WORK/postgres${directories[0]}/postgres" "${directories[@]:1}"
}

# make_extension ARGUMENT...
make_extension() {
	make --silent --directory="$SOURCE" PG_CONFIG="$PG_CONFIG" "$@"
}

# build_extension [MAKE_ARGUMENT...]: puts the private PostgreSQL's programs first on the PATH.
# shellcheck disable=SC2120 # the arguments are optional
build_extension() {
	local settings
	copy_source
	copy_postgres
	settings=$("$PG_CONFIG" && echo "$@")
	if [[ ! -e $WORK/settings || $(<"$WORK/settings") != "$settings" ]]; then
		quietly make_extension clean
		echo "$settings" >"$WORK/settings"
	fi
	quietly make_extension --jobs="${GMSKETCH_JOBS:-$(nproc)}" --keep-going "$@" &&
		quietly make_extension install DESTDIR="$WORK/postgres" "$@"
}
