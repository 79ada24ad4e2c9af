# An emulated VM with a /dev/kvm that works, for real Firecracker where this machine has none.
# It is itself an fcvm VM: QEMU emulates AMD's virtualization, and the guest loads kvm-amd.

outer_packages=btrfs-progs,busybox-static,e2fsprogs,jq,libarchive13,libcjson1,libcurl4,mount
outer_packages=$outer_packages,procps,python3,qemu-system-x86,xfsprogs

outer_fcvm() {
	FCVM_BASE_DIR=$fixtures/outer-store FCVM_VMM=qemu "$prefix/bin/fcvm" "$@"
}

# in_outer_vm FIRECRACKER COMMAND...: runs COMMAND with the installation, the tests and the fixtures
# under /outer, and that Firecracker on PATH.
in_outer_vm() {
	debian_root outer "$outer_packages"
	outer_fcvm setup --quiet --kernel-package "$fixtures/shipped/kernel.deb" \
		--module kvm_amd --module tun --module loop --module btrfs --module xfs
	if [ ! -f "$fixtures/outer.id" ] || ! outer_fcvm images --json | grep -q "$(cut -d : -f 2 "$fixtures/outer.id")"; then
		outer_fcvm import "$fixtures/outer.root.tar" outer >"$fixtures/outer.id"
	fi

	payload=$(mktemp -d)
	ln -s "$prefix" "$payload/prefix"
	ln -s "$tests" "$payload/tests"
	ln -s "$fixtures/shipped" "$payload/fixtures"
	ln -s "$1" "$payload/firecracker"
	shift
	outer_status=0 cpus=$(($(nproc) > 1 ? 2 : 1))
	tar -c -h -C "$payload" . | outer_fcvm run -i --privileged --cpus "$cpus" --mem 8192 \
		-e PATH=/outer:/usr/sbin:/usr/bin:/sbin:/bin -e TEST_PREFIX=/outer/prefix \
		-e TEST_FIXTURES=/outer/fixtures -e TEST_JOBS="$cpus" -w /outer outer \
		sh -c 'mount -t tmpfs -o size=75% tmp /tmp && tar -x && "$@" </dev/null' sh "$@" || outer_status=$?
	rm -r "$payload"
	return "$outer_status"
}
