# fcvm-fusepipe by itself: mounted on this machine, and spoken to directly.

# mount_shared [SERVER-OPTION...]: mounts "shared" at "mounted". Sets $client.
mount_shared() {
	need_root 'mount'
	mkdir -p shared mounted
	rm -f ready && mkfifo ready
	# shellcheck disable=SC2086 # a list of words
	fcvm-fusepipe mount --allow-other --ready-fd 3 mounted ${server_prefix-} fcvm-fusepipe serve "$@" shared \
		3>ready 2>client.log &
	client=$! helpers="$helpers $!"
	read -r _ <ready || fail "$(cat client.log)"
}

unmount_shared() {
	umount mounted
	wait "$client"
}

server_pid() { pgrep -P "$client"; }

test_operations_in_each_mode() {
	for mode in '' FCVM_NO_XATTR_FASTPATH=1 FCVM_FUSE_READERS=1 "python3 $tests/tools/without_io_uring.py"; do
		server_prefix="env $mode" mount_shared
		python3 "$tests/tools/posix_probe.py" "$PWD/mounted"
		unmount_shared
		equal "$(cat client.log)" ''
		rm -r shared
	done
	for option in --delegated --suid; do
		mount_shared "$option"
		python3 "$tests/tools/posix_probe.py" "$PWD/mounted"
		unmount_shared
		rm -r shared
	done
}

test_operations_without_root() {
	need_root 'mount'
	share_as_ordinary_user
	server_prefix='setpriv --reuid 65534 --regid 65534 --clear-groups' mount_shared
	python3 "$tests/tools/posix_probe.py" "$PWD/mounted"
	is_silent find shared ! -user 65534
	unmount_shared
	as_user find shared -mindepth 1 -delete
	is_silent ls -A "$FCVM_BASE_DIR/owners"
}

test_owners_persist_where_the_host_has_no_attributes() {
	need_root 'mount'
	mkdir shared
	mount -t ramfs none shared
	mount_shared
	touch mounted/f
	chmod 4750 mounted/f
	unmount_shared
	mount_shared
	prints "$(lines 750 4750)" stat -c %a shared/f mounted/f
	rm mounted/f
	is_silent ls -A "$FCVM_BASE_DIR/owners"
}

speak() {
	mkdir shared
	echo contents >shared/file
	echo secret >secret
	before=$(stat -c '%n %s %a %u %y %z' secret "$@")
	python3 "$tests/tools/fuse_client.py" "$case"
	equal "$(stat -c '%n %s %a %u %y %z' secret "$@")" "$before"
	equal "$(ls)" "$(lines home secret shared storage.conf store)"
}

test_malformed_requests_end_the_connection() { case=malformed speak shared shared/file; }
test_no_request_reaches_outside() { case=outside speak; }
test_read_only_is_enforced_by_the_server() { case=read-only speak shared shared/file; }

test_nothing_dangerous_is_planted_unless_allowed() {
	mount_shared
	cp /bin/true mounted/setuid
	chmod 6755 mounted/setuid
	mknod -m 666 mounted/null c 1 3
	python3 -c 'import os; os.setxattr("mounted/setuid", "trusted.overlay.opaque", b"y")'
	prints "$(lines '-rwsr-sr-x 0:0' 'crw-rw-rw- 1:3')" stat -c '%A %t:%T' mounted/setuid mounted/null
	prints "$(lines -rwxr-xr-x -rw-------)" stat -c %A shared/setuid shared/null
	prints "['user.fcvm.guest.trusted.overlay.opaque', 'user.fcvm.stat']" \
		python3 -c 'import os; print(sorted(os.listxattr("shared/setuid")))'

	install -m 4755 /bin/true shared/hosts-own
	echo payload >>mounted/hosts-own
	prints 755 stat -c %a shared/hosts-own
	mknod -m 600 shared/hosts-device c 1 3
	exits 1 chmod 666 mounted/hosts-device
	exits 1 chown 5 mounted/hosts-device
	prints '600 0' stat -c '%a %u' shared/hosts-device
	unmount_shared

	mount_shared --suid --dev
	chmod 4755 mounted/setuid
	mknod -m 666 mounted/real c 1 3
	prints "$(lines -rwsr-xr-x crw-rw-rw-)" stat -c %A shared/setuid shared/real
}

