# Disks as stacks of layers: what snapshots, clones and forks share, and what room comes back.
# shellcheck disable=SC2086 # $forkable may be empty

restarts_vms=yes

depth_of() { find "$FCVM_BASE_DIR/vms/$1/layers" -name 'scratch.ext4*' ! -name '*.new' | wc -l; }
size_of_snapshot() { fcvm snapshots --json | jq ".[] | select(.tag == \"$1\") | .$2 / 1048576 | floor"; }

test_snapshots_clones_and_forks_copy_nothing() { # sample
	need_fuse
	start_idle a
	write_summed a /first 24
	snapshot a s
	clone s b
	write_summed b /second 8
	fork b c
	in_vm b 'echo b >/first' && write_summed c /third 1
	snapshot c t
	at_most "$(disks_kib)" $((36 * 1024))

	fcvm rm -f a b >/dev/null && fcvm snapshot rm s >/dev/null
	has_whole c /first /second /third
	prints t fcvm snapshot verify t
	fcvm rm -f c >/dev/null && fcvm snapshot rm t >/dev/null
	eventually disks_take_at_most 2
}

test_ordinary_user_shares_disks_too() {
	become_ordinary_user
	as_user fcvm-disk check || skip 'this user can serve no FUSE file'
	as_user fcvm snapshot run --snapshot idle -d --name a --network none >/dev/null
	as_user fcvm exec a sh -c 'head -c 8388608 /dev/urandom >/f; md5sum /f >/f.sum; sync'
	as_user fcvm fork a -n 3 >children
	at_most "$(disks_kib)" $((12 * 1024))
	has_whole "$(head -n 1 children)" /f
}

test_snapshot_of_a_clone_counts_only_its_changes() {
	need_fuse
	start_idle a
	write_summed a /f 48
	snapshot a s
	clone s b
	snapshot b t
	at_least "$(size_of_snapshot s size_bytes)" 48
	at_most "$(size_of_snapshot t size_bytes)" 24
	at_least "$(size_of_snapshot t total_bytes)" 48
}

test_deleted_files_are_in_no_snapshot_or_fork() { # sample
	need_fuse
	start_idle a
	in_vm a 'yes forgotten | head -c 20000 >/small; sync; rm /small'
	write_summed a /kept 2
	snapshot a s
	exits 1 sh -c 'fcvm-disk flatten "$1" scratch.ext4 >plain; tar -Scf - plain | grep -q forgotten' sh "$FCVM_BASE_DIR/snapshots/s"
	write_summed a /large 40
	in_vm a 'rm /large'
	fork a b
	at_most "$(disks_kib)" $((6 * 1024))
	has_whole b /kept
	fcvm stop -t 0 a b >/dev/null
	has_sound_disk a && has_sound_disk b
}

test_room_comes_back_while_it_runs_and_when_it_stops() { # slow
	need_fuse
	start_idle a
	write_summed a /kept 1
	write_summed a /large 40
	fork a b
	fcvm rm -f b >/dev/null
	in_vm a 'rm /large'
	eventually disks_take_at_most 5
	write_summed a /large 40
	in_vm a 'rm /large'
	fcvm stop -t 0 a >/dev/null
	at_most "$(disks_kib)" $((5 * 1024))
	has_sound_disk a
	fcvm start a >/dev/null
	has_whole a /kept
}

# The writer goes on while the guest says what is free, and takes those very blocks.
test_blocks_that_are_used_again_during_a_trim_are_kept() {
	need_fuse
	start_idle a
	fcvm exec -d a sh -c 'head -c 262144 /dev/urandom >/dev/shm/piece; n=0
		until [ -e /dev/shm/enough ]; do
			dd if=/dev/shm/piece of=/f$n bs=256k oflag=direct conv=fsync status=none
			n=$((n + 1)); [ $((n % 2)) = 1 ] || rm /f$((n - 2))
		done; touch /dev/shm/done'
	for _ in 1 2 3 4; do snapshot a s && fcvm snapshot rm s >/dev/null; done
	in_vm a 'touch /dev/shm/enough'
	eventually fcvm exec a test -e /dev/shm/done
	prints '' in_vm a 'test -f /f3 && for f in /f[0-9]*; do dd if=$f bs=256k iflag=direct status=none | cmp - /dev/shm/piece; done'
}

test_parent_that_forks_again_and_again_is_merged() { # slow
	need_fuse
	fcvm snapshot run --snapshot idle -d --name p $forkable >/dev/null
	for number in $(seq 18); do
		in_vm p "echo $number >/f$number; sync"
		fork p "c$number"
		[ "$number" = 3 ] || fcvm rm -f "c$number" >/dev/null
	done
	eventually eval '[ "$(depth_of p)" -le 8 ]'
	fcvm stop -t 0 p c3 >/dev/null
	equal "$(fcvm export p | tar -xO --wildcards 'f[0-9]*' | sort -n)" "$(seq 18)"
	equal "$(fcvm export c3 | tar -xO --wildcards 'f[0-9]*')" "$(seq 3)"
}

test_killed_server_costs_the_vm_and_nothing_that_was_synced() { # short
	need_fuse
	start_idle a
	write_summed a /sealed 1
	snapshot a s
	write_summed a /synced 1
	kill -9 "$(disk_server_of a)"
	prints 125 fcvm wait a
	equal "$(field a .error)" "its disk's server was killed by signal 9"
	prints s fcvm snapshot verify s
	fcvm start a >/dev/null
	has_whole a /sealed /synced
}

