# Set-up's first half: the built-in image, and the kernel and initramfs that guests boot.

# Raise this when the same inputs should give another guest.
guest_recipe=6

# shellcheck source=scripts/lib/apt-kernel.sh
. "$libexec/lib/apt-kernel.sh"
# shellcheck source=scripts/lib/setup-kernel.sh
. "$libexec/lib/setup-kernel.sh"

make_builtin_image() {
	busybox=$(find_busybox) ||
		die "no static busybox; run \`$(install_command busybox-static)\`, or set FCVM_BUSYBOX"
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

# Makes guests/$key with the passed options, unless it is there, and sets $new_guest to that.
make_guest() {
	choose_kernel
	key=$(eval "printf '%s\\n' \"\$guest_recipe \$kernel_sha256\" $passed" | cat - "$busybox" | sha256_of)
	new_guest=$store/guests/$key
	if [ ! -f "$new_guest/vmlinux" ] || [ ! -f "$new_guest/initramfs" ] || [ ! -s "$new_guest/guest.json" ]; then
		rm -rf "$new_guest"
		[ "$kernel" ] || unpack_kernel_packages
		pass --kernel "$kernel" --tools "$root/bin" ${modules:+--modules "$modules"}
		eval "\"\$bin/fcvm-image\" guest $passed -- \"\$key\""
	fi
}

# Snapshots hold their kernel in their memory, so nothing needs a guest that no link leads to.
drop_unlinked_guests() {
	in_use=$(readlink "$store/guest" "$store"/profiles/* || :)
	for guest in "$store"/guests/*; do
		case $in_use in
		*"guests/${guest##*/}"*) ;;
		*) rm -rf "$guest" ;;
		esac
	done
}

# Makes $new_guest the default, or the profile's. Until then, the earlier one is in use.
publish_guest() {
	[ "$new_guest" != "$store/guest" ] || return 0
	if [ "$profile" ]; then
		mkdir -p "$store/profiles"
		ln -s "../guests/$key" "$work/guest"
		mv -T "$work/guest" "$store/profiles/$profile"
	else
		if [ "$is_chosen" ]; then : >"$new_guest/chosen"; else rm -f "$new_guest/chosen"; fi
		ln -s "guests/$key" "$work/guest"
		mv -T "$work/guest" "$store/guest"
	fi
}

make_default_guest() {
	is_chosen=$kernel$kernel_packages$passed
	# A kernel that the user chose stays until they choose again.
	if [ ! "$is_chosen" ] && [ -e "$store/guest/chosen" ]; then
		say "Guest kernel: keeping the one that was chosen; remove $store/guest for the default"
		new_guest=$store/guest
		return
	fi
	make_guest
	say "Guest kernel: $store/guest/vmlinux"
}
