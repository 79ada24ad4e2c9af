# Engines in boxes, with fcvm-oci as their runtime. TEST_RUNTIME=runc gives them runc under the same name, as a baseline.

engines=${TEST_FIXTURES%/*}/engines
image=127.0.0.1:5000/busybox:latest
boxes=

has_vms() { [ "${TEST_RUNTIME:-fcvm}" != runc ]; }
runtime_program() { if has_vms; then echo "$TEST_PREFIX/bin/fcvm-oci"; else command -v runc; fi; }

in_box() { "$tests/lib/box" in "$box" "$@"; }

# put FILE: writes its input to that file in the box.
put() { in_box sh -c 'mkdir -p "${1%/*}" && cat >"$1"' sh "$1"; }

# daemon NAME COMMAND...: it runs until the box goes, and writes to /var/log/NAME.log.
daemon() {
	daemon_name=$1
	shift
	in_box sh -c 'name=$1; shift; setsid "$@" </dev/null >>"/var/log/$name.log" 2>&1 & echo $! >"/run/$name.daemon"' sh "$daemon_name" "$@"
}

# kill_daemon NAME SIGNAL
kill_daemon() {
	daemon_pid=$(in_box cat "/run/$1.daemon")
	in_box kill -s "$2" "$daemon_pid"
	eventually in_box test ! -d "/proc/$daemon_pid"
}

runtime_settings() {
	lines "FCVM_BASE_DIR=$1" "FCVM_VMM=$FCVM_VMM" FCVM_OCI_MEMORY=512m
	[ "$FCVM_VMM" != firecracker ] || echo "FCVM_FIRECRACKER_BIN=$(command -v "$(fcvm-ctl config firecracker)")"
}

# open_box NAME: sets $box. It has a store of its own, whose records hold the box's process ids, and a registry.
open_box() {
	need_root 'run an engine in namespaces of its own'
	box=$PWD/$1 boxes="$boxes $PWD/$1"
	trap 'end_test_of_engines $?' EXIT
	mkdir -p "$box/home" "$box/tmp"
	cp -al "$FCVM_BASE_DIR" "$box/store"
	rm -f "$box/store/setup.lock" "$box/store/cache.lock"
	programs=${TEST_ENGINES_PATH:+$TEST_ENGINES_PATH:}$TEST_PREFIX/bin:$TEST_FIXTURES/engines/usr/bin
	programs=$programs:$engines/root/usr/bin:$engines/root/usr/sbin:/usr/sbin:/usr/bin:/sbin:/bin:$engines/kubernetes/bin
	# The runtime must find its settings in its file, so they are not among these.
	lines "PATH=$programs" "HOME=$box/home" "TMPDIR=$box/tmp" LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 \
		"KUBECONFIG=$PWD/kubeconfig" >"$box/environment"
	"$tests/lib/box" up "$box"
	runtime_settings "$box/store" | put /etc/fcvm/oci.conf
	daemon registry python3 "$tests/tools/engine_registry.py" "$(command -v busybox)" "$TEST_FIXTURES/engine-probe" ${for_critest:+--critest}
	eventually grep -q listening "$box/log/registry.log"
}

close_boxes() {
	for box in $boxes; do "$tests/lib/box" down "$box"; done
	boxes=
}

# With $TEST_LOGS, a test that fails leaves the engines' logs there.
end_test_of_engines() {
	if [ "$1" != 0 ] && [ "$1" != 77 ] && [ "${TEST_LOGS-}" ]; then
		mkdir -p "$TEST_LOGS/${PWD##*/}"
		for box in $boxes; do cp -r "$box/log" "$TEST_LOGS/${PWD##*/}/${box##*/}"; done
		find . -maxdepth 1 -name '*.log' -exec cp {} "$TEST_LOGS/${PWD##*/}/" \;
		echo "The logs are in $TEST_LOGS/${PWD##*/}"
	fi
	close_boxes
	end_test "$1"
}

