# What programs expect of a kernel, however small the guest is.

# in_python VM TOOL ARGUMENT...
in_python() {
	python_vm=$1 python_tool=$tests/tools/$2.py
	shift 2
	fcvm exec -i "$python_vm" python3 - "$@" <"$python_tool"
}

test_smallest_guest_has_the_limits_of_a_large_host() { # slow
	load workbench
	boot a -m 128m workbench sleep 1d
	for appetite in 'address_space 65536' 'mappings 70000' 'threads 600' 'signals 5000' 'open_files 20000' \
		'epoll_watches 30000' 'watched_files 12000' 'unread_tcp 16'; do
		# shellcheck disable=SC2086 # a name and a number
		prints '' in_python a appetites $appetite
	done
}

test_limits_hold_on_every_path() { # sample
	script='cd /proc/sys; echo $(cat vm/overcommit_memory vm/max_map_count kernel/pid_max user/max_net_namespaces \
		/sys/fs/cgroup/pids.max /sys/fs/cgroup/cpu.max; ulimit -i)'
	expected='1 1048576 4194304 65536 2048 max 100000 65536'
	prints "$expected" fcvm run -m 128m --no-snapshot fcvm:busybox sh -c "$script"
	prints "$expected" fcvm run -m 128m --privileged fcvm:busybox sh -c "$script"
	boot a -m 128m fcvm:busybox sleep 1d
	snapshot a s
	prints "$expected" fcvm snapshot run --snapshot s --exec "$script"
	exits 0 fcvm fork a --exec "$script"
	equal "$(cat out)" "$expected"
}

test_container_has_every_controller() {
	start_idle a
	prints "$(fcvm exec --vm a cat /sys/fs/cgroup/cgroup.controllers)" fcvm exec a cat /sys/fs/cgroup/cgroup.controllers
	prints 0 fcvm exec a cat /sys/fs/cgroup/cpuset.cpus.effective
}

test_kernel_arguments_overrule_the_agent() {
	make_profile strict 'boot_args = "sysctl.vm.overcommit_memory=0 sysctl.kernel.pid_max=1500"'
	prints "$(lines 0 1500 1000)" fcvm run --kernel-profile strict fcvm:busybox \
		cat /proc/sys/vm/overcommit_memory /proc/sys/kernel/pid_max /sys/fs/cgroup/pids.max
}

test_connection_tracking_is_sized_for_a_large_host() {
	boot a -m 128m --privileged fcvm:busybox sleep 1d
	fcvm exec --vm a test -e /modules/spare/nf_conntrack || skip 'this kernel has no such module'
	fcvm exec --vm a /init -q -- nf_conntrack
	prints 262144 fcvm exec a cat /proc/sys/net/netfilter/nf_conntrack_max
}

# The figures are those of docs/guests.md, less 4 MiB for another release of the kernel.
test_workload_gets_the_memory_that_the_manual_states() { # slow
	for sizes in 128:49 512:420 1024:921; do
		prints '' fcvm run -m "${sizes%:*}m" fcvm:busybox sh -c \
			"dd if=/dev/zero of=/dev/null bs=${sizes#*:}M count=1 2>/dev/null"
	done
}

test_agent_has_room_beside_a_full_container() {
	boot a -m 128m fcvm:busybox sh -c 'size=$(($(cat /sys/fs/cgroup/memory.max) / 1024 - 2048))
		dd if=/dev/zero of=/dev/shm/ballast bs=1k count=$size 2>/dev/null && echo full; exec sleep 1d'
	eventually has_logged a full
	equal "$(fcvm exec --vm a head -c 20000000 /dev/zero | wc -c)" 20000000
	snapshot a s
	clone s b
	prints 'oom_kill 0' fcvm exec --vm b grep oom_kill /proc/vmstat
}

# The file stands for what the kernel charges to nobody. Each dd holds its block until it is read.
test_guest_that_runs_out_spares_a_command_beside_the_container() { # slow
	boot a -m 128m fcvm:busybox sleep 1d
	fcvm exec --vm a sh -c 'head -c 25000000 /dev/zero >/run/ballast'
	fcvm exec --vm a sh -c 'dd if=/dev/zero bs=6M count=1 2>/dev/null | { dd bs=1 count=1 of=/run/holding 2>/dev/null
		until grep -q "oom_kill [1-9]" /proc/vmstat; do sleep 1; done; wc -c; }' >rest &
	eventually fcvm exec --vm a test -s /run/holding
	fcvm exec -d a sh -c 'for _ in $(seq 14); do dd if=/dev/zero bs=3M count=1 | sleep 1d & done; wait'
	wait $!
	equal "$(cat rest)" $((6 * 1024 * 1024 - 1))
	prints 'oom 0' fcvm exec --vm a grep '^oom ' /sys/fs/cgroup/container/memory.events
}

# Memory runs out before the tasks do, as it would under Podman.
test_smallest_guest_outlives_a_fork_bomb() { # slow
	boot a -m 128m fcvm:busybox sh -c 'bomb() { while :; do bomb & done; }
		(echo 1000 >/proc/self/oom_score_adj; bomb) 2>/dev/null & exec sleep 1d'
	eventually fcvm exec --vm a grep 'max [1-9]' /sys/fs/cgroup/container/memory.events
	prints 20 fcvm exec --vm a sh -c 'for _ in $(seq 20); do sleep 1 && echo & done | wc -l'
}

need_x86() { [ "$(uname -m)" = x86_64 ] || skip 'only x86 has socketcall'; }

test_32_bit_programs_have_sockets_and_the_filter() {
	need_x86
	load workbench
	boot a workbench sleep 1d
	prints hello in_python a calls_of_i386 tcp
	prints "$(lines EPERM EPERM ENOSYS)" in_python a calls_of_i386 refusals
}

# The second removal shows a whole attempt that began after the first.
is_still_refused() {
	eventually fcvm exec "$1" rm /dev/shm/tried
	eventually fcvm exec "$1" rm /dev/shm/tried
	prints '' fcvm logs "$1"
}

test_container_cannot_take_the_agents_link() {
	need_x86
	[ "$FCVM_VMM" = firecracker ] || skip 'the link is a serial port, for which the container has no device'
	load workbench
	boot a workbench python3 -c "$(cat "$tests/tools/calls_of_i386.py")" link
	is_still_refused a
	snapshot a s
	is_still_refused a
	clone s b
	is_still_refused b
}
