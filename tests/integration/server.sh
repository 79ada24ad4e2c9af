# Clones whose memory comes from fcvm-uffd.

# Takes the compressed snapshot "s", with a file of 16 MiB in memory.
take_snapshot() {
	start_idle source
	in_vm source 'for i in 1 2 3 4 5 6 7 8 9; do cat /bin/busybox; done >/dev/shm/data && md5sum /dev/shm/data >/sum'
	fcvm snapshot create source --tag s --compress >/dev/null
	fcvm rm -f source >/dev/null
}

clone_from_server() { fcvm snapshot run --pid "$server" -d --name "$1" >/dev/null; }
is_whole() { fcvm exec "$1" md5sum -cs /sum; }
need_uffd() { [ "$FCVM_VMM" = firecracker ] || skip 'only Firecracker uses userfaultfd'; }

test_clones_at_once_start_one_server_and_share_its_pages() {
	take_snapshot
	lines a b c | xargs -P 3 -n 1 fcvm snapshot run --snapshot s -d --name >/dev/null
	equal "$(fcvm ls --format '{{.config.memory_source}} {{.config.memory_server_pid}}' | uniq | wc -l)" 1
	equal "$(field a .config.memory_source)" shared
	server=$(field a .config.memory_server_pid)
	is_whole a && is_whole b
	at_least "$(memory_kib b Shared_)" $((16 * 1024))

	# It needs neither the clone that started it nor the snapshot, and goes with the last clone.
	fcvm snapshot rm s
	fcvm rm -f a b
	is_whole c
	fcvm rm -f c
	eventually is_gone "$server"
}

test_chunks_are_expanded_on_demand_and_once() {
	take_snapshot
	expanded_for() {
		serve s
		for name in $(seq "$1"); do fcvm snapshot run --pid "$server" --exec "$2"; done
		kill "$server" && wait "$server"
		rm "$FCVM_BASE_DIR"/snapshots/s/working-set.shared
		expanded=$(sed -n 's/.*expanded \([0-9]*\) chunks/\1/p' server.log)
	}
	chunks=$(od -A n -t u8 -j 24 -N 8 "$FCVM_BASE_DIR/snapshots/s/pages.1")
	expanded_for 1 true
	at_most "$expanded" $((chunks - 64))
	expanded_for 3 'md5sum -cs /sum'
	at_least "$expanded" 128
	at_most "$expanded" $((chunks))
}

serves_clones() {
	take_snapshot
	serve s --memory "$1"
	fcvm snapshot rm s
	clone_from_server a
	clone_from_server b
	equal "$(field b '.config | [.memory_source, .memory_server_pid, .snapshot_name] | join(" ")')" "$1 $server s"
	is_whole a && is_whole b
	in_vm a 'echo a >>/dev/shm/data; md5sum /dev/shm/data >/sum'
	snapshot a child
	is_whole b
	prints '' fcvm snapshot run --snapshot child --exec 'md5sum -cs /sum'

	kill "$server"
	eventually grep '2 clones still need this server' server.log
	refused 'takes no more clones' clone_from_server c
	is_whole a
	fcvm rm -f a b
	wait "$server"
}

test_shared_delivery() { serves_clones shared; }

test_uffd_delivery() { # short
	need_uffd
	serves_clones uffd
}

clones_end_with_their_server() {
	take_snapshot
	for signals in KILL 'TERM INT'; do
		serve s --memory "$1"
		clone_from_server a
		fcvm exec a sh -c 'echo up; sleep 1d' >output 2>errors &
		eventually grep up output
		# A shell starts background commands with SIGINT ignored, which a signalfd does not mind.
		for signal in $signals; do kill -s "$signal" "$server"; done
		exits 125 wait $!
		prints 125 fcvm wait a
		case $signals in
		KILL) contains "$(field a .error)" 'VM a cannot go on: its memory server has ended' ;;
		*) contains "$(field a .error)" 'it was stopped while 1 clone needed it' ;;
		esac
		contains "$(cat errors)" 'its memory server'
		fcvm rm a
	done
}

test_shared_clones_end_with_their_server() { clones_end_with_their_server shared; }

test_uffd_clones_end_with_their_server() {
	need_uffd
	clones_end_with_their_server uffd
}

