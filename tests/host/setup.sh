# Set-up, with its downloads from a server on loopback, and doctor.

serve() {
	mkdir www
	ln -s "$fixtures/kernel.deb" www/kernel.deb
	kernel_sha256=$(sha256sum <www/kernel.deb | cut -d ' ' -f 1)
	start_server serve_files.py www
	url=http://127.0.0.1:$port
	export FCVM_FIRECRACKER_URL="$url/absent.tgz"
}

# A release archive whose program only says its name, and a PATH that has no other.
serve_firecracker() {
	release=v1.16.1-$(uname -m)
	mkdir "release-$release" path
	printf '#!/bin/sh\necho Firecracker v1.16.1\n' >"release-$release/firecracker-$release"
	tar -czf www/firecracker.tgz "release-$release"
	FCVM_FIRECRACKER_SHA256=$(sha256sum <www/firecracker.tgz | cut -d ' ' -f 1)
	export FCVM_FIRECRACKER_URL="$url/moved/firecracker.tgz" FCVM_FIRECRACKER_SHA256
	unset FCVM_FIRECRACKER_BIN
	find /usr/bin/ -mindepth 1 -maxdepth 1 ! -name firecracker -exec ln -s -t path {} +
	PATH=$TEST_PREFIX/bin:$PWD/path
}

test_from_nothing_then_from_the_cache() {
	serve
	FCVM_BASE_DIR=$PWD/fresh
	exits 1 fcvm doctor
	contains "$(cat out)" 'fix: fcvm setup'
	equal "$(fcvm doctor --json | jq -r '.[] | select(.state == "error") | .name + ": " + .fix')" 'kernel: fcvm setup'

	for _ in 1 2; do
		exits 0 fcvm setup --kernel-package "$url/kernel.deb" --kernel-sha256 "$kernel_sha256"
		contains "$(cat err)" 'Ready: VMs run on qemu'
	done
	equal "$(grep -c kernel.deb requests)" 1
	exits 0 fcvm doctor
	prints hello fcvm run fcvm:busybox echo hello
}

test_run_sets_up_first_from_the_distributions_packages() { # online
	FCVM_BASE_DIR=$PWD/fresh
	export FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ https_proxy="$own_https_proxy"
	exits 0 fcvm run --setup fcvm:busybox echo hello
	equal "$(cat out)" hello
}