# run_checks NAME...: runs each check_NAME that matches $TEST_FOCUS, so that one engine serves many. A failure
# does not stop the rest. The caller defines `tidy`, which removes what a check has made.
run_checks() {
	failed_checks=
	for check in $(lines "$@" | tr ' ' '\n' | grep -E -- "${TEST_FOCUS:-.}"); do
		# In a condition, the shell would ignore `set -e`.
		(mkdir -m 777 "$check.d" && cd "$check.d" && "check_$check") >"$check.log" 2>&1 &
		wait $! || failed_checks="$failed_checks $check"
		(
			tidy
			is_clean
		) >tidy.log 2>&1 &
		wait $! || fail "$(tail -n 20 tidy.log)" "Something is left after $check. Failed before that:$failed_checks"
	done
	for check in $failed_checks; do
		echo "-- $check"
		tail -n 8 "$check.log"
	done
	[ ! "$failed_checks" ] || fail "Failed:$failed_checks"
}

# Runs a command with the box's store, as its owner. Under rootless Podman, that is a user.
# shellcheck disable=SC2046,SC2086 # settings, and a command with its options
with_store() { in_box ${owner-} env $(runtime_settings "$box/store") "$@"; }

runs_vms() {
	capture with_store fcvm ls -q
	! has_vms || equal "$(echo "$output" | grep -c .)" "$1"
}

# is_own_kernel BOOT-ID: as a container read it.
is_own_kernel() {
	at_least "${#1}" 36
	if has_vms; then differ "$1" "$(cat "$boot_id")"; else equal "$1" "$(cat "$boot_id")"; fi
}
boot_id=/proc/sys/kernel/random/boot_id

# No fcvm command runs here, since that would clear up what the engine has left.
leftovers() {
	in_box ps -e -o pid=,stat=,args= | awk '$2 !~ /^Z/ && $3 ~ /(^|\/)(fcvm|qemu-system|firecracker|containerd-shim|conmon)[^\/]*$/'
	find "$box/store/vms" "$box/store/tmp" -mindepth 1 -maxdepth 1
	in_box findmnt -rn -o TARGET,FSTYPE | grep -E "fuse\\.fcvm|^$box/store/|^/run/(containerd|fcvm)" || :
	in_box find /run -path '*/fcvm-oci/*' -prune -print -o -path '/run/containerd/runc/*/*' -prune -print -o -path '/run/docker/runtime-runc/*/*' -prune -print 2>/dev/null || :
}

has_no_leftovers() { [ ! "$(leftovers)" ]; }
is_clean() { (patience=${patience:-60} eventually has_no_leftovers) || fail "$(leftovers)"; }

# gives TEXT COMMAND...: as a condition for `eventually`.
gives() {
	wanted=$1
	shift
	[ "$("$@")" = "$wanted" ]
}

# says TEXT COMMAND...: it succeeds with that output, whatever warnings an engine adds on its standard error.
says() {
	wanted=$1
	shift
	exits 0 "$@"
	equal "$(cat out)" "$wanted"
}

# in_terminal STEP... -- COMMAND...
in_terminal() { in_box python3 "$tests/tools/terminal.py" "$@"; }

fetch() { in_box curl -fsS --max-time 10 "$@"; }

containerd_settings() {
	cat <<-END
		version = 2
		disabled_plugins = [$1]
		[plugins."io.containerd.internal.v1.opt"]
		path = "/var/lib/containerd/opt"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "127.0.0.1:5000/pause:latest"
		restrict_oom_score_adj = true
		disable_apparmor = true
		disable_hugetlb_controller = true
		cni.bin_dir = "$engines/root/usr/lib/cni"
		registry.config_path = "/etc/containerd/registries"
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
	END
}

run_containerd() {
	daemon containerd containerd
	eventually in_box test -S /run/containerd/containerd.sock
	eventually in_box ctr version
}

# start_containerd [BOX]: without CRI.
start_containerd() {
	open_box "${1:-containerd}"
	containerd_settings '"io.containerd.grpc.v1.cri"' | put /etc/containerd/config.toml
	run_containerd
}

# start_cri NUMBER: pods get addresses in 10.244.NUMBER.0/24.
start_cri() {
	containerd_settings '' | put /etc/containerd/config.toml
	block engines.md Kubernetes
	has_vms || sed -i 's/io.containerd.fcvm.v2/io.containerd.runc.v2/' script
	in_box sh -es <script
	for registry in docker.io gcr.io registry.k8s.io; do
		lines 'server = "http://127.0.0.1:5000"' '[host."http://127.0.0.1:5000"]' | put "/etc/containerd/registries/$registry/hosts.toml"
	done
	put /etc/cni/net.d/pods.conflist <<-END
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [
			{"type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true, "ipam":
				{"type": "host-local", "ranges": [[{"subnet": "10.244.$1.0/24"}]], "routes": [{"dst": "0.0.0.0/0"}]}},
			{"type": "portmap", "capabilities": {"portMappings": true}}]}
	END
	run_containerd
}

