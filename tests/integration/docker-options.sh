# Docker's options for a container, where Podman is no guide, and along each way to start.

# Prints what the options of `many_options` have done.
survey='echo $(grep -E "^(CapBnd|NoNewPrivs)" /proc/self/status | cut -f 2) $(id -G) $(ulimit -Sn) $(ulimit -Hn)
	cat /proc/self/oom_score_adj /proc/sys/kernel/shmmni /proc/sys/vm/swappiness /proc/sys/net/core/somaxconn
	grep -c " *$(hostname).example.org $(hostname)$" /etc/hosts
	(cd /sys/fs/cgroup && echo $(cat cpu.max cpu.weight cpuset.cpus cpuset.mems memory.low pids.max))
	echo $(df -k /dev/shm /scratch | awk "NR > 1 { print \$2 }") $(stat -c %a /scratch)
	for file in /new /etc/hosts /scratch/new; do touch $file 2>/dev/null && echo $file; done
	mkdir /scratch/refused 2>&1 | grep -o "Too many links"'

surveyed() {
	lines '0000000000001400 1 0 77 100 200' 300 1234 7 999 1 '50000 100000 20 0 0 33554432 50' '8192 1024 770' \
		/scratch/new 'Too many links'
}

# with_many_options COMMAND...: adds them, and then the image and its command.
with_many_options() {
	printf '\357\273\277{ "defaultAction": "SCMP_ACT_ALLOW",\r\n\r\n"syscalls": [%s] }\r\n' \
		'{ "names": ["mkdir", "mkdirat", "no_such_call"], "action": "SCMP_ACT_ERRNO", "errnoRet": 31 }' >profile.json
	"$@" --cap-drop all --cap-add net_admin --cap-add CAP_NET_BIND_SERVICE --security-opt no-new-privileges \
		--security-opt seccomp=profile.json --group-add 77 --ulimit nofile=100:200 --oom-score-adj 300 \
		--sysctl kernel.shmmni=1234 --sysctl vm.swappiness=7 --sysctl net/core/somaxconn=999 --domainname example.org \
		--cpus 0.5 -c 512 --cpuset-cpus 0 --cpuset-mems 0 --memory-reservation 32m --memory-swap 512m --pids-limit 50 \
		--shm-size 8m --tmpfs /scratch:size=1m,mode=770 --read-only --ipc private --cgroupns private --userns host \
		--health-cmd "{ $survey; } >/dev/shm/checked; true" --health-interval 1h \
		fcvm:busybox sh -c "$survey; echo up; exec sleep 1d"
	rm profile.json
}

holds_in() {
	eventually is_healthy "$1"
	prints "$(surveyed && surveyed)" in_vm "$1" "$survey; cat /dev/shm/checked"
}

test_options_hold_for_every_process_and_in_a_fork() { # sample
	with_many_options boot a
	eventually has_logged a up
	prints "$(surveyed && echo up)" fcvm logs a
	holds_in a
	prints "$(surveyed)" fcvm fork a --exec "$survey"
	equal "$(field a '.config | [.cap_drop[0], .ulimits[0], .read_only, .nano_cpus] | join(" ")')" 'all nofile=100:200 true 500000000'

	# Docker's own has all capabilities too, and stays under the container's filter.
	prints 1 fcvm exec --privileged a sh -c 'hostname other && mkdir /scratch/d 2>&1 | grep -c "Too many links"'
	exits 1 fcvm exec a hostname other

	# A copy needs no capability of the container's, but the root is as read-only for it.
	echo text >file
	prints '' fcvm cp file a:/scratch/
	exits 125 fcvm cp file a:/
	contains "$(cat err)" 'Read-only file system'
}

