# fcvm-oci by its own command line. engines.sh and tests/engines have the real engines drive it.

# shellcheck source=tests/lib/bundles.sh
. "$tests/lib/bundles.sh"

test_life_cycle() { # short
	bundle a 'trap "echo bye; exit 7" TERM; echo "$(hostname) $$ $(cat /proc/sys/kernel/random/boot_id)"; echo kept >/tmp/file; echo oops >&2; sleep 1d & wait' \
		'.annotations = {note: "text"}'
	create a
	equal "$(oci state a | jq -c '[.id, .status, .pid, .bundle, .annotations]')" \
		"[\"a\",\"created\",$(cat a.pid),\"$PWD/a\",{\"note\":\"text\"}]"
	equal "$(cat a.out)" ''
	refused 'already exists' oci create --bundle a a
	oci start a
	eventually grep -q oops a.err
	equal "$(cut -d ' ' -f 1,2 a.out)" 'box 1'
	differ "$(cut -d ' ' -f 3 a.out)" "$(cat /proc/sys/kernel/random/boot_id)"
	equal "$(cat a/root/tmp/file) $(status_of a) $(oci ps --format json a)" "kept running [$(cat a.pid)]"
	equal "$(fcvm ls --json | jq -c 'map(.config | [.started_from, .labels["fcvm.container"]])')" '[["prestart","a"]]'
	refused 'not created' oci start a
	refused 'is running' oci delete a
	refused 'it is a pod' fcvm snapshot create "$(fcvm ls -q)" --tag pod

	oci pause a
	equal "$(status_of a)" paused
	refused 'paused container' oci exec a true
	oci resume a
	contains "$(oci ps a)" ' sleep'
	oci kill a
	ends_with a 7
	equal "$(tail -n 1 a.out) $(status_of a) $(fcvm ls -aq)" 'bye stopped '
	refused 'container not running' oci kill a
	oci delete a
	refused 'container does not exist' oci state a
	is_silent oci delete --force a
}

test_process_settings() {
	lines 'seven:x:7:8::/home/seven:/bin/sh' >passwd
	# shellcheck disable=SC2016 # jq's and the guest's variables
	runs_to a "$(lines '7 8 8 9' '/made/here /home/seven a b' '0027 100 200 300' \
		'CapInh: 0000000000000400 CapEff: 0000000000000400 CapBnd: 0000000000000420 NoNewPrivs: 1' \
		'mkdir refused' '77 example.org')" '
		echo $(id -u) $(id -g) $(id -G); echo $PWD $HOME "$WORDS"
		echo $(umask) $(ulimit -Sn) $(ulimit -Hn) $(cat /proc/self/oom_score_adj)
		echo $(grep -E "CapInh|CapEff|CapBnd|NoNewPrivs" /proc/self/status)
		mkdir /dev/x 2>&1 | grep -q "No space" && echo mkdir refused
		echo $(cat /proc/sys/kernel/msgmni /proc/sys/kernel/domainname)' '
		["CAP_NET_BIND_SERVICE"] as $one | bind($here + "/passwd"; "/etc/passwd"; ["ro"]) |
		.domainname = "example.org" | .linux.sysctl = {"kernel.msgmni": "77"} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["mkdir", "mkdirat"], action: "SCMP_ACT_ERRNO", errnoRet: 28}]} |
		.process += {cwd: "/made/here", env: ["PATH=/bin", "WORDS=a b"], noNewPrivileges: true, oomScoreAdj: 300,
			user: {uid: 7, gid: 8, additionalGids: [9], umask: 23}, rlimits: [{type: "RLIMIT_NOFILE", soft: 100, hard: 200}],
			capabilities: {bounding: ($one + ["CAP_KILL"]), effective: $one, permitted: $one, inheritable: $one, ambient: $one}}'
}

