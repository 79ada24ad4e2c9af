# What each process of a VM can still do, should its guest take it over.

child_of() { pgrep -P "$1" "$2"; }

test_vmm_has_only_its_own_vms_files() { # short
	start_trying
	need_layer namespace
	start_idle a && start_idle b
	vmm=$(vmm_of a)
	is_confined "$vmm"
	equal "$(tries "$vmm" openat -100 scratch.ext4 2)" ok
	is_denied "$vmm" read "$secret"
	is_denied "$vmm" read "$FCVM_BASE_DIR/vms/b/layers/scratch.ext4"
	is_denied "$vmm" read "$FCVM_BASE_DIR/vms/a/vm.json"
	is_denied "$vmm" read "/proc/$(vmm_of b)/fd/$(basename "$(readlink "$FCVM_BASE_DIR/vms/b/scratch.ext4")")"
	is_denied "$vmm" read "$FCVM_BASE_DIR/vms/a/layers/scratch.ext4"
	is_denied "$vmm" read /etc/passwd
	equal "$(tries "$vmm" openat -100 image.ext4 2) $(tries "$vmm" openat -100 new 65)" 'EACCES EACCES'
	equal "$(tries "$vmm" kill "$(vmm_of b)" 0) $(tries "$vmm" kill "$(field a .pid)" 0)" 'EPERM EPERM'
	equal "$(tries "$vmm" socket 2 1) $(tries "$vmm" chmod scratch.ext4 0777)" 'ENOSYS ENOSYS'
	equal "$(grep -zv -e '^LD_PRELOAD=/proc/self/fd/' -e ^FCVM_WRITE_TRACKER_FD= "/proc/$vmm/environ" | tr -d '\0')" "${LD_LIBRARY_PATH:+LD_LIBRARY_PATH=$LD_LIBRARY_PATH}"
	is_silent find "/proc/$vmm/fd" -mindepth 1 -xtype d
	prints ok fcvm exec a echo ok
	# QEMU 7.2's own filter kills it, and later ones refuse.
	[ "$FCVM_VMM" != qemu ] || equal "$(tries "$vmm" execve /usr/bin/true | sed s/EPERM/killed/)" killed
}

test_firecrackers_own_filter_holds_beside_the_jail() { # short
	[ "$FCVM_VMM" = firecracker ] || skip 'it is about Firecracker'
	! ldd "$(fcvm-ctl config firecracker)" 2>/dev/null | grep -q '\.so' || skip 'only a static Firecracker has a filter'
	keeps_filter=yes start_trying
	start_idle a
	vmm=$(vmm_of a)
	equal "$(status_of "$vmm" Seccomp_filters)" $(($(status_of $$ Seccomp_filters) + 2))
	equal "$(tries "$vmm" open scratch.ext4 2) $(tries "$vmm" open "$secret" 0)" 'ok ENOENT'
	equal "$(tries "$vmm" execve /usr/bin/true)" trapped
}

# The path of the file behind the VMM's private mapping of the guest's memory.
mapped_memory() {
	range=$(awk '$2 == "rw-p" && $6 ~ /^\// { range = $1; getline; if ($2 == 524288) print range }' "/proc/$1/smaps")
	readlink "/proc/$1/map_files/$range"
}

mount_of() { awk '$1 == "mnt_id:" { print $2 }' "/proc/$1/fdinfo/$2"; }