test_options_hold_after_a_boot_a_restart_and_in_clones() { # slow
	with_many_options boot a --no-snapshot
	holds_in a
	snapshot a s
	clone s warm
	holds_in warm
	clone s cold --cold
	holds_in cold
	fcvm stop -t 0 a >/dev/null
	echo text >file
	exits 125 fcvm cp file a:/scratch/
	contains "$(cat err)" 'Read-only file system'
	fcvm start a >/dev/null
	holds_in a
}

test_startup_snapshot_serves_only_the_same_options() { # slow
	for run in 'a 100' 'b 100' 'c 200'; do
		boot "${run% *}" --startup-snapshot --health-cmd true --tmpfs /t --ulimit "nofile=${run#* }" fcvm:busybox sleep 1d
		eventually is_healthy "${run% *}"
		prints "${run#* }" in_vm "${run% *}" 'ulimit -n'
	done
	equal "$(for vm in a b c; do field "$vm" .config.started_from; done | xargs)" 'prestart startup prestart'
}

test_capabilities_open_the_filter_but_not_the_disks() {
	prints "$(lines mounted unshared 2 0 'Operation not permitted' tun fuse 0 'no shm')" fcvm run --cap-add ALL --ipc none \
		--device /dev/net/tun --device /dev/fuse:/dev/fuse:rwm fcvm:busybox sh -c '
		mount -t tmpfs none /tmp && echo mounted; unshare -U echo unshared; grep ^Seccomp: /proc/self/status | cut -f 2
		mknod /null c 1 3 && wc -c </null
		mknod /dev/disk b $(tr : " " </sys/block/vda/dev) && head -c 1 /dev/disk 2>&1 | grep -o "Operation not permitted"
		true </dev/net/tun && echo tun; true </dev/fuse && echo fuse; true </dev/ptmx; echo $?; test -e /dev/shm || echo no shm'
}

test_mounts_by_fields_and_from_another_vm() {
	load declared
	mkdir a,b
	echo shared >a,b/file
	fcvm create --name a --mount 'type=bind,"src=./a,b",dst=/bound,readonly' --mount source=kept,target=/named \
		--mount type=tmpfs,target=/memory --mount dst=/own fcvm:busybox true >/dev/null
	refused '--volumes-from a: /own is an anonymous volume' fcvm run --volumes-from a fcvm:busybox true
	refused 'expected VM, VM:ro or VM:rw' fcvm run --volumes-from a:z fcvm:busybox true
	refused nosuch fcvm run --volumes-from nosuch fcvm:busybox true
	prints "$(lines shared /bound /named /own /other /data/inner: /empty:)" fcvm run --volumes-from a:ro --tmpfs /own:ro --tmpfs /own/inner \
		--mount dst=/other,ro --mount dst=/data,volume-nocopy --tmpfs /data/inner declared sh -c '
		cat /bound/file; test ! -e /memory && test -e /other/deep/file && test ! -e /data/seed && touch /own/inner/f || exit
		for place in /bound /named /own /other; do touch $place/new 2>/dev/null || echo $place; done; ls /data/inner /empty | grep :'
}

test_labels_annotations_streams_and_log() {
	printf '\357\273\277a=file\r\n\r\n# comment\r\nb=file\r\nbare\r\n' >labels
	exits 0 fcvm run --name a -l b=option --label-file labels --annotation k=v -a STDERR --log-driver none \
		--cpu-quota 30000 --cpu-period 20000 fcvm:busybox sh -c 'echo hidden; echo $(nproc) $(cat /sys/fs/cgroup/cpu.max) >&2'
	equal "$(cat out)|$(cat err)" '|2 30000 20000'
	equal "$(field a '.config | [.labels, .annotations] | tojson')" '[{"a":"file","b":"option","bare":""},["k=v"]]'
	prints '' fcvm logs a
}

test_start_interval_paces_the_first_checks() {
	boot a --health-cmd 'echo >>/count; test -e /go' --health-interval 1h --health-retries 1 --health-start-period 1h \
		--health-start-interval 50ms fcvm:busybox sleep 1d
	# The pauses that grow would take over two minutes for so many.
	eventually in_vm a '[ $(wc -l </count) -gt 40 ]'
	has_health a starting
	in_vm a 'touch /go'
	eventually is_healthy a
}