test_mounts() {
	mkdir -p shared fixed a/root/seeded && echo host >fixed/file && echo image >a/root/seeded/file
	ln -s "$PWD/escaped" a/root/link && mkdir -p "a/root$PWD/escaped"
	# shellcheck disable=SC2016 # jq's and the guest's variables
	runs_to a "$(lines 'host image 0 1024' 'refused: /file /fixed/new /proc/sys/kernel/panic' 'no disk')" '
		echo $(cat /fixed/file /seeded/file; wc -c </proc/version; df -k /link | awk "END { print \$2 }")
		echo guest >/shared/file && echo more >/seeded/new && echo gone >/null
		echo refused: $(for path in /file /fixed/new /proc/sys/kernel/panic; do (echo 1 >$path) 2>/dev/null || echo $path; done)
		mknod /dev/disk b 254 0 && mknod /dev/memory c 1 1 && ! head -c 1 /dev/disk /dev/memory 2>/dev/null | grep -q = && echo no disk' '
		bind($here + "/shared"; "/shared"; []) | bind("../fixed"; "/fixed"; ["ro"]) | bind("/dev/null"; "/null"; []) |
		.mounts += [{destination: "/seeded", type: "tmpfs", options: ["tmpcopyup"]}, {destination: "/link", type: "tmpfs", options: ["size=1m"]}] |
		.root.readonly = true | .linux += {maskedPaths: ["/proc/version", "/missing"], readonlyPaths: ["/proc/sys"]}'
	equal "$(cat shared/file) $(ls a/root/seeded)" 'guest file'
	[ ! -e escaped ] || fail 'a link in the root led to the host'
}

test_mounts_beneath_a_bind() {
	bundle a true && mkdir -p tree/early tree/late && mount --bind tree tree && mount --make-shared tree
	mount -t tmpfs early tree/early && touch tree/early/file
	# shellcheck disable=SC2016 # jq's variables
	launch a 'exec sleep 1d' '($here + "/tree") as $tree | bind($tree; "/private"; []) | bind($tree; "/slave"; ["rslave"]) |
		bind($tree; "/top"; ["ro"]) | bind($tree; "/all"; ["rro"]) | .mounts += [{destination: "/alone", source: $tree, options: ["bind"]}]'
	mount -t tmpfs late tree/late && touch tree/late/file
	equal "$(inside a 'echo /[aps]*/*/file')" '/all/early/file /private/early/file /slave/early/file /slave/late/file'
	equal "$(inside a 'for path in /top /top/early /all /all/early; do ! touch $path/new 2>/dev/null || echo $path; done')" /top/early
	oci delete --force a
}

# Podman copies files by entering the namespaces of what it takes for the container's process.
test_stand_in_has_the_containers_files() {
	mkdir shared fixed
	# shellcheck disable=SC2016 # jq's variables
	launch a 'exec sleep 1d' 'bind($here + "/shared"; "/shared"; []) | bind($here + "/fixed"; "/fixed"; ["ro"]) |
		.mounts += [{destination: "/memory", type: "tmpfs"}]'
	nsenter --target "$(cat a.pid)" --mount --pid /bin/sh -c 'for path in /tmp/a /shared/b /fixed/c /memory/d; do echo $path >$path; done' 2>err || :
	equal "$(inside a 'cat /tmp/a /shared/b; ls /fixed /memory | wc -l') $(grep -c Read-only err)" "$(lines /tmp/a /shared/b '3 2')"
	oci delete --force a
}

# In a subshell, since an assertion that fails ends its shell.
lacks_tail() (omits tail "$@")

test_exec() { # short
	launch a 'exec sleep 1d'
	equal "$(echo input | inside a 'cat; hostname; cat /proc/1/comm')" "$(lines input box sleep)"
	exits 3 inside a 'exit 3'
	for text in one 'one and more'; do echo "$text" >a/root/etc/file && prints "$text" oci exec a cat /etc/file; done
	refused 'executable file not found' oci exec a missing
	refused 'permission denied' oci exec a /tmp
	python3 "$tests/tools/terminal.py" expect:'40 120' resize:10,20 send:"$(printf '\r')" expect:'10 20' -- \
		fcvm-oci --root containers exec --tty a sh -c 'test -t 0 && stty size; until stty size | grep "^10"; do sleep 0.1; done' >/dev/null

	# An engine ends one that has timed out by killing its stand-in.
	jq '.process | .args = ["tail", "-f", "/dev/null"]' a/config.json >process.json
	oci exec --process process.json --detach --pid-file exec.pid a </dev/null >/dev/null 2>&1
	contains "$(oci ps a)" tail
	kill -9 "$(cat exec.pid)"
	eventually lacks_tail oci ps a
	oci delete --force a
	ends_with a 137
}

