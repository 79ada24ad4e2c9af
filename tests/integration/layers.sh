# Snapshots as diffs, compressed, checked and moved.

# fill VM NAME MIB: a file in memory alone, and its sum.
fill() { in_vm "$1" "head -c $(($3 << 20)) /dev/urandom >/dev/shm/$2 && md5sum /dev/shm/$2 >>/dev/shm/sums"; }
check_sums='md5sum -cs /dev/shm/sums && wc -l </dev/shm/sums'
described() { fcvm snapshots --json | jq -r ".[] | select(.tag == \"$1\") | $2"; }

test_snapshot_of_a_clone_is_a_diff_that_outlives_its_parent() { # short
	start_idle a
	fill a one 4
	snapshot a child
	equal "$(described child '[.parent, .parent_removed, .layers[]] | join(" ")')" 'idle false memory pages.1'
	at_least "$(described child .size_bytes)" $((4 << 20))
	at_most "$(described child .size_bytes)" $((16 << 20))
	at_least "$(described child .total_bytes)" "$(described idle .size_bytes)"

	fcvm snapshot rm idle
	contains "$(fcvm snapshots)" 'idle (removed)'
	# The second holds what the first did, and zeros where there was data.
	in_vm a 'dd if=/dev/zero of=/dev/shm/one bs=1M count=2 conv=notrunc 2>/dev/null; md5sum /dev/shm/one >/dev/shm/sums'
	fill a two 1
	snapshot a later
	prints 1 fcvm snapshot run --snapshot child --exec "$check_sums"
	fcvm snapshot rm child
	prints 2 fcvm snapshot run --snapshot later --exec "$check_sums"
}

test_long_lineage_keeps_few_layers() { # slow
	parent=idle
	for generation in $(seq 10); do
		clone "$parent" vm
		fill vm "$generation" 1
		fcvm snapshot rm "$parent"
		parent=generation-$generation
		fcvm snapshot create vm --tag "$parent" --compress="$([ $((generation % 3)) = 0 ] && echo true || echo false)"
		fcvm rm -f vm
		at_most "$(described "$parent" '.layers | length')" 8
	done
	prints 10 fcvm snapshot run --snapshot "$parent" --exec "$check_sums"
}

test_snapshot_of_a_run_is_whole_and_needs_no_server() {
	for option in --no-snapshot --no-snapshot=false; do
		boot a "$option" fcvm:busybox sleep 1d
		for tag in one two; do
			fill a "$tag" 1
			snapshot a "$tag"
		done
		equal "$(described two '[.parent, .layers[]] | @csv')" ',"memory"'
		clone two b
		equal "$(field b .config.memory_source)" file
		prints 2 in_vm b "$check_sums"
		fcvm rm -f a b
		fcvm snapshot rm one two
	done
}

test_compressed_snapshot_is_small_and_runs() {
	boot a fcvm:busybox sleep 1d
	fill a one 1
	snapshot a raw
	fcvm snapshot create a --tag small --compress
	at_most $((2 * $(described small .size_bytes))) "$(described raw .size_bytes)"
	clone small b
	prints 1 in_vm b "$check_sums"
	fill b two 1
	snapshot b child
	prints 2 fcvm snapshot run --snapshot child --exec "$check_sums"
	prints "$(lines raw small child)" fcvm snapshot verify raw small child
}

test_damage_to_any_file_is_refused_by_name() {
	start_idle a
	snapshot a s
	cp -a "$FCVM_BASE_DIR/snapshots/s" whole
	for file in state memory pages.1 scratch.ext4 scratch.ext4.1 image.ext4; do
		damage "$FCVM_BASE_DIR/snapshots/s/$file" 5000
		refused "snapshot s: its file $file is damaged" fcvm snapshot run --snapshot s --exec true
		refused "snapshot s: its file $file is damaged" fcvm snapshot export s
		# A plain copy has another time, and is whole.
		cp --sparse=always --remove-destination "whole/$file" "$FCVM_BASE_DIR/snapshots/s/"
		prints s fcvm snapshot verify s
	done

	keeps_time=yes damage "$FCVM_BASE_DIR/snapshots/s/memory" 400000000
	refused 'snapshot s: its file memory is damaged' fcvm snapshot verify s
	refused 'snapshot s: its file memory is damaged' fcvm snapshot run --snapshot s --exec true
}

test_export_and_import_through_a_pipe() {
	start_idle a
	fill a one 2
	in_vm a 'echo disk >/disk'
	snapshot a s
	fcvm rm -f a
	elsewhere() { FCVM_BASE_DIR=$PWD/other fcvm "$@"; }
	equal "$(fcvm snapshot export s | elsewhere snapshot import)" s
	cp "$FCVM_BASE_DIR/kvm" other/
	prints "$(lines 1 disk)" elsewhere snapshot run --snapshot s --exec "$check_sums; cat /disk"
	at_most "$(du -sk other | cut -f 1)" $((128 * 1024))
	FCVM_BASE_DIR=$PWD/other eventually has_no_servers
}

test_bad_streams_leave_nothing() {
	fcvm snapshot export idle -o stream
	refused 'snapshot idle exists' fcvm snapshot import -i stream
	head -c 30000000 stream >short
	refused 'import snapshot t: the stream ends too soon' fcvm snapshot import -i short --tag t
	refused 'not the output of' fcvm snapshot import -i "$tests/run"
	refused 'not the output of' fcvm snapshot import
	python3 -c 'import sys; data = open("stream", "rb").read(); sys.stdout.buffer.write(data.replace(b"[\"memory\"]", b"[\"../../\"]", 1))' >hostile
	refused 'snapshot.json is damaged' fcvm snapshot import -i hostile --tag t
	cp stream flipped && damage flipped 30000000
	refused 'import snapshot t: ' fcvm snapshot import -i flipped --tag t
	refused 'No space left on device' fcvm snapshot export idle -o /dev/full
	prints t fcvm snapshot import -i stream --tag t
}

test_layer_that_the_record_leaves_out_is_refused_by_name() {
	start_idle a
	snapshot a child
	for edit in '.layers |= .[:-1]' 'del(.files["pages.1"], .checksums["pages.1"], .times["pages.1"])'; do
		edit_json "$FCVM_BASE_DIR/snapshots/child/snapshot.json" "$edit"
		refused 'snapshot child: snapshot.json leaves out its file pages.1' fcvm snapshot verify child
		refused 'snapshot child: snapshot.json leaves out its file pages.1' fcvm snapshot run --snapshot child
	done
}

# strace kills it on entering each of its system calls of one kind in turn.
test_create_killed_at_any_point_leaves_the_old_state_or_the_new() {
	start_idle a
	fill a one 1
	for call in sendmsg unlinkat renameat2 fsync renameat; do
		for count in $(seq 20); do
			strace -o /dev/null -e "inject=$call:signal=KILL:when=$count" \
				fcvm-ctl snapshot-create --compress --name a s 2>/dev/null && is_done=yes || is_done=
			[ ! "$is_done" ] || equal "$(fcvm snapshots -q | head -n 1)" s
			if [ "$(fcvm snapshots -q)" != idle ]; then
				prints s fcvm snapshot verify s
				fcvm snapshot rm s
			fi
			[ ! "$is_done" ] || break
		done
		at_least "$count" 2
	done
	snapshot a s
	prints 1 fcvm snapshot run --snapshot s --exec "$check_sums"
}

test_export_writes_through_a_link() {
	ln -s /proc/self/fd/1 stdout
	fcvm snapshot export -o stdout idle >exported
	test -L stdout
	fcvm snapshot import --tag copy <exported
	prints copy fcvm snapshot verify copy
}