test_served_file_keeps_little_in_the_hosts_cache() {
	[ "$FCVM_VMM" = firecracker ] || skip "QEMU's has no cache at all"
	need_fuse
	start_idle a
	write_summed a /f 100
	has_whole a /f
	disk=/proc/$(field a .pid)/fd/$(basename "$(readlink "$FCVM_BASE_DIR/vms/a/scratch.ext4")")
	capture fincore -bn -o RES "$disk"
	at_most "$output" $((48 << 20))
}

test_vm_can_be_ended_while_its_server_is_stopped() {
	need_fuse
	start_idle a
	server=$(disk_server_of a)
	kill -STOP "$server"
	fcvm exec -d a sh -c 'echo a >/f; sync'
	prints a fcvm rm -f a
	eventually is_gone "$server"
}

test_full_disk_costs_the_vm_and_nothing_that_was_synced() {
	need_fuse
	move_store_to_disk_of 1500M
	start_idle a
	write_summed a /sealed 1
	snapshot a s
	write_summed a /synced 1
	fill_disk_but 2048
	exits 125 fcvm exec a dd if=/dev/urandom of=/large bs=1M count=16 conv=fsync
	contains "$(cat err)" "write to the host's disk: No space left on device"
	prints 125 fcvm wait a
	contains "$(field a .error)" 'No space left on device'
	rm mounted/filler
	prints s fcvm snapshot verify s
	fcvm start a >/dev/null
	has_whole a /sealed /synced
}

test_without_fuse_disks_are_copied_and_doctor_says_so() {
	need_fuse
	start_idle a
	write_summed a /first 1
	snapshot a s
	write_summed a /second 1
	fcvm stop -t 0 a >/dev/null
	close_fuse
	contains "$(fcvm doctor --json | jq -r '.[] | select(.name == "fuse") | .state + " " + .detail')" 'warning snapshots, clones and forks copy their disks'
	fcvm start a >/dev/null
	equal "$(field a .config.disk_source)" file
	fork a b
	in_vm a 'echo changed >/first; sync'
	has_whole b /first /second
	prints s fcvm snapshot verify s
	fcvm stop -t 0 b >/dev/null
	umount /dev/fuse
	fcvm start b >/dev/null
	equal "$(field b .config.disk_source)" layers
	has_whole b /first /second
}

test_two_imports_hold_the_same_bytes_once() {
	need_fuse
	start_idle a
	write_summed a /first 8
	snapshot a s
	clone s b
	write_summed b /second 1
	snapshot b t
	fcvm rm -f a b >/dev/null
	for tag in s t; do fcvm snapshot export $tag -o $tag.stream; done
	fcvm snapshot rm s t >/dev/null
	fcvm snapshot import -i s.stream >/dev/null
	before=$(du -sk "$FCVM_BASE_DIR" | cut -f 1)
	fcvm snapshot import -i s.stream --tag again >/dev/null
	at_most $(($(du -sk "$FCVM_BASE_DIR" | cut -f 1) - before)) 256
	fcvm snapshot import -i t.stream >/dev/null
	at_most "$(disks_kib)" $((11 * 1024))
	equal "$(stat -c %i "$FCVM_BASE_DIR"/images/*/image.ext4 "$FCVM_BASE_DIR/snapshots/t/image.ext4" | sort | uniq -d | wc -l)" 1

	fcvm snapshot rm s again >/dev/null
	prints t fcvm snapshot verify t
	clone t c
	has_whole c /first /second
}

test_disk_layer_that_the_record_leaves_out_is_refused_by_name() {
	need_fuse
	edit_json "$FCVM_BASE_DIR/snapshots/idle/snapshot.json" '.disk_layers = [] | del(.files["scratch.ext4.1"])'
	[ -e "$FCVM_BASE_DIR/snapshots/idle/scratch.ext4.1" ] || skip 'with the cache off, its disk has one layer'
	refused 'snapshot.json leaves out its file scratch.ext4.1' fcvm snapshot run --snapshot idle
	edit_json "$FCVM_BASE_DIR/snapshots/idle/snapshot.json" '.disk_layers = ["../scratch.ext4.1"]'
	refused 'snapshot.json is damaged' fcvm snapshot verify idle
}

test_fsx_across_forks() {
	[ -f "$fixtures/fsx" ] || skip 'there is no static fsx on PATH, and FSX_BIN names none'
	mkdir tool && cp "$fixtures/fsx" tool/
	lines '[weights]' 'close_open = 1' 'invalidate = 1' 'fsync = 1' 'fdatasync = 1' 'punch_hole = 1' >tool/all.toml
	fcvm volume create --driver disk --size 1g v >/dev/null
	# The dropping of caches makes it read what is on the disks.
	boot g0 $forkable --privileged -v v:/v --disk-dir ./tool:/tool:ro fcvm:busybox sh -c '
		while sleep 0.3; do echo 1 >/proc/sys/vm/drop_caches; done &
		run() { n=0; until [ -e /dev/shm/enough ]; do n=$((n + 1)); /tool/fsx -f /tool/all.toml -S $n -N 500 $1/f >/dev/shm/$2 2>&1 || return; echo passed; done; }
		run /tmp root & root=$!
		run /v volume && wait $root || { cat /dev/shm/*; exit 1; }'
	eventually has_logged g0 passed
	for generation in 1 2 3; do
		fork "g$((generation - 1))" "g$generation"
		patience=400 eventually has_logged "g$generation" passed
		fcvm exec "g$((generation - 1))" touch /dev/shm/enough || :
	done
	fcvm exec g3 touch /dev/shm/enough || :
	for vm in g0 g1 g2 g3; do [ "$(fcvm wait $vm)" = 0 ] || fail "$(fcvm logs $vm | tail -n 30)"; done
}
