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
	mkdir release-v1.16.1-x86_64 path
	printf '#!/bin/sh\necho Firecracker v1.16.1\n' >release-v1.16.1-x86_64/firecracker-v1.16.1-x86_64
	tar -czf www/firecracker.tgz release-v1.16.1-x86_64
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

test_run_sets_up_first_from_debians_own_package() { # online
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
