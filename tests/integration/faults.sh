# Guests, VMMs and runners that die.

test_panic_ends_the_vm_and_shows_the_console() {
	exits 125 fcvm run --privileged fcvm:busybox sh -c 'echo c >/proc/sysrq-trigger; sleep 1d'
	equal "$(head -n 1 err)" 'fcvm-run: the guest crashed or shut down'
	contains "$(cat err)" 'Kernel panic'
}

test_panic_of_a_detached_vm_is_recorded() {
	start_idle a
	exits 125 fcvm exec --vm a sh -c 'echo c >/proc/sysrq-trigger'
	contains "$(cat err)" 'the guest crashed'
	prints 125 fcvm wait a
	contains "$(field a '.console[]')" 'Kernel panic'
}

test_guest_that_never_comes_up() { # slow
	cp -a "$TEST_PREFIX" prefix
	printf '#!/bin/sh\necho stuck in the boot\nexec sleep 1d\n' >prefix/libexec/fcvm/fcvm-agent
	case $FCVM_VMM in
	qemu) limit=15 ;;
	*) limit=45 ;;
	esac
	exits 125 env FCVM_BOOT_TIMEOUT=$limit prefix/bin/fcvm run -d --rm fcvm:busybox true
	contains "$(head -n 1 err)" "did not come up in $limit s"
	contains "$(cat err)" 'console: stuck in the boot'
	is_silent fcvm ls -aq
}

test_killed_runner_leaves_no_vmm() { # short
	start_idle a
	vmm=$(vmm_of a)
	kill -9 "$(field a .pid)"
	eventually is_gone "$vmm"
	equal "$(field a '[.status, .exit_code] | @csv')" '"exited",125'
	prints a fcvm rm a
}

test_runner_killed_during_the_boot_leaves_nothing() {
	fcvm run --name a --mem 300 fcvm:busybox sleep 1d &
	eventually vmm_under $!
	vmm=$(vmm_under $!)
	kill -9 $!
	eventually is_gone "$vmm"
	start_idle a
}

test_vm_can_be_ended_during_its_boot() {
	fcvm run --name a --mem 300 fcvm:busybox sleep 1d &
	eventually has_status a starting
	prints a fcvm rm -f a
	exits 137 wait $!
}

test_killed_vmm_is_reported() {
	start_idle a
	kill -9 "$(vmm_of a)"
	prints 125 fcvm wait a
	contains "$(field a .error)" 'killed by signal 9'
}

test_hung_guest_can_be_stopped() { # slow
	start_idle a
	kill -STOP "$(vmm_of a)"
	exits 0 fcvm stop -t 0 a
	contains "$(cat err)" 'its guest did not write out its disk'
	prints 137 fcvm wait a
}

test_stopped_runner_can_be_removed() {
	start_idle a
	kill -STOP "$(field a .pid)"
	prints a fcvm rm -f a
}

test_closed_standard_streams() {
	fcvm snapshot run --snapshot idle -d --name a <&- 2>&- >id
	equal "$(cat id)" "$(field a .vm_id)"
	exits 3 sh -c 'fcvm exec -i a sh -c "cat; echo unheard; exit 3" <&- >&- 2>&-'
}