# An address of the box that is not on loopback, which engines pass on to containers as their name server.
own_address=192.0.2.1

add_own_address() {
	in_box sh -ec 'ip link add outside type bridge; ip address add "$1/24" dev outside; ip link set outside up
		ip route add default dev outside; echo "nameserver $1" >/etc/resolv.conf' sh "$own_address"
}

# start_docker [DEFAULT-RUNTIME]. `engine` then runs its client.
start_docker() {
	start_containerd docker
	add_own_address
	put /etc/docker/daemon.json <<-END
		{"runtimes": {"fcvm": {"path": "$(runtime_program)"}}, "default-runtime": "${1:-fcvm}",
			"containerd": "/run/containerd/containerd.sock", "storage-driver": "overlay2"}
	END
	daemon dockerd env "LD_LIBRARY_PATH=$(echo "$engines"/root/usr/lib/*-linux-gnu)" dockerd
	client=docker
	eventually engine version
	engine pull -q "$image" >/dev/null
}

configure_podman() {
	open_box podman
	put /etc/containers/containers.conf <<-END
		[containers]
		default_ulimits = []
		[network]
		network_backend = "netavark"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		image_copy_tmp_dir = "storage"
		helper_binaries_dir = ["$1", "/usr/lib/podman", "/usr/libexec/podman"]
	END
	lines '[[registry]]' 'location = "127.0.0.1:5000"' 'insecure = true' | put /etc/containers/registries.conf
}

start_podman() {
	configure_podman "$TEST_FIXTURES/engines/usr/lib/podman"
	client="podman --runtime $(runtime_program)"
	engine pull -q "$image" >/dev/null
}

# The user has a copy of all that it runs, since the checkout may be in a home that it cannot enter.
start_rootless_podman() {
	configure_podman "$PWD/podman/home/helpers"
	add_own_address
	home=$box/home
	cp -a "$TEST_FIXTURES/engines/usr/lib/podman" "$home/helpers"
	cp -a "$TEST_PREFIX" "$home/prefix"
	# Its files are links to those of other tests.
	rm -r "$box/store" && cp -a "$FCVM_BASE_DIR" "$box/store"
	runtime_settings "$box/store" | put "$home/.config/fcvm/oci.conf"
	chown -R 2345:2345 "$home" "$box/store" "$box/tmp"
	in_box sh -es <<-'END'
		rm /etc/fcvm/oci.conf
		echo "tester:x:2345:2345::$HOME:/bin/sh" >>/etc/passwd
		echo tester:x:2345: >>/etc/group
		echo tester:200000:65536 | tee /etc/subuid >/etc/subgid
		install -d -m 700 -o tester -g tester /run/user/2345
		mkdir /run/nodes
		for device in /dev/net/tun /dev/fuse /dev/kvm; do
			[ -c $device ] || continue
			mknod -m 666 /run/nodes/${device##*/} c $(stat -c '0x%t 0x%T' $device)
			mount --bind /run/nodes/${device##*/} $device
		done
		# A user namespace may mount /proc only if one with nothing over it is mounted somewhere.
		mkdir -m 700 /run/hidden /run/hidden/proc
		mount -t proc proc /run/hidden/proc
	END
	owner="setpriv --reuid 2345 --regid 2345 --clear-groups env XDG_RUNTIME_DIR=/run/user/2345 USER=tester"
	owner="$owner PATH=$home/prefix/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	client="$owner podman --runtime $(TEST_PREFIX=$home/prefix runtime_program)"
	engine pull -q "$image" >/dev/null
}

# shellcheck disable=SC2086 # a command with its options
engine() { in_box $client "$@"; }

# kill_every PREFIX: the box's processes whose program's name starts so. There must be one.
kill_every() {
	victims=$(in_box ps -e -o pid=,args= | awk -v name="(^|/)$1[^/]*\$" '$2 ~ name { print $1 }')
	[ "$victims" ] || fail "there is no process of $1"
	# One may end because another has.
	# shellcheck disable=SC2086 # a list of process ids
	in_box kill -9 $victims || :
}
