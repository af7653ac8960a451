# shellcheck shell=bash
# Installs missing Debian packages without creating, starting or restarting any server.

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# with_system_file PATH CONTENT COMMAND...: the file exists for the command's duration, unless the
# administrator has one of that name already.
with_system_file() (
	path=$1
	if [[ ! -e $path ]]; then
		trap 'as_root rm -f "$path"' EXIT
		printf '%s\n' "$2" | as_root install -D --mode=755 /dev/stdin "$path"
	fi
	"${@:3}"
)

# Debian's packages would otherwise create the cluster "main" and start their services.
apt_install() {
	with_system_file /usr/sbin/policy-rc.d $'#!/bin/sh\nexit 101' \
		with_system_file /etc/postgresql-common/createcluster.d/gmsketch.conf \
		'create_main_cluster = false' \
		as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install --yes --no-install-recommends --no-upgrade "$@"
}

# install_packages PACKAGE...: elsewhere than on Debian, the user provides them.
install_packages() {
	local package missing=()
	command -v dpkg-query >/dev/null || return 0
	for package in "$@"; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || command -v sudo >/dev/null || die "please install ${missing[*]}"
	say "Installing ${missing[*]}"
	quietly as_root apt-get update || say "Trying with the package lists as they are"
	quietly apt_install "${missing[@]}" || die "could not install ${missing[*]}"
}

# The newest server that is installed, or else Debian 12's.
debian_postgres_version() {
	local server version=15
	for server in /usr/lib/postgresql/[1-9][0-9]/bin/postgres; do
		[[ ! -x $server ]] || version=$(cut -d/ -f5 <<<"$server")
	done
	echo $((version > 15 ? version : 15))
}

# install_build_packages [PACKAGE...]: all that building and running the extension needs, and the
# given packages too. Sets PG_CONFIG unless the user has.
# shellcheck disable=SC2120 # the arguments are optional
install_build_packages() {
	local version packages=(binutils make libc6-dev libxxhash-dev rsync "$@")
	version=$(gcc -dumpversion 2>/dev/null) || version=0
	((${version%%.*} >= 16)) || die "gmsketch needs GCC 16 or later, as gcc on the PATH"
	if [[ -z ${PG_CONFIG:-} ]]; then
		version=$(debian_postgres_version)
		packages+=("postgresql-$version" "postgresql-server-dev-$version" libpq-dev)
		PG_CONFIG=/usr/lib/postgresql/$version/bin/pg_config
	fi
	install_packages "${packages[@]}"
	PG_CONFIG=$(find_pg_config "$PG_CONFIG")
}

# find_pg_config PATH_OR_NAME: prints its absolute path.
find_pg_config() {
	local path=$1
	[[ -f $path ]] || path=$(command -v "$1") || die "cannot find $1; give the path of a pg_config"
	realpath --no-symlinks "$path"
}