test_pod() { # short
	mkdir -p volumes/kubernetes.io~empty-dir/common memory
	mount -t tmpfs -o size=4m memory memory
	# shellcheck disable=SC2016 # jq's variables
	common='bind($here + "/memory"; "/dev/shm"; []) | bind($here + "/volumes/kubernetes.io~empty-dir/common"; "/common";'
	launch sandbox 'exec sleep 1d'
	launch server 'echo 5 >/proc/sys/kernel/msgmni; echo shared >/dev/shm/file; echo hello >/tmp/index.html
		mkfifo /common/fifo; httpd -p 127.0.0.1:8080 -h /tmp; echo up; echo through >/common/fifo; exec sleep 1d' \
		"$(joined_to sandbox ipc uts) | $common [])"
	eventually has_printed server up
	for round in first second; do
		[ "$round" = first ] || inside server 'echo through >/common/fifo' &
		runs_to client "$(lines hello through shared 5 box 1 read-only)" \
			'wget -qO - 127.0.0.1:8080; cat /common/fifo /dev/shm/file /proc/sys/kernel/msgmni; hostname; echo $$
			touch /common/new 2>/dev/null || echo read-only' \
			"$(joined_to sandbox ipc uts) | del(.hostname) | $common [\"ro\"])"
		wait
	done
	equal "$(fcvm ls -q | wc -l) $(ls memory)" '1 '

	# What a container leaves in another's PID namespace ends with it.
	runs_to guest sleep 'cat /proc/1/comm; tail -f /dev/null >/dev/null 2>&1 &' "$(joined_to sandbox pid)"
	eventually lacks_tail inside sandbox ps

	oci delete --force server
	eventually has_servers 1
	launch late 'exec sleep 1d' "$(joined_to sandbox)"
	oci delete --force sandbox
	ends_with late 137
	oci delete late
	has_servers 0
}

servers() { pgrep -f "^$(command -v fcvm-fusepipe) serve" --ns $$ --nslist mnt; }
has_servers() { [ "$(servers | wc -l)" = "$1" ]; }

test_limits() {
	launch a 'exec sleep 1d' '.linux.resources += {memory: {limit: 436207616}, pids: {limit: 50}, cpu: {quota: 50000, period: 100000}}'
	limits='cd /sys/fs/cgroup; echo $(cat memory.max pids.max cpu.max)'
	equal "$(inside a "$limits")" '436207616 50 50000 100000'
	echo '{"memory": {"limit": 33554432}, "pids": {"limit": -1}, "cpu": {"shares": 0}, "blockIO": {"weight": 0}}' | oci update a
	equal "$(inside a "$limits")" '33554432 max 50000 100000'
	echo '{"memory": {"limit": 1073741824}}' >more.json
	refused 'sized for 416 MiB' oci update --resources more.json a
	echo '{"cpu": {"quota": 100001, "period": 100000}}' >more.json
	[ "$(nproc)" = 1 ] || refused 'sized for 1 of the CPUs' oci update --resources more.json a

	inside a 'head -c 20000000 /dev/zero >/dev/ballast'
	used=$(oci events --stats a | jq .data.memory.usage.usage)
	at_least "$used" 20000000 && at_most "$used" 25000000
	exits 137 inside a 'exec tail /dev/zero'
	equal "$(status_of a)" running
	oci delete --force a
}

test_hooks() {
	# shellcheck disable=SC2016 # jq's and the hooks' variables
	hooks='def hook($name): [{path: "/bin/sh", args: ["sh", "-c", "echo $0 $WORD $(jq -r .status) >>\($here)/log", $name], env: ["WORD=hook", "PATH=/usr/bin"]}];
		.hooks = ({prestart: 0, createRuntime: 0, poststart: 0, poststop: 0} | with_entries(.value = hook(.key))) |
		.hooks.startContainer = [{path: "/bin/sh", args: ["sh", "-c", "grep -o created | uniq >/tmp/heard"]}]'
	runs_to a created 'cat /tmp/heard' "$hooks"
	equal "$(cat log)" "$(lines 'prestart hook creating' 'createRuntime hook creating' 'poststart hook running' 'poststop hook stopped')"
	is_refused 'status 3: because' '.hooks.prestart = [{path: "/bin/sh", args: ["sh", "-c", "printf because; exit 3"]}]'
	is_refused 'did not end within 1 s' '.hooks.createRuntime = [{path: "/bin/sleep", args: ["sleep", "1d"], timeout: 1}]'
}

