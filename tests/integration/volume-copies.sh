# A snapshot, clone or fork has its own copy of each writable named volume.

survey='cd /v; find . | sort | xargs stat -c "%N %i %A %h %u:%g %t:%T %y"; find . -type f | sort | xargs md5sum'

# Every kind of file, and sizes on both sides of each bound in the copy's format.
furnish='cd /v; mkdir -p d/deep; echo small >d/f; ln d/f other-name; ln -s d/f link; mkfifo pipe; mknod device c 1 3
	for size in 0 16384 16385 20480 300000; do head -c $size /dev/urandom >d/deep/$size; done
	ln d/deep/300000 large; echo end | dd of=sparse bs=1M seek=9 2>/dev/null; truncate -s 100k hole
	chown -hR 70:71 d link pipe .; chmod 4750 d/f; chmod 500 d/deep; touch -d "2001-02-03 04:05:06" d/deep/0 d'

copies_are_faithful_and_apart() {
	run() { ${runner_prefix-} fcvm "$@"; }
	run run -d --name p ${forkable:+"$forkable"} --privileged -v data:/v -v data:/again:ro fcvm:busybox sleep 1d >/dev/null
	run exec p sh -ec "$furnish"
	original=$(run exec p sh -c "$survey")
	run snapshot create p --tag s >/dev/null
	prints "$original" run fork p --exec "sh -c '$survey'"
	run fork p --name child >/dev/null
	prints new run exec child sh -ec 'rm -r /v/d /v/large; echo new >/v/new; cat /again/new'
	changed=$(run exec child sh -c "$survey")
	equal "$(echo "$changed" | grep -c '^[^ ]*/new ') $(echo "$changed" | awk '/ [-d]r/ { print $2 }' | sort | uniq -d)" '1 '
	prints "$changed" run fork child --exec "sh -c '$survey'"
	prints "$original" run exec p sh -c "$survey"

	# Neither the volume nor the first snapshot is needed any more.
	run rm -f p >/dev/null
	prints data run volume rm data
	run snapshot export s | run snapshot import --tag foreign
	run snapshot rm s >/dev/null
	prints "$original" run snapshot run --snapshot foreign --exec "sh -c '$survey'"
	prints '' run volume ls -q
	run stop -t 0 child >/dev/null
	prints new cat "$(run inspect child | jq -r '.[0].config.mounts[1].mountpoint')/new"
	is_silent find "$FCVM_BASE_DIR/vms/child" -type c -o -perm /6000
	run rm child >/dev/null
}

test_copies_are_faithful_and_apart() { # sample
	copies_are_faithful_and_apart
}

test_copies_without_root() { # slow
	become_ordinary_user
	runner_prefix=as_user forkable=
	copies_are_faithful_and_apart
}

locks_and_open_files_are_right() {
	load workbench
	cp "$tests/tools/hold_files.py" .
	boot p ${forkable:+"$forkable"} -v data:/v -v ./hold_files.py:/hold_files.py:ro workbench python3 /hold_files.py /v
	eventually has_logged p holding
	fork p child
	fork child grandchild
	for name in child grandchild p; do
		fcvm kill -s USR1 "$name" >/dev/null
		equal "$(fcvm wait "$name") $(fcvm logs "$name" 2>&1 | tail -n 5 | grep -v holding)" '0 right'
	done
}

test_locks_and_open_files_are_right() { locks_and_open_files_are_right; }

# Here a directory's positions depend on the order in which its entries were made.
test_copy_is_reflinked_on_xfs() { # slow
	need_root 'mount a loop device'
	truncate -s 3G disk && mkfs.xfs -q disk
	move_store_to -o loop disk
	fcvm volume create data >/dev/null
	head -c 200000001 /dev/urandom >"$(volume_path data)/large"
	locks_and_open_files_are_right
	for name in child grandchild; do
		cmp "$(volume_path data)/large" "$FCVM_BASE_DIR/vms/$name/copy.1/data/large"
	done
	sync -f mounted
	before=$(df -k --output=used mounted | tail -n 1)
	fcvm rm child grandchild >/dev/null
	sync -f mounted
	at_most $((before - $(df -k --output=used mounted | tail -n 1))) 50000
}

