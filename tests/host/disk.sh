# fcvm-disk, by hand.

# serve_disk [OPTION...]: sets $file. The server ends when descriptor 3 closes.
serve_disk() {
	rm -f input path && mkfifo input path
	fcvm-disk serve "$@" layers disk <input >path &
	server=$!
	exec 3>input
	read -r file <path
}

takes_writes() {
	need_fuse
	mkdir layers
	head -c 2097152 /dev/urandom >original
	cp original model && cp original shared && ln shared layers/disk
	serve_disk "$@"
	refused 'layers is in use' fcvm-disk serve layers disk
	for place in 0 4000 1048000 2096152; do
		for disk in model "$file"; do
			yes $place | dd of="$disk" bs=1000 count=1 seek=$place oflag=seek_bytes iflag=fullblock conv=notrunc status=none
		done
	done
	exits 0 cmp model "$file"
	exits 1 dd if=/dev/zero of="$file" bs=1M seek=2 count=1 conv=notrunc
	exec 3>&-
	exits 0 wait $server
	exits 0 cmp original shared
	fcvm-disk flatten layers disk >plain
	exits 0 cmp model plain
}

test_served_disk_takes_writes_and_leaves_shared_layers_alone() { takes_writes; }
test_so_does_one_that_reads_ahead() { takes_writes --read-ahead; }

test_bad_disks_are_refused() {
	mkdir layers
	refused 'find the disk disk: No such file' fcvm-disk flatten layers disk
	truncate -s 1M layers/disk layers/disk.1
	refused 'its file disk.1 is damaged' fcvm-disk flatten layers disk
	refused 'the output must be an empty file' sh -c 'fcvm-disk flatten layers disk >/dev/null'
	refused 'is a snapshot, which must not change' fcvm-disk serve "$FCVM_BASE_DIR/snapshots/idle" scratch.ext4
	for number in $(seq 32); do touch "layers/disk.$number"; done
	refused 'has over 32 layers' fcvm-disk flatten layers disk
}
