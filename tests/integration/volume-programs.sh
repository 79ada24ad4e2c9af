# Real programs, and suites of other projects, on volumes.

# The suite as Rust's crate has it, which is quick since it starts no programs. It leaves files open,
# so its cases that remount fail on any file system, and are left out.
crate_passes() {
	[ -f "$fixtures/pjdfstest-rs" ] || skip 'there is no pjdfstest-rs on PATH, and PJDFSTEST_CRATE_BIN names none'
	install -m 755 "$fixtures/pjdfstest-rs" .
	lines '[features]' 'posix_fallocate = {}' 'rename_ctime = {}' 'utime_now = {}' 'utimensat = {}' \
		'[settings]' 'naptime = 0.05' 'allow_remount = false' \
		'[dummy_auth]' 'entries = [["nobody", "nogroup"], ["daemon", "daemon"]]' >settings
	exits 0 "${runner_prefix:-env}" fcvm run --privileged -v "./shared:/v:${volume_options:-rw}" \
		--map ./pjdfstest-rs:/suite:ro,./settings:/settings:ro workbench \
		sh -c '/suite -c /settings -p /v -s /dev/shm | grep -A 2 -E "FAILED|^Summary"'
	[ "$(wc -l <out)" = 1 ] || fail "$(cat out)"
	contains "$(cat out)" ' 0 failed'
	at_least "$(sed 's/.* \([0-9]*\) passed.*/\1/' out)" 370
}

test_pjdfstest_crate_as_root() {
	need_root 'have files with other owners'
	mkdir shared
	load workbench
	crate_passes
}

test_pjdfstest_crate_without_root() { # slow
	load workbench
	share_as_ordinary_user
	crate_passes
}

test_pjdfstest_crate_delegated() { # slow
	load workbench
	share_as_ordinary_user
	volume_options=delegated crate_passes
}

# pjdfstest_passes PATTERN LEAST-CHECKS: the original, in shell.
pjdfstest_passes() {
	[ -d "$fixtures/pjdfstest" ] || skip 'there is no pjdfstest on PATH, and PJDFSTEST_DIR names none'
	mkdir -p shared
	cp -rL "$fixtures/pjdfstest" "$tests/tools/run_pjdfstest" .
	chmod -R a+rX pjdfstest run_pjdfstest
	exits 0 in_volume "cd /v; sh /run_pjdfstest /pjdfstest '$1'" --privileged --disk-dir ./pjdfstest:/pjdfstest:ro \
		-v ./run_pjdfstest:/run_pjdfstest:ro
	equal "$(grep -v '^[0-9]* checks$' out)" ''
	at_least "$(cut -d ' ' -f 1 out)" "$2"
}

test_pjdfstest_in_part() { pjdfstest_passes '/(chmod/12|open/00|unlink/14|utimensat/0[26])' 80; }

test_pjdfstest_as_root() { # slow
	need_root 'have files with other owners'
	pjdfstest_passes . 8789
}

test_pjdfstest_without_root() { # slow
	share_as_ordinary_user
	pjdfstest_passes . 8789
}

test_pjdfstest_delegated() { # slow
	volume_options=delegated pjdfstest_passes . 8789
}

test_other_operations() {
	load workbench
	share_as_ordinary_user
	prints '' probe posix_probe.py /v
	as_user find shared -mindepth 1 -delete
	volume_options=delegated prints '' probe posix_probe.py /v
}

test_fsx() {
	[ -f "$fixtures/fsx" ] || skip 'there is no static fsx on PATH, and FSX_BIN names none'
	mkdir shared
	{
		echo '[weights]'
		printf '%s = 1\n' close_open invalidate fsync fdatasync posix_fallocate punch_hole sendfile posix_fadvise \
			copy_file_range
	} >shared/all.toml
	for volume_options in rw delegated; do
		exits 0 in_volume "cd /v; /fsx -f all.toml -S 1 -N $([ "$TEST_SLOW" ] && echo 10000 || echo 500) f" \
			-v "$fixtures/fsx:/fsx:ro"
		contains "$(cat out)" 'A-OK'
	done
}

on_checkout() { as_user fcvm run -v ./shared:/w -w /w workbench sh -ec "$1"; }

test_git_trusts_the_users_checkout() {
	load workbench
	share_as_ordinary_user
	as_user sh -c 'cd shared && mkdir d && seq 1000 >d/f && echo : >run && chmod +x run && ln -s d/f link'
	prints '' on_checkout 'git init -q; git add .; git -c user.name=test -c user.email=test@localhost commit -qm first; git gc -q'
	prints '' on_checkout 'git status --short; git fsck; git clone -q . .git/copy; cmp link .git/copy/link'
}

