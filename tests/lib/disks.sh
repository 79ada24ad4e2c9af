# Helpers for tests of layered disks.

disk_server_of() { pgrep -o -P "$(field "$1" .pid)" fcvm-disk; }

# has_sound_disk VM: for one that is stopped.
has_sound_disk() {
	fcvm-disk flatten "$FCVM_BASE_DIR/vms/$1/layers" scratch.ext4 >plain-disk
	exits 0 e2fsck -fn plain-disk
}

# The room of all layers of disks in the store, each counted once.
disks_kib() { find "$FCVM_BASE_DIR" \( -name 'scratch.ext4*' -o -name 'disk.*' -o -name 'volume.ext4*' \) -type f -exec du -ck {} + | awk 'END { print $1 }'; }
disks_take_at_most() { [ "$(disks_kib)" -le $(($1 * 1024)) ]; }

# write_summed VM FILE MIB: bytes that are not zeros, past the guest's cache. Its sum goes beside it.
write_summed() {
	# shellcheck disable=SC2016 # for the guest's shell
	fcvm exec "$1" sh -ec 'head -c 1048576 /dev/urandom >/dev/shm/piece
		for _ in $(seq $2); do echo /dev/shm/piece; done | xargs cat | dd of=$1 bs=1M iflag=fullblock oflag=direct status=none
		md5sum $1 >$1.sum; sync' sh "$2" "$3"
}

# has_whole VM FILE...: by what is on its disk.
has_whole() {
	reader=$1
	shift
	fcvm exec --vm "$reader" sh -c 'sync; echo 3 >/proc/sys/vm/drop_caches'
	for file; do exits 0 fcvm exec "$reader" md5sum -c "$file.sum"; done
}

close_fuse() { need_root 'hide /dev/fuse' && mount --bind /dev/null /dev/fuse; }
need_fuse() { fcvm-disk check 2>/dev/null || skip 'this user can serve no FUSE file'; }