test_settings() {
	launch a 'exec sleep 1d'
	mkdir etc work && mount -t overlay -o lowerdir=/etc,upperdir=etc,workdir=work etc /etc && mkdir -p /etc/fcvm
	printf '\357\273\277# A comment\r\n\r\nFCVM_OCI_CPUS=1 \r\n' >/etc/fcvm/oci.conf
	prints "$FCVM_BASE_DIR" oci check
	for line in FCVM_OCI_MEMORY=lots FCVM_OCI_CPUS=0 FCVM_OCI_MEMROY=2g 'export A=1'; do
		echo "$line" >/etc/fcvm/oci.conf
		refused oci.conf oci check
		refused oci.conf oci create --bundle a b
	done
	# What runs can still be ended.
	oci kill a KILL
	ends_with a 137
	oci delete a
	echo FCVM_VMM=xen >/etc/fcvm/oci.conf
	refused xen oci check
}

test_refusals() {
	python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
	while IFS='|' read -r words filter; do is_refused "$words" "$filter"; done <<-'END'
		host's network|del(.linux.namespaces[1])
		host's network|.linux.namespaces[1].path = "/proc/self/ns/net"
		host's PID namespace|del(.linux.namespaces[0])
		host's IPC namespace|del(.linux.namespaces[2])
		host's UTS namespace|del(.linux.namespaces[3])
		namespace /proc/1/ns/pid|share("pid"; 1)
		the user namespace|.linux.namespaces += [{type: "user"}]
		"uidMappings"|.linux.uidMappings = [{containerID: 0, hostID: 1000, size: 1}]
		host's device /dev/sda|.linux.devices = [{path: "/dev/sda", type: "b", major: 8, minor: 0}]
		host's socket|bind($here + "/socket"; "/socket"; [])
		host's /proc|bind("/proc"; "/host"; [])
		Bidirectional|bind($here; "/here"; ["rshared"])
		No such file|bind("/missing"; "/here"; [])
		type "overlay"|.mounts += [{destination: "/x", type: "overlay"}]
		"blockIO"|.linux.resources.blockIO.weight = 10
		"createContainer"|.hooks.createContainer = [{path: "/bin/true"}]
		AppArmor profile "mine"|.process.apparmorProfile = "mine"
		"fcvm.kernel" is unknown|.annotations["fcvm.kernel"] = "/boot/vmlinuz"
		fcvm.memory|.annotations["fcvm.memory"] = "/etc/shadow"
		"uid" is not a number|.process.user.uid = "7"
		"uid" is not a whole number|.process.user.uid = 4294967296
		no "args"|.process.args = []
		--console-socket|.process.terminal = true
		executable file not found|.process.args = ["missing"]
		cannot take the place|bind($here; "/bin/busybox"; [])
	END
	refused "is no container's id" oci create --bundle bad ../up
	echo '{' >bad/config.json
	refused 'not a JSON object' oci --log log --log-format json create --bundle bad bad
	equal "$(jq -r '.level + " " + .msg' log)" "error $(cut -d ' ' -f 2- err)"
}

# Whichever of its processes is killed, the container ends, and a delete leaves nothing.
test_killed_processes() {
	for victim in fcvm-oci fcvm-run 'qemu|firecracker' fcvm-fusepipe; do
		launch a 'exec sleep 1d'
		case $victim in
		fcvm-oci) cat a.pid ;;
		fcvm-run) field "$(fcvm ls -q)" .pid ;;
		fcvm-fusepipe) servers ;;
		*) vmm_of "$(fcvm ls -q)" ;;
		esac | xargs kill -9
		eventually test -s a.status
		at_least "$(cat a.status)" 125
		oci delete a
		is_silent find containers "$FCVM_BASE_DIR/vms" -mindepth 1
		eventually has_servers 0
	done
}

