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

test_setup_gets_firecracker_where_kvm_works() {
	[ "$(cat "$FCVM_BASE_DIR/kvm")" = works ] || skip 'KVM does not work here'
	real=$(fcvm-ctl config firecracker) || skip 'there is no Firecracker to offer for download'
	mkdir www release-v1.16.1-x86_64
	cp "$real" release-v1.16.1-x86_64/firecracker-v1.16.1-x86_64
	tar -c release-v1.16.1-x86_64 | gzip -1 >www/firecracker.tgz
	start_server serve_files.py www
	unset FCVM_VMM FCVM_FIRECRACKER_BIN
	PATH=$TEST_PREFIX/bin:/usr/bin:/bin
	! command -v firecracker || skip 'Firecracker is installed in /usr/bin'
	export FCVM_BOOT_TIMEOUT=120

	# Until the download succeeds, QEMU has KVM to itself.
	exits 0 env FCVM_FIRECRACKER_URL="http://127.0.0.1:$port/absent.tgz" fcvm setup
	contains "$(cat err)" 'Ready: VMs run on qemu with KVM'
	boot a fcvm:busybox sleep 1d
	snapshot a s
	prints hello fcvm snapshot run --snapshot s --exec 'echo hello'
	fcvm rm -f a

	exits 0 env FCVM_FIRECRACKER_URL="http://127.0.0.1:$port/firecracker.tgz" \
		FCVM_FIRECRACKER_SHA256="$(sha256sum <www/firecracker.tgz | cut -d ' ' -f 1)" fcvm setup
	contains "$(cat err)" 'Ready: VMs run on firecracker with KVM'
	cmp "$real" "$(fcvm-ctl config firecracker)"
}
