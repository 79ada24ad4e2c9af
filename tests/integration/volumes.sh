# Directories and files of the host in a guest, and named volumes.

test_directories_and_files_are_shared() { # short
	odd='a "b": c,$d'
	mkdir -p shared/deep "$odd" sealed
	echo 1 >"$odd/f" && echo 2 >sealed/f && echo 3 >one && echo 4 >sibling
	prints "$(lines 1 2 3 3 0)" in_volume 'cat "/odd place/f" /v/deep/f /etc/one /new/place/one; echo new >/v/f
		echo more >>/etc/one; touch /v/deep/g 2>/dev/null || :; sh -c "echo x >>/new/place/one" 2>/dev/null || :
		ls /etc /new/place | grep -c sibling || :' \
		--map ./sealed:/v/deep:ro,z,./one:/etc/one -v "$PWD/$odd:/odd place/" -v ./one:/new/place/one:ro
	prints "$(lines new 3 more f)" sh -c 'cat shared/f one; ls sealed'
}

test_large_files_go_both_ways() {
	mkdir shared
	head -c 20M /dev/urandom >shared/in
	in_volume 'cat /v/in >/v/a & dd if=/v/in of=/v/b bs=3000k 2>/dev/null; wait $!' --cpus 2
	cmp shared/in shared/a && cmp shared/in shared/b
}

test_read_only_holds_against_the_guests_root() {
	mkdir shared
	volume_options=ro exits 1 in_volume 'mount -o remount,rw,bind /v; grep -q "/v fuse rw" /proc/mounts; touch /v/f' --privileged
	contains "$(cat err)" 'Read-only file system'
	prints '' ls shared
}

test_owners_and_special_files_persist_without_root() { # sample
	mkdir shared
	echo old >shared/users && chmod 444 shared/users
	share_as_ordinary_user
	prints 0:0 in_volume 'cd /v; stat -c %u:%g users; echo new >users; mkdir d; touch d/f; ln -s f d/l; mkfifo d/p
		mknod d/c c 1 3; chown -hR 70:71 .; chmod 4000 d/f; chmod 0 d' --privileged
	prints "$(lines 'drwxr-xr-x 70:71' 'd--------- 70:71' 'crw-r--r-- 70:71' '---S------ 70:71' 'lrwxrwxrwx 70:71' \
		'prw-r--r-- 70:71' 1:3)" in_volume 'cd /v; stat -c "%A %u:%g" . d d/*; stat -c %t:%T d/c'
	is_silent find shared ! -user "$(as_user id -u)" -o -perm /6000 -o -type c
	prints "$(lines f new)" sh -c 'readlink shared/d/l; cat shared/users'
	as_user rm -rf shared/d shared/users
}

test_root_keeps_owners_and_plants_nothing() {
	need_root 'have files with other owners'
	mkdir shared
	plant='cd /v; rm -f s c; cp /bin/busybox s; chmod 4755 s; mknod c b 8 0; touch f; chown 70:71 f; stat -c %A s c'
	prints "$(lines -rwsr-xr-x brw-r--r--)" in_volume "$plant" --privileged
	prints "$(lines '-rwxr-xr-x 0:0' '-rw------- 0:0' '-rw-r--r-- 70:71')" stat -c '%A %u:%g' shared/s shared/c shared/f
	volume_options=suid,dev prints "$(lines -rwsr-xr-x brw-r--r--)" in_volume "$plant" --privileged
	prints "$(lines -rwsr-xr-x brw-r--r--)" stat -c %A shared/s shared/c
}

test_hosts_edits_show_within_a_second() {
	mkdir shared
	for name in same-size gone replaced mode; do echo old >"shared/$name"; done
	mkfifo go
	in_volume 'cd /v; exec 3<same-size; cat * /dev/fd/3 >/dev/null; [ ! -e new ]; touch seen; read -r _; sleep 1
		cat - new replaced <&3; ls; stat -c %a mode' -i <go >seen &
	exec 9>go
	eventually test -e shared/seen
	echo one 1<>shared/same-size
	echo two >shared/new
	echo three >draft && mv draft shared/replaced
	rm shared/gone
	chmod 600 shared/mode
	echo >&9
	wait $!
	equal "$(cat seen)" "$(lines one two three mode new replaced same-size seen 600)"
}

