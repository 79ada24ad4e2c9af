# Taking snapshots: what they hold, and what the source notices.

test_streams_lose_and_repeat_nothing() { # short
	start_idle a
	mkfifo input
	: >output
	fcvm exec -i a cat <input >output &
	copier=$!
	# The writer keeps both directions full until all of the snapshots are taken.
	python3 -c 'import os, sys
while not os.path.exists("enough"): sys.stdout.buffer.write(os.urandom(4099))' | tee sent >input &
	for tag in one two three; do
		size=$(wc -c <output)
		eventually sh -c "[ \$(wc -c <output) -gt $size ]"
		snapshot a "$tag"
	done
	touch enough
	wait "$copier"
	cmp sent output
	prints hello fcvm snapshot run --snapshot two --exec 'echo hello'
}

test_workload_output_goes_on_in_source_and_clone() {
	boot a fcvm:busybox sh -c 'i=0; until [ -e /enough ]; do echo $((i += 1)); done; exit 3'
	eventually has_logged a '^100$'
	snapshot a s
	fcvm exec -d a touch /enough
	prints 3 fcvm wait a
	fcvm logs a >logged
	seq "$(wc -l <logged)" | cmp - logged

	fcvm snapshot run --snapshot s --name b >cloned &
	eventually test -s cloned
	fcvm exec -d b touch /enough
	exits 3 wait $!
	at_least "$(head -n 1 cloned)" 101
	seq "$(head -n 1 cloned)" "$(tail -n 1 cloned)" | cmp - cloned
}

test_each_snapshot_has_its_own_moment() {
	boot a fcvm:busybox sleep 1d
	for tag in one two; do
		in_vm a "echo $tag >>/dev/shm/memory; echo $tag >>/disk"
		snapshot a "$tag"
		# The next snapshot must not need this one.
		prints "$tag" fcvm snapshot run --snapshot "$tag" --exec 'tail -n 1 /dev/shm/memory'
		prints "$tag" fcvm snapshot rm "$tag"
	done
	snapshot a three
	prints "$(lines one two one two)" fcvm snapshot run --snapshot three --exec 'cat /dev/shm/memory /disk'
}

test_disk_and_memory_are_of_one_moment() {
	start_idle a
	fcvm exec -d a sh -c 'mkdir /d; cd /d; i=0; until [ -e /enough ]; do
		head -c 100000 /dev/urandom >$((i += 1)); md5sum $i >>sums; sync; done; touch /finished'
	eventually fcvm exec a test -e /d/5
	snapshot a s
	fcvm rm -f a
	clone s b
	fcvm exec b touch /enough
	eventually fcvm exec b test -e /finished
	fcvm exec --vm b sh -c 'sync; echo 3 >/proc/sys/vm/drop_caches'
	in_vm b 'cd /d && md5sum -cs sums'
	omits 'error' fcvm exec --vm b dmesg
}

test_snapshots_are_sparse_and_listed() {
	equal "$(fcvm snapshots --json | jq -r '.[] | [.tag, .config.hypervisor, .config.memory_mib] | @csv')" \
		"\"idle\",\"$FCVM_VMM\",512"
	at_most "$(fcvm snapshots --json | jq '.[0].size_bytes')" $((128 * 1024 * 1024))
	at_most "$(allocated_kib "$FCVM_BASE_DIR/snapshots/idle/memory")" $((128 * 1024))
	contains "$(fcvm snapshots)" '512 MiB'
	start_idle a
	refused 'snapshot idle exists' fcvm snapshot create a --tag idle
	refused 'is not a valid name' fcvm snapshot create a --tag ../x
}

test_snapshots_at_the_same_time() {
	start_idle a
	snapshot a one &
	snapshot a two
	wait $!
	for tag in one two; do
		prints hello fcvm snapshot run --snapshot "$tag" --exec 'echo hello'
	done
}

test_full_disk_fails_the_snapshot_and_not_the_vm() {
	move_store_to_disk_of 500M
	boot a fcvm:busybox sleep 1d
	in_vm a 'head -c 8000000 /dev/urandom >/dev/shm/data && md5sum /dev/shm/data >/sum'
	fill_disk_but 20000
	refused 'No space left on device' fcvm snapshot create a --tag s
	prints hello fcvm exec a echo hello
	rm mounted/filler
	snapshot a s
	prints '' fcvm snapshot run --snapshot s --exec 'md5sum -cs /sum'
}

test_snapshot_of_another_vmm_or_format_is_refused() { # sample
	case $FCVM_VMM in
	qemu) other=firecracker ;;
	*) other=qemu ;;
	esac
	refused "use --vmm $FCVM_VMM" fcvm snapshot run --snapshot idle --vmm "$other" -d

	record=$FCVM_BASE_DIR/snapshots/idle/snapshot.json
	edit_json "$record" '.format = 99'
	refused 'upgrade fcvm' fcvm snapshot run --snapshot idle -d
	contains "$(fcvm snapshots)" unusable
	prints idle fcvm snapshot rm idle
}

test_damaged_snapshot_is_refused() {
	state=$FCVM_BASE_DIR/snapshots/idle/state
	size=$(wc -c <"$state")
	rm "$state"
	refused 'state is missing or damaged' fcvm snapshot run --snapshot idle --exec true
	head -c "$size" /dev/zero >"$state"
	refused 'snapshot idle: ' fcvm snapshot run --snapshot idle --exec true
}

test_vm_is_saved_from_another_mount_namespace() {
	need_root 'make a mount namespace'
	start_idle a
	in_vm a 'echo kept >/note'
	prints s unshare --mount fcvm snapshot create a --tag s
	prints kept fcvm snapshot run --snapshot s --exec 'cat /note'
	prints kept unshare --mount fcvm fork a --exec 'cat /note'
}
