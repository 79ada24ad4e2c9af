# Forks whose pages are still their parent's.

test_forkable_without_the_cache() {
	need_protection
	fcvm prune --cache >/dev/null
	start_churn p --forkable --no-snapshot
	is_silent fcvm snapshots --cache -q
	is_silent ls "$FCVM_BASE_DIR/tmp"
	fork_by write-protect p c
	is_whole c p
}

test_forkable_vm_that_cannot_be_saved_at_its_start_says_so() {
	need_protection
	fcvm prune --cache >/dev/null
	move_store_to_disk_of 500M
	fill_disk_but 20000
	exits 0 fcvm run -d --name p --forkable fcvm:busybox sleep 1d
	contains "$(cat err)" 'warning: its forks will copy'
	contains "$(cat err)" 'No space left on device'
	rm mounted/filler
	fork_by copy p c
}

test_forkable_without_root() {
	need_protection
	need_root 'open /dev/userfaultfd to an ordinary user'
	become_ordinary_user
	mknod -m 666 nodes/userfaultfd c 10 "$(awk '$2 == "userfaultfd" { print $1 }' /proc/misc)"
	mount --bind nodes/userfaultfd /dev/userfaultfd
	as_user fcvm snapshot run --snapshot idle -d --name p --forkable >/dev/null
	as_user fcvm exec p sh -c 'echo before >/dev/shm/f'
	equal "$(as_user fcvm fork p --name c --json | jq -r '"\(.method) \(.children[0].config.memory_source)"')" 'write-protect shared'
	as_user fcvm exec p sh -c 'echo after >/dev/shm/f'
	prints before as_user fcvm exec c cat /dev/shm/f
}

test_forks_without_fuse() {
	need_root 'hide /dev/fuse'
	mount --bind /dev/null /dev/fuse
	# shellcheck disable=SC2086 # one option or none
	start_churn p $forkable
	fork_by "$best_method" p c
	equal "$(field c .config.memory_source)" "$([ "$forkable" ] && echo uffd || echo file)"
	fcvm rm -f p >/dev/null
	is_whole c
}

start_with_unsaved_pages() {
	need_protection
	boot p --forkable fcvm:busybox sh -c 'trap exit TERM; head -c 33554432 /dev/urandom >/dev/shm/f; md5sum /dev/shm/f; sleep 1d & wait'
	eventually has_logged p shm
	sum=$(fcvm logs p) server=$(field p .config.memory_server_pid)
	fork_and_hold p c
	at_most "$(saved_kib "$server")" $((40 * 1024))
}

test_parent_that_ends_saves_its_pages_first() {
	for ending in stop 'rm -f'; do
		start_with_unsaved_pages
		# shellcheck disable=SC2086 # a verb and its option
		fcvm $ending p >/dev/null
		prints "$sum" in_vm c 'md5sum /dev/shm/f'
		release_point
		fcvm rm -f p c >/dev/null
		eventually is_gone "$server"
	done
}

test_parent_that_is_killed_takes_its_forks_along() {
	for victim in 'vmm_of p' 'field p .pid'; do
		start_with_unsaved_pages
		kill -9 "$($victim)"
		prints 125 fcvm wait c
		contains "$(field c .error)" 'a VM that it was forked from died before its pages were saved'
		release_point
		fcvm rm -f p c >/dev/null
	done
}

is_drained() { [ "$(find "/proc/$server/task" -mindepth 1 -maxdepth 1 -exec cat {}/comm \; | grep -c offer)" = 0 ]; }

test_pages_are_saved_ahead_and_freed() {
	start_with_unsaved_pages
	release_point
	eventually is_drained
	at_least "$(saved_kib "$server")" $((32 * 1024))
	fcvm rm -f c >/dev/null
	eventually has_saved_nothing "$server"
	fork p c
	eventually is_drained
	kill -9 "$(vmm_of p)"
	prints 125 fcvm wait p
	prints "$sum" in_vm c 'md5sum /dev/shm/f'
}

test_death_of_the_family_server() {
	start_with_unsaved_pages
	kill -9 "$server"
	prints "$(lines 125 125)" fcvm wait p c
	contains "$(field p .error) $(field c .error)" 'p cannot go on: its memory server has ended VM c cannot go on'
	release_point
}

# The state is saved alone by naming a memory file that cannot be made.
test_firecracker_that_will_not_save_its_state_alone() {
	need_protection
	start_churn p --forkable
	mkdir -m 755 "$FCVM_BASE_DIR/vms/p/saving/nowhere"
	install -m 666 /dev/null "$FCVM_BASE_DIR/vms/p/saving/nowhere/memory"
	fork_by copy p c
	contains "$(jq -r .fallback_reason out)" 'did not save its state without its memory'
	is_whole c p
}
