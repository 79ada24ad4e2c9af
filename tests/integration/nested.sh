# The kernel profile `nested`.

need_level_one() {
	need_x86 'the profile nested'
	[ ! "${TEST_OWNS_MACHINE-}" ] || skip 'this is in a VM already, and a third level is too slow'
}

test_only_this_profile_has_kvm() {
	exits 1 fcvm run --privileged fcvm:busybox test -e /dev/kvm
}

test_snapshot_is_refused_while_it_runs_a_vm() {
	need_level_one
	load workbench
	make_vm='import fcntl, os, time
fcntl.ioctl(os.open("/dev/kvm", os.O_RDWR), 0xAE01, 0)
print("made", flush=True)'
	boot a --kernel-profile nested -u 1000 workbench python3 -c "$make_vm
while not os.path.exists('/tmp/enough'): time.sleep(0.1)
os.execvp('sh', ['sh', '-c', 'echo closed; sleep 1d'])"
	eventually has_logged a made
	refused 'runs VMs of its own' fcvm snapshot create a --tag s
	refused 'runs VMs of its own' fcvm fork a
	fcvm exec a touch /tmp/enough
	eventually has_logged a closed
	snapshot a s
	clone s b
	prints made fcvm exec b python3 -c "$make_vm"
}

test_fcvm_in_fcvm_with_volumes_and_a_network() { # slow
	need_level_one
	make_world
	serve_outside
	mkdir shared tools
	head -c 100000000 /dev/urandom >shared/in
	if firecracker=$(fcvm-ctl config firecracker 2>/dev/null); then cp "$firecracker" tools/; fi
	cp "$fixtures/kernel.deb" tools/
	fcvm import "$fixtures/outer.root.tar" outer
	# See keep_outer_vms_awake.
	fcvm stats >/dev/null &
	helpers="$helpers $!"
	exits 0 fcvm run --kernel-profile nested --privileged --mem 2048 --http-proxy=false -v "$PWD/shared:/shared" \
		--disk-dir "$TEST_PREFIX:/fcvm:ro" --disk-dir "$PWD/tools:/tools:ro" -e PATH=/fcvm/bin:/tools:/usr/sbin:/usr/bin \
		-e FCVM_BOOT_TIMEOUT=10m -e FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ outer sh -ec '
		fcvm setup -q --kernel-package /tools/kernel.deb
		fcvm-ctl config accelerator
		fcvm run -v /shared:/shared fcvm:busybox sh -ec "cp /shared/in /tmp/ && cp /tmp/in /shared/out; wget -qO- 192.0.2.2/name"'
	equal "$(head -n 1 out)" kvm
	contains "$(cat out)" outside
	equal "$(sha256sum <shared/out)" "$(sha256sum <shared/in)"
}

# The outer VM's kernel, with all that it has cached, stands for a host that loses its power.
test_power_cut_of_a_host_that_is_a_vm() { # slow
	need_level_one
	mkdir tools
	if firecracker=$(fcvm-ctl config firecracker 2>/dev/null); then cp "$firecracker" tools/; fi
	cp "$fixtures/kernel.deb" tools/
	fcvm import "$fixtures/outer.root.tar" outer
	# See keep_outer_vms_awake.
	fcvm stats >/dev/null &
	helpers="$helpers $!"
	boot host --kernel-profile nested --privileged --mem 2048 --network none --init --disk-dir "$TEST_PREFIX:/fcvm:ro" \
		--disk-dir "$PWD/tools:/tools:ro" -v /store -e FCVM_BASE_DIR=/store -e PATH=/fcvm/bin:/tools:/usr/sbin:/usr/bin \
		-e FCVM_NETWORK=none -e FCVM_BOOT_TIMEOUT=10m -e FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ outer sleep 1d
	in_vm host 'fcvm setup -q --kernel-package /tools/kernel.deb && sync
		fcvm run -d --name asleep fcvm:busybox sleep 1d && fcvm exec asleep sh -c "echo in memory >/dev/shm/f"
		fcvm run -d --name a --restart unless-stopped -v /data fcvm:busybox sleep 1d && fcvm suspend asleep'
	for cut in 1 2 3; do
		fcvm exec host fcvm exec a sh -c 'for n in $(seq 100000); do echo $n >>/data/$1 && sync /data/$1 /data && echo $n; done' \
			sh "$cut" >"synced.$cut" 2>/dev/null &
		patience=600 eventually grep -x $((cut * 20)) "synced.$cut"
		kill -9 "$(vmm_of host)"
		wait $! || :
		fcvm wait host && fcvm start host
		prints a in_vm host 'fcvm ls -a --filter should-start-on-boot=true --format {{.Names}} | xargs -r fcvm start'
		for each in $(seq "$cut"); do
			equal "$(fcvm exec host fcvm exec a head -n "$(wc -l <"synced.$each")" "/data/$each")" "$(cat "synced.$each")"
		done
	done
	prints "$(lines asleep 'in memory')" in_vm host 'fcvm start asleep && fcvm exec asleep cat /dev/shm/f'
}
