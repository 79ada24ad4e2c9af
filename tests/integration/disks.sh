# Disk images, disks that are made from directories, and NFS.

# make_disk FILE TEXT: an ext4 image with the file f.
make_disk() {
	rm -rf contents && mkdir contents && echo "$2" >contents/f
	mke2fs -q -t ext4 -d contents "$1" 32M >/dev/null
}

test_disks_are_read_and_written() { # sample
	make_disk a.img one && make_disk b.img two
	before=$(cksum <b.img)
	prints "$(lines one two)" fcvm run --disk b.img:/b:ro --disk a.img:/a fcvm:busybox \
		sh -ec 'cat /a/f /b/f; echo new >/a/g; ! touch /b/g 2>/dev/null'
	equal "$(cksum <b.img)" "$before"
	equal "$(debugfs -R 'cat g' a.img 2>/dev/null)" new
	omits needs_recovery dumpe2fs -h a.img
	e2fsck -fn a.img
	# A cached guest has seen other disks of this size.
	prints "$(lines two one new)" fcvm run --disk b.img:/a,a.img:/b:ro fcvm:busybox cat /a/f /b/f /b/g
}

test_disk_rules_out_snapshots_and_other_writers() {
	make_disk a.img one
	boot a --disk a.img:/a:ro fcvm:busybox sleep 1d
	refused '--disk at /a rules out a snapshot' fcvm snapshot create a --tag s
	prints one fcvm run --disk a.img:/a:ro fcvm:busybox cat /a/f
	refused 'a.img is in use' fcvm run --disk a.img:/a fcvm:busybox true
	truncate -s 32M blank.img
	refused 'mount /a: the disk has no file system' fcvm run --disk blank.img:/a:ro fcvm:busybox true
	refused 'is not a disk image' fcvm run --disk contents:/a:ro fcvm:busybox true
	refused 'add :/GUEST' fcvm run --disk a.img fcvm:busybox true
	refused 'at most 8 disks' fcvm run --disk "$(seq -s , -f a.img:/%g:ro 9)" fcvm:busybox true
	prints one fcvm run --balloon --disk "$(seq -s , -f a.img:/%g:ro 8)" fcvm:busybox cat /8/f
}

test_disk_from_a_directory_is_the_vms_own_and_is_cloned() {
	mkdir -p shared/d
	echo one >shared/d/f && ln shared/d/f shared/hard && ln -s d/f shared/soft && touch shared/.wh.kept
	truncate -s 3M shared/sparse && echo end >>shared/sparse
	share_as_ordinary_user
	as_user fcvm run -d --name a --disk-dir shared:/rw --disk-dir shared:/ro:ro fcvm:busybox sleep 1d
	prints "$(lines .wh.kept d hard soft sparse one '2 0:0' end)" as_user fcvm exec a sh -ec \
		'cd /ro; ls -A; cat soft; stat -c "%h %u:%g" hard; tail -c 4 sparse; echo two >/rw/d/f; ! touch new 2>/dev/null'
	prints one cat shared/d/f
	as_user fcvm snapshot create a --tag s
	rm -r shared/*
	as_user fcvm snapshot export s | as_user fcvm snapshot import --tag again
	prints "$(lines two one)" as_user fcvm snapshot run --snapshot again --exec 'cat /rw/d/f /ro/hard'
	refused 'enter ' fcvm run --disk-dir shared/.wh.kept:/a fcvm:busybox true
}

start_ganesha() {
	mkdir ganesha
	tar -x -f "$fixtures/ganesha.root.tar" -C ganesha
	make_disk export.img served
	mkdir -p ganesha/export ganesha/run/ganesha
	mount -o loop export.img ganesha/export
	mount -t proc proc ganesha/proc
	ln -sf /proc/mounts ganesha/etc/mtab
	lines 'NFS_CORE_PARAM { Protocols = 4; Enable_NLM = false; Enable_RQUOTA = false; }' \
		'NFSV4 { Graceless = true; Only_Numeric_Owners = true; }' \
		'EXPORT { Export_Id = 1; Path = /export; Pseudo = /data; Access_Type = RW; Squash = None; SecType = sys;' \
		'FSAL { Name = VFS; } }' >ganesha/etc/ganesha/ganesha.conf
	chroot ganesha ganesha.nfsd -F -L /log &
	helpers="$helpers $!"
	eventually grep -q 'NFS SERVER INITIALIZED' ganesha/log
}

test_nfs_export_is_mounted() { # slow
	need_root 'run an NFS server'
	start_ganesha
	prints served fcvm run --nfs localhost:/data:/n fcvm:busybox sh -c 'cat /n/f; echo written >/n/g'
	prints written cat ganesha/export/g
	boot a --network bridged --nfs 127.0.0.1:/data:/n:ro,port=2049 fcvm:busybox sleep 1d
	prints written fcvm exec a cat /n/g
	exits 1 fcvm exec a touch /n/h
	refused '--nfs at /n rules out a snapshot' fcvm snapshot create a --tag s
	refused 'mount /n: 10.0.2.2:/other: No such file' fcvm run --nfs 127.0.0.1:/other:/n fcvm:busybox true
	refused 'Connection refused' fcvm run --nfs 127.0.0.1:/data:/n:port=9 fcvm:busybox true
}

test_bad_nfs_mounts_are_refused() {
	need_root 'have a network'
	refused 'expected SERVER:/PATH:/GUEST' fcvm run --nfs 127.0.0.1:/n fcvm:busybox true
	refused 'cannot find the address of nonesuch.invalid' fcvm run --nfs nonesuch.invalid:/a:/n fcvm:busybox true
	refused 'NFS needs a network' fcvm run --network none --nfs 127.0.0.1:/a:/n fcvm:busybox true
	refused 'and not 127.0.0.2' fcvm run --nfs 127.0.0.2:/a:/n fcvm:busybox true
	refused 'may not reach; add --host-port 2049' fcvm run --no-host-access --nfs '[::1]:/a:/n' fcvm:busybox true
}
