# What the programs that need no VM can still do, once they have started.

test_puller_is_confined_before_the_first_byte() {
	start_trying
	socat TCP-LISTEN:5000,bind=127.0.0.1 SYSTEM:'touch asked; exec sleep 600' &
	helpers=$!
	eventually sh -c 'ss -ltn | grep :5000'
	fcvm-image pull 127.0.0.1:5000/silent 7<"$secret" 2>/dev/null &
	puller=$!
	eventually test -e asked
	exits 1 test -e "/proc/$puller/fd/7" -a "/proc/$puller/fd/7" -ef "$secret"
	is_confined "$puller"
	may_read "$puller" /etc/hosts
	is_denied "$puller" read "$secret"
	is_denied "$puller" write /etc/hosts
	cannot_call "$puller" socket 1 1
	cannot_call "$puller" execve /bin/true
	kill "$puller" 2>/dev/null || :
	wait "$puller" || :
}

test_loader_is_confined_before_the_first_byte() {
	start_trying
	mkfifo archive
	fcvm-image load <archive 2>/dev/null &
	loader=$!
	exec 5>archive
	eventually grep -q 'Seccomp:.2' "/proc/$loader/status"
	is_confined "$loader" dac_override
	is_denied "$loader" read "$secret"
	cannot_call "$loader" socket 2 1
	exec 5>&-
	wait "$loader" || :
}

state() { "$@" fcvm doctor --json | jq -r --arg name "$name" '.[] | select(.name == $name) | .state'; }

test_doctor_shows_the_layers() {
	for name in $(fcvm-ctl config confinement) sandbox; do prints ok state env; done
	name=seccomp && prints warning state env FCVM_UNCONFINED=1
	name=cgroup && prints warning state env FCVM_CGROUP=none
	prints error state env FCVM_CGROUP=/tmp
	refused 'not none, unit or the whole path of a cgroup' env FCVM_CGROUP=/tmp fcvm run fcvm:busybox true

	printf '#!/bin/sh\nexec qemu-system-%s "$@"\n' "$(uname -m)" >wrapper && chmod +x wrapper
	name=sandbox && prints warning state env FCVM_QEMU_BIN=./wrapper
}

test_doctor_does_not_vouch_for_what_stands_in_for_a_vmm() {
	lines '#!/bin/sh' "exec '$(fcvm-ctl config qemu)' \"\$@\"" >wrapper && chmod +x wrapper
	export FCVM_VMM=qemu
	for name in namespace user sandbox; do prints warning state env FCVM_QEMU_BIN="$PWD/wrapper"; done
	name=qemu
	prints ok state env FCVM_QEMU_BIN="$PWD/wrapper"
	prints error state env FCVM_QEMU_BIN=/bin/true
	contains "$(FCVM_QEMU_BIN=/missing fcvm doctor | grep -A 1 ' qemu  ')" 'fix: unset FCVM_QEMU_BIN'
}