test_kernel_from_a_file() {
	dpkg-deb -x "$fixtures/kernel.deb" tree
	fcvm setup --kernel tree/boot/vmlinuz-* --modules tree/lib/modules/*
	cmp "$FCVM_BASE_DIR/guest/vmlinux" "$fixtures/store/guest/vmlinux"
	cmp "$FCVM_BASE_DIR/guest/initramfs" "$fixtures/store/guest/initramfs"
	equal "$(find "$FCVM_BASE_DIR/guests" -name vmlinux -printf '%h\n' | sort)" \
		"$(readlink -f "$FCVM_BASE_DIR/guest" "$FCVM_BASE_DIR"/profiles/* | sort -u)"
}

test_bad_kernel_leaves_the_old_one() {
	serve
	before=$(readlink "$FCVM_BASE_DIR/guest")
	head -c 1M www/kernel.deb >short.deb
	refused 'wrong digest' fcvm setup -q --kernel-package "$url/kernel.deb" --kernel-sha256 "$(printf '%064d' 0)"
	refused '404' fcvm setup -q --kernel-package "$url/absent.deb" --kernel-sha256 "$(printf '%064d' 0)"
	refused 'needs --kernel-sha256' fcvm setup -q --kernel-package "$url/kernel.deb"
	refused 'is not a whole Debian package' fcvm setup -q --kernel-package short.deb
	refused 'is not a Linux kernel' fcvm setup -q --kernel "$tests/run"
	refused 'no module nothing' fcvm setup -q --kernel-package www/kernel.deb --module nothing
	equal "$(readlink "$FCVM_BASE_DIR/guest")" "$before"
	test ! -e "$FCVM_BASE_DIR/setup.work"
}

# split_kernel: leaves the fixture's kernel in $image and its modules in $modules, for packages to take from.
split_kernel() {
	dpkg-deb -x "$fixtures/kernel.deb" tree
	version=$(ls tree/lib/modules)
	image=tree/boot/vmlinuz-$version modules=tree/lib/modules/$version
}

# make_package NAME COMPRESSOR [FILE PATH]...: moves each file to its path in NAME.deb.
make_package() {
	name=$1 compressor=$2
	shift 2
	install -d -m 755 "$name/DEBIAN"
	lines "Package: $name" 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: none' \
		${depends:+"Depends: $depends"} >"$name/DEBIAN/control"
	while [ $# -gt 0 ]; do
		mkdir -p "$name/${2%/*}" && mv "$1" "$name/$2"
		shift 2
	done
	dpkg-deb --root-owner-group -Z"$compressor" -z1 --build "$name" >/dev/null
	rm -r "$name"
}

make_ubuntus_packages() {
	split_kernel
	chmod 600 "$image"
	make_package linux-modules-9-generic none "$modules" "lib/modules/$version"
	depends='kmod, linux-base, linux-modules-9-generic' make_package linux-image-9-generic zstd "$image" "boot/vmlinuz-$version"
	depends=linux-image-9-generic make_package linux-image-virtual zstd
}

make_sids_packages() {
	split_kernel
	place=usr/lib/modules/$version
	make_package linux-base-9-cloud xz "$modules/modules.builtin" "$place/modules.builtin" "$modules/modules.order" "$place/modules.order"
	make_package linux-binary-9-cloud none "$image" "$place/vmlinuz"
	make_package linux-modules-9-cloud none "$modules" "$place"
	depends='dracut | initramfs-tools, linux-base-9-cloud, linux-binary-9-cloud, linux-modules-9-cloud' make_package linux-image-9-cloud xz
	depends='linux-base-cloud, linux-image-9-cloud' make_package "linux-image-cloud-$(dpkg --print-architecture)" xz
}

# From here on, APT knows the packages in this directory and no others.
serve_to_apt() {
	for package in *.deb; do
		dpkg-deb --field "$package"
		lines "Filename: ./$package" "Size: $(wc -c <"$package")" "SHA256: $(sha256sum <"$package" | cut -d ' ' -f 1)" ''
	done >Packages
	mkdir -p apt/etc/apt/apt.conf.d apt/etc/apt/preferences.d apt/var/lib/apt/lists/partial apt/var/cache/apt/archives/partial
	echo "deb [trusted=yes] copy:$PWD ./" >apt/etc/apt/sources.list
	lines "Dir \"$PWD/apt\";" 'Dir::State::status "/dev/null";' "APT::Sandbox::User \"$(id -un)\";" >apt.conf
	export APT_CONFIG="$PWD/apt.conf"
	apt-get -qq update
}

# Sets up a store from nothing, which must then have the same guest as the fixture's.
sets_up_the_same_guest() {
	FCVM_BASE_DIR=$PWD/fresh
	FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ fcvm setup -q "$@"
	cmp fresh/guest/vmlinux "$fixtures/store/guest/vmlinux"
	cmp fresh/guest/initramfs "$fixtures/store/guest/initramfs"
}

test_apt_gives_ubuntus_two_packages() {
	make_ubuntus_packages
	serve_to_apt
	sets_up_the_same_guest
}

test_apt_gives_sids_three_packages() {
	make_sids_packages
	serve_to_apt
	sets_up_the_same_guest
}

test_several_packages_from_files_and_urls() { # slow
	serve
	make_sids_packages
	mv linux-binary-9-cloud.deb binary.deb && mv linux-base-9-cloud.deb 'the base.deb' && mv linux-modules-9-cloud.deb www/modules.deb
	set -- --kernel-package binary.deb --kernel-package 'the base.deb'
	refused 'lack a kernel or its modules' fcvm setup -q "$@"
	refused 'lack a kernel or its modules' fcvm setup -q --kernel-package binary.deb --kernel-package www/modules.deb
	set -- "$@" --kernel-package "$url/modules.deb"
	for package in binary.deb 'the base.deb'; do set -- "$@" --kernel-sha256 "$(sha256sum <"$package" | cut -d ' ' -f 1)"; done
	refused 'one --kernel-sha256 for each' fcvm setup -q "$@"
	refused 'wrong digest' fcvm setup -q "$@" --kernel-sha256 "$kernel_sha256"
	refused 'binary.deb has the digest' fcvm setup -q --kernel-sha256 "$kernel_sha256" "$@"
	sets_up_the_same_guest "$@" --kernel-sha256 "sha256:$(sha256sum <www/modules.deb | cut -d ' ' -f 1)"
}

# pretend_to_be OS-RELEASE-LINE...: such a machine, with no APT and nothing in /usr/lib/modules.
pretend_to_be() {
	need_root 'mount over /etc/os-release and /usr/lib'
	mkdir -p lib/modules path
	mount -t overlay -o "lowerdir=$PWD/lib:/usr/lib" none /usr/lib
	mount -t tmpfs none /usr/lib/modules
	lines "$@" >os-release
	mount --bind os-release /etc/os-release
	find /usr/bin/ -mindepth 1 -maxdepth 1 ! -name 'apt*' ! -name 'dpkg*' -exec ln -s -t path {} +
	PATH=$TEST_PREFIX/bin:$PWD/path:/usr/sbin
}

# advises KERNEL-COMMAND QEMU-COMMAND
advises() {
	rm "$FCVM_BASE_DIR/guest/chosen"
	refused "run \`$1\`" fcvm setup -q
	mv path/qemu-system-* .
	contains "$(FCVM_QEMU_BIN='' fcvm doctor --json | jq -r '.[] | select(.name == "qemu") | .fix')" "$2"
	mv qemu-system-* path/
}

# Both keep the kernel beside its modules. Those of a newer one that has been removed may linger.
uses_the_installed_kernel() {
	mv "$modules" /usr/lib/modules/6.19.1
	mv "$image" /usr/lib/modules/6.19.1/vmlinuz
	mkdir -p /usr/lib/modules/6.19.10/extra
	sets_up_the_same_guest
}

test_fedora_is_advised_and_its_kernel_used() {
	split_kernel
	pretend_to_be ID=fedora
	advises 'dnf install kernel-core' "dnf install qemu-system-$(uname -m | cut -d _ -f 1)-core"
	uses_the_installed_kernel
}

test_derivative_of_arch_is_advised_and_its_kernel_used() {
	split_kernel
	pretend_to_be ID=manjaro ID_LIKE=arch
	advises 'pacman -S --needed linux' "pacman -S --needed qemu-system-$(uname -m | cut -d _ -f 1)"
	uses_the_installed_kernel
}

# As Ubuntu's for arm64 is: the last section of an EFI program, compressed and padded.
test_kernel_inside_an_efi_program() {
	gzip -1 <"$fixtures/store/guest/vmlinux" | python3 -c 'import struct, sys
packed = sys.stdin.buffer.read()
inner = (b"MZ\0\0zimg" + struct.pack("<2I", 4096, len(packed))).ljust(4096, b"\0") + packed
head = b"MZ".ljust(60, b"\0") + struct.pack("<I4s2xH12xH2x240x", 64, b"PE", 2, 240)
for name, size, at in (b".text", 512, 512), (b".linux", len(inner), 1024):
    head += struct.pack("<8sI8xI16x", name, size, at)
sys.stdout.buffer.write(head.ljust(1024, b"\0") + inner + bytes(512))' >wrapped
	fcvm-image kernel wrapped >unwrapped
	cmp unwrapped "$fixtures/store/guest/vmlinux"
	head -c 1M wrapped >short
	refused 'short: ' fcvm-image kernel short
}

test_killed_in_a_download_and_run_again() {
	serve
	FCVM_BASE_DIR=$PWD/fresh
	setsid fcvm setup --kernel-package "$url/stall/kernel.deb" --kernel-sha256 "$kernel_sha256" &
	eventually test -s fresh/tmp/setup/package
	kill -9 -$!
	refused 'run `fcvm setup`' fcvm run fcvm:busybox true
	fcvm setup --kernel-package "$url/kernel.deb" --kernel-sha256 "$kernel_sha256"
	cmp fresh/guest/vmlinux "$fixtures/store/guest/vmlinux"
	test ! -e fresh/tmp/setup
}

test_firecracker_is_downloaded_once() {
	serve
	serve_firecracker
	fcvm setup --firecracker
	fcvm setup --firecracker
	prints 'Firecracker v1.16.1' "$(fcvm-ctl config firecracker)"
	equal "$(grep -c '^/firecracker.tgz' requests)" 1
}

test_failed_firecracker_download_leaves_qemu_working() {
	need_x86 'the digest that it expects'
	serve
	serve_firecracker
	# The pinned digest, which this archive does not have.
	unset FCVM_FIRECRACKER_SHA256 FCVM_VMM
	exits 0 fcvm setup --firecracker
	contains "$(cat err)" 'wrong digest: expected sha256:382a02a869e4'
	contains "$(cat err)" 'Firecracker could not be downloaded, so VMs run on QEMU'
	test ! -e "$FCVM_BASE_DIR/bin/firecracker"
	prints hello fcvm run fcvm:busybox echo hello
}
