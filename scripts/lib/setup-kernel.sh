# Finding the distribution's kernel and its modules: in packages, or installed.

# Without the list of built-in drivers, or without the others, guests would not find their disks.
has_whole_modules() { [ -f "$1/modules.builtin" ] && { [ -d "$1/kernel" ] || [ ! -s "$1/modules.order" ]; }; }

# Sets $kernel and $modules to the newest kernel beneath the root $1.
find_installed_kernel() {
	for version in $(find "$1/lib/modules/" "$1/usr/lib/modules/" -mindepth 1 -maxdepth 1 \
		-printf '%f\n' 2>/dev/null | sort -ruV); do
		modules=$1/lib/modules/$version
		[ -d "$modules" ] || modules=$1/usr/lib/modules/$version
		has_whole_modules "$modules" || continue
		for kernel in "$1/boot/vmlinuz-$version" "$modules/vmlinuz"; do
			[ -r "$kernel" ] && return
		done
	done
	kernel='' modules=''
	return 1
}

is_url() {
	case $1 in
	http://* | https://*) ;;
	*) return 1 ;;
	esac
}

# check_kernel_packages PACKAGE...: sets $digests to theirs, and checks the ones that are files.
check_kernel_packages() {
	[ ! "$kernel_digests" ] || [ "$(echo "$kernel_digests" | wc -w)" = $# ] ||
		die 'give one --kernel-sha256 for each --kernel-package, in the same order'
	digests='' rest=$kernel_digests
	for package; do
		digest=${rest%% *} rest=${rest#* }
		if is_url "$package"; then
			[ "$digest" ] || die '--kernel-package with a URL needs --kernel-sha256'
		else
			[ -f "$package" ] || die "--kernel-package: there is no file $package"
			[ -r "$package" ] || die "--kernel-package: this user may not read $package"
			actual=$(sha256_of <"$package")
			[ "${digest:-$actual}" = "$actual" ] || die "$package has the digest $actual, not $digest"
			digest=$actual
		fi
		digests="$digests$digest "
	done
}

how_to_get_a_kernel() {
	if [ "$(distribution_family)" = debian ]; then echo "${sudo}apt-get update"; else install_command linux-image-generic; fi
}

# Sets $kernel_sha256, which stands for the kernel and its modules. Unless there are
# $kernel_packages, also sets $kernel or $apt_packages.
choose_kernel() {
	apt_packages=
	if [ "$kernel_packages" ]; then
		eval "check_kernel_packages $kernel_packages"
		kernel_sha256=${digests% }
		return
	fi
	if [ ! "$kernel" ] && apt_packages=$(apt_kernel_packages); then
		# shellcheck disable=SC2086 # a list of names
		kernel_sha256=$(apt_field SHA256 $apt_packages)
		return
	fi
	[ "$kernel" ] || find_installed_kernel '' ||
		die "no kernel for guests was found; run \`$(how_to_get_a_kernel)\`, or give --kernel-package or --kernel"
	[ -f "$kernel" ] || die "--kernel: there is no file $kernel"
	[ -r "$kernel" ] || die "--kernel: this user may not read $kernel"
	[ ! "$modules" ] || [ -d "$modules" ] || die "--modules: there is no directory $modules"
	kernel_sha256=$({
		cat -- "$kernel"
		[ ! "$modules" ] || (cd -- "$modules" && find . -name '*.ko*' -type f | LC_ALL=C sort | xargs -r cat)
	} | sha256_of)
}

# download_package NAME [ALTERNATIVE]: leaves it as $work/package.
download_package() {
	(cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" >&2) ||
		die "could not download $1; run \`${sudo}apt-get update\`${2:+, or $2}"
	mv "$work"/*.deb "$work/package"
}

# Adds $work/package, which the user knows as $1, to $work/kernel.
unpack_package() {
	if command -v dpkg-deb >/dev/null; then
		dpkg-deb -x "$work/package" "$work/kernel" 2>/dev/null || die "$1 is not a whole Debian package"
	else
		# Not every busybox has this applet, and none reads Ubuntu's zstd.
		"$busybox" dpkg-deb -x "$work/package" "$work/kernel" 2>/dev/null ||
			die "busybox could not unpack $1; run \`$(install_command dpkg)\`"
	fi
}

unpack_kernel_packages() {
	for package in $apt_packages; do
		say "Downloading $package ($(($(apt_field Size "$package") / 1000000 + 1)) MB)"
		download_package "$package" 'give --kernel-package'
		unpack_package "$package"
	done
	eval "set -- $kernel_packages"
	rest=${digests-}
	for package; do
		digest=${rest%% *} rest=${rest#* }
		if is_url "$package"; then
			say "Downloading $package"
			"$bin/fcvm-image" download --sha256 "$digest" -- "$package" >"$work/package"
		else
			cat -- "$package" >"$work/package"
		fi
		unpack_package "$package"
	done
	find_installed_kernel "$work/kernel" ||
		die 'the packages lack a kernel or its modules; give --kernel-package for each of linux-image, linux-modules, linux-binary and linux-base that this version has'
}
