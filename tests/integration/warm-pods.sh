# Containers that adopt the workload of a snapshot, by fcvm-oci's own command line. tests/engines has them under Kubernetes.

# shellcheck source=tests/lib/bundles.sh
. "$tests/lib/bundles.sh"

# A word that only the memory of the snapshot's process has.
app='word=$(head -c 8 /dev/urandom | md5sum); httpd -h /etc; echo "$word" >/dev/shm/word
	trap '\''echo "$word $(hostname) $(cat /settings/key)"'\'' USR1; trap "exit 7" TERM; echo warm; sleep 1d & while :; do wait; done'

start_snapshot_registry() {
	need_root 'make namespaces for containers'
	start_tls_registry
	trust_registry
	export FCVM_OCI_SNAPSHOTS="docker.io/other, $registry/team"
}

# warm_up SCRIPT [OPTION...]: leaves the VM source, which has the settings of a bundle.
warm_up() {
	warming=$1
	shift
	boot source -m 256m --http-proxy=false -e PATH=/bin --cap-drop ALL --cap-add CHOWN --cap-add DAC_OVERRIDE --cap-add KILL \
		--cap-add SETGID --cap-add SETUID "$@" fcvm:busybox sh -c "$warming"
	eventually has_logged source warm
}

# publish VM NAME: sets $reference. The store keeps nothing of it.
publish() {
	reference=$registry/team/$2
	snapshot "$1" "$2"
	fcvm snapshot push --with-environment "$2" "$reference" >/dev/null
	fcvm rm -f "$1" >/dev/null
	fcvm snapshot rm "$2" >/dev/null
}

from_snapshot() { echo ".annotations[\"fcvm.snapshot\"] = \"$reference\""; }
as_cri() { echo "$(from_snapshot) | .annotations += {\"io.kubernetes.cri.container-type\": \"$1\", \"io.kubernetes.cri.container-name\": \"${2-}\"}"; }
as_member() { echo "$(joined_to sandbox ipc uts) | del(.hostname) | $(as_cri container "$1")"; }

# member_is_refused PART NAME SCRIPT [JQ-FILTER]
member_is_refused() {
	bundle bad "$3" "$(as_member "$2") | ${4:-.}"
	refused "$1" oci create --bundle bad bad
	contains "$(cat err)" "container \"$2\""
}

test_life_cycle() {
	start_snapshot_registry
	warm_up "$app" --on-restore 'sh -c "echo $A_SERVICE_HOST >/tmp/restored"'
	word=$(in_vm source 'cat /dev/shm/word') generation=$(in_vm source 'cat /dev/fcvm-generation')
	publish source app
	mkdir settings && echo value >settings/key
	touch namespace && unshare --net=namespace ip link add eth0 type veth peer name outer netns $$
	nsenter --net=namespace sh -ec 'ip address add 10.9.0.2/24 dev eth0; ip link set eth0 up'
	ip address add 10.9.0.1/24 dev outer && ip link set outer up
	# shellcheck disable=SC2016 # jq's variables
	launch sandbox 'exec sleep 1d' "$(as_cri sandbox)"' | .hostname = "pod" | .linux.sysctl = {"kernel.msgmni": "77"} |
		.linux.namespaces[1].path = $here + "/namespace"'

	member_is_refused 'they differ in the command' other 'exec sleep 1d'
	# shellcheck disable=SC2016 # jq's variables
	settings='bind($here + "/settings"; "/settings"; ["ro"]) | bind($here + "/settings/key"; "/etc/hosts"; []) |
		.mounts += [{destination: "/tmp", type: "tmpfs"}] | .root.readonly = true | .linux.resources.memory.limit = 104857600 |
		.process.env += ["HOSTNAME=pod", "A_SERVICE_HOST=10.0.0.1", "A_SERVICE_PORT=80", "A_PORT=tcp://10.0.0.1:80", "A_PORT_80_TCP_PROTO=tcp"] |
		.process += {oomScoreAdj: 300, rlimits: [{type: "RLIMIT_NOFILE", soft: 100, hard: 200}]}'
	bundle a "$app" "$(as_member web) | $settings"
	create a
	refused 'before its start' oci exec a true
	oci start a
	prints value curl -fsS --max-time 60 http://10.9.0.2/hosts
	oci kill a USR1
	eventually has_printed a value
	equal "$(cat a.out)" "$word pod value"
	prints "$(lines "$word" 10.0.0.1 77 104857600 300 100 10.9.0.2/24 read-only)" inside a '
		cat /dev/shm/word /tmp/restored /proc/sys/kernel/msgmni /sys/fs/cgroup/memory.max /proc/1/oom_score_adj
		awk "/open files/ { print \$4 }" /proc/1/limits; ip -o -4 address show eth0 | awk "{ print \$4 }"
		touch /file 2>/dev/null || touch /settings/file 2>/dev/null || echo read-only'
	differ "$(inside a 'cat /dev/fcvm-generation')" "$generation"
	contains "$(oci ps a)" httpd
	equal "$(oci events --stats a | jq .data.memory.usage.limit)" 104857600
	member_is_refused 'has one container, which is "web"' twin "$app"
	oci kill a
	ends_with a 7
	oci delete a

	# Its successor starts from its image.
	launch b "$app" "$(as_member web)"' | .mounts += [{destination: "/dev/shm", type: "tmpfs"}]'
	eventually has_printed b warm
	differ "$(inside b 'cat /dev/shm/word')" "$word"
	prints pod inside b hostname
	oci delete --force sandbox
	ends_with b 137
	oci delete b
	is_silent fcvm ls -aq
}