test_bad_values_are_named() {
	echo '{ "defaultAction": "SCMP_ACT_NOTIFY" }' >notify.json
	echo '{"defaultAction":"SCMP_ACT_ALLOW","Syscalls":[]}' >misspelt.json
	echo 'defaultAction: allow' >profile.yaml
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086 # several words
		refused "$message" fcvm run $options fcvm:busybox true </dev/null
	done <<-'EOF'
		--cap-add NET_ADMIN,SYS_TIME|--cap-add: "NET_ADMIN,SYS_TIME" is not ALL or one capability
		--ulimit nofile=2:1|the soft limit is above the hard one
		--tmpfs /a:size=big|"size=big" is not like size=64m
		--tmpfs /a -v /a|/a is mounted on twice
		--mount type=bind,src=missing,dst=/a|find missing
		--mount src=/tmp,dst=/a|for a path, add type=bind
		--security-opt apparmor=strict|no policy for SELinux or AppArmor
		--security-opt seccomp=missing.json|read missing.json
		--security-opt seccomp=profile.yaml|profile.yaml is not a JSON object
		--security-opt seccomp=misspelt.json|the key "Syscalls" is unknown
		--security-opt seccomp=notify.json|defaultAction is "SCMP_ACT_NOTIFY"
		--device /dev/dri|none of the host's devices
		--ipc host|--shm-size gives it more
		--cgroupns host|a VM takes only private
		--log-driver syslog|a VM takes only json-file
		-m 256m --memory-swap 1g|must equal its memory, which is 256m
		--memory-reservation 1g|raise -m
		--cpus 1 --cpu-quota 5000|--cpus sets the quota
		--cpuset-mems 1|from 0 to 0
		-d -a stdout|drop it, or --detach
		--systemd always --init|--systemd does not go with --init
	EOF
}

test_what_the_guest_refuses_is_named() {
	exits 125 fcvm run --sysctl net.no.such=1 fcvm:busybox true
	contains "$(cat err)" 'has no setting /proc/sys/net/no/such'
	exits 126 fcvm run --group-add nosuch fcvm:busybox true
	contains "$(cat err)" '--group-add: no group "nosuch"'
}

test_whole_seccomp_profile_works() {
	profile=/usr/share/containers/seccomp.json
	[ -f "$profile" ] || skip "it needs Podman's $profile"
	# This one allows what fcvm's own refuses, and has a rule that depends on a capability.
	exits 0 fcvm run --security-opt "seccomp=$profile" --cap-drop SYS_CHROOT -u 1000 fcvm:busybox sh -c \
		'grep ^Seccomp /proc/self/status | cut -f 2; unshare -U echo unshared; unshare -r chroot / true || echo refused'
	equal "$(cat out)" "$(lines 2 1 unshared refused)"
}

test_systemd_comes_up_and_stops() { # slow
	[ -f "$fixtures/outer.root.tar" ] || skip 'it needs the root that has systemd'
	fcvm import "$fixtures/outer.root.tar" system >/dev/null
	boot a system /lib/systemd/systemd
	for round in first second; do
		eventually fcvm exec a systemctl show --property Version
		prints running fcvm exec a systemctl is-system-running --wait
		prints '' fcvm exec a systemd-run --quiet --unit "$round" --property MemoryMax=16M --property Type=exec sleep 1d
		prints 16777216 fcvm exec a cat "/sys/fs/cgroup/system.slice/$round.service/memory.max"
		prints running fcvm fork a --exec 'systemctl is-system-running'
		prints a fcvm stop -t -1 a
		prints 0 fcvm wait a
		[ "$round" = second ] || fcvm start a >/dev/null
	done
}
