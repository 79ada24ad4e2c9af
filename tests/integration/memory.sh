# --balloon and --hugepages, and telling a workload that it was cloned.

resident_kib() { awk '/^Rss(Anon|Shmem)/ { sum += $2 } END { print sum }' "/proc/$(vmm_of "$1")/status"; }
has_at_most_kib() { [ "$(resident_kib "$1")" -le "$2" ]; }

returns_freed_memory() {
	before=$(resident_kib "$1")
	fcvm exec --vm "$1" sh -c 'head -c 104857600 /dev/zero >/run/ballast'
	at_least "$(resident_kib "$1")" $((before + 80 * 1024))
	fcvm exec --vm "$1" rm /run/ballast
	eventually has_at_most_kib "$1" $((before + 50 * 1024))
	fcvm exec "$1" md5sum -cs /sum
}

test_balloon_returns_freed_memory() { # slow
	boot a --balloon fcvm:busybox sleep 1d
	in_vm a 'cp /bin/busybox /dev/shm/data && md5sum /dev/shm/data >/sum'
	returns_freed_memory a
	snapshot a s
	clone s b
	returns_freed_memory b
	if [ "$FCVM_VMM" = firecracker ]; then
		serve s --memory uffd
		fcvm snapshot run --pid "$server" -d --name c
		returns_freed_memory c
	fi
	snapshot b t
	prints '' fcvm snapshot run --snapshot t --exec 'md5sum -cs /sum'
	prints "$(lines s t)" fcvm snapshot verify s t
}

pool=/sys/kernel/mm/hugepages/hugepages-2048kB
huge_kib() { awk '/^HugetlbPages/ { print $2 }' "/proc/$(vmm_of "$1")/status"; }

# The pool is the machine's, so only an outer VM's is grown for the tests.
need_huge_pages() {
	if [ "${TEST_OWNS_MACHINE-}" ]; then echo "$1" >"$pool/nr_overcommit_hugepages"; fi
	[ $(($(cat "$pool/free_hugepages") + $(cat "$pool/nr_overcommit_hugepages"))) -ge "$1" ] ||
		skip "it needs $1 free huge pages"
}

test_huge_pages_that_cannot_be_had() {
	refused 'run `sudo sysctl vm.nr_hugepages=' fcvm run --hugepages --mem 1000000 fcvm:busybox true
	refused 'an even number of MiB' fcvm run --hugepages --mem 129 fcvm:busybox true
	refused 'drop --hugepages or --balloon' fcvm run --hugepages --balloon fcvm:busybox true
}

# Where there is KVM, the suite for Firecracker is the one that can have them, so it tries QEMU too.
test_huge_pages_back_vms_and_their_clones() {
	need_huge_pages 300
	for FCVM_VMM in $(lines "$FCVM_VMM" qemu | uniq); do
		boot a --hugepages --mem 160 fcvm:busybox sleep 1d
		in_vm a 'cp /bin/busybox /dev/shm/data && md5sum /dev/shm/data >/sum'
		at_least "$(huge_kib a)" 8192
		fcvm snapshot create a --tag "$FCVM_VMM" --compress
		clone "$FCVM_VMM" b
		fcvm exec b md5sum -cs /sum
		at_least "$(huge_kib b)" 8192
		fcvm rm -f a b
	done
}

test_handler_fills_huge_pages() {
	need_huge_pages 32
	truncate -s 32M memory
	dd if=/dev/urandom of=memory bs=1M count=9 seek=3 conv=notrunc status=none
	mkfifo serving
	fcvm-uffd --file memory --socket handler >serving &
	helpers=$!
	read -r _ <serving
	for scenario in huge huge huge-balloon check; do "$fixtures/fake-vmm" handler memory "$scenario"; done
}

test_warm_process_learns_that_it_was_cloned() {
	boot a fcvm:busybox sh -c 'read -r old </dev/fcvm-generation
		while sleep 0.2; do read -r new </dev/fcvm-generation; [ $new = $old ] || echo $new; old=$new; done'
	eventually in_vm a 'pidof sleep'
	snapshot a s
	for name in b c; do
		clone s "$name"
		eventually has_logged "$name" .
		prints "$(fcvm exec "$name" cat /dev/fcvm-generation)" fcvm logs "$name"
	done
	differ "$(fcvm logs b)" "$(fcvm logs c)"
	prints '' fcvm logs a
}

test_generation_file_can_be_watched() {
	load nginx
	# The calls are inotify_init, and inotify_add_watch for IN_MODIFY.
	boot a nginx perl -e '$fd = syscall 253; syscall 254, $fd, $path = "/dev/fcvm-generation", 2;
		open EVENTS, "<&=$fd"; sysread EVENTS, $_, 100; print "changed\n"; close STDOUT; sleep'
	eventually in_vm a 'grep inotify /proc/1/fdinfo/*'
	snapshot a s
	clone s b
	eventually has_logged b changed
	prints '' fcvm logs a
}

test_on_restore_runs_before_anything_else_is_let_in() {
	boot a --on-restore 'sleep 1; hostname >>/restored' -h a fcvm:busybox sleep 1d
	snapshot a s
	exits 1 fcvm exec a test -e /restored
	prints b fcvm snapshot run --snapshot s -h b --exec 'cat /restored'
	fcvm snapshot run --snapshot s -d --name c -h c
	snapshot c t
	prints "$(lines c d)" fcvm snapshot run --snapshot t -h d --exec 'cat /restored'
	prints other fcvm snapshot run --snapshot s --on-restore 'echo other >/restored' --exec 'cat /restored'
	refused '--on-restore failed with status 3: no seed' \
		fcvm snapshot run --snapshot s -d --on-restore 'echo no seed >&2; exit 3'
	refused 'nothing: command not found' fcvm snapshot run --snapshot s --on-restore nothing --exec true
}

# KVM fetches for writing a page that it must wait for. Read-ahead keeps those few.
test_clone_shares_what_was_not_in_the_page_cache() {
	move_store_to_disk_of 2G
	boot source --no-snapshot fcvm:busybox sleep 1d
	in_vm source 'head -c 50000000 /dev/urandom >/dev/shm/data'
	snapshot source s
	fcvm rm -f source >/dev/null
	dd if="$FCVM_BASE_DIR/snapshots/s/memory" iflag=nocache count=0 status=none
	clone s a
	in_vm a 'cat /dev/shm/data >/dev/null'
	at_least "$(awk '$1 == "read_bytes:" { print $2 }' "/proc/$(vmm_of a)/io")" 10000000
	at_most "$(memory_kib a Anonymous)" $((8 * 1024))
}
