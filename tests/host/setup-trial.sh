# Set-up says "Ready" only of what it has seen work.

# break_qemu PATTERN: it then fails whenever its arguments match.
break_qemu() {
	real=$(fcvm-ctl config qemu)
	lines '#!/bin/sh' "case \"\$*\" in $1) echo 'it is broken' >&2 && exit 1 ;; esac" "exec $real \"\$@\"" >qemu
	chmod +x qemu
	export FCVM_QEMU_BIN="$PWD/qemu" FCVM_FIRECRACKER_URL=http://127.0.0.1:1/
}

test_vmm_that_cannot_restore_fails_setup_and_is_named_by_the_cache() {
	break_qemu '*-incoming*'
	verdict=$(cat "$FCVM_BASE_DIR/kvm")
	refused 'a guest could not be restored under qemu' fcvm setup -q
	contains "$(cat err)" 'it is broken'
	equal "$(cat "$FCVM_BASE_DIR/kvm")" "$verdict"
	exits 0 fcvm run fcvm:busybox echo hello
	contains "$(cat out err)" "$(lines hello 'fcvm-run: warning: booting a second time, since the cache cannot restore')"
}

test_vmm_that_cannot_boot_is_no_verdict_on_kvm() {
	break_qemu '*-kernel*'
	rm "$FCVM_BASE_DIR/kvm"
	refused 'a guest could not boot under qemu' env FCVM_FIRECRACKER_BIN=/bin/false fcvm setup -q
	test ! -e "$FCVM_BASE_DIR/kvm"
}

test_guest_that_does_not_come_up_leaves_the_old_one() {
	before=$(readlink "$FCVM_BASE_DIR/guest" && ls "$FCVM_BASE_DIR/guests" && cat "$FCVM_BASE_DIR/kvm")
	break_qemu '*-kernel*'
	refused 'a guest could not boot' env FCVM_FIRECRACKER_BIN=/bin/false fcvm setup -q --kernel-package "$fixtures/kernel.deb" --module veth
	equal "$(readlink "$FCVM_BASE_DIR/guest" && ls "$FCVM_BASE_DIR/guests" && cat "$FCVM_BASE_DIR/kvm")" "$before"
}

test_killed_setup_takes_its_trial_along() {
	FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ fcvm setup -q &
	eventually test -S "$FCVM_BASE_DIR/tmp/setup/trial/vms/trial/control.sock"
	runner=$(jq .pid "$FCVM_BASE_DIR/tmp/setup/trial/vms/trial/vm.json")
	kill -9 $!
	eventually is_gone "$runner"
}

test_apparmor_profile_names_the_real_programs() {
	ln -s "$TEST_PREFIX/bin/fcvm" linked
	contains "$(./linked apparmor --print)" "\"$(readlink -f "$TEST_PREFIX")/bin/fcvm-{"
	cp -a "$TEST_PREFIX" 'odd*'
	refused 'as a pattern' 'odd*/bin/fcvm' apparmor --print
}
