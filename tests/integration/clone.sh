# What a clone has from its source, and what is its own.

test_has_the_sources_processes_memory_and_disk() { # short
	start_idle a
	# This shell holds a secret in its memory alone.
	in_vm a 'mkfifo /ask /answer; echo source >/disk'
	fcvm exec -d a sh -c 'secret=$RANDOM$RANDOM; while read -r _ </ask; do echo $$ $secret >/answer; done'
	ask='echo >/ask; cat /answer'
	secret=$(in_vm a "$ask")
	snapshot a s
	in_vm a 'echo later >>/disk'

	clone s b
	clone s c
	prints "$secret" in_vm b "$ask"
	in_vm b 'echo b >>/disk; echo b >/dev/shm/own; sync'
	prints source in_vm c 'cat /disk; ls /dev/shm'
	prints "$(lines source later)" in_vm a 'cat /disk; ls /dev/shm'
	equal "$(field b .config.snapshot_name)" s
}

test_has_its_own_name_and_entropy() { # short
	for name in a b; do
		fcvm snapshot run --snapshot idle --exec 'head -c 16 /dev/urandom | md5sum; hostname; cat /etc/hostname; grep -E "^(10.0.2.100|127.0.1.1)" /etc/hosts | cut -f 2' >"$name"
		equal "$(tail -n +2 "$name" | uniq -c | awk '{ print $1 }')" 3
	done
	differ "$(head -n 1 a)" "$(head -n 1 b)"
	differ "$(tail -n 1 a)" "$(tail -n 1 b)"
	prints chosen fcvm snapshot run --snapshot idle --hostname chosen --exec hostname
}

test_clock_is_right_before_the_workload_runs() {
	start_idle a
	# The name is read first, so a line with the clone's name has a time read after the restore.
	fcvm exec -d a sh -c 'while :; do read -r name </proc/sys/kernel/hostname; echo $name $(date +%s) >>/times; done'
	snapshot a s
	source_behind=$(($(date +%s) - $(fcvm exec a date +%s)))
	at_most "$source_behind" 1
	fcvm rm -f a
	sleep 5 # for the snapshot to grow old

	before=$(date +%s)
	fcvm snapshot run --snapshot s -d --name b --hostname b >/dev/null
	eventually fcvm exec b grep '^b ' /times
	at_least "$(fcvm exec b grep -m 1 '^b ' /times | cut -d ' ' -f 2)" "$before"
	at_most "$(fcvm exec b date +%s)" "$(date +%s)"
}

test_siblings_share_unwritten_pages() {
	start_idle a
	in_vm a 'dd if=/dev/urandom of=/dev/shm/data bs=1M count=32 2>/dev/null'
	snapshot a s
	for name in b c; do
		clone s "$name"
		in_vm "$name" 'md5sum /dev/shm/data'
	done
	at_least "$(memory_kib b Shared_)" $((32 * 1024))
}

test_clones_of_clones() {
	parent=idle
	for generation in 1 2 3; do
		clone "$parent" vm
		in_vm vm "echo $generation >>/disk; echo $generation >>/dev/shm/memory; sync"
		# A clone needs neither its snapshot nor its image.
		fcvm snapshot rm "$parent"
		fcvm images -q | xargs -r fcvm rmi
		parent=generation-$generation
		snapshot vm "$parent"
		fcvm rm -f vm
	done
	clone "$parent" vm
	fcvm exec --vm vm sh -c 'echo 3 >/proc/sys/vm/drop_caches'
	prints "$(lines 1 2 3 1 2 3)" fcvm exec vm cat /disk /dev/shm/memory
	equal "$(fcvm exec vm grep -cE '^(10.0.2.100|127.0.1.1)' /etc/hosts)" 1
}

test_input_that_had_ended_stays_ended() {
	head -c 100000 /dev/zero >input
	fcvm run -i --name a fcvm:busybox sh -c 'until [ -e /go ]; do sleep 0.1; done; wc -c' <input &
	eventually fcvm exec a true
	snapshot a s
	echo more | fcvm snapshot run -i --snapshot s --name b >output &
	eventually fcvm exec -d b touch /go
	wait $!
	equal "$(cat output)" 100000
}

test_exec_string_gives_its_status_and_streams() {
	echo input >input
	exits 6 fcvm snapshot run --snapshot idle -i --exec 'cat; echo err >&2; exit 6' <input
	equal "$(cat out) $(cat err)" 'input err'
	exits 127 fcvm snapshot run --snapshot idle --exec no-such-command
	is_silent fcvm ls -aq
}

# Takes a mkfs command. Sets $growth_kib to what a clone of a VM with 32 MiB written adds to the file system.
measure_disk_growth() {
	need_root 'mount a loop device'
	truncate -s 2G volume
	"$@" volume >/dev/null
	move_store_to -o loop volume
	start_idle a
	in_vm a 'dd if=/dev/urandom of=/data bs=1M count=32 2>/dev/null; md5sum /data >/sum; sync'
	snapshot a s
	# Its memory is written out for the first clone.
	fcvm snapshot run --snapshot s --exec true
	sync -f mounted
	before=$(df -k --output=used mounted | tail -n 1)
	clone s b
	sync -f mounted
	growth_kib=$(($(df -k --output=used mounted | tail -n 1) - before))
	fcvm exec --vm b sh -c 'echo 3 >/proc/sys/vm/drop_caches'
	fcvm exec b md5sum -cs /sum
}

test_without_fuse_disk_is_reflinked_on_btrfs() { # slow
	close_fuse
	measure_disk_growth mkfs.btrfs -q
	at_most "$growth_kib" 4096
}

test_without_fuse_disk_is_reflinked_on_xfs() {
	close_fuse
	measure_disk_growth mkfs.xfs -q
	at_most "$growth_kib" 4096
}

test_without_fuse_disk_is_copied_sparsely_on_ext4() {
	close_fuse
	measure_disk_growth mkfs.ext4 -q
	at_least "$growth_kib" $((32 * 1024))
	at_most "$growth_kib" $((36 * 1024))
}
