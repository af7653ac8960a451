# shellcheck shell=bash
# The suite `package`: each way of installing the last commit, into a new copy of PostgreSQL. The
# README that came with it must then work.

list_package() {
	echo clone debian
}

# install_clone DIRECTORY: installs the clone there into postgres/, and prints where its README is.
install_clone() {
	SOURCE=$1/clone
	quietly make_extension --jobs="$JOBS" &&
		quietly make_extension install DESTDIR="$1/postgres" &&
		echo "$SOURCE"
}

# From the archive of `make dist`, which is thereby shown to be whole.
install_debian() {
	local package
	package=postgresql-$("$PG_CONFIG" --version | grep --only-matching '[0-9]\+' | sed 1q)-gmsketch
	SOURCE=$1/clone
	quietly make_extension dist &&
		unzip -q "$SOURCE"/gmsketch-*.zip -d "$1" &&
		(cd "$1"/gmsketch-*/ && pg_buildext updatecontrol &&
			quietly dpkg-buildpackage --build=binary --no-sign --jobs="$JOBS") &&
		dpkg-deb --extract "$1/${package}_"*.deb "$1/postgres" &&
		echo "$1/postgres/usr/share/doc/$package"
}

run_package() (
	directory=$WORK/package/$1
	rm -rf "$directory"
	mkdir -p "$directory"
	WORK=$directory copy_postgres
	git clone --quiet "file://$ROOT" "$directory/clone" &&
		manual=$("install_$1" "$directory") &&
		cd "$manual" &&
		run_tap_file "package_$1" "$SOURCE/test/t/docs_monitoring.pl"
)
