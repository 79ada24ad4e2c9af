# What quickstart and test share: installing packages, and building into build/prefix.

build=$top/build
prefix=$build/prefix
libexec=$top/scripts
# shellcheck source=scripts/lib/host.sh
. "$libexec/lib/host.sh"
# shellcheck source=scripts/lib/apt-kernel.sh
. "$libexec/lib/apt-kernel.sh"

build_packages='gcc libc6-dev meson ninja-build pkgconf scdoc libarchive-dev libcjson-dev
libcurl4-openssl-dev libext2fs-dev libfuse3-dev libkmod-dev libnftables-dev libnl-route-3-dev libprotobuf-c-dev
libhttp-parser-dev libseccomp-dev libssl-dev liburing-dev libxxhash-dev libzstd-dev nettle-dev protobuf-c-compiler'
run_packages="busybox-static ca-certificates $(qemu_package) slirp4netns"

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Runs a command whose output matters only if it fails.
quietly() {
	mkdir -p "$build"
	"$@" >"$build/last-step.log" 2>&1 && return
	tail -n 60 "$build/last-step.log" >&2
	return 1
}

# With the names that they provide: asking for runc would remove Docker's containerd.io, which has it.
installed_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed //p' | tr -s ', ' '\n'
}

install_packages() {
	if [ "$(distribution_family)" != debian ]; then
		echo "Only APT's packages are installed for you. If something is missing, run: $(install_command "$@")" >&2
		return
	fi
	missing='' installed=$(installed_packages)
	for package; do
		echo "$installed" | grep -qFx "$package" || missing="$missing $package"
	done
	# Set-up looks for the guest kernel in APT's lists, which a fresh machine may not have.
	if [ "$missing" ] || ! apt_kernel_packages >/dev/null; then
		echo 'Updating the package lists'
		as_root apt-get -qq update || echo 'Some lists could not be updated' >&2
	fi
	[ "$missing" ] || return 0
	echo "Installing:$missing"
	# shellcheck disable=SC2086 # a list of names
	quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
}

# configure DIRECTORY MESON-OPTION...
configure() {
	directory=$build/$1
	shift
	if [ ! -f "$directory/build.ninja" ]; then
		quietly meson setup "$directory" "$top" "$@"
	elif [ "$(cat "$directory/options" 2>/dev/null)" != "$*" ]; then
		quietly meson setup --reconfigure "$directory" "$top" "$@"
	fi
	echo "$*" >"$directory/options"
}

# build_and_install DIRECTORY MESON-OPTION...
build_and_install() {
	echo 'Building'
	configure "$@" --prefix "$prefix"
	quietly meson install -C "$build/$1"
}
