# Forks by copy, each of which takes only what has changed since the last.

need_qemu() {
	[ "$FCVM_VMM" = qemu ] || skip 'Firecracker lists its own changes'
	need_root 'read the memory of a VMM'
}

has_write_tracker() { find "/proc/$(field "$1" .pid)/fd" -lname '*userfaultfd*' | grep -q .; }

# check_fork VM: a fork point has every byte of its memory. Sets $layers, and $top_kib for the highest.
check_fork() {
	capture python3 "$tests/tools/check_fork.py" "$1" "$(vmm_of "$1")"
	layers=${output% *} top_kib=${output#* }
}

# start_parent [OPTION...]: VM p reads its disk past the cache, receives from the network and computes, all without end.
start_parent() {
	${runner_prefix-} fcvm run -d --name p --mem 192 -p 8080:80 "$@" fcvm:busybox sh -c '
		head -c 1048576 /dev/urandom >/data; sync
		nc -ll -p 80 -e dd of=/dev/null bs=64k &
		while dd if=/data bs=$((RANDOM % 200 * 4 + 4))k iflag=direct 2>/dev/null | md5sum >/dev/shm/sum; do echo read; done' >/dev/null
	eventually has_logged p read
	while head -c 32768 /dev/urandom; do sleep 0.02; done | socat -u - TCP:127.0.0.1:8080 2>/dev/null &
	helpers="$helpers $!"
}

received_bytes() { fcvm exec p cat /sys/class/net/eth0/statistics/rx_bytes; }
has_worked_since() { [ "$(received_bytes)" -gt $(($1 + 200000)) ] && [ "$(fcvm logs p | wc -l)" -gt "$2" ]; }
let_devices_write() { eventually has_worked_since "$(received_bytes)" "$(fcvm logs p | wc -l)"; }

forks_are_exact() {
	for _ in $(seq "$1"); do
		let_devices_write
		check_fork p
	done
}

test_forks_have_every_byte_of_a_busy_parent() {
	need_qemu
	start_parent
	forks_are_exact 3
}

test_forks_are_exact_without_root() { # slow
	need_qemu
	become_ordinary_user
	runner_prefix=as_user start_parent --cpus 2
	! kernel_tracks_writes || has_write_tracker p
	forks_are_exact 8
}

test_forks_are_exact_with_no_write_tracker() { # slow
	need_qemu
	FCVM_UNCONFINED=1 start_parent
	exits 1 has_write_tracker p
	forks_are_exact 8
}

test_forks_of_a_booted_vm_are_exact() { # slow
	need_qemu
	start_parent --no-snapshot
	forks_are_exact 2
	snapshot p s
	forks_are_exact 2
	prints "$(in_vm p 'md5sum /data')" fcvm snapshot run --snapshot s --exec 'md5sum /data'
}

has_given_back() { [ "$(awk '/^RssShmem/ { print $2 }' "/proc/$(vmm_of p)/status")" -lt "$1" ]; }

test_forks_are_exact_with_a_balloon() { # slow
	need_qemu
	start_parent --balloon
	for _ in 1 2; do
		in_vm p 'head -c 41943040 /dev/urandom >/dev/shm/ballast'
		check_fork p
		full=$(awk '/^RssShmem/ { print $2 }' "/proc/$(vmm_of p)/status")
		in_vm p 'rm /dev/shm/ballast'
		eventually has_given_back $((full - 16 * 1024))
		forks_are_exact 2
	done
	prints "$(in_vm p 'md5sum /data')" fcvm fork p --exec 'md5sum /data'
}

kernel_tracks_writes() { [ "$(lines 6.7 "$(uname -r)" | sort -V | head -n 1)" = 6.7 ]; }
moved_kib() { awk -v counter="$1:" '$1 == counter { print int($2 / 1024) }' "/proc/$(field p .pid)/io"; }

# second_fork_is_small [OPTION...]: sets $read_kib to what the runner read for it.
second_fork_is_small() {
	boot p "$@" fcvm:busybox sleep 1d
	in_vm p 'head -c 50331648 /dev/zero | tr "\0" x >/dev/shm/old'
	fork_by copy p first
	in_vm p 'head -c 1048576 /dev/urandom >/dev/shm/new'
	read_kib=$(moved_kib rchar) written_kib=$(moved_kib wchar)
	fork_by copy p second
	read_kib=$(($(moved_kib rchar) - read_kib))
	at_most $(($(moved_kib wchar) - written_kib)) $((20 * 1024))
	prints "$(in_vm p 'md5sum /dev/shm/*')" in_vm second 'md5sum /dev/shm/*'
	prints /dev/shm/old in_vm first 'echo /dev/shm/*'
}

test_fork_copies_only_what_is_new() {
	second_fork_is_small
	[ "$FCVM_VMM" != qemu ] || kernel_tracks_writes || return 0
	at_most "$read_kib" $((20 * 1024))
}

test_fork_of_a_vm_with_a_balloon_stores_only_what_is_new() { # slow
	need_qemu
	second_fork_is_small --balloon
}

# Each fails after its pause, when the pages have been taken and cannot be stored.
test_fork_that_fails_loses_no_change() { # slow
	need_qemu
	move_store_to_disk_of 900M
	for unconfined in '' 1; do
		FCVM_UNCONFINED=$unconfined start_parent
		check_fork p
		in_vm p 'head -c 25165824 /dev/urandom >/dev/shm/f'
		fill_disk_but 12288
		refused 'No space left' fcvm fork p
		in_vm p 'dd if=/dev/zero of=/dev/shm/f bs=1M count=4 conv=notrunc 2>/dev/null'
		refused 'No space left' fcvm fork p
		rm mounted/filler
		forks_are_exact 2
		prints "$(in_vm p 'md5sum /dev/shm/f')" fcvm fork p --exec 'md5sum /dev/shm/f'
		fcvm rm -f p >/dev/null
	done
}

test_fork_that_is_cancelled_loses_no_change() { # slow
	need_qemu
	start_parent
	for delay in 0.01 0.02 0.04 0.06 0.1 0.15 0.2 0.3; do
		in_vm p 'head -c 8388608 /dev/urandom >/dev/shm/f'
		timeout -s KILL "$delay" fcvm fork p --exec true || :
		check_fork p
	done
}

count_layers() { find "$FCVM_BASE_DIR/vms" -path "*/vms/$1/*" \( -name memory -o -name 'pages.*' -o -name 'changes.*' \) | wc -l; }

test_many_forks_keep_few_layers() { # slow
	start_churn p
	for number in $(seq 20); do
		[ $((number % 7)) != 0 ] || snapshot p "s$number"
		fork_by copy p c
		is_whole c
		at_most "$(count_layers c)" 7
		fcvm rm -f c >/dev/null
	done
	at_most "$(du -kc "$FCVM_BASE_DIR"/vms/p/changes.* | tail -n 1 | cut -f 1)" $((96 * 1024))
	is_whole p
	clone s14 c
	is_whole c
}

# Each generation forks twice, with less to copy the second time, and so adds two layers.
test_many_generations_keep_few_layers() { # slow
	start_idle g0
	for number in $(seq 12); do
		parent_vm=g$((number - 1))
		in_vm "$parent_vm" "cd /dev/shm; head -c 12582912 /dev/urandom >large; md5sum large >sums.large"
		fcvm fork "$parent_vm" --exec true
		in_vm "$parent_vm" "cd /dev/shm; head -c 65536 /dev/urandom >$number; md5sum $number >sums.$number"
		fork_by copy "$parent_vm" "g$number"
		fcvm rm -f "$parent_vm" >/dev/null
		at_most "$(count_layers "g$number")" 20
		count_layers "g$number" >>counts
		prints $((number + 1)) in_vm "g$number" 'cd /dev/shm; cat sums.* | md5sum -c | grep -c OK'
	done
	at_least "$(sort -n counts | tail -n 1)" 15
	snapshot g12 s
	prints 13 fcvm snapshot run --snapshot s --exec 'sh -c "cd /dev/shm; cat sums.* | md5sum -c | grep -c OK"'
}