test_differences_are_refused() {
	start_snapshot_registry
	script='mkdir /data; ln -s data /link; exec 3>/data/file; echo warm; exec sleep 1d'
	warm_up "$script" -e MODE=fast
	publish source app
	launch sandbox 'exec sleep 1d' "$(as_cri sandbox)"
	while IFS='|' read -r part filter; do
		member_is_refused "$part" web "$script" ".process.env += [\"MODE=fast\"] | $filter"
		lacks "$(cat err)" secret
	done <<-'END'
		the image (example.org/app:2, not fcvm:busybox)|.annotations["io.kubernetes.cri.image-name"] = "example.org/app:2"
		the command|.process.args += ["secret"]
		the working directory (/tmp, not /)|.process.cwd = "/tmp"
		the variables DB_SERVICE_HOST, HOME, MODE|.process.env += ["MODE=secret", "DB_SERVICE_HOST=secret", "HOME=/secret"]
		the variables MODE|.process.env = ["PATH=/bin"]
		the user (7:0, not 0:0)|.process.user.uid = 7
		the groups 9|.process.user.additionalGids = [0, 9]
		the umask|.process.user.umask = 63
		dropping the capabilities KILL; adding the capabilities NET_ADMIN|.process.capabilities[] |= . - ["CAP_KILL"] + ["CAP_NET_ADMIN"]
		no-new-privileges|.process.noNewPrivileges = true
		being privileged|.linux.resources.devices = [{allow: true, access: "rwm"}]
		having a writable cgroup|.mounts[-1].options = []
		the seccomp profile|.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["mkdirat"], action: "SCMP_ACT_ERRNO"}]}
		sharing a PID namespace|share("pid"; 1)
		cannot take a new proc at /other|.mounts += [{destination: "/other", type: "proc"}]
		a mount at /data would hide /data/file|.mounts += [{destination: "/link", type: "tmpfs"}]
		was not started from docker.io/other/app:latest|.annotations["fcvm.snapshot"] = "other/app"
	END
	bundle bad "$script" "$(as_member web) | .linux.resources.memory.limit = 268435456"
	refused 'a VM with a higher -m' oci create --bundle bad bad

	# None of those has spoilt it. The mount is as containerd's for a VOLUME of the image.
	mkdir -p cri/containers/a/volumes/1
	# shellcheck disable=SC2016 # jq's variables
	launch a "$script" "$(as_member web)"' | bind($here + "/cri/containers/a/volumes/1"; "/data"; []) |
		.process.env += ["MODE=fast"] | .annotations["io.kubernetes.cri.image-name"] = "docker.io/library/fcvm:busybox"'
	prints /data/file inside a 'ls /data/*'
	equal "$(cat a.out)" ''
	oci delete --force sandbox
}