# Busybox's cat uses sendfile(2), which asks for no file's size.
test_open_file_is_sent_to_its_new_end() {
	mkdir shared && echo 1 | tee one >shared/f
	mkfifo go
	in_volume 'exec 3</v/f 4</one; touch /v/opened; read -r _; sleep 1; cat <&3; cat <&4' -i -v ./one:/one:ro <go >seen &
	exec 9>go
	eventually test -e shared/opened
	echo 2 | tee -a one >>shared/f
	echo >&9
	wait $!
	equal "$(cat seen)" "$(lines 1 2 1 2)"
}

test_locks_hold_against_the_host_and_other_guests() {
	mkdir shared && touch shared/lock
	hold_lock shared/lock
	load workbench
	boot a -v ./shared:/v workbench sleep 1d
	boot b -v ./shared:/v workbench sleep 1d
	exits 1 fcvm exec a flock -n /v/lock true
	fcvm exec -d a flock /v/lock python3 -c 'import fcntl, signal
file = open("/v/lock", "w"); fcntl.lockf(file, fcntl.LOCK_EX); open("/v/held", "w"); signal.pause()'
	kill "$holder"
	eventually test -e shared/held
	try_range='import fcntl, sys; fcntl.lockf(open(sys.argv[1], "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)'
	is_locked shared/lock
	exits 1 python3 -c "$try_range" shared/lock
	exits 1 fcvm exec b flock -n /v/lock true
	exits 1 fcvm exec b python3 -c "$try_range" /v/lock
	fcvm rm -f a
	fcvm exec b flock -n /v/lock python3 -c "$try_range" /v/lock
}

test_host_and_guest_take_turns_and_lose_nothing() { # slow
	mkdir shared
	printf '%07d\n' 0 >shared/f
	load workbench
	probe take_turns.py /v/f flock 0 1000 &
	nice python3 "$tests/tools/take_turns.py" shared/f flock 1 1000
	wait $!
	turns_file 1000 | diff - shared/f
}

test_end_of_a_vm_flushes_what_is_cached() {
	mkdir shared
	boot a -v ./shared:/v:delegated fcvm:busybox sh -c 'trap exit TERM; exec >>/v/source; echo cached; sleep 1d & wait'
	eventually test -e shared/source
	snapshot a s
	fcvm stop a
	prints cached cat shared/source
	# The writer is still there, with its file open, when the clone's one command ends.
	fcvm snapshot run --snapshot s --map ./shared:/v --exec \
		"sh -c 'mkfifo /tmp/p; (exec 3>/v/clone; printf open >&3; : >/tmp/p; sleep 1d) >/dev/null 2>&1 & cat /tmp/p'"
	prints open cat shared/clone
}

test_named_volume_starts_with_the_images_files() { # sample
	mkdir -p root/bin root/data
	cp "$(command -v busybox)" root/bin/ && ln -s busybox root/bin/sh
	echo 1 >root/data/seed && chmod 750 root/data
	tar -c -f root.tar -C root --owner=1000 --group=1001 .
	fcvm import root.tar fx >/dev/null
	prints "$(lines seed '750 1000:1001' '644 1000:1001')" fcvm run -u 1000 -v new:/data fx \
		sh -c 'ls -A /data; stat -c "%a %u:%g" /data /data/seed; touch /data/x; rm /data/seed'
	prints "$(lines /bin: busybox sh '' /data: x)" fcvm run -v new:/data -v /bin fx sh -c 'ls /bin /data'
	prints '' fcvm run -v bare:/data:nocopy fx sh -c 'ls -A /data'
	prints x ls "$(volume_path new)"
}