test_descriptors_and_memory_stay_bounded() { # slow
	need_root 'mount'
	mkdir shared
	mount -t tmpfs -o nr_inodes=0 none shared
	python3 -c 'import os
for directory in range(400):
    os.mkdir(f"shared/{directory}")
    for file in range(1000): os.mknod(f"shared/{directory}/{file}")'
	server_prefix='prlimit --nofile=64' mount_shared
	equal "$(find mounted -type f -size 0 | wc -l)" 400000
	at_most "$(awk '/^VmHWM/ { print $2 }' "/proc/$(server_pid)/status")" 49152
}

# It lasts until notices are repeated, which come in bursts that cross the questions about the size.
test_both_sides_take_turns_under_locks() {
	mount_shared
	for lock in flock lockf; do
		printf '%07d\n' 0 >"shared/$lock"
		python3 "$tests/tools/take_turns.py" "shared/$lock" "$lock" 0 3000 &
		python3 "$tests/tools/take_turns.py" "mounted/$lock" "$lock" 1 3000
		wait $!
		turns_file 3000 | diff - "shared/$lock"
	done
}

test_sqlite_is_shared_with_the_host() {
	mount_shared
	python3 "$tests/tools/insert_rows.py" shared/db delete 0 0
	python3 "$tests/tools/insert_rows.py" shared/db delete 2 200 &
	python3 "$tests/tools/insert_rows.py" mounted/db delete 2 200
	wait $!
	prints "$(lines 800 ok)" python3 "$tests/tools/insert_rows.py" mounted/db delete 0 0
}

test_waiting_for_a_lock_holds_nothing_else_up() {
	FCVM_FUSE_READERS=1 mount_shared
	touch shared/lock
	hold_lock shared/lock
	for number in 1 2 3; do
		flock mounted/lock touch "shared/got-$number" &
		waiting="${waiting-} $!"
	done
	eventually sh -c "[ \$(grep -c -- '-> FLOCK.* $(server_pid) ' /proc/locks) = 3 ]"
	prints lock ls mounted
	kill "$holder"
	# shellcheck disable=SC2086 # a list of process ids
	wait $waiting
	prints "$(lines got-1 got-2 got-3 lock)" ls shared
}

test_copy_is_a_reflink_where_the_host_has_them() {
	need_root 'mount'
	grep -q xfs /proc/filesystems || skip 'this kernel has no XFS'
	truncate -s 400M disk
	mkfs.xfs -q disk
	mkdir shared
	mount -o loop disk shared
	head -c 250M /dev/zero >shared/large
	mount_shared
	cp mounted/large mounted/copy --sparse=auto
	cmp shared/large shared/copy
}

test_fsync_reaches_the_host() {
	server_prefix='env FCVM_NO_IO_URING=1 strace -f -qq -e trace=fsync,fdatasync -o calls' mount_shared
	touch mounted/f
	# Ubuntu 26.04's sync(1) calls no fsync.
	python3 -c 'import os
file, directory = os.open("mounted/f", os.O_RDONLY), os.open("mounted", os.O_RDONLY)
os.fsync(file), os.fsync(directory), os.fdatasync(file)'
	unmount_shared
	equal "$(grep -o 'f[a-z]*sync(' calls | tr -d '\n')" 'fsync(fsync(fdatasync('
}

test_tracing_and_the_fast_path_for_capabilities() {
	export FCVM_FUSE_TRACE_RATE=1
	for setting in 0 1; do
		FCVM_NO_XATTR_FASTPATH=$setting mount_shared
		# Ubuntu 26.04's dd also truncates the file, which asks once more.
		busybox dd if=/dev/zero of="mounted/$setting" bs=1 count=100 status=none
		unmount_shared
		equal "$(grep -Evc '^fcvm-fusepipe: [a-z]+ total=[0-9.]+us server=[0-9.]+us fs=[0-9.]+us$' client.log)" 0
		equal "$(grep -c ' write ' client.log)" 100
		equal "$(grep -c ' getxattr ' client.log)" $((setting ? 100 : 1))
	done
	FCVM_FUSE_TRACE_RATE=10 mount_shared
	dd if=/dev/zero of=mounted/f bs=1 count=100 status=none
	unmount_shared
	equal "$(grep -c ' write ' client.log)" 10
}

test_writeback_cache_gathers_writes_unless_forbidden() {
	for setting in 0 1; do
		FCVM_FUSE_TRACE_RATE=1 FCVM_NO_WRITEBACK_CACHE=$setting mount_shared --delegated
		dd if=/dev/zero of="mounted/$setting" bs=1 count=100 status=none
		unmount_shared
		equal "$(grep -c ' write ' client.log)" $((setting ? 100 : 1))
	done
}

