# Forks, by whichever method the VMM has.
# shellcheck disable=SC2086 # $forkable is one option or none

# Memory, processes and the disk, which each side then changes on its own.
forks_faithfully() {
	in_vm p 'echo memory >/dev/shm/f; echo disk >/f; sync; sleep 77777 >/dev/null 2>&1 &'
	fork_by "$1" p c
	in_vm p 'echo parent | tee -a /dev/shm/f >>/f'
	prints "$(lines memory disk 1)" in_vm c 'cat /dev/shm/f /f; ps | grep -c "[s]leep 77777"'
	in_vm c 'echo child | tee -a /dev/shm/f >>/f'
	prints "$(lines memory parent disk parent)" in_vm p 'cat /dev/shm/f /f'
	equal "$(field c '"\(.config.started_from) \(.config.forked_from.name) \(.config.snapshot_name)"')" 'fork p null'
	fcvm rm -f p c >/dev/null
}

test_fork_of_a_cached_vm() {
	boot p fcvm:busybox sleep 1d
	forks_faithfully copy
}

test_fork_of_a_booted_vm() {
	boot p --no-snapshot fcvm:busybox sleep 1d
	fork p earlier
	forks_faithfully copy
}

test_fork_of_a_clone_and_of_a_fork() {
	start_idle first
	fork_by copy first p
	fcvm rm -f first >/dev/null
	forks_faithfully copy
}

test_fork_of_a_vm_with_a_balloon() {
	exits 0 fcvm run -d --name p --balloon --forkable fcvm:busybox sleep 1d
	contains "$(cat err)" 'warning: its forks will copy'
	forks_faithfully copy
}

test_forkable_vm() { # short
	boot p $forkable fcvm:busybox sleep 1d
	equal "$(field p .config.fork_method)" "$best_method"
	forks_faithfully "$best_method"
}

test_forkable_says_when_it_falls_back() {
	[ ! "$forkable" ] || need_root 'be an ordinary user, who may not open /dev/userfaultfd'
	become_ordinary_user
	reason=$([ "$forkable" ] && echo 'may not open /dev/userfaultfd' || echo 'QEMU cannot have its memory write-protected')
	exits 0 as_user fcvm snapshot run --snapshot idle -d --name p --forkable
	contains "$(cat err)" "$reason"
	exits 0 as_user fcvm fork p --name c
	contains "$(cat err)" "$reason"
	exits 0 as_user fcvm fork p --json
	equal "$(jq -r .method out) $(cat err)" 'copy '
	contains "$(jq -r .fallback_reason out)" "$reason"
	prints ok as_user fcvm exec c echo ok
	contains "$(as_user fcvm doctor --json | jq -r '.[] | select(.name == "fork") | .detail')" "$reason"
}

test_forks_are_of_one_instant_and_each_is_itself() {
	need_root 'give the test a network of its own'
	boot p $forkable -p 8080:80 --on-restore 'touch /restored' fcvm:busybox sh -c \
		'mkdir /w; printf "#!/bin/sh\necho; echo; hostname" >/hello; chmod +x /hello; exec nc -ll -p 80 -e /hello'
	eventually in_vm p 'netstat -ltn | grep :80'
	exits 0 fcvm fork p -n 3 -p 80 --json
	cp out forks.json
	equal "$(jq -r '"\(.parent.name) \(.pause_us > 0) \(.children | length)"' forks.json)" 'p true 3'
	jq -r '.children[] | "\(.name) \(.config.hostname) \(.config.port_mappings[0].host_port)"' forks.json >children
	while read -r name host port; do
		equal "$(socat -u "TCP:127.0.0.1:$port" - | tail -n 1)" "$host"
		in_vm "$name" 'ls /restored; head -c 16 /dev/urandom | md5sum; cat /dev/fcvm-generation; echo' >>seen </dev/null
		before=$(date +%s)
		at_least "$(fcvm exec "$name" date +%s </dev/null)" $((before - 1))
	done <children
	equal "$(grep -v -e '^$' -e restored seen | sort -u | wc -l)" 6
	equal "$(socat -u TCP:127.0.0.1:8080 - | tail -n 1)" "$(field p .config.hostname)"
	exits 1 in_vm p 'test -e /restored'
}