test_git_clone_and_build() { # slow
	load builder
	mkdir -p shared/origin
	for part in 1 2 3 4; do echo "int part$part(void) { return $part; }" >"shared/origin/part$part.c"; done
	lines '#include <stdio.h>' 'int part1(void), part2(void), part3(void), part4(void);' \
		'int main(void) { printf("%d\n", part1() + part2() + part3() + part4()); }' >shared/origin/sum.c
	lines 'sum: sum.o libparts.a' 'libparts.a: $(patsubst %.c,%.o,$(wildcard part*.c)); ar rcs $@ $^' >shared/origin/Makefile
	prints 10 fcvm run --cpus 2 -v ./shared:/w -w /w/origin builder sh -ec 'git init -q; git add .
		git -c user.name=test -c user.email=test@localhost commit -qm first
		git clone -q file:///w/origin ../copy; cd ../copy; make -s -j 4; make -q; ./sum'
	prints 10 shared/copy/sum
}

test_sqlite_with_four_writers() { # slow
	mkdir shared
	load workbench
	rows=$([ "$TEST_SLOW" ] && echo 1000 || echo 50)
	prints "$(lines $((4 * rows)) ok)" probe insert_rows.py /v/db wal 4 "$rows"
	prints "$(lines $((4 * rows)) ok)" python3 "$tests/tools/insert_rows.py" shared/db wal 0 0
}

on_host() { python3 -c "$session" shared/db; }
in_guest() { fcvm exec -i a python3 -c "$session" /v/db; }

# The two do not share the database's memory, so the second must fail, and the first lose nothing.
test_sqlite_in_wal_mode_has_one_kernel_at_a_time() { # slow
	mkdir shared
	load workbench
	boot a -v ./shared:/v workbench sleep 1d
	session='import sqlite3, sys
database = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
database.executescript("pragma journal_mode = wal; create table if not exists t (n)")
for line in sys.stdin:
    database.executescript("insert into t values (1);" * 50)
    print(*database.execute("select count(*) from t").fetchone(), flush=True)'
	mkfifo orders
	rows=0
	for first in on_host in_guest; do
		second=$([ $first = on_host ] && echo in_guest || echo on_host)
		$first <orders >counts &
		exec 3>orders
		echo >&3
		eventually grep -x $((rows += 50)) counts
		echo | exits 1 "$second"
		contains "$(cat err)" 'sqlite3.OperationalError'
		echo >&3
		exec 3>&-
		wait $!
		equal "$(echo | $second)" $((rows += 100))
	done
}

# These are the locks that LMDB takes when it opens a database.
test_lmdb_has_one_kernel_at_a_time() {
	mkdir shared && touch shared/lock.mdb
	load workbench
	boot a -v ./shared:/v -w /v workbench python3 -c 'import fcntl, signal
file = open("lock.mdb", "r+"); fcntl.lockf(file, fcntl.LOCK_SH, 1); print("open", flush=True); signal.pause()'
	eventually has_logged a open
	join='import fcntl, sys; fcntl.lockf(open(sys.argv[1], "r+"), fcntl.LOCK_SH | fcntl.LOCK_NB, 1)'
	prints '' fcvm exec a python3 -c "$join" lock.mdb
	exits 1 python3 -c "$join" shared/lock.mdb
	fcvm rm -f a >/dev/null
	prints '' python3 -c "$join" shared/lock.mdb
}

test_postgres_without_root() { # slow
	load postgres
	share_as_ordinary_user
	as_user fcvm run -u 0 -v ./shared:/data postgres chown postgres: /data
	on_data() {
		as_user fcvm run -v ./shared:/data -e PGDATA=/data -e PGHOST=/tmp postgres sh -ec "PATH=\$PATH:\$(echo /usr/lib/postgresql/*/bin); $1"
	}
	on_data 'initdb; pg_ctl -t 600 -l /tmp/log -o "-k /tmp" start; psql -c "create table t as select generate_series(1, 20000) n"
		pg_ctl -m immediate stop'
	prints 200010000 on_data 'pg_ctl -s -t 600 -l /tmp/log -o "-k /tmp" start; psql -Atc "select sum(n) from t"; pg_ctl -s -t 600 stop'
	as_user find shared -mindepth 1 -delete
}