cannot_write_memory() {
	vmm=$(vmm_of "$1") count=0
	memory=$(mapped_memory "$vmm")
	# A served disk has the same path as served memory, in another mount.
	disks_mount=$(mount_of "$vmm" "$(basename "$(readlink "$FCVM_BASE_DIR/vms/$1/scratch.ext4")")")
	for link in "/proc/$vmm/fd/"*; do
		[ "$(readlink "$link")" = "$memory" ] || continue
		[ "$memory" != / ] || [ "$(mount_of "$vmm" "${link##*/}")" != "$disks_mount" ] || continue
		fd=${link##*/} count=$((count + 1))
		# The last digit of the flags has the access mode, which rules out a shared mapping too.
		equal "$(awk '$1 == "flags:" { print substr($2, length($2)) }' "/proc/$vmm/fdinfo/$fd")" 0
		equal "$(tries "$vmm" write "$fd" x 0)" EBADF
		for mode in 1 2; do differ "$(tries "$vmm" open "/proc/self/fd/$fd" "$mode")" ok; done
	done
	at_least "$count" 1
}

test_vmm_cannot_write_the_memory_that_it_shares() {
	start_trying
	start_idle clone
	FCVM_NO_SNAPSHOT=0 boot cached fcvm:busybox sleep 1d
	fork clone fork
	fcvm snapshot create clone --tag packed --compress >/dev/null
	clone packed served
	for vm in clone cached fork served; do cannot_write_memory "$vm"; done
	equal "$(mapped_memory "$(vmm_of clone)")" "$FCVM_BASE_DIR/snapshots/idle/memory"
}

test_ordinary_users_vmm_cannot_write_the_memory_that_it_shares() {
	start_trying
	become_ordinary_user
	as_user fcvm snapshot run --snapshot idle -d --name clone >/dev/null
	as_user fcvm snapshot create clone --tag packed --compress >/dev/null
	as_user fcvm snapshot run --snapshot packed -d --name served >/dev/null
	for vm in clone served; do cannot_write_memory "$vm"; done
}

test_qemu_gets_a_copy_where_its_calls_cannot_be_intercepted() {
	[ "$FCVM_VMM" = qemu ] || skip 'only QEMU opens its memory for writing'
	need_root 'see what a process maps'
	python3 "$tests/tools/with_listener.py" fcvm snapshot run --snapshot idle -d --name a >/dev/null
	contains "$(mapped_memory "$(vmm_of a)")" /memfd:guest
	in_vm a 'echo kept >/dev/shm/note'
	prints kept fcvm fork a --exec 'cat /dev/shm/note'
}

test_each_vmm_of_roots_is_a_user_of_its_own() {
	need_layer user
	mkdir shared
	boot a -v ./shared:/v --forkable fcvm:busybox sleep 1d 2>/dev/null
	fork a b --share-volumes 2>/dev/null
	for vm in a b; do
		vmm=$(vmm_of "$vm")
		at_least "$(status_of "$vmm" Uid)" 1879048193
		equal "$(status_of "$vmm" Gid) $(status_of "$vmm" Groups) $(status_of "$vmm" CapPrm)" '1879048192  0000000000000000'
	done
	differ "$(status_of "$(vmm_of a)" Uid)" "$(status_of "$(vmm_of b)" Uid)"
}

test_ordinary_users_vmm_reaches_none_of_their_sockets() {
	start_trying
	become_ordinary_user
	mkdir own && chown 65534 own
	as_user socat UNIX-LISTEN:own/socket,fork /dev/null &
	helpers=$(eventually test -S own/socket && pgrep -f '^socat UNIX-LISTEN:own/socket')
	as_user fcvm snapshot run --snapshot idle -d --name a >/dev/null
	vmm=$(vmm_of a)
	is_confined "$vmm"
	is_denied "$vmm" read "$secret"
	is_denied "$vmm" read "$PWD/own/socket"
	equal "$(tries "$vmm" access "$PWD/own/socket" 0) $(tries "$vmm" access control.sock 0)" 'ENOENT ENOENT'
	equal "$(tries "$vmm" openat -100 image.ext4 2)" EROFS
	is_confined "$(field a .pid)"
	is_denied "$(field a .pid)" read "$secret"
}

test_vmm_is_confined_where_it_can_have_no_namespace() {
	start_trying
	setpriv --bounding-set -sys_admin fcvm-run --detach --ready-fd 5 --name a --image fcvm:busybox sleep 1d 5>ready &
	eventually grep ready ready
	vmm=$(vmm_of a)
	equal "$(readlink "/proc/$vmm/ns/mnt")" "$(readlink /proc/self/ns/mnt)"
	is_denied "$vmm" read "$secret"
	is_denied "$vmm" read "$FCVM_BASE_DIR/vms/a/vm.json"
	is_denied "$vmm" write "$FCVM_BASE_DIR/vms/a/image.ext4"
	snapshot a s
	prints ok fcvm fork a --exec 'echo ok'
}

test_runner_is_confined_on_every_path() {
	start_trying
	start_idle other
	boot first --mem 200 fcvm:busybox sleep 1d
	boot cached --mem 200 fcvm:busybox sleep 1d
	boot booted --no-snapshot fcvm:busybox sleep 1d
	start_idle clone
	fork clone fork
	for vm in first cached booted clone fork; do
		runner=$(field "$vm" .pid)
		is_confined "$runner" kill
		may_read "$runner" "$FCVM_BASE_DIR/vms/$vm/vm.json"
		is_denied "$runner" read "$secret"
		is_denied "$runner" read "$FCVM_BASE_DIR/vms/other/layers/scratch.ext4"
		is_denied "$runner" write "$FCVM_BASE_DIR/guest/vmlinux"
		equal "$(tries "$runner" renameat -100 "$FCVM_BASE_DIR/vms/other" -100 "$FCVM_BASE_DIR/tmp/taken")" EXDEV
	done
	cannot_call "$(field first .pid)" execve /bin/true
	cannot_call "$(field cached .pid)" socket 2 1
	cannot_call "$(field booted .pid)" connect 0 "unix:$PWD/socket" 110
	cannot_call "$(field clone .pid)" kill "$(field other .pid)" 0
}

test_helpers_are_confined() {
	start_trying
	mkdir shared kept && echo kept >kept/f
	boot a -v ./kept:/v:ro fcvm:busybox sleep 1d
	fcvm snapshot create a --tag packed --compress >/dev/null
	clone packed b --allow-egress none
	runner=$(field b .pid) server=$(field b .config.memory_server_pid)
	volume=$(child_of "$runner" fcvm-fusepipe) keeper=$(child_of "$runner" fcvm-net)
	slirp=$(child_of "$keeper" slirp4netns) gateway=$(child_of "$keeper" fcvm-egress)
	is_confined "$gateway"
	is_confined "$volume" chown,dac_override,fowner,setgid
	is_confined "$server" kill
	is_confined "$keeper" kill,net_admin
	may_read "$volume" "$PWD/kept/f"
	is_denied "$volume" write "$PWD/kept/f"
	is_denied "$server" write "$FCVM_BASE_DIR/snapshots/idle/memory"
	differ "$(status_of "$slirp" Uid)" 0
	for process in "$volume" "$server" "$keeper" "$slirp" "$gateway"; do
		is_denied "$process" read "$secret"
		is_denied "$process" read "$FCVM_BASE_DIR/vms/a/layers/scratch.ext4"
	done
	cannot_call "$slirp" socket 1 1
	cannot_call "$keeper" socket 1 1
	cannot_call "$gateway" socket 1 1
	prints kept fcvm exec b cat /v/f
	cannot_call "$volume" execve /bin/true
	cannot_call "$server" socket 2 1
}

test_disk_server_is_confined() {
	start_trying
	start_idle a && start_idle b
	server=$(disk_server_of a)
	is_confined "$server"
	may_read "$server" "$FCVM_BASE_DIR/vms/a/layers/scratch.ext4"
	for file in "$secret" "$FCVM_BASE_DIR/vms/a/vm.json" "$FCVM_BASE_DIR/vms/b/layers/scratch.ext4"; do
		is_denied "$server" read "$file"
	done
	equal "$(tries "$server" linkat -100 "$FCVM_BASE_DIR/vms/b/layers/scratch.ext4" -100 "$FCVM_BASE_DIR/vms/a/layers/taken" 0)" EXDEV
	cannot_call "$server" socket 1 1
}

test_family_server_is_confined() {
	need_protection
	start_trying
	fcvm snapshot run --snapshot idle -d --name p --forkable >/dev/null
	server=$(field p .config.memory_server_pid)
	is_confined "$server" sys_admin
	is_denied "$server" read "$secret"
	is_denied "$server" read "$FCVM_BASE_DIR/vms/p/layers/scratch.ext4"
	fork_by write-protect p c
	cannot_call "$server" mount none /mnt tmpfs
}

answer_size() { (cd "${socket%/*}" && "$@" socat -t 60 - "UNIX:${socket##*/}",shut-none,readbytes=1 2>/dev/null | wc -c) <request; }

test_state_is_private_and_sockets_check_their_peers() {
	need_root 'be another user'
	chmod 755 "$FCVM_BASE_DIR"
	(umask 0 && start_idle a && fcvm snapshot create a --tag packed --compress >/dev/null && clone packed b)
	for area in vms snapshots servers images tmp; do exits 2 as_user ls "$FCVM_BASE_DIR/$area"; done
	# With the modes out of the way, each still hangs up. Its own user hears an answer.
	chmod -R a+rwX "$FCVM_BASE_DIR/vms" "$FCVM_BASE_DIR/servers"
	printf '\377\1\0\0\0\0\0\0\0\0\0\0' >request
	for socket in "$FCVM_BASE_DIR"/vms/a/control.sock "$FCVM_BASE_DIR"/servers/*/server.sock; do
		prints 0 answer_size as_user
		prints 1 answer_size env
	done
}

test_confinement_can_be_turned_off() {
	FCVM_UNCONFINED=1 start_idle a
	for process in "$(field a .pid)" "$(vmm_of a)"; do
		equal "$(status_of "$process" Uid) $(readlink "/proc/$process/ns/mnt")" "$(id -u) $(readlink /proc/self/ns/mnt)"
	done
	equal "$(status_of "$(field a .pid)" Seccomp)" "$(status_of $$ Seccomp)"
	prints ok fcvm fork a --exec 'echo ok'
}

test_vmm_behind_a_script_or_under_a_prefix() {
	case $FCVM_VMM in
	qemu) variable=FCVM_QEMU_BIN ;;
	*) variable=FCVM_FIRECRACKER_BIN ;;
	esac
	mkdir -p private/bin && chmod 700 private
	install -m 700 "$(fcvm-ctl config "$FCVM_VMM")" private/bin/vmm
	printf '#!/bin/sh\nexec %s "$@"\n' "$(fcvm-ctl config "$FCVM_VMM")" >wrapper && chmod +x wrapper
	[ "$FCVM_VMM" != qemu ] || { ln -s /usr/lib private/lib && ln -s /usr/share private/share; }
	for program in ./wrapper private/bin/vmm; do
		env "$variable=$program" fcvm snapshot run --snapshot idle -d --name a >/dev/null
		prints ok fcvm fork a --exec 'echo ok'
		fcvm rm -f a >/dev/null
	done
}
