# Helpers for tests of VMs.

fixtures=$TEST_FIXTURES

# No test reads the user's logins or engines, or reaches a registry that is not its own.
isolate_from_user() {
	own_https_proxy=${https_proxy-}
	unset DOCKER_CONFIG REGISTRY_AUTH_FILE XDG_CONFIG_HOME SSL_CERT_DIR SSL_CERT_FILE NO_PROXY CONTAINERS_REGISTRIES_CONF
	lines '[storage]' 'driver = "vfs"' "graphroot = \"$PWD/podman\"" "runroot = \"$PWD/podman-run\"" >storage.conf
	export HOME="$PWD/home" XDG_RUNTIME_DIR="$PWD/run" DOCKER_HOST="unix://$PWD/no-docker" \
		CONTAINERS_STORAGE_CONF="$PWD/storage.conf" CONTAINERS_CONF="$tests/lib/containers.conf" \
		https_proxy=http://127.0.0.1:1 no_proxy=127.0.0.1
	# Where these exist, those in /etc are not read.
	registries_conf=$HOME/.config/containers/registries.conf daemon_json=$HOME/.config/docker/daemon.json
	mkdir -p "${registries_conf%/*}" "${daemon_json%/*}"
	touch "$registries_conf" "$daemon_json"
}

# A running busybox VM, quickly.
start_idle() { fcvm snapshot run --snapshot idle -d --name "$1" >/dev/null; }

# boot NAME [OPTION...] IMAGE [COMMAND...]
boot() { fcvm run -d --name "$@" >/dev/null; }
snapshot() { fcvm snapshot create "$1" --tag "$2" >/dev/null; }
clone() {
	source_tag=$1
	shift
	fcvm snapshot run --snapshot "$source_tag" -d --name "$@" >/dev/null
}
load() { fcvm load -i "$fixtures/$1.tar" >/dev/null; }

# in_vm VM SCRIPT
in_vm() { fcvm exec "$1" sh -c "$2"; }

# field VM JQ-FILTER
field() { fcvm inspect "$1" | jq -r ".[0] | $2"; }
has_status() { [ "$(field "$1" .status)" = "$2" ]; }
has_health() { [ "$(field "$1" .health_status)" = "$2" ]; }
is_healthy() { has_health "$1" healthy; }
has_logged() { fcvm logs "$1" 2>&1 | grep -q -- "$2"; }
vmm_of() { vmm_under "$(field "$1" .pid)"; }
vmm_under() { pgrep -P "$1" 'qemu|firecracker'; }

# memory_lines VM NAME: the lines of smaps that begin so, for its VMM's mapping of the guest's memory.
memory_lines() {
	awk -v name="^$2" '/^Size:/ { inside = $2 == 524288 } inside && $1 ~ name' "/proc/$(vmm_of "$1")/smaps"
}

memory_kib() { memory_lines "$1" "$2" | awk '{ sum += $2 } END { print sum }'; }

other_architecture() { [ "$(uname -m)" = x86_64 ] && echo arm64 || echo amd64; }

allocated_kib() { du -k "$1" | cut -f 1; }

# edit_json FILE JQ-FILTER: replaces the file, which other tests may have links to.
edit_json() { jq "$2" "$1" >edited && mv edited "$1"; }

# move_store_to MOUNT-ARGUMENT...
move_store_to() {
	mkdir mounted
	mount "$@" mounted
	cp -a "$FCVM_BASE_DIR" mounted/store
	FCVM_BASE_DIR=$PWD/mounted/store
}

# move_store_to_disk_of SIZE: not a tmpfs, where a VM cannot even read its memory once that is full.
move_store_to_disk_of() {
	need_root 'mount a small file system'
	truncate -s "$1" small-disk && mkfs.ext4 -q -m 0 small-disk
	move_store_to -o loop small-disk
}

# fill_disk_but KIB
fill_disk_but() { sync -f mounted && fallocate -l "$(($(df -k --output=avail mounted | tail -n 1) - $1))KiB" mounted/filler; }

