# Named volumes of the driver "disk".
# shellcheck disable=SC2086 # $forkable may be empty

restarts_vms=yes

make_volume() { fcvm volume create --driver disk --size 256m "$@" >/dev/null; }
with_volume() { fcvm run -v "v:/v${volume_options-}" fcvm:busybox sh -ec "$1"; }

test_is_a_file_system_that_outlasts_its_vms() { # sample
	make_volume v
	prints ext4 with_volume 'ls -A /v; echo unsynced >/v/f; awk "\$2 == \"/v\" { print \$3 }" /proc/mounts'
	boot a -v v:/one -v v:/two:ro fcvm:busybox sleep 1d
	[ "${FCVM_NO_SNAPSHOT-}" ] || equal "$(field a .config.started_from)" prestart
	prints "$(lines unsynced more)" in_vm a 'echo more >>/one/f; cat /two/f; ! touch /two/g 2>/dev/null'
	refused 'volume v is a disk, which one VM uses at a time, and VM a has it' with_volume true
	fcvm rm -f a >/dev/null
	prints "$(lines unsynced more)" with_volume 'cat /v/f'
	fcvm-disk flatten "$FCVM_BASE_DIR/volumes/v/layers" volume.ext4 >plain
	equal "$(stat -c %s plain)" 268435456
	exits 0 e2fsck -fn plain
}