test_works_over_pipes_and_sockets() {
	need_root 'mount'
	mkdir shared mounted
	head -c 5M /dev/urandom >data
	mkfifo requests replies
	fcvm-fusepipe serve shared <requests >replies &
	fcvm-fusepipe mount mounted >requests <replies &
	eventually mountpoint -q mounted
	cp data mounted/
	kill $!
	wait
	exits 32 mountpoint mounted

	socat -d -d TCP-LISTEN:7000,bind=127.0.0.1 EXEC:'fcvm-fusepipe serve --read-only shared' 2>listening &
	eventually grep -q listening listening
	fcvm-fusepipe mount mounted socat - TCP:127.0.0.1:7000 &
	eventually mountpoint -q mounted
	cmp data mounted/data
	umount mounted
	wait $!
}

test_failures_are_named_and_leave_no_mount() {
	mount_shared
	kill -9 "$(server_pid)"
	exits 125 wait "$client"
	equal "$(cat client.log)" 'fcvm-fusepipe: the server has ended'
	refused 'is not `fcvm-fusepipe serve`' fcvm-fusepipe mount mounted sh -c 'echo Welcome to this host; cat >/dev/null'
	refused 'run nonesuch: No such file' fcvm-fusepipe mount mounted nonesuch
	refused 'find nowhere: No such file' fcvm-fusepipe mount nowhere
	refused 'open nowhere: No such file' fcvm-fusepipe serve nowhere
	refused 'neither a directory nor' fcvm-fusepipe serve /dev/null
	refused 'FCVM_FUSE_READERS' env FCVM_FUSE_READERS=0 fcvm-fusepipe serve shared
	refused 'state is damaged' fcvm-fusepipe serve --state-fd 3 shared 3</bin/true
	exits 32 mountpoint mounted
}

unpack() {
	rm -rf copy && mkdir -p copy/data copy/owners
	python3 "$tests/tools/make_copy.py" "$1" >packed
	fcvm-fusepipe unpack --owners copy/owners copy/data copy <packed
}

test_strangers_copy_plants_nothing() {
	echo safe >secret
	exits 0 unpack powers
	is_silent find copy -type b -o -perm /6000 -o ! -user "$(id -u)"
	for case in upwards through-link endless deep; do refused 'the copy is damaged' unpack "$case"; done
	prints safe cat secret
}

# An engine's root is one. A file's first change there copies it, and its directories, to the upper layer.
test_files_of_an_overlay_outlast_their_copying() {
	need_root 'mount'
	mkdir layers shared && mount -t tmpfs layers layers
	mkdir -p layers/lower/directory layers/upper layers/work
	echo old >layers/lower/directory/file && touch layers/lower/one && ln layers/lower/one layers/lower/other
	# The copies must be born later.
	eventually sh -c 'touch layers/now && test layers/now -nt layers/lower/one'
	mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work,index=off overlay shared
	mount_shared
	equal "$(cd mounted/directory && echo new >file && touch more && cat file && ls)" "$(lines new file more)"
	stat mounted/one mounted/other >/dev/null
	chmod 600 mounted/one
	equal "$(stat -c %a shared/one shared/other)" "$(lines 600 644)"
	unmount_shared
}

test_sendfile_has_the_whole_of_a_file_that_has_just_changed() {
	mount_shared
	python3 - <<-'END'
		import os, pathlib
		for size in 3, 9, 2, 70000, 5:
		    pathlib.Path("shared/file").write_bytes(b"x" * size)
		    with open("copy", "wb") as copy:
		        source = os.open("mounted/file", os.O_RDONLY)
		        sent = os.sendfile(copy.fileno(), source, 0, 1 << 20)
		        os.close(source)
		    assert sent == size, (sent, size)
	END
	unmount_shared
}

describe_tree() (cd "$1" && find . -printf '%p %y %m %s %T@\n' | sort && for path in new d/new; do [ ! -e $path ] || echo $path; done)

make_tree() {
	mkdir -p "$1/d/deep" "$1/moved"
	for name in $(seq 100) gone grown mode replaced; do echo old >"$1/d/$name"; done
}

change_tree() (
	cd "$1" || exit
	touch new d/new
	rm d/gone
	echo more >>d/grown
	chmod 600 d/mode
	echo another >d/draft && mv d/draft d/replaced
	mv moved d/deep/
)

# shows_changes DIRECTORY COMMAND...: the mount has that directory's files, and the command changes them.
shows_changes() {
	origin=$1
	shift
	equal "$(describe_tree mounted)" "$(describe_tree "$origin")"
	"$@"
	sleep 1
	equal "$(describe_tree mounted)" "$(describe_tree "$origin")"
}