test_volume_is_shared_only_by_name() {
	boot p -v data:/v -v sealed:/sealed:ro fcvm:busybox sleep 1d
	prints '' fcvm fork p --share-volumes --exec 'touch /v/own'
	prints '' fcvm fork p --map data:/v --exec 'touch /v/shared'
	prints shared ls "$(volume_path data)"
	snapshot p s
	fcvm rm -f p >/dev/null
	refused 'snapshot s needs volume sealed' fcvm volume rm sealed
	damage "$FCVM_BASE_DIR/snapshots/s/copy.1" 20
	refused 'copy.1 is damaged' fcvm snapshot run --snapshot s
	fcvm snapshot rm s >/dev/null
	prints sealed fcvm volume rm sealed
}

test_copy_that_another_writes_to_is_refused() {
	boot p -v data:/v fcvm:busybox sleep 1d
	head -c 300M /dev/urandom >"$(volume_path data)/busy"
	python3 -c 'import os, sys
file = os.open(sys.argv[1], os.O_WRONLY); open("writing", "w")
while True: os.pwrite(file, b"x", 0)' "$(volume_path data)/busy" &
	helpers=$!
	eventually test -e writing
	refused 'volume /v: another VM or the host wrote to busy during its copy' fcvm snapshot create p --tag s
	prints busy fcvm fork p -v data:/v --exec 'ls /v'
}

test_deep_trees_are_refused_or_removed() {
	boot p -v data:/v fcvm:busybox sleep 1d
	fork p child
	descend='import os, sys; os.chdir(sys.argv[1])
for _ in range(3000): os.mkdir("d"); os.chdir("d")'
	python3 -c "$descend" "$(volume_path data)"
	python3 -c "$descend" "$FCVM_BASE_DIR/vms/child/copy.0/data"
	refused 'at most 500 levels of directories' fcvm fork p
	prlimit --nofile=100 fcvm rm -f child p >/dev/null
	prints data prlimit --nofile=100 fcvm volume rm data
}

on() { fcvm exec "$1" sh -ec "PATH=\$PATH:\$(echo /usr/lib/postgresql/*/bin); $2"; }
history_of() { on "$1" 'psql -Atc "select count(*) from pgbench_history"'; }
has_more_history() { [ "$(history_of "$1")" -gt "$2" ]; }

# Each transaction adds the same amount to four tables, so their sums agree only in a whole database.
test_postgres_under_load_is_forked_ten_times() { # slow
	load postgres
	boot p ${forkable:+"$forkable"} -v pg:/data -e PGDATA=/data -e PGHOST=/tmp postgres sleep 1d
	start='pg_ctl -s -t 900 -l /tmp/log -o "-k /tmp" start'
	is_whole_database() {
		prints t on "$1" 'psql -Atc "select count(distinct sum) = 1 from (select sum(abalance) from pgbench_accounts union all
			select sum(bbalance) from pgbench_branches union all select sum(tbalance) from pgbench_tellers union all
			select sum(delta) from pgbench_history) sums"'
	}
	crash_and_check() {
		on "$1" "pg_ctl -s -m immediate stop; $start; pg_amcheck --install-missing --heapallindexed -t 'pgbench_*'
			pg_ctl -s -t 900 stop; pg_checksums --check >/dev/null; $start"
	}
	on p "initdb --no-sync --data-checksums; $start; pgbench -q -i" >/dev/null 2>&1
	fcvm exec -d p sh -c 'exec /usr/lib/postgresql/*/bin/pgbench -c 2 -T 100000 >/tmp/bench 2>&1'
	count=0
	for number in $(seq 10); do
		patience=600 eventually has_more_history p "$count"
		count=$(history_of p)
		fork p "child$number"
		# Its own pgbench carries on.
		patience=600 eventually has_more_history "child$number" "$(history_of "child$number")"
		is_whole_database "child$number"
		prints '' on "child$number" 'grep -i -e abort -e error /tmp/bench || :'
		crash_and_check "child$number"
		is_whole_database "child$number"
		at_least "$(history_of "child$number")" "$count"
		on "child$number" 'psql -q -c "delete from pgbench_history" -c "truncate pgbench_accounts" -c checkpoint'
		fcvm rm -f "child$number" >/dev/null
	done
	prints '' on p 'grep -i -e abort -e error /tmp/bench || :'
	count=$(history_of p)
	fcvm kill p >/dev/null
	boot again -v pg:/data -e PGDATA=/data -e PGHOST=/tmp postgres sleep 1d
	on again "rm /data/postmaster.pid; $start"
	crash_and_check again
	is_whole_database again
	at_least "$(history_of again)" "$count"
	prints 100000 on again 'psql -Atc "select count(*) from pgbench_accounts"'
}
