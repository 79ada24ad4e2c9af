# An emulated VM with a /dev/kvm that works, for real Firecracker where this machine has none.
# It is itself an fcvm VM, of the kernel profile `nested`: QEMU emulates AMD's virtualization.

# The names hold in every release: libraries that were renamed provide the old ones, and fuse3 brings its own.
outer_packages=btrfs-progs,busybox-static,e2fsprogs,jq,libarchive13,libcjson1,libcurl4,libkmod2,mount
outer_packages=$outer_packages,procps,python3,$(qemu_package),xfsprogs
outer_packages=$outer_packages,curl,dnsmasq-base,iperf3,iproute2,libnl-route-3-200,nftables,slirp4netns,socat
outer_packages=$outer_packages,libcap2-bin,make,patch,fuse3,libprotobuf-c1,libseccomp2,liburing2,strace,systemd,util-linux-extra
outer_packages=$outer_packages,catatonit,podman,runc,ca-certificates,git,libhttp-parser2.9,openssl,skopeo

outer_fcvm() {
	FCVM_BASE_DIR=$fixtures/outer-store FCVM_VMM=qemu "$prefix/bin/fcvm" "$@"
}

prepare_outer_store() {
	debian_root outer "$outer_packages"
	set_up_store "$fixtures/outer-store" --kernel-profile nested --kernel-package "$fixtures/shipped/kernel.deb" \
		--module btrfs --module xfs
	if [ ! -f "$fixtures/outer.id" ] || ! outer_fcvm images --json | grep -q "$(cut -d : -f 2 "$fixtures/outer.id")"; then
		outer_fcvm import "$fixtures/outer.root.tar" outer >"$fixtures/outer.id"
	fi
}

# While it runs a nested guest, QEMU 7.2 can fail to deliver the outer one's timer interrupt, and that
# then sleeps until some other interrupt comes. Asking for its statistics gives it one each second.
keep_outer_vms_awake() {
	FCVM_BASE_DIR=$fixtures/outer-store "$prefix/bin/fcvm" stats >/dev/null 2>&1 &
	waker=$!
}

# in_outer_vm SHARD COMMAND...
in_outer_vm() {
	shard=$1
	shift
	outer_fcvm run --kernel-profile nested --network none --privileged --mem 6144 -w /outer --disk-dir "$payload:/outer" \
		--disk-dir "$prefix:/outer/prefix:ro" --disk-dir "$tests:/outer/tests:ro" \
		--disk-dir "$fixtures/shipped:/outer/fixtures:ro" \
		-e PATH=/outer:/usr/sbin:/usr/bin:/sbin:/bin -e TEST_PREFIX=/outer/prefix \
		-e TEST_FIXTURES=/outer/fixtures -e TEST_SHARD="$shard" -e TEST_OWNS_MACHINE=yes \
		-e TEST_SLOW -e TEST_RUNTIME -e FAULT_SEED -e FAULT_STAGES -e PGBENCH_SCALE -e BENCH_ROUNDS -e FCVM_NO_SNAPSHOT -e FCVM_KERNEL_PROFILE outer \
		sh -ec 'mount -t tmpfs -o size=75% tmp /tmp
			mkdir /sys/fs/cgroup/tests && echo $$ >/sys/fs/cgroup/tests/cgroup.procs
			sed "s/[a-z][a-z]*/+&/g" /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
			"$@"' sh "$@"
}

# in_outer_vms COUNT FIRECRACKER COMMAND...: runs COMMAND in up to COUNT VMs at once, each with the
# installation, the tests and the fixtures under /outer, and with that Firecracker on PATH.
in_outer_vms() {
	count=$(($1 > 4 ? 4 : $1)) runs='' outer_status=0
	prepare_outer_store || return
	payload=$(mktemp -d)
	chmod 755 "$payload"
	cp "$2" "$payload/firecracker"
	shift 2
	for number in $(seq "$count"); do
		in_outer_vm "$number/$count" "$@" &
		runs="$runs $!"
	done
	keep_outer_vms_awake
	for run in $runs; do
		wait "$run" || outer_status=$?
	done
	kill "$waker"
	rm -r "$payload"
	return "$outer_status"
}
