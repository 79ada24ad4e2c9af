# The cgroup that bounds each VMM, and where it is made.

use_own_cgroup() {
	[ "${TEST_OWNS_MACHINE-}" ] || skip 'it makes cgroups, and this machine is not its own'
	group=/sys/fs/cgroup/test-$$
	mkdir "$group"
	export FCVM_CGROUP="$group"
}

vm_groups() { find "$group" -mindepth 1 -type d -name 'fcvm-*'; }

test_cgroup_bounds_the_vmm_and_goes_with_it() { # short
	use_own_cgroup
	start_idle a
	own=$(vm_groups)
	equal "$(cat "$own/cgroup.procs" "$own/pids.max")" "$(lines "$(vmm_of a)" 129)"
	at_least "$(cat "$own/memory.max")" $((1024 * 1048576))
	prints ok fcvm fork a --exec 'echo ok'
	equal "$(vm_groups)" "$own"
	# What the limit does to a VMM that passes it.
	echo 33554432 >"$own/memory.max"
	exits 125 in_vm a 'head -c 100000000 /dev/zero | tail'
	contains "$(cat err)" 'killed by signal 9'
	prints 125 fcvm wait a
	equal "$(vm_groups)" ''

	start_idle b
	kill -9 "$(field b .pid)"
	prints 125 fcvm wait b
	fcvm ls >/dev/null
	equal "$(vm_groups)" ''
	rmdir "$group"
}

test_cgroup_bounds_the_cpu() {
	use_own_cgroup
	start_idle a
	prints '200000 100000' cat "$(vm_groups)/cpu.max"
}

test_cgroup_is_found_and_no_limit_is_escaped() {
	use_own_cgroup
	unset FCVM_CGROUP
	echo +memory >"$group/cgroup.subtree_control"
	mkdir "$group/session"
	from_session() { sh -c 'echo $$ >"$0/session/cgroup.procs" && exec "$@"' "$group" "$@"; }
	prints "$group" from_session fcvm-ctl config cgroup
	from_session fcvm snapshot run --snapshot idle -d --name a >/dev/null
	equal "$(cat "$(vm_groups)/cgroup.procs")" "$(vmm_of a)"
	echo 2 >"$group/cgroup.max.descendants"
	prints ok from_session fcvm snapshot run --snapshot idle --exec 'echo ok'
	refused 'make a cgroup in' env FCVM_CGROUP="$group" fcvm snapshot run --snapshot idle --exec true
	echo 2G >"$group/session/memory.max"
	prints none from_session fcvm-ctl config cgroup
}

# write_units [SETTING]: they run one VM each, in turn, and leave what they saw in seen/UNIT. The delegated ones get the setting.
write_units() {
	mkdir -m 777 seen
	cat >look <<-END
		#!/bin/sh -e
		exec >"$PWD/seen/\$1" 2>&1
		export PATH="$PATH" FCVM_BASE_DIR="$FCVM_BASE_DIR" FCVM_VMM=$FCVM_VMM
		fcvm snapshot run --snapshot idle -d --name a >/dev/null
		own=\$(cut -d : -f 3 "/proc/\$(pgrep 'qemu|firecracker')/cgroup")
		echo "\$own" | sed 's/fcvm-[0-9a-f]*\$/fcvm-ID/'
		cat "/sys/fs/cgroup\$own/cpu.max" 2>/dev/null || echo 'no cpu.max'
		fcvm doctor --json | jq -r '.[] | select(.name == "cgroup") | .state, .detail, .fix // empty'
		fcvm rm -f a >/dev/null
		echo "left: \$(find /sys/fs/cgroup -name 'fcvm-*')."
	END
	chmod 755 look
	unit work.slice '[Slice]'
	unit nocpu.slice '[Slice]' DisableControllers=cpu
	unit plain.service '[Service]' Type=oneshot Slice=work.slice "ExecStart=$PWD/look plain"
	unit delegated.service After=plain.service '[Service]' Type=oneshot Slice=work.slice Delegate=yes MemoryMax=3G "$@" \
		"ExecStart=$PWD/look delegated"
	unit partly.service After=delegated.service '[Service]' Type=oneshot Slice=nocpu.slice Delegate=yes "$@" "ExecStart=$PWD/look partly"
	unit all.service 'Wants=plain.service delegated.service partly.service' After=partly.service SuccessAction=exit-force \
		'[Service]' Type=oneshot ExecStart=true
}

# check_units GROUP: that of the systemd which ran them.
check_units() {
	contains "$(cat seen/plain)" "$(lines "$1/work.slice/plain.service")"
	contains "$(cat seen/plain)" "$(lines warning 'no cgroup is delegated')"
	contains "$(cat seen/plain)" "systemd-run ${1:+--user }--scope -p Delegate=yes"
	contains "$(cat seen/delegated)" "$(lines "$1/work.slice/delegated.service/fcvm-ID" '200000 100000' ok)"
	contains "$(cat seen/partly)" "$(lines "$1/nocpu.slice/partly.service/fcvm-ID" 'no cpu.max' warning)"
	contains "$(cat seen/partly)" 'which it lacks: cpu'
	equal "$(tail -q -n 1 seen/* | uniq -c | xargs)" '3 left: .'
}

test_under_systemd_only_a_delegated_unit_is_used() {
	need_systemd
	write_units
	run_systemd all.service
	check_units ''
}

test_under_a_users_systemd_only_a_delegated_unit_is_used() {
	need_systemd
	become_ordinary_user
	write_units Environment=FCVM_CGROUP=unit
	unit manager.service SuccessAction=exit-force FailureAction=exit-force '[Service]' User=nobody Delegate=yes Slice=-.slice \
		RuntimeDirectory=manager "Environment=XDG_RUNTIME_DIR=/run/manager SYSTEMD_UNIT_PATH=$PWD/units" \
		'ExecStart=/lib/systemd/systemd --user --unit all.service'
	run_systemd manager.service
	check_units /manager.service
}
