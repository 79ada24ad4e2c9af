# Root file systems of Debian's and Ubuntu's releases, from mmdebstrap.

# Testing and sid call themselves the same. What is built on either runs on sid.
own_suite() (
	# shellcheck source=/dev/null
	. /etc/os-release
	case $PRETTY_NAME in
	*/sid) echo sid ;;
	*) echo "${UBUNTU_CODENAME:-$VERSION_CODENAME}" ;;
	esac
)

# unpack_from_apt PACKAGE DIRECTORY
unpack_from_apt() {
	(cd "$build" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1") &&
		dpkg-deb -x "$build/$1"_*.deb "$2" && rm "$build/$1"_*.deb
}

# Prints the path of Ubuntu's keyring. Debian 12 has no package of it, so Debian 13's is taken.
ubuntu_keyring() {
	keyring=/usr/share/keyrings/ubuntu-archive-keyring.gpg
	if [ ! -f "$keyring" ]; then
		[ -s "$build/${keyring##*/}" ] ||
			bootstrap trixie - --quiet --variant=extract --format=tar --include=ubuntu-keyring |
			tar -x -O ".$keyring" >"$build/${keyring##*/}" || return
		keyring=$build/${keyring##*/}
	fi
	echo "$keyring"
}

# bootstrap SUITE TARGET MMDEBSTRAP-OPTION...
bootstrap() (
	suite=$1 target=$2
	shift 2
	case $suite in
	bookworm | trixie | forky | sid)
		install_packages debian-archive-keyring >&2 || exit
		set -- "$@" --keyring=/usr/share/keyrings/debian-archive-keyring.gpg "$suite" "$target"
		;;
	*)
		# An mmdebstrap that is older than the release would look for it among Debian's.
		mirror=http://archive.ubuntu.com/ubuntu
		[ "$(uname -m)" = x86_64 ] || mirror=http://ports.ubuntu.com/ubuntu-ports
		keyring=$(ubuntu_keyring) || exit
		set -- "$@" --keyring="$keyring" "$suite" "$target" "deb $mirror $suite main universe" "deb $mirror $suite-updates main universe"
		;;
	esac
	# The new root's APT reaches the archive on the same terms as this machine's.
	settings=$(apt-config dump Acquire::http::Proxy Acquire::Check-Valid-Until Acquire::Check-Date | tr '\n' ' ')
	as_root unshare --mount mmdebstrap --dpkgopt=force-unsafe-io ${settings:+--aptopt="$settings"} "$@"
)

# make_root SUITE PACKAGE...: fills $root with the essential packages, these, and their Depends.
make_root() {
	suite=$1
	shift
	for package; do
		set -- "$@" --include="$package"
		shift
	done
	bootstrap "$suite" "$root" --variant=essential "$@" \
		--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
		--customize-hook='echo "user:x:1000:1000::/home/user:/bin/sh" >>"$1/etc/passwd"' \
		--customize-hook='echo "user:*:::::::" >>"$1/etc/shadow"' \
		--customize-hook='install -d -o 1000 -g 1000 "$1/home/user"'
}

# in_root USER COMMAND...: runs it in $root's /tmp.
in_root() { as_root "$tests/packages/enter-root" "$root" "$@"; }
