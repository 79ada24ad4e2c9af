# Driving fcvm-oci as an engine would, with bundles of busybox.

oci() { fcvm-oci --root "$PWD/containers" "$@"; }

# The machine's own oci.conf must have no say.
prepare_bundles() {
	need_root 'make namespaces for containers'
	[ ! -d /etc/fcvm ] || mount -t tmpfs none /etc/fcvm
	export FCVM_OCI_MEMORY=416m
}

# bundle ID SCRIPT [JQ-FILTER]: the filter changes a config.json that is much as Docker's.
bundle() {
	[ -d containers ] || { prepare_bundles && mkdir containers; }
	mkdir -p "$1/root/bin" "$1/root/tmp" "$1/root/etc"
	install -m 755 /bin/busybox "$1/root/bin/busybox"
	chroot "$1/root" /bin/busybox --install -s /bin 2>/dev/null || :
	jq -n --arg script "$2" --arg here "$PWD" '
		def bind($source; $target; $options): .mounts += [{destination: $target, type: "bind", source: $source, options: (["rbind"] + $options)}];
		def share($type; $pid): (.linux.namespaces[] | select(.type == $type)).path = "/proc/\($pid)/ns/\($type | sub("work"; ""))";
		["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_KILL", "CAP_MKNOD", "CAP_SETGID", "CAP_SETUID"] as $usual | {
			ociVersion: "1.1.0", root: {path: "root"}, hostname: "box",
			process: {args: ["sh", "-c", $script], cwd: "/", env: ["PATH=/bin"], user: {uid: 0, gid: 0},
				capabilities: {bounding: $usual, effective: $usual, permitted: $usual}},
			mounts: [
				{destination: "/proc", type: "proc", source: "proc"},
				{destination: "/dev", type: "tmpfs", source: "tmpfs", options: ["nosuid", "mode=755"]},
				{destination: "/dev/pts", type: "devpts", source: "devpts", options: ["newinstance"]},
				{destination: "/sys", type: "sysfs", source: "sysfs", options: ["ro"]},
				{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["ro"]}],
			linux: {namespaces: [{type: ("pid", "network", "ipc", "uts", "mount")}],
				resources: {devices: [{allow: false, access: "rwm"}]}}
		} | '"${3:-.}" >"$1/config.json"
}

# Its outputs go to ID.out and ID.err, and its exit status to ID.status.
create() {
	rm -f "$1.status"
	python3 "$tests/tools/monitor.py" "$1" fcvm-oci --root "$PWD/containers" create --bundle "$1" --pid-file "$1.pid" "$1" \
		>"$1.out" 2>"$1.err" <"${input:-/dev/null}" || fail "$(cat "$1.err")"
}

# launch ID SCRIPT [JQ-FILTER]
launch() { bundle "$@" && create "$1" && oci start "$1"; }

# ends_with ID STATUS
ends_with() {
	eventually test -s "$1.status"
	[ "$(cat "$1.status")" = "$2" ] || fail "expected status $2, but got $(cat "$1.status"), with:" "$(cat "$1.out" "$1.err")"
}

# runs_to ID OUTPUT SCRIPT [JQ-FILTER]: a whole life.
runs_to() {
	launch "$1" "$3" "${4:-.}"
	ends_with "$1" 0
	equal "$(cat "$1.out" "$1.err")" "$2"
	oci delete "$1"
}

# is_refused PART JQ-FILTER: with nothing left behind.
is_refused() {
	bundle bad true "$2"
	refused "$1" oci create --bundle bad bad
	is_silent oci list --quiet
}

status_of() { oci state "$1" | jq -r .status; }
inside() { oci exec "$1" sh -c "$2"; }
has_printed() { grep -q -- "$2" "$1.out"; }

# joined_to ID TYPE...: a filter for a container that shares the network and these with that one.
joined_to() {
	owner_pid=$(cat "$1.pid")
	shift
	for type in network "$@"; do printf 'share("%s"; %s) | ' "$type" "$owner_pid"; done
	echo .
}