# The namespace has two interfaces, as on two of Docker's networks, and a peer behind each.
test_network() { # short
	bundle a 'echo hello >/tmp/index.html; httpd -h /tmp; httpd -p 127.0.0.1:81 -h /tmp; echo up; exec sleep 1d' \
		'.linux.namespaces[1].path = $here + "/namespace" | .linux.sysctl["net.ipv4.ip_unprivileged_port_start"] = "0"'
	touch namespace && unshare --net=namespace ip link set lo up
	within() { nsenter --net=namespace "$@"; }
	for number in 1 2; do
		within ip link add "eth$number" mtu "${number}500" type veth peer name "peer$number" mtu "${number}500" netns $$
		within sh -c "ip address add 10.9.$number.2/24 dev eth$number; ip address add fd09:$number::2/64 dev eth$number nodad; ip link set eth$number up"
		ip address add "10.9.$number.1/24" dev "peer$number" && ip address add "fd09:$number::1/64" dev "peer$number" nodad
		ip link set "peer$number" up
	done
	within ip route add default via 10.9.2.1
	before=$(within sh -c 'ip -o link | wc -l; ip rule; nft list tables')
	create a && oci start a
	eventually has_printed a up

	for address in 10.9.1.2 10.9.2.2 '[fd09:1::2]' '[fd09:2::2]'; do prints hello curl -fsSg --noproxy '*' "http://$address/"; done
	for address in 127.0.0.1:81 10.9.1.2; do prints hello within curl -fsS --noproxy '*' "http://$address/"; done
	exits 7 curl -fsS --noproxy '*' http://10.9.1.2:81/
	equal "$(inside a 'cat /sys/class/net/eth0/mtu; ip route | grep -o "default via [0-9.]*"')" "$(lines 1500 'default via 10.9.2.1')"

	socat TCP-LISTEN:7000,fork,reuseaddr SYSTEM:'echo $SOCAT_PEERADDR' &
	helpers="$helpers $!"
	eventually socat -u TCP:127.0.0.1:7000 -
	equal "$(inside a 'nc 10.9.1.1 7000; nc 10.9.2.1 7000')" "$(lines 10.9.1.2 10.9.2.2)"
	equal "$(within socat -u TCP:10.9.1.1:7000 -)" 10.9.1.2

	oci delete --force a
	equal "$(within sh -c 'ip -o link | wc -l; ip rule; nft list tables')" "$before"
}

# It runs in a unit, which leaves what it saw in the file "seen".
test_cgroup_by_systemd() {
	need_systemd
	bundle a 'exec tail /dev/zero' '.linux += {cgroupsPath: "pods.slice:engine:a", resources: {memory: {limit: 436207616}, cpu: {shares: 2048}}}'
	cat >engine <<-END
		#!/bin/sh -e
		cd "$PWD" && exec >seen 2>&1
		export PATH="$PATH" FCVM_BASE_DIR="$FCVM_BASE_DIR" FCVM_VMM=$FCVM_VMM
		python3 "$tests/tools/monitor.py" a fcvm-oci --root containers --systemd-cgroup create --bundle a --pid-file a.pid a
		cut -d : -f 3 /proc/\$(cat a.pid)/cgroup /proc/\$(pgrep 'qemu|firecracker')/cgroup
		cat /sys/fs/cgroup/pods.slice/engine-a.scope/cpu.weight
		fcvm-oci --root containers start a
		until [ -s a.status ]; do sleep 0.1; done
		grep -w oom_kill /sys/fs/cgroup/pods.slice/memory.events
		fcvm-oci --root containers delete a
		find /sys/fs/cgroup/pods.slice -name '*.scope'
	END
	chmod +x engine
	unit engine.service SuccessAction=exit-force FailureAction=exit-force '[Service]' Type=oneshot "ExecStart=$PWD/engine"
	run_systemd engine.service
	equal "$(cat seen a.status)" "$(lines /pods.slice/engine-a.scope /pods.slice/engine-a.scope 79 'oom_kill 1' 137)"
}

test_config_map_is_swapped_under_a_watcher() {
	set_config_map settings one
	# shellcheck disable=SC2016 # jq's variables
	launch a '/watcher /settings /settings/key' 'bind($here + "/settings"; "/settings"; ["ro"]) | bind("'"$fixtures"'/watcher"; "/watcher"; ["ro"])'
	eventually has_printed a ready
	set_config_map settings two
	eventually has_printed a 'delete_self /settings/key'
	has_printed a 'moved_to /settings/..data$'
	equal "$(inside a 'cat /settings/key')" two
	oci delete --force a
}