test_has_acls_and_holds_an_overlay() {
	load workbench
	make_volume v
	prints "$(lines lower 44)" fcvm run --privileged -v v:/v -w /v workbench sh -ec '
		mkdir lower upper work merged; echo lower >lower/f
		mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged; touch merged/f; cat upper/f
		python3 -c "$1"' sh 'import os, struct
entries = [(1, 6, -1), (2, 4, 70), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
os.setxattr("lower/f", "system.posix_acl_access", struct.pack("<I" + "HHi" * 5, 2, *sum(entries, ())))
os.setuid(70)
open("lower/f").close()
print(len(os.getxattr("lower/f", "system.posix_acl_access")))'
}

test_takes_the_images_files_once() { # slow
	load declared
	make_volume v w
	prints '' with_volume 'ls /v'
	exits 0 fcvm run declared stat -c '%u %a %n' /data /data/seed
	owner=$(head -n 1 out)
	prints "$(cat out)" fcvm run -v v:/data declared sh -c 'stat -c "%u %a %n" /data /data/seed; rm /data/seed'
	prints '' fcvm run -v v:/data declared ls /data
	prints "$owner" fcvm run -v w:/data:nocopy declared sh -c 'stat -c "%u %a %n" /data; ls /data'
}

test_takes_all_of_the_images_files_or_none() { # slow
	load workbench
	fcvm volume create --driver disk --size 16m v >/dev/null
	refused 'is its --size too small?' fcvm run -v v:/usr/bin workbench true
	prints '' with_volume 'ls -A /v'
}

test_files_move_to_another_by_cp() { # slow
	make_volume v w
	fcvm run --name old -v v:/data fcvm:busybox sh -c 'echo kept >/data/f; chown 70 /data/f'
	fcvm create --name new -v w:/data fcvm:busybox >/dev/null
	fcvm cp old:/data - | fcvm cp -a - new:/
	prints "$(lines kept 70)" fcvm run -v w:/v fcvm:busybox sh -c 'cat /v/f; stat -c %u /v/f'
}

test_forks_and_clones_have_their_own_for_nothing() { # slow
	need_fuse
	make_volume v
	mkdir packed && echo packed >packed/f
	boot a $forkable -v v:/v --disk-dir ./packed:/w fcvm:busybox sleep 1d
	write_summed a /v/f 16
	in_vm a 'echo unsynced >/v/name'
	snapshot a s
	fork a b
	for vm in a b; do in_vm $vm "echo $vm >/v/name"; done
	fork b c
	refused '/v is a disk volume, of which a clone always has its own copy' fcvm fork a --map other:/v
	at_most "$(disks_kib)" $((22 * 1024))
	fcvm rm -f a >/dev/null
	prints a with_volume 'cat /v/name'
	prints v fcvm volume rm v

	fcvm restart -t 0 c >/dev/null
	has_whole c /v/f
	prints "$(lines b packed)" fcvm exec c cat /v/name /w/f
	fcvm snapshot export s | fcvm snapshot import --tag imported >/dev/null
	clone imported d --cold
	has_whole d /v/f
	prints unsynced fcvm exec d cat /v/name
}

test_suspended_vm_keeps_it_from_others() { # slow
	make_volume v
	boot a -v v:/v fcvm:busybox sleep 1d
	in_vm a 'echo first >/v/f'
	fcvm suspend a >/dev/null
	refused 'VM a, which is suspended, has it' with_volume true
	fcvm start a >/dev/null
	in_vm a 'echo second >>/v/f'
	fcvm stop -t 0 a >/dev/null
	prints '' with_volume 'echo third >>/v/f'
	equal "$(fcvm cp a:/v/f - | tar -xO)" "$(lines first second third)"
}

test_what_was_synced_outlasts_a_temporary_vm_and_the_host() { # slow
	move_store_to_disk_of 1500M
	sync -f mounted
	make_volume v
	boot a --rm -v v:/v fcvm:busybox sleep 1d
	write_summed a /v/sealed 1
	fork a b && fcvm rm -f b >/dev/null
	write_summed a /v/synced 1
	runner=$(field a .pid)
	xfs_io -x -c shutdown mounted
	kill -9 "$runner"
	eventually umount mounted
	mount -o loop small-disk mounted
	exits 0 fcvm run --no-snapshot -v v:/v fcvm:busybox md5sum -c /v/sealed.sum /v/synced.sum
}

test_gives_back_room_and_works_without_fuse() { # slow
	need_fuse
	make_volume v
	prints '' with_volume 'echo kept >/v/f; yes | dd of=/v/large bs=1M count=40 iflag=fullblock conv=fsync status=none; rm /v/large'
	at_most "$(du -sk "$FCVM_BASE_DIR/volumes/v" | cut -f 1)" 2048
	close_fuse
	boot a -v v:/v fcvm:busybox sleep 1d
	fork a b
	in_vm b 'echo b >>/v/f' && fcvm rm -f a >/dev/null
	prints kept with_volume 'cat /v/f'
}

test_cannot_take_a_directorys_place_in_a_clone() {
	make_volume v
	boot a -v directory:/v fcvm:busybox sleep 1d
	refused 'volume v is a disk, and cannot take the place of a directory' fcvm fork a --map v:/v
}

ask() { fcvm exec "$1" psql -Atc "$2"; }
has_history() { [ "$(ask "$1" 'select count(*) from pgbench_history')" -gt "$2" ]; }

# A scale of 140 is 2 GiB of tables and indexes. They are loaded frozen, so only transactions write.
test_postgres_under_pgbench_three_generations_deep() { # slow
	need_fuse
	load postgres
	fcvm volume create --driver disk data >/dev/null
	boot g0 $forkable -v data:/data -e PGDATA=/data/pg -e PGHOST=/tmp -e "SCALE=${PGBENCH_SCALE:-140}" postgres sh -ec '
		PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
		[ -d $PGDATA ] || { is_new=yes; initdb --no-sync --data-checksums; }
		pg_ctl -t 900 -l /tmp/log -o "-k /tmp -c autovacuum=off -c wal_level=minimal -c max_wal_senders=0" start
		[ ! "$is_new" ] || { pgbench -q -i -I dtgp -s $SCALE; echo loaded; pgbench -n -c 2 -T 99999 || :; }
		echo idle; exec sleep 1d'
	patience=$((${TEST_TIMEOUT:-240} * 8)) eventually has_logged g0 loaded
	at_least "$(ask g0 "select pg_database_size('postgres')")" $((${PGBENCH_SCALE:-140} * 15340000))
	before=$(disks_kib) last=0
	for generation in 1 2 3; do
		parent=g$((generation - 1))
		patience=600 eventually has_history "$parent" $((last + 50))
		fork_by "$best_method" "$parent" "g$generation" $forkable
		ask "$parent" "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'pgbench'" >/dev/null
		ask "$parent" "create table mark as select '$parent'" >/dev/null
		last=$(ask "g$generation" 'select count(*) from pgbench_history')
	done
	ask g3 "create table mark as select 'g3'" >/dev/null
	at_most "$(disks_kib)" $((before + 256 * 1024))

	total() { echo "(select sum($1) from pgbench_$2)"; }
	fcvm kill g0 g1 g2 g3 >/dev/null
	for vm in g0 g1 g2 g3; do
		fcvm start $vm >/dev/null
		patience=900 eventually ask $vm 'table mark'
		prints $vm ask $vm 'table mark'
		prints t ask $vm "select $(total abalance accounts) = $(total delta history)
			and $(total tbalance tellers) = $(total delta history) and $(total bbalance branches) = $(total delta history)"
		exits 0 fcvm exec $vm sh -c 'PATH=$PATH:$(echo /usr/lib/postgresql/*/bin); pg_ctl -t 900 stop && pg_checksums --check'
		fcvm rm -f $vm >/dev/null
	done
}
