# Set-up's first half: the built-in image, and the kernel and initramfs that guests boot.

# Raise this when the same inputs should give another guest.
guest_recipe=5

# Debian 12 has its 6.12 kernels under the first name; later releases have them under the second.
kernel_metapackages="linux-image-6.12-cloud-$(debian_architecture) linux-image-cloud-$(debian_architecture)"

make_builtin_image() {
	busybox=$(find_busybox) ||
		die "no static busybox; run \`${sudo}apt-get install busybox-static\`, or set FCVM_BUSYBOX"
	root=$work/root
	(
		umask 022
		mkdir -p "$root"
		cd "$root" || exit
		mkdir -p bin etc home root tmp usr var/log var/www
		chmod 1777 tmp
		chmod 700 root
		ln -s bin sbin
		ln -s ../bin usr/bin
		ln -s ../bin usr/sbin
		printf '%s\n' root:x:0:0:root:/root:/bin/sh nobody:x:65534:65534:nobody:/home:/bin/false >etc/passwd
		printf '%s\n' root:x:0: tty:x:5: nogroup:x:65534: >etc/group
	)
	install -m 755 "$busybox" "$root/bin/busybox"
	"$root/bin/busybox" --install "$root/bin"
	tar -c -f "$work/root.tar" -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner .
	"$bin/fcvm-image" import --name fcvm:busybox --cmd sh -- "$work/root.tar" >/dev/null
	say 'Built-in image: fcvm:busybox'
}

# Sets $apt_package and $kernel_sha256 to the newest cloud kernel that APT knows.
find_apt_kernel() {
	command -v apt-cache >/dev/null || return
	for metapackage in $kernel_metapackages; do
		apt_package=$(LC_ALL=C apt-cache depends "$metapackage" 2>/dev/null |
			sed -n 's/^ *Depends: \(linux-image-[0-9].*\)/\1/p' | head -n 1)
		[ "$apt_package" ] || continue
		kernel_sha256=$(apt-cache show --no-all-versions "$apt_package" | sed -n 's/^SHA256: //p')
		[ "$kernel_sha256" ] && return
	done
	return 1
}

# Sets $kernel and $modules to the newest kernel beneath the root $1.
find_installed_kernel() {
	for version in $(find "$1/lib/modules/" "$1/usr/lib/modules/" -mindepth 1 -maxdepth 1 \
		-printf '%f\n' 2>/dev/null | sort -ruV); do
		modules=$1/lib/modules/$version
		[ -d "$modules" ] || modules=$1/usr/lib/modules/$version
		for kernel in "$1/boot/vmlinuz-$version" "$modules/vmlinuz"; do
			[ -r "$kernel" ] && return
		done
	done
	kernel='' modules=''
	return 1
}

# Sets $kernel_sha256, and leaves one of $kernel, $kernel_package and $apt_package set.
choose_kernel() {
	apt_package=
	case $kernel_package in
	http://* | https://*)
		[ "$kernel_sha256" ] || die '--kernel-package with a URL needs --kernel-sha256'
		return
		;;
	?*)
		[ -f "$kernel_package" ] || die "--kernel-package: there is no file $kernel_package"
		actual=$(sha256_of <"$kernel_package")
		[ "${kernel_sha256:-$actual}" = "$actual" ] || die "$kernel_package has the digest $actual, not $kernel_sha256"
		kernel_sha256=$actual
		return
		;;
	esac
	if [ ! "$kernel" ] && find_apt_kernel; then return; fi
	[ "$kernel" ] || find_installed_kernel '' ||
		die "no kernel for guests was found; run \`${sudo}apt-get update\`, or give --kernel-package or --kernel"
	[ -f "$kernel" ] || die "--kernel: there is no file $kernel"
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

unpack_kernel_package() {
	if [ "$apt_package" ]; then
		say "Downloading $apt_package (about 35 MB)"
		download_package "$apt_package" 'give --kernel-package'
	elif [ -f "$kernel_package" ]; then
		cp -- "$kernel_package" "$work/package"
	else
		say "Downloading $kernel_package"
		"$bin/fcvm-image" download --sha256 "$kernel_sha256" -- "$kernel_package" >"$work/package"
	fi
	say 'Unpacking the kernel'
	"$busybox" dpkg-deb -x "$work/package" "$work/kernel" 2>/dev/null && find_installed_kernel "$work/kernel" && return
	die "${kernel_package:-$apt_package} is not a whole Debian package with a kernel in it"
}

# Makes guests/$key with the passed options, unless it is there.
make_guest() {
	choose_kernel
	key=$(eval "printf '%s\\n' \"\$guest_recipe \$kernel_sha256\" $passed" | cat - "$busybox" | sha256_of)
	if [ ! -f "$store/guests/$key/vmlinux" ] || [ ! -f "$store/guests/$key/initramfs" ] ||
		[ ! -s "$store/guests/$key/guest.json" ]; then
		rm -rf "$store/guests/$key"
		[ "$kernel" ] || unpack_kernel_package
		pass --kernel "$kernel" --tools "$root/bin" ${modules:+--modules "$modules"}
		eval "\"\$bin/fcvm-image\" guest $passed -- \"\$key\""
	fi
}

# link_guest NAME [WAY-UP]: makes NAME in the store lead to guests/$key.
link_guest() {
	ln -s "${2-}guests/$key" "$work/guest"
	mv -T "$work/guest" "$store/$1"
	# Snapshots hold their kernel in their memory, so nothing needs the old ones.
	in_use=$(readlink "$store/guest" "$store"/profiles/* || :)
	for guest in "$store"/guests/*; do
		case $in_use in
		*"guests/${guest##*/}"*) ;;
		*) rm -rf "$guest" ;;
		esac
	done
}

make_default_guest() {
	is_chosen=$kernel$kernel_package$passed
	# A kernel that the user chose stays until they choose again.
	if [ ! "$is_chosen" ] && [ -e "$store/guest/chosen" ]; then
		say "Guest kernel: keeping the one that was chosen; remove $store/guest for the default"
		return
	fi
	make_guest
	rm -f "$store/guests/$key/chosen"
	[ ! "$is_chosen" ] || : >"$store/guests/$key/chosen"
	link_guest guest
	say "Guest kernel: $store/guest/vmlinux"
}
