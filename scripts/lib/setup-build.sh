# Building Linux, from the $config_ variables and the files in $work/config.

kernel_mirror=${FCVM_KERNEL_MIRROR:-https://cdn.kernel.org/pub/linux/kernel}

# need_programs PACKAGES PROGRAM...
need_programs() {
	packages=$1
	shift
	for program; do
		command -v "$program" >/dev/null || die "$program is missing; run \`$(install_command "$packages")\`"
	done
}

# Sets $tarball. Debian has a series such as 6.12 under that name, with its fixes.
find_kernel_source() {
	package=linux-source-$config_kernel_version tarball=${config_kernel_source:-/usr/src/linux-source-$config_kernel_version.tar.xz}
	[ ! -f "$tarball" ] || return 0
	if [ ! "$config_kernel_source" ] && apt-cache show "$package" 2>/dev/null | grep -q '^SHA256:'; then
		say "Downloading $package"
		download_package "$package"
		dpkg-deb -x "$work/package" "$work/source-package"
		tarball=$work/source-package$tarball
		return
	fi
	url=${config_kernel_source:-$kernel_mirror/v${config_kernel_version%%.*}.x/linux-$config_kernel_version.tar.xz}
	say "Downloading $url"
	tarball=$work/source.tar
	"$bin/fcvm-image" download -- "$url" >"$tarball"
}

# in_source WHAT COMMAND...: its output is kept only if it fails.
in_source() {
	what=$1
	shift
	(cd "$work/linux" && umask 022 && "$@") </dev/null >"$work/build.log" 2>&1 7<&- 9>&- && return
	mv -f "$work/build.log" "$store/build.log"
	die "could not $what: $(grep -m 1 -iE 'error|fail|not found|\*\*\*' "$store/build.log" || tail -n 1 "$store/build.log"); see $store/build.log"
}

unpack_kernel_source() {
	need_programs 'build-essential bc bison flex libelf-dev libssl-dev' make cc bc bison flex patch
	find_kernel_source
	say 'Unpacking the source'
	mkdir "$work/linux"
	in_source "unpack $tarball" tar -x --strip-components=1 --no-same-owner -f "$tarball"
	for patch in "$work"/config/patches/*; do
		[ ! -f "$patch" ] || in_source "apply ${patch##*/}" patch --batch --forward -p1 -i "$patch"
	done
}

# Kconfig drops a setting in silence if it does not know it, or if what it depends on is off.
warn_of_lost_settings() {
	lost=$(grep '^CONFIG_.*=[^n]' "$work/config/kernel.conf" | grep -Fxv -f "$work/linux/.config" | cut -d = -f 1 | tr '\n' ' ')
	[ ! "$lost" ] || warn "warning: these settings of the kernel did not take: ${lost% }"
}

# configure_kernel [BASE]: with no base, all that kernel_config does not turn on is off.
configure_kernel() {
	if [ "${1-}" ]; then
		cat -- "$1" "$work/config/kernel.conf" >"$work/linux/.config"
		in_source 'configure the kernel' make olddefconfig
	else
		in_source 'configure the kernel' make allnoconfig KCONFIG_ALLCONFIG=../config/kernel.conf
	fi
	warn_of_lost_settings
}

# build_guest_kernel FILE
build_guest_kernel() {
	unpack_kernel_source
	[ ! "$config_base_config_url" ] || "$bin/fcvm-image" download -- "$config_base_config_url" >"$work/base.conf"
	configure_kernel "${config_base_config_url:+$work/base.conf}"
	case $(debian_architecture) in
	arm64) target=Image built=arch/arm64/boot/Image ;;
	*) target=vmlinux built=vmlinux ;;
	esac
	say "Building Linux $config_kernel_version, which takes minutes"
	in_source 'build the kernel' make -j "$(nproc)" KBUILD_BUILD_USER=fcvm KBUILD_BUILD_HOST=fcvm "$target"
	mv "$work/linux/$built" "$1"
	rm -rf "$work/linux"
}