test_parent_carries_on() {
	need_root 'give the test a network of its own'
	mkdir shared
	boot p $forkable -p 8080:80 -v ./shared:/v fcvm:busybox nc -ll -p 80 -e cat
	eventually in_vm p 'netstat -ltn | grep :80'
	mkfifo to-exec to-port
	fcvm exec -i p sh -c 'exec 3>>/v/log; while read -r line; do echo "$line" >&3; echo "$line"; done' <to-exec >from-exec &
	exec=$!
	socat - TCP:127.0.0.1:8080 <to-port >from-port &
	connection=$!
	exec 5>to-exec 6>to-port
	for round in 1 2 3; do
		echo "$round" >&5 && echo "$round" >&6
		eventually grep "$round" from-exec
		eventually grep "$round" from-port
		[ "$round" = 3 ] || exits 0 fcvm fork p -n "$round" --share-volumes 5>&- 6>&-
	done
	equal "$(cat err)$(wc -l <out)" 2
	prints "$(seq 3)" fcvm exec "$(head -n 1 out)" cat /v/log
	exec 5>&- 6>&-
	wait "$exec" "$connection"
	equal "$(cat from-exec from-port shared/log)" "$(seq 3 && seq 3 && seq 3)"
}

test_fork_with_another_directory() {
	mkdir shared other && echo first >shared/f && echo second >other/f
	boot p $forkable -v ./shared:/v fcvm:busybox sleep 1d
	prints first in_vm p 'cat /v/f'
	refused "write to $PWD/shared, as its parent does; give it another place with --map HOST:/v, or allow that with --share-volumes" \
		fcvm fork p -n 2
	prints second fcvm fork p --map ./other:/v --exec 'cat /v/f'
}

test_fork_for_one_command() {
	boot p $forkable fcvm:busybox sleep 1d
	in_vm p 'echo seeded >/f'
	exits 3 fcvm fork p -e WORD=changed --exec 'sh -c "cat /f; echo $WORD | tee /f; exit 3"'
	equal "$(cat out err)" "$(lines seeded changed)"
	equal "$(echo input | fcvm fork p -i --exec 'cat - /f')" "$(lines input seeded)"
	exits 127 fcvm fork p --exec nosuch
	equal "$(fcvm ls -aq | wc -l)" 1
}

three_generations_are_whole() {
	fork_by "$1" p c ${2-}
	fork_by "$1" c g ${2-}
	fork_by "$1" p sibling
	is_whole sibling p
	fcvm rm -f sibling >/dev/null
	fcvm stop p >/dev/null
	fork_by "$1" g gg
	is_whole c
	fcvm rm -f c >/dev/null
	is_whole g gg
}

test_three_generations_under_load() { # slow
	start_churn p
	three_generations_are_whole copy
}

test_three_forkable_generations_under_load() {
	need_protection
	start_churn p --forkable --cpus 2
	three_generations_are_whole write-protect --forkable
}

test_snapshots_of_parents_and_forks() { # slow
	start_churn p $forkable
	fork p c
	snapshot p of-parent
	fork p later
	fcvm rm -f p >/dev/null
	is_whole later
	fcvm rm -f later >/dev/null
	fork_by copy c g
	snapshot c of-child
	snapshot g of-grandchild
	fcvm rm -f c g >/dev/null
	for tag in of-parent of-child of-grandchild; do
		fcvm snapshot verify "$tag" >/dev/null
		clone "$tag" a
		is_whole a
		equal "$(field a .config.forked_from)" null
		fcvm rm -f a >/dev/null
	done
}

test_disk_is_of_the_same_instant() {
	boot p $forkable --privileged fcvm:busybox sh -c \
		'n=0; until [ -e /stop ]; do n=$((n + 1)); seq $n 3000 >/f$n; echo $n >/last; sync; done; : >/stopped; sleep 1d'
	eventually in_vm p 'test $(cat /last) -gt 2'
	prints 0 fcvm fork p --exec 'set -e; touch /stop; until [ -e /stopped ]; do sleep 0.1; done
		echo 3 >/proc/sys/vm/drop_caches
		for n in $(seq $(cat /last)); do seq $n 3000 | cmp - /f$n; done; dmesg | grep -i "ext4.*error" | wc -l'
}