# From here on, `as_user` runs a command as an ordinary user, who has a store of their own and the
# device modes of a desktop. Those are nodes in this test's mount namespace.
become_ordinary_user() {
	[ "$(id -u)" = 0 ] || return 0
	mkdir nodes
	mount -t tmpfs nodes nodes
	mknod -m 666 nodes/tun c 10 200
	mount --bind nodes/tun /dev/net/tun
	mknod -m 666 nodes/fuse c 10 229
	mount --bind nodes/fuse /dev/fuse
	if [ "$(cat "$FCVM_BASE_DIR/kvm")" = works ]; then
		mknod -m 666 nodes/kvm c 10 232
		mount --bind nodes/kvm /dev/kvm
	fi
	cp -a "$TEST_PREFIX" prefix
	chmod -R a+rX prefix
	if [ "$FCVM_VMM" = firecracker ]; then
		install -m 755 "$(fcvm-ctl config firecracker)" prefix/bin/firecracker
		unset FCVM_FIRECRACKER_BIN
	fi
	cp -a "$FCVM_BASE_DIR" own-store
	chown -R 65534:65534 own-store
	FCVM_BASE_DIR=$PWD/own-store PATH=$PWD/prefix/bin:$PATH
}

as_user() {
	if [ "$(id -u)" = 0 ]; then setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; else "$@"; fi
}

# start_server PROGRAM ARGUMENT...: a tool that prints its port once it listens. Sets $port.
start_server() {
	server=$1
	shift
	rm -f listening && mkfifo listening
	${server_prefix-} python3 "$tests/tools/$server" "$@" >listening &
	helpers="$helpers $!"
	read -r port <listening
}

helpers=

# A server ends a moment after its last clone. Listing VMs clears up after one that was killed.
has_no_servers() {
	fcvm ls >/dev/null
	[ ! "$(find "$FCVM_BASE_DIR/servers" "$FCVM_BASE_DIR/tmp" -mindepth 1 2>/dev/null)" ]
}

# serve TAG [OPTION...]: sets $server. Its messages go to the file server.log.
serve() {
	rm -f serving && mkfifo serving
	FCVM_LOG=info fcvm snapshot serve "$@" >serving 2>server.log &
	helpers="$helpers $!"
	read -r server <serving || fail "$(cat server.log)"
}

# damage FILE OFFSET: flips a byte, in a copy of the file, since other tests may have links to it.
damage() {
	cp --sparse=always -p "$1" damaged
	python3 -c 'import sys
with open("damaged", "r+b") as file:
    file.seek(int(sys.argv[1])); byte = file.read(1)[0]; file.seek(-1, 1); file.write(bytes([byte ^ 1]))' "$2"
	[ ! "${keeps_time-}" ] || touch -r "$1" damaged
	mv damaged "$1"
}

# Every test also checks that nothing is left once its VMs are removed.
end_test() {
	# shellcheck disable=SC2086 # a list of process ids
	[ ! "$helpers" ] || kill $helpers 2>/dev/null || :
	fcvm ls -aq | xargs -r fcvm rm -f >/dev/null
	[ "$1" = 0 ] || exit "$1"
	patience=30 eventually has_no_servers
	is_silent find "$FCVM_BASE_DIR/vms" "$FCVM_BASE_DIR/tmp" -mindepth 1
	equal "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$FCVM_BASE_DIR/*" 2>/dev/null)" ''
}

# stall COMMAND...: starts it as $! with nobody reading, and waits for VM a to touch /written.
stall() {
	rm -f pipe && mkfifo pipe
	exec 3<>pipe
	"$@" >pipe 3>&- &
	eventually fcvm exec a rm /written
}

# make_profile NAME SETTING...: each is a line of its table.
make_profile() {
	profile_name=$1
	shift
	lines "[kernel_profiles.$profile_name.$(dpkg --print-architecture)]" "$@" >config.toml
	fcvm setup -q --config config.toml --kernel-profile "$profile_name" --kernel-package "$fixtures/kernel.deb"
}

unpack_bzimage() {
	dpkg-deb --fsys-tarfile "$fixtures/kernel.deb" | tar -x -O --wildcards './boot/vmlinuz-*' >bzImage
}

installed_library() { find "$TEST_PREFIX" -name libfcvm.so.0; }

# embedded PROGRAM ARGUMENT...: one of those that use the library.
embedded() {
	embedder=$fixtures/$1
	shift
	${runner_prefix-} env LD_LIBRARY_PATH="$(dirname "$(installed_library)")" "$embedder" "$@"
}

# block FILE HEADING: the first block of code under that heading.
block() {
	awk -v heading="$2" '
		/^```/ { if (is_copying) exit; is_copying = is_under; next }
		is_copying { print }
		/^#+ / && substr($0, index($0, " ") + 1) == heading { is_under = 1 }' "$fixtures/docs/$1" >script
	[ -s script ] || fail "$1 has no block under $2"
}

# Those of all pools.
members() { fcvm ls -aq --no-trunc --filter status=pooled; }
has_members() { [ "$(members | wc -l)" = "$1" ]; }
has_no_vms() { [ ! "$(fcvm ls -aq)" ]; }