watch_count() { cat "/proc/$(server_pid)/fdinfo/"* | grep -c ^inotify || :; }
wake_ups() { cat "/proc/$(server_pid)/task/"*/schedstat | awk '{ sum += $3 } END { print sum }'; }
is_asleep() { before=$(wake_ups) && sleep 1 && [ "$(wake_ups)" = "$before" ]; }

test_client_keeps_what_has_not_changed() {
	make_tree shared
	FCVM_FUSE_TRACE_RATE=1 mount_shared
	shows_changes shared change_tree shared
	[ ! -e mounted/d/missing ]
	eventually is_asleep
	: >client.log
	describe_tree mounted/d >/dev/null
	[ ! -e mounted/d/missing ]
	# The directories may be asked about, but not their hundred files.
	at_most "$(grep -acE 'lookup|getattr|readdir' client.log)" 10
	unmount_shared
}

test_changes_show_past_the_limits_of_inotify() {
	need_root 'mount'
	lines 'echo "$2" >"/proc/sys/user/max_inotify_$1" && shift 2 && exec "$@"' >limited
	for limit in 'instances 0' 'watches 192'; do
		make_tree shared
		server_prefix="unshare --map-root-user sh limited $limit" mount_shared
		shows_changes shared change_tree shared
		at_most "$(watch_count)" $((${limit#* } / 2))
		unmount_shared
		rm -r shared
	done
}

overflow_and_change() {
	kill -STOP "$(server_pid)"
	python3 -c 'import os, sys
for i in range(int(sys.argv[1]) + 1): os.utime(f"shared/d/{i % 2 + 1}")' "$(cat /proc/sys/fs/inotify/max_queued_events)"
	change_tree shared
	kill -CONT "$(server_pid)"
}

test_changes_show_when_the_host_mounts_over_a_directory() {
	make_tree shared
	mount_shared
	shows_changes shared mount -t tmpfs none shared/d
	shows_changes shared umount -l shared/d
	unmount_shared
}

test_changes_show_after_events_were_lost() {
	make_tree shared
	mount_shared
	shows_changes shared overflow_and_change
	unmount_shared
}

add_and_keep_time() { touch -r "$1" model && touch "$1/unnoticed" && touch -r model "$1"; }

test_changes_show_from_behind_another_server() {
	mkdir far && cd far && make_tree shared && mount_shared && cd ..
	ln -s far/mounted shared
	far_client=$client
	mount_shared
	shows_changes far/shared change_tree far/shared
	equal "$(watch_count)" 0
	shows_changes far/shared add_and_keep_time far/shared/d
	unmount_shared
	umount far/mounted
	wait "$far_client"
}

# map_and_write FILE: it writes through a mapping for each line of the FIFO "go", and stays.
map_and_write() {
	rm -f go && mkfifo go
	python3 -uc 'import mmap, os, sys
page = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)
print("mapped")
for line in sys.stdin:
	page[:3] = b"new"
	print("written")' "$1" <go >said &
	exec 9>go
	eventually grep -q mapped said
}

write_mapped() { echo >&9 && eventually grep -q written said; }

test_changes_show_that_raise_no_event_in_their_directory() {
	make_tree shared
	map_and_write shared/d/1
	mount_shared
	shows_changes shared write_mapped
	exec 9>&-

	ln shared/d/3 outside
	map_and_write shared/d/2
	here=$PWD
	# From there no path leads through the root, and so nothing sets off a recheck.
	cd mounted/d || exit
	stat 2 3 >/dev/null
	eventually is_asleep
	(cd "$here" && write_mapped && echo more >>outside)
	sleep 1
	seen=$(stat -c '%s %y' 2 3)
	cd "$here" || exit
	equal "$seen" "$(stat -c '%s %y' shared/d/2 shared/d/3)"
	prints "$(lines new new)" cat mounted/d/1 mounted/d/2
	unmount_shared
}

test_listing_has_each_name_once_while_others_come_and_go() {
	mkdir -p shared/d
	(cd shared/d && seq 3000 | xargs touch)
	mount_shared
	python3 -c 'import os
for count, entry in enumerate(os.scandir("mounted/d")):
	if entry.name.isdigit():
		print(entry.name)
		os.unlink(("mounted/d/", "shared/d/")[count % 2] + entry.name)
	if count % 300 == 0:
		open(f"shared/d/new{count}", "w").close()
		os.listdir("mounted/d")' >seen
	equal "$(sort -n seen)" "$(seq 3000)"
	unmount_shared
}