test_siblings_share_pages() { # slow
	boot p $forkable fcvm:busybox sleep 1d
	in_vm p 'head -c 16777216 /dev/urandom >/dev/shm/f'
	sum=$(in_vm p 'md5sum /dev/shm/f')
	siblings=$(fcvm fork p -n 2)
	for vm in $siblings; do prints "$sum" in_vm "$vm" 'md5sum /dev/shm/f'; done
	for vm in $siblings; do
		at_least "$(memory_kib "$vm" Shared_)" $((16 * 1024))
		at_most "$(memory_kib "$vm" Anonymous)" $((12 * 1024))
	done
}

test_failed_fork_leaves_the_parent_running() {
	need_root 'give the test a network of its own'
	boot p $forkable fcvm:busybox sleep 1d
	refused 'the name p is taken' fcvm fork p --name p
	refused 'port 8080' fcvm fork p -n 2 -p 8080:80
	refused 'it has none at /v' fcvm fork p -n 2 -v .:/v
	refused 'drop --name or -n' fcvm fork p --name c -n 2
	refused 'one VM' fcvm fork p -n 2 --exec true
	refused 'count' fcvm fork p -n 1001
	refused 'no VM q' fcvm fork q
	prints ok fcvm fork --pid "$(field p .pid)" --exec 'echo ok'
	fcvm kill p >/dev/null
	eventually has_no_servers
	refused 'p is not running' fcvm fork p
}

test_fork_on_a_full_disk() {
	move_store_to_disk_of 900M
	boot p fcvm:busybox sleep 1d
	in_vm p 'head -c 4194304 /dev/urandom >/f; sync'
	[ "$FCVM_VMM" = qemu ] || boot protected --forkable fcvm:busybox sleep 1d
	fill_disk_but 1024
	refused 'No space left' fcvm fork p
	# It copies neither memory nor disk.
	[ "$FCVM_VMM" = qemu ] || prints hello fcvm fork protected --exec 'echo hello'
	rm mounted/filler
	prints "$(in_vm p 'md5sum /f')" fcvm fork p --exec 'md5sum /f'
}

tree() { fcvm ls --tree | sed -n 's/^[0-9a-f]\{12\}   \(.*[^ ]\)  *fcvm:busybox.*/\1/p'; }

test_forks_at_once_and_their_tree() {
	fcvm snapshot run --snapshot idle -d --name p $forkable >/dev/null
	fork p a &
	first=$!
	fork p a2
	wait "$first"
	fcvm rm -f a2 >/dev/null
	fork p b && fork b b1 && start_idle other
	prints "$(lines other p '|- b' '|  `- b1' '`- a')" tree
	fcvm rm -f p >/dev/null
	prints "$(lines other b '`- b1' a)" tree
}

ask() { fcvm exec "$1" psql -Atc "$2"; }

has_history() { [ "$(ask p 'select count(*) from pgbench_history')" -gt "$1" ]; }

test_postgres_under_pgbench_forked_ten_times() { # slow
	load postgres
	boot p $forkable -e PGDATA=/tmp/data -e PGHOST=/tmp postgres sh -ec 'PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
		initdb --no-sync; pg_ctl -t 900 -l /tmp/log -o "-k /tmp" start; pgbench -i -I dtGp; echo loaded; pgbench -n -c 2 -T 99999 || exec sleep 1d'
	patience=1800 eventually has_logged p loaded
	total() { echo "(select sum($1) from pgbench_$2)"; }
	books="select $(total abalance accounts) = $(total delta history) and $(total tbalance tellers) = $(total delta history)
		and $(total bbalance branches) = $(total delta history)"
	last=0
	for number in $(seq 10); do
		patience=600 eventually has_history "$last"
		fork_by "$best_method" p "c$number"
		# Its load has run on for a moment, and ends so that the next has room.
		ask "c$number" "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'pgbench'" >/dev/null
		ask "c$number" "create table mark as select $number" >/dev/null
		last=$(ask p 'select count(*) from pgbench_history')
	done
	prints t ask p "$books"
	prints t ask p "select to_regclass('mark') is null"
	fcvm rm -f p >/dev/null
	for number in $(seq 10); do
		prints t ask "c$number" "$books"
		prints "$number" ask "c$number" 'table mark'
	done
}