test_snapshot_that_shares_a_path_of_its_host_is_refused() {
	start_snapshot_registry
	mkdir private
	warm_up 'echo warm; exec sleep 1d' -v ./private:/private:ro
	publish source app
	bundle a 'echo warm; exec sleep 1d' "$(from_snapshot)"
	exits 125 oci create --bundle a a
	contains "$(cat err)" 'cannot be a pod: it shares a path of its host at /private'
}

test_only_listed_prefixes_are_allowed() {
	prepare_bundles
	asks_for() { echo ".annotations[\"fcvm.snapshot\"] = \"$1\""; }
	is_refused 'docker.io/team/app:1 is not allowed here' "$(asks_for team/app:1)"
	export FCVM_OCI_SNAPSHOTS=127.0.0.1:1/team/,127.0.0.1:2
	for name in 127.0.0.1:1/team-b/app 127.0.0.1:1/other/team/app 127.0.0.1:22/app team/app; do
		is_refused 'is not allowed here' "$(asks_for $name)"
	done
	for name in 127.0.0.1:1/team/../other/app --help ''; do is_refused 'is not an image name' "$(asks_for "$name")"; done
	for name in 127.0.0.1:1/team:1 127.0.0.1:1/team/a/b:1 127.0.0.1:2/app:1; do is_refused "get the snapshot $name" "$(asks_for $name)"; done
	is_refused 'drop the annotation fcvm.cpus' "$(asks_for 127.0.0.1:2/app)"' | .annotations["fcvm.cpus"] = "1"'
	for prefix in team 127.0.0.1:1/app:1 /; do
		refused "\"$prefix\" is not REGISTRY" env FCVM_OCI_SNAPSHOTS=$prefix fcvm-oci check
	done
}

test_unfit_snapshots_are_refused() { # slow
	start_snapshot_registry
	script='httpd -p "$(hostname -i):80"; echo warm; exec sleep 1d'
	warm_up "$script"
	publish source bound
	bundle a "$script" "$(from_snapshot)"
	exits 125 oci create --bundle a a
	contains "$(cat err)" 'listens on 10.0.2.100:80'

	script='echo warm; exec sleep 1d'
	warm_up "$script" --on-restore 'sh -c "echo no seed; exit 3"'
	publish source hooked
	bundle a "$script" "$(from_snapshot)"
	create a
	exits 125 oci start a
	contains "$(cat err)" 'status 3: no seed'
	ends_with a 137
	oci delete a
	is_silent fcvm ls -aq
}

# As Docker and Podman make them: with no sandbox. The snapshot has layers, so its clones share a memory server.
test_first_container_of_a_snapshot_may_end_first() {
	start_snapshot_registry
	profile='{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["rmdir", "unlinkat"], "action": "SCMP_ACT_ERRNO"}]}'
	echo "$profile" >profile.json
	script='dd if=/dev/urandom of=/dev/shm/data bs=1M count=8 2>/dev/null; md5sum /dev/shm/data >/dev/shm/sum
		echo copied >/named/file; echo warm; exec sleep 1d'
	warm_up "$script" --network none -v named:/named -u 7:8 --group-add 9 --read-only --security-opt no-new-privileges --security-opt seccomp=profile.json
	snapshot source base
	clone base layered
	fcvm rm -f source >/dev/null
	publish layered app
	mkdir shared && chmod 777 shared
	for name in a b; do
		# shellcheck disable=SC2016 # jq's variables
		launch $name "$script" "$(from_snapshot) | .hostname = \"$name\" | .linux.seccomp = $profile"' |
			.process += {user: {uid: 7, gid: 8, additionalGids: [9]}, noNewPrivileges: true} | .root.readonly = true |
			bind($here + "/shared"; "/shared"; []) | .mounts += [{destination: "/dev/shm", type: "tmpfs", options: ["size=16m"]}]'
	done
	equal "$(fcvm ls --format '{{.config.memory_server_pid}}' | uniq | grep -c '^[1-9]')" 1
	oci delete --force a
	prints "$(lines b '/dev/shm/data: OK' copied 16384)" inside b '
		hostname | tee /shared/name; md5sum -c /dev/shm/sum; cat /named/file; df -k /dev/shm | awk "END { print \$2 }"'
	equal "$(cat shared/name)" b
	oci delete --force b
	is_silent fcvm ls -aq
}