test_server_that_dies_during_a_restore() {
	take_snapshot
	for delivery in shared $([ "$FCVM_VMM" = qemu ] || echo uffd); do
		serve s --memory "$delivery"
		# It is killed at the first page that it has to fetch.
		strace -f -o /dev/null -p "$server" -e inject=pread64,io_uring_enter:signal=KILL 2>tracing &
		eventually grep attached tracing
		refused 'its memory server has ended' clone_from_server a
	done
}

test_handler_for_a_firecracker_that_is_not_ours() {
	need_uffd
	need_root 'make a TAP device'
	cp --sparse=always "$FCVM_BASE_DIR"/snapshots/idle/* .
	ip tuntap add tap0 mode tap
	mkfifo serving
	fcvm-uffd --file memory --socket handler >serving &
	helpers=$!
	read -r _ <serving
	socat -u UNIX-LISTEN:vsock_1023 CREATE:agent-called &
	helpers="$helpers $!"
	"$(fcvm-ctl config firecracker)" --api-sock api >/dev/null &
	helpers="$helpers $!"
	eventually test -S api -a -S vsock_1023
	curl -fsS --unix-socket api -X PUT localhost/snapshot/load -d '{"snapshot_path": "state", "resume_vm": true,
		"mem_backend": {"backend_type": "Uffd", "backend_path": "handler"}}'
	eventually test -e agent-called
}

test_damaged_chunk_ends_its_clones() {
	take_snapshot
	file=$FCVM_BASE_DIR/snapshots/s/pages.1
	for part in 3 4 5 6; do keeps_time=yes damage "$file" $(($(wc -c <"$file") * part / 10)); done
	exits 125 fcvm snapshot run --snapshot s --exec 'md5sum -cs /sum'
	contains "$(cat err)" "a chunk of the snapshot's memory is damaged"
}

# Linux would read ahead by whole huge pages, which a server has to expand, copy or fetch.
test_served_memory_is_not_marked_for_huge_pages() {
	take_snapshot
	fcvm snapshot run --snapshot s -d --name clone >/dev/null
	equal "$(field clone .config.memory_source)" shared
	flags=$(memory_lines clone VmFlags)
	contains "$flags" ' rd '
	lacks "$flags" ' hg '
}

test_working_set_is_kept_and_only_a_hint() {
	take_snapshot
	set=$FCVM_BASE_DIR/snapshots/s/working-set.shared
	for contents in '' 'fcvmws\001\000\377\377\377\377\001\000\000\000' rubbish; do
		# shellcheck disable=SC2059 # escapes
		[ ! "$contents" ] || printf "$contents" >"$set"
		prints '' fcvm snapshot run --snapshot s --exec 'md5sum -cs /sum'
		eventually has_no_servers
		# Runs of pages follow the first 8 bytes. The file that was read has 4,096 pages.
		at_least "$(od -A n -v -j 8 -w8 -t u4 "$set" | awk '{ pages += $2 } END { print pages }')" 4096
	done
}

test_ordinary_user_with_and_without_fuse() {
	need_root 'change devices'
	take_snapshot
	become_ordinary_user
	for name in a b; do as_user fcvm snapshot run --snapshot s -d --name "$name" >/dev/null; done
	equal "$(field b '.config | [.memory_source, .memory_server_pid] | join(" ")')" "shared $(field a .config.memory_server_pid)"
	fcvm rm -f a
	is_whole b
	fcvm rm -f b
	eventually has_no_servers

	chmod 600 nodes/fuse
	refused 'sudo chmod 666 /dev/fuse' as_user fcvm snapshot serve s
	contains "$(as_user fcvm doctor | grep -A 1 ' fuse ')" 'chmod 666 /dev/fuse'
	as_user fcvm snapshot run --snapshot s -d --name c >/dev/null
	equal "$(field c .config.memory_source)" file
	is_whole c
}

test_memory_above_three_gibibytes() {
	boot a --mem 3584 --no-snapshot fcvm:busybox sleep 1d
	in_vm a 'cp /bin/busybox /dev/shm/data && md5sum /dev/shm/data >/sum'
	fcvm snapshot create a --tag s --compress
	fcvm rm -f a
	for delivery in shared $([ "$FCVM_VMM" = qemu ] || echo uffd); do
		serve s --memory "$delivery"
		clone_from_server "$delivery"
		in_vm "$delivery" 'md5sum -cs /sum && echo more >>/dev/shm/data && md5sum /dev/shm/data >/sum'
		snapshot "$delivery" "$delivery"
		prints '' fcvm snapshot run --snapshot "$delivery" --exec 'md5sum -cs /sum'
	done
}