test_failed_start_takes_back_its_id_file_and_new_volumes() {
	fcvm volume create old >/dev/null
	fcvm create --name taken fcvm:busybox true >/dev/null
	set -- --cidfile id -v old:/old -v new:/etc -v new:/again
	# These fail in the plan, when the VM is published, and in the guest.
	for failure in '125 run --boot-profile missing/file' '125 create --name taken' '125 run --name taken' \
		'125 run -d --sysctl no.such=1' '127 run'; do
		# shellcheck disable=SC2086 # several words
		exits "${failure%% *}" fcvm ${failure#* } "$@" fcvm:busybox nonesuch
		prints old fcvm volume ls -q
		test ! -e id
	done
	exits 3 fcvm run "$@" fcvm:busybox sh -c 'exit 3'
	prints "$(lines new old)" fcvm volume ls -q
	cp id kept
	refused 'id exists' fcvm run "$@" -v newer:/newer fcvm:busybox true
	prints "$(lines new old)" fcvm volume ls -q
	cmp id kept
	is_silent find "$FCVM_BASE_DIR/volumes" -name tentative
}

test_failed_start_takes_back_a_seeded_volume_without_root() {
	become_ordinary_user
	mkdir -m 777 own
	exits 127 as_user fcvm run --cidfile own/id -v new:/etc fcvm:busybox nonesuch
	is_silent find own "$FCVM_BASE_DIR/volumes" -mindepth 1
}

test_failed_start_leaves_a_new_volume_that_another_has_used() {
	mkfifo gate
	# This start has made its volume, and waits to open the file.
	fcvm run --boot-profile gate -v new:/v fcvm:busybox nonesuch 2>/dev/null &
	eventually fcvm volume inspect new
	prints '' fcvm run -v new:/v fcvm:busybox touch /v/precious
	cat gate >/dev/null
	exits 127 wait $!
	test -e "$(volume_path new)/precious"
}

test_failed_run_does_not_get_a_volume_seeded_again() {
	for name in copied empty; do fcvm volume create "$name" >/dev/null; done
	exits 127 fcvm run -v copied:/etc fcvm:busybox nonesuch
	refused 'a file cannot take' fcvm run -v ./storage.conf:/bin -v empty:/nowhere fcvm:busybox true
	for name in copied empty; do
		echo edited >"$(volume_path "$name")/group"
		prints edited fcvm run -v "$name:/etc" fcvm:busybox cat /etc/group
	done
}

test_seeding_is_whole_or_absent_and_replaces_nothing() {
	load layered
	# The seeder is held at its fiftieth file.
	strace -D -f -o trace -e trace=utimensat -e inject=utimensat:signal=STOP:when=50 fcvm run -v cut:/many layered true &
	eventually grep 'stopped by SIGSTOP' trace
	differ "$(ls "$FCVM_BASE_DIR"/tmp/*/seed)" ''
	kill $!
	exits 143 wait $!
	prints '' ls -A "$(volume_path cut)"
	echo mine >"$(volume_path cut)/00001"
	prints "$(lines 00001 mine)" fcvm run -v cut:/many layered sh -c 'ls /many; cat /many/00001'

	# As it is left by a kill between the first entry's move and the last.
	fcvm volume create moving >/dev/null
	place=$(volume_path moving)
	mkdir "$place/../seed" && echo image | tee "$place/../seed/a" >"$place/../seed/b" && echo mine >"$place/a"
	prints "$(lines mine image)" fcvm run -v moving:/v:ro,nocopy layered cat /v/a /v/b
}

test_seed_has_every_kind_of_file_without_root() { # slow
	load declared
	become_ordinary_user
	survey='cd /kinds; stat -c "%N %A %h %u:%g %t:%T %Y" *; md5sum holes cat; ./cat /proc/self/status | grep ^CapEff'
	expected=$(as_user fcvm run -u 1000 declared sh -c "$survey")
	contains "$expected" 0000000000002000
	prints "$expected" as_user fcvm run -u 1000 -v new:/kinds declared sh -c "$survey"
	prints "$expected" as_user fcvm run -u 1000 -v /kinds declared sh -c "$survey"
}

test_named_volumes_are_managed() {
	prints v1 fcvm volume create v1
	prints v1 fcvm volume create v1
	for name in a b c; do
		fcvm run -d --name "$name" -v v1:/one -v v2:/bin -v v2:/other fcvm:busybox sleep 1d &
		starting="${starting-} $!"
	done >/dev/null
	for pid in $starting; do wait "$pid"; done
	in_vm a 'echo shared >/one/f'
	prints shared fcvm exec b /other/cat /one/f
	equal "$(field a '.config.mounts[1] | "\(.type) \(.source) \(.target)"')" 'volume v1 /one'
	equal "$(fcvm volume ls --json | jq -c 'map([.name, .in_use])')" '[["v1",true],["v2",true]]'
	refused 'volume v1 is in use' fcvm volume rm v1
	fcvm stop -t 0 a b c
	refused 'needs volume v1' fcvm volume rm v1
	fcvm rm a b c
	prints "$(lines v1 v2)" fcvm volume rm v1 v2
	prints '' fcvm volume ls -q
	refused 'no volume v1' fcvm volume rm v1
	prints '' fcvm volume rm -f v1
	refused 'no volume v1' fcvm volume inspect v1
	refused '../x' fcvm volume create ../x
}

test_anonymous_volume_keeps_the_images_directory() {
	mkdir -p shared/log && touch shared/log/hosts
	prints "$(lines log new)" fcvm run -v ./shared:/var -v /var/log fcvm:busybox sh -c 'ls /var; touch /var/log/new; ls /var/log'
	prints hosts ls shared/log
}

test_declared_volume_is_a_real_file_system_and_the_vms_own() {
	load declared
	overlay='cd $1; mkdir upper work merged; mount -t overlay -o lowerdir=/bin,upperdir=upper,workdir=work x merged; touch merged/f'
	boot a --privileged -v /anonymous declared sleep 1d
	for place in /unmade /anonymous; do fcvm exec a sh -ec "$overlay" sh "$place"; done
	prints '' fcvm fork a --exec 'rm /data/seed'
	prints "$(lines seed f)" in_vm a 'ls /data; ls /unmade/upper'
	exits 1 fcvm run --image-volume ignore declared ls /unmade

	exits 0 fcvm run -v outer:/srv declared touch /srv/inner/f
	contains "$(cat err)" '/srv/inner is a VOLUME of the image, so it goes with the VM and is not in outer'
	prints '' fcvm run -v outer:/srv --image-volume ignore declared touch /srv/inner/g
	prints g ls "$(volume_path outer)/inner"
}

test_nested_mount_outlasts_the_hosts_renames() {
	mkdir -p shared/sub shared/a/b sealed && echo inner >sealed/f
	boot a -v ./shared:/p -v ./shared/sub:/p/sub:ro -v ./sealed:/p/a/b:ro fcvm:busybox sleep 1d
	# A name is believed for 0.8 s, but making it has the guest ask at once.
	look='mkdir /p/sub /p/a /p/a/b 2>/dev/null; ls -l /p /p/* >/dev/null 2>&1; cat /p/a/b/f'
	check="$look"'; touch /p/sub/f /p/a/b/g 2>&1 | grep -c Read-only'
	mv shared/sub shared/away && mv shared/a shared/z
	prints inner in_vm a "$look"
	mv shared/away shared/sub && mkdir shared/a && touch shared/a/new
	prints "$(lines inner 2 new)" in_vm a "$check; ls /p/a"
	fork a child --share-volumes
	rm -r shared/a
	prints "$(lines inner 2)" in_vm child "$check"
	mkdir shared/a
	exits 1 fcvm exec a mv /p/a /p/moved
	contains "$(cat err)" busy
}

test_removal_by_force_writes_out_what_is_cached() { # sample
	mkdir shared && truncate -s 16M disk && mkfs.ext4 -q disk
	boot a -v ./shared:/v:delegated --disk ./disk:/disk fcvm:busybox sh -c \
		'echo on disk >/disk/f; exec 3>/v/f; echo delegated >&3; echo up; exec sleep 1d'
	eventually has_logged a up
	prints a fcvm rm -f a
	prints delegated cat shared/f
	prints 'on disk' fcvm run --disk ./disk:/disk fcvm:busybox cat /disk/f

	fcvm run --name b --sig-proxy=false -v ./shared:/v:delegated fcvm:busybox sh -c 'exec 3>/v/g; echo cached >&3; echo up; exec sleep 1d' &
	eventually has_logged b up
	kill $!
	exits 143 wait $!
	prints cached cat shared/g
}

test_loss_of_the_network_writes_out_what_is_cached() {
	need_root 'give the test a network of its own'
	mkdir shared
	boot a -v ./shared:/v:delegated fcvm:busybox sh -c 'exec 3>/v/f; echo cached >&3; echo up; exec sleep 1d'
	eventually has_logged a up
	kill -9 "$(keeper_of a)"
	prints 125 fcvm wait a
	prints cached cat shared/f
}

test_bad_mounts_are_refused() {
	mkdir shared && touch file && mkfifo fifo
	bad() { part=$1 && shift && refused "$part" fcvm run "$@" fcvm:busybox true; }
	bad 'find ./missing: No such file' -v made:/a -v ./missing:/v
	bad 'neither a directory nor a regular file' -v ./fifo:/v
	bad 'absolute path other than /' -v ./shared:v
	bad 'absolute path other than /' -v ./shared:/v/..
	bad '"readonly" is neither' -v ./shared:/v:readonly
	bad "not a volume's name" -v 'a b:/v'
	bad '/v is mounted on twice' -v ./shared:/v -v ./file://v/
	bad 'at most 64 mounts' --map "$(seq -s , -f ./shared:/v%g 65)"
	FCVM_FUSE_TRACE_RATE=x bad FCVM_FUSE_TRACE_RATE -v ./shared:/v
	prints '' fcvm volume ls -q
	bad 'mount /etc: a file cannot take the place of a directory' -v ./file:/etc
	bad 'mount /v/new: make the place for it: Read-only' -v ./shared:/v:ro -v ./shared:/v/new
}

test_lost_server_costs_only_its_volume() {
	mkdir one two && touch two/f two/lock
	boot a -v ./one:/one -v ./two:/two fcvm:busybox sleep 1d
	server=$(volume_server_of a | head -n 1)
	kill -STOP "$server"
	fcvm exec a sh -c 'touch /two/asking; ls /one' 2>waited &
	eventually test -e two/asking
	kill -9 "$server"
	exits 1 wait $!
	exits 1 fcvm exec a touch /one/f
	contains "$(cat err)" 'not connected'
	fcvm exec a touch /two/g
	contains "$(field a .warning)" 'volume /one is lost: its server was killed by signal 9'
	refused 'volume /one: its server is lost' fcvm snapshot create a --tag s
	prints "$(lines asking f g lock)" fcvm exec a ls /two
}

test_requests_are_traced() {
	mkdir shared
	FCVM_FUSE_TRACE_RATE=1 exits 0 in_volume 'mkdir /v/d; ls /v'
	grep -E '^fcvm-fusepipe: mkdir total=[0-9.]+us server=[0-9.]+us fs=[0-9.]+us$' err
	boot a -v ./shared:/v:ro fcvm:busybox sleep 1d
	snapshot a s
	FCVM_FUSE_TRACE_RATE=1 exits 0 fcvm snapshot run --snapshot s --exec 'ls /v'
	contains "$(cat err)" ' opendir total='
}

test_cp_reaches_volumes() {
	mkdir shared && echo hello >f
	boot a -v ./shared:/v fcvm:busybox sleep 1d
	fcvm cp f a:/v/
	fcvm cp a:/v/f back
	prints "$(lines hello hello)" cat shared/f back
}

# Busybox's cat uses sendfile(2), which keeps the pipe locked until the volume answers.
test_volume_sent_straight_to_the_output() {
	mkdir shared && echo end >shared/f
	boot a -v ./shared:/v fcvm:busybox sleep 1d
	fcvm exec a mkfifo /go
	stall fcvm exec a sh -c 'exec </v/f; head -c 276480 /dev/zero; touch /written; read -r _ </go; exec cat'
	kill -STOP "$(volume_server_of a)"
	in_vm a 'echo >/go'
	eventually in_vm a 'grep "(cat) D" /proc/$(pidof cat)/stat'
	head -c 256K <&3 >/dev/null
	prints hello fcvm exec a echo hello
	kill -CONT "$(volume_server_of a)"
	equal "$(head -c $((14 * 1024 + 3)) <&3 | tr -d '\0')" end
}

# The same calls must give the same results on the VM's own ext4.
test_access_control_lists_work_as_on_ext4() {
	load workbench
	mkdir shared
	cat >shared/probe.py <<-'EOF'
		import os, struct, sys
		ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
		def acl(*entries): return struct.pack("<I" + "HHi" * len(entries), 2, *sum(entries, ()))
		def show(path):
		    lists = [os.getxattr(path, name).hex() for name in sorted(os.listxattr(path))]
		    os.seteuid(70)
		    rights = [os.access(path, right, effective_ids=True) for right in (os.R_OK, os.W_OK)]
		    os.seteuid(0)
		    print(path, oct(os.stat(path).st_mode), lists, rights)
		os.chdir(sys.argv[1]); os.setgroups([]); os.setegid(71); os.umask(0o077)
		if len(sys.argv) == 2:
		    named = acl((1, 7, -1), (2, 7, 70), (4, 0, -1), (16, 7, -1), (32, 0, -1))
		    open("f", "w").close(); show("f")
		    os.setxattr("f", ACCESS, named); show("f")
		    os.chmod("f", 0o640); show("f")
		    os.setxattr("f", ACCESS, acl((1, 6, -1), (4, 4, -1), (32, 4, -1))); show("f")
		    os.mkdir("d"); os.setxattr("d", ACCESS, named); os.setxattr("d", DEFAULT, named)
		    os.mkdir("d/d", 0o750); open("d/f", "w").close(); os.symlink("f", "d/l")
		    os.removexattr("d", DEFAULT); open("d/plain", "w").close()
		for path in "d", "d/d", "d/f", "d/plain": show(path)
	EOF
	boot a -v ./shared:/probe:ro -v named:/v -v /ext4 workbench sleep 1d
	capture fcvm exec a python3 /probe/probe.py /ext4
	contains "$output" '[True, False]'
	prints "$output" fcvm exec a python3 /probe/probe.py /v
	prints "$(echo "$output" | tail -n 4)" fcvm fork a --exec 'python3 /probe/probe.py /v again'
	# The host's own files get none.
	prints '' python3 -c 'import os, sys; print(*[n for n in os.listxattr(sys.argv[1]) if n.startswith("system")])' \
		"$(fcvm volume inspect named | jq -r '.[0] | .mountpoint // .Mountpoint')/d/f"
}

test_new_volume_takes_the_images_access_control_lists() { # slow
	load workbench
	acl='bytes.fromhex("02000000" "01000600ffffffff" "0200040046000000" "04000000ffffffff" "10000400ffffffff" "20000000ffffffff")'
	fcvm run --name a workbench python3 -c "import os; open('/srv/f', 'w').close(); os.setxattr('/srv/f', 'system.posix_acl_access', $acl)"
	fcvm commit a listed >/dev/null
	prints 'True []' fcvm run -v v:/srv -v v:/without:noacl listed python3 -c "import os; os.setuid(70); open('/srv/f').close()
print(os.getxattr('/srv/f', 'system.posix_acl_access') == $acl, os.listxattr('/without/f'))"
}
