# Choosing a VMM by what KVM can do. These hold on either suite, so each says what it expects here.

test_default_vmm_follows_the_probe() {
	unset FCVM_VMM
	if [ "$(cat "$FCVM_BASE_DIR/kvm")" = works ]; then
		contains "$(fcvm doctor)" 'with KVM'
		prints kvm fcvm-ctl config accelerator
	else
		contains "$(fcvm doctor)" 'not a security boundary'
		prints qemu fcvm-ctl config vmm
		start_idle a
		equal "$(field a '[.config.accelerator, .config.emulated] | @csv')" '"tcg",true'
	fi
}

# With QEMU 7.2's cmpxchg16b, an interrupt at the wrong moment crashes the guest's kernel.
test_emulated_kernel_leaves_cmpxchg16b_to_programs() {
	[ "$(uname -m)" = x86_64 ] || skip 'the instruction is of x86-64'
	[ "$(fcvm-ctl config accelerator)" = tcg ] || skip 'the CPU is not emulated'
	load nginx
	exits 0 fcvm run nginx sh -c 'cat /proc/cpuinfo && /lib64/ld-linux-x86-64.so.2 --help'
	lacks "$(cat out)" ' cx16 '
	contains "$(cat out)" 'x86-64-v2 (supported'
}

# A PATH with no Firecracker, and a server that offers the real one as www/VERSION.tgz under other numbers.
offer_firecrackers() {
	[ "$(cat "$FCVM_BASE_DIR/kvm")" = works ] || skip 'KVM does not work here'
	real=$(fcvm-ctl config firecracker) || skip 'there is no Firecracker to offer for download'
	own_version=$("$real" --version | sed -n '1s/.* v//p')
	build=v1.16.1-$(uname -m)
	mkdir www "release-$build"
	for version; do
		sed "s/$(echo "$own_version" | sed 's/\./\\./g')/$version/g" "$real" | install -m 755 /dev/stdin "firecracker-$version"
		cp "firecracker-$version" "release-$build/firecracker-$build"
		tar -c "release-$build" | gzip -1 >"www/$version.tgz"
	done
	start_server serve_files.py www
	unset FCVM_VMM FCVM_FIRECRACKER_BIN
	PATH=$TEST_PREFIX/bin:/usr/bin:/bin
	! command -v firecracker || skip 'Firecracker is installed in /usr/bin'
	export FCVM_BOOT_TIMEOUT=120
}

# set_up_with VERSION
set_up_with() {
	exits 0 env FCVM_FIRECRACKER_URL="http://127.0.0.1:$port/$1.tgz" \
		FCVM_FIRECRACKER_SHA256="$(sha256sum <"www/$1.tgz" | cut -d ' ' -f 1)" fcvm setup
}

test_setup_gets_firecracker_where_kvm_works() {
	offer_firecrackers 1.16.1
	# Until the download succeeds, QEMU has KVM to itself.
	exits 0 env FCVM_FIRECRACKER_URL="http://127.0.0.1:$port/absent.tgz" fcvm setup
	contains "$(cat err)" 'Ready: VMs run on qemu with KVM'
	boot a fcvm:busybox sleep 1d
	snapshot a s
	prints hello fcvm snapshot run --snapshot s --exec 'echo hello'
	fcvm rm -f a

	set_up_with 1.16.1
	contains "$(cat err)" 'Ready: VMs run on firecracker with KVM'
	cmp firecracker-1.16.1 "$(fcvm-ctl config firecracker)"
}

test_firecracker_that_fails_its_trial_is_not_used_and_kvm_is_not_blamed() {
	offer_firecrackers 1.12.1
	set_up_with 1.12.1
	contains "$(cat err)" 'the downloaded Firecracker is not kept'
	contains "$(cat err)" 'Firecracker 1.12.1 is too old; fcvm needs 1.13 or later'
	contains "$(cat err)" 'Ready: VMs run on qemu with KVM'
	test ! -e "$FCVM_BASE_DIR/bin/firecracker"

	export FCVM_FIRECRACKER_BIN="$PWD/firecracker-1.12.1"
	exits 0 fcvm setup
	contains "$(cat err)" 'Ready: VMs run on qemu with KVM'
	equal "$(cat "$FCVM_BASE_DIR/kvm") $(fcvm-ctl config vmm)" 'works qemu'
	contains "$(fcvm doctor | grep ' firecracker ')" 'too old'
	FCVM_FIRECRACKER_BIN=$real
	fcvm setup -q
	prints firecracker fcvm-ctl config vmm
}

test_firecracker_that_would_damage_a_large_vms_snapshots_refuses_it() {
	offer_firecrackers 1.14.1
	refused 'a VM of over 3 GiB needs 1.14.2' env FCVM_FIRECRACKER_BIN=./firecracker-1.14.1 fcvm run -m 3100m fcvm:busybox true
}

test_downloaded_firecracker_stays_while_a_snapshot_needs_it() {
	offer_firecrackers 1.15.1 1.16.1
	fcvm snapshot rm idle >/dev/null
	set_up_with 1.15.1
	boot old fcvm:busybox sleep 1d
	set_up_with 1.16.1
	snapshot old s
	fork old fork
	fcvm rm -f old >/dev/null
	clone s clone
	boot new fcvm:busybox sleep 1d
	equal "$(for vm in fork clone new; do field "$vm" .config.hypervisor_version; done | xargs)" '1.15.1 1.15.1 1.16.1'
	fcvm rm -f fork clone new >/dev/null
	set_up_with 1.16.1
	prints '' fcvm snapshots --cannot-run -q
	prints s env FCVM_FIRECRACKER_BIN=./firecracker-1.16.1 fcvm snapshots --cannot-run -q
	fcvm snapshot rm s >/dev/null
	set_up_with 1.16.1
	equal "$(ls "$FCVM_BASE_DIR/bin")" "$(lines firecracker firecracker-1.16 firecracker.sha256)"
}
