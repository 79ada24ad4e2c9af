# What a process finds in its container, where Podman is no guide or differs from Docker.

test_names_resolve_whatever_the_image_has() {
	load configured
	exits 0 fcvm run --network none -h box configured run 'hostname -i; grep -w localhost /etc/hosts | head -n 1; cat /etc/resolv.conf'
	equal "$(cat out)" "$(lines 127.0.1.1 "$(printf '127.0.0.1\tlocalhost')" 'nameserver 10.0.2.3')"
}

test_working_directory_is_made() { prints /made/up fcvm run -w /made/up fcvm:busybox pwd; }

test_users_by_number_and_unknown_ones() {
	start_idle a
	prints 'uid=4242 gid=0(root) groups=0(root) /' fcvm exec -u 4242 a sh -c 'echo $(id) $HOME'
	prints '/root 1048576 unlimited' in_vm a 'echo $HOME $(ulimit -n) $(ulimit -u)'
	exits 126 fcvm exec -u nosuch a true
	contains "$(cat err)" 'no user "nosuch"'
	exits 126 fcvm exec -w /nowhere a true
	contains "$(cat err)" 'enter the working directory /nowhere'
	refused 'is not an absolute path' fcvm exec -w relative a true
}

test_privileged_has_devices_and_no_filter() {
	script='mknod /disk b $(tr : " " </sys/block/vda/dev) && head -c 1 /disk | wc -c; ls /dev/vda
		unshare -U true && echo unshared; grep ^Seccomp: /proc/self/status | cut -f 2'
	start_idle plain
	exits 0 in_vm plain "$script"
	equal "$(cat out)" 2
	contains "$(cat err)" 'mknod: /disk: Operation not permitted'

	boot a --privileged fcvm:busybox sleep 1d
	snapshot a s
	prints "$(lines 1 /dev/vda unshared 0)" fcvm snapshot run --snapshot s --exec "$script"
}

test_exec_works_when_the_workload_passes_controllers_on() {
	boot a --privileged fcvm:busybox sh -ec 'cd /sys/fs/cgroup; mkdir init; echo 1 >init/cgroup.procs
		echo +memory >cgroup.subtree_control; echo up; exec sleep 1d'
	eventually has_logged a up
	prints 0::/fcvm-exec fcvm exec a cat /proc/self/cgroup
	snapshot a s
	prints 0::/fcvm-exec fcvm snapshot run --snapshot s --exec 'cat /proc/self/cgroup'
}

test_only_a_privileged_container_has_bpf_compiled() {
	setting=/proc/sys/net/core/bpf_jit_enable
	start_idle plain
	fcvm exec plain test -e "$setting" || skip 'this kernel has no BPF compiler'
	prints 0 fcvm exec plain cat "$setting"
	prints 1 fcvm run --privileged fcvm:busybox cat "$setting"
}

test_init_reaps_orphans_and_passes_signals() {
	boot a --init fcvm:busybox sh -c '(true &); echo up; exec sleep 1d'
	eventually has_logged a up
	eventually in_vm a '! grep -l "^State:.Z" /proc/*/status'
	prints a fcvm stop -t -1 a
	prints 143 fcvm wait a
}

test_stop_signal_is_the_images() {
	load configured
	boot a configured run 'trap "exit 10" USR1; echo up; sleep 1d & wait'
	eventually has_logged a up
	snapshot a s
	clone s b
	prints "$(lines a b)" fcvm stop -t -1 a b
	prints "$(lines 10 10)" fcvm wait a b
}

test_env_file_and_cmd() {
	printf '\357\273\277A=from file\r\n\r\n# comment\r\nB="quoted" $x\r\nC=file\r\nPASSED\r\n' >windows.env
	prints "$(lines 'from file' '"quoted" $x' option yes)" env PASSED=yes \
		fcvm run -e C=option --env-file windows.env --cmd 'printf "%s\n" "$A" "$B" "$C" "$PASSED"' fcvm:busybox
	echo SECRET=piped | fcvm run -d --name a --env-file /dev/stdin fcvm:busybox sleep 1d >/dev/null
	prints piped in_vm a 'echo $SECRET'
	echo 'A=1' | iconv -t UTF-16 >wide.env
	refused 'wide.env: it has NUL bytes' fcvm run --env-file wide.env fcvm:busybox
}

ending_of() { fcvm wait "$1" >/dev/null && field "$1" '[.exit_code, .exit_reason] | join(" ")'; }

test_out_of_memory_is_told_apart() {
	boot a -m 128m fcvm:busybox sh -c 'until [ -e /go ]; do sleep 0.2; done; exec tail /dev/zero'
	exits 137 fcvm exec a tail /dev/zero
	snapshot a s
	clone s b
	fcvm kill b
	equal "$(ending_of b)" '137 exit'
	prints '' fcvm exec -d a sh -c 'touch /go; sleep 1d'
	equal "$(ending_of a)" '137 oom'
	prints 'true 137' fcvm inspect -f '{{.State.OOMKilled}} {{ .State.ExitCode }}' a
}

test_other_endings_are_told_apart() {
	fcvm snapshot run --snapshot idle -d --name late --timeout 1 >/dev/null
	equal "$(ending_of late)" '137 timeout'
	start_idle killed
	prints killed fcvm kill killed
	equal "$(ending_of killed)" '137 exit'
	start_idle broken
	kill -9 "$(vmm_of broken)"
	equal "$(ending_of broken)" '125 error'
	exits 137 fcvm snapshot run --snapshot idle --timeout 500ms --exec 'sleep 1d'
	contains "$(cat err)" 'as --timeout asked'
}

test_full_scratch_disk_is_the_workloads_problem() {
	exits 0 fcvm run --rootfs-size 16m fcvm:busybox sh -c 'cat /dev/zero >/big; rm /big; echo room >/small; cat /small'
	contains "$(cat err)" 'No space left on device'
	equal "$(cat out)" room
}
