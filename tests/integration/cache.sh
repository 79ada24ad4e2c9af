# The snapshots that fcvm takes by itself.

unset FCVM_NO_SNAPSHOT

# origin_of OPTION... IMAGE: runs it, and prints what it started from.
origin_of() {
	boot probe "$@" sleep 1d
	field probe .config.started_from
	fcvm rm -f probe >/dev/null
}

entries() { fcvm snapshots --cache --json | jq -r "${1:-.[].tag}"; }
entry_count() { entries length; }
warm_up() { fcvm run fcvm:busybox true; }

test_second_run_does_not_boot() {
	fcvm prune --cache >/dev/null
	prints boot origin_of -e PASSWORD=first-secret -h first-secret --name probe fcvm:busybox
	prints prestart origin_of -e OTHER=1 -u 1000 -w /tmp --init --privileged --network none fcvm:busybox
	equal "$(entry_count)" 1
	equal "$(fcvm snapshots -q)" idle
	exits 1 grep -rl first-secret "$FCVM_BASE_DIR/cache"
}

test_cached_and_cold_runs_see_the_same() {
	warm_up
	survey='id; env | grep -v HOSTNAME | sort; pwd; ulimit -a; cat /etc/resolv.conf /proc/1/status | grep -E "^(name|Cap|Sec|Sig[BI])"
		cut -d " " -f 2,3 /proc/mounts; ls -A / /dev /etc; ip -o address | grep -v fe80; ip route; echo $$'
	for options in '-u 1000 -e A=1' '--privileged --network none'; do
		# shellcheck disable=SC2086 # a list of options
		prints "$(fcvm run --no-snapshot $options fcvm:busybox sh -c "$survey")" fcvm run $options fcvm:busybox sh -c "$survey"
	done
}

test_cached_runs_are_not_alike() {
	warm_up
	for name in a b; do
		fcvm run fcvm:busybox sh -c 'head -c 16 /dev/urandom | md5sum; cat /proc/sys/kernel/random/boot_id /dev/fcvm-generation
			hostname; grep stack /proc/1/maps; ls /leftover 2>/dev/null; touch /leftover' >"$name"
	done
	equal "$(sort a b | uniq -d)" ''
	equal "$(wc -l <b)" 5
	at_most $(($(date +%s) - 2)) "$(fcvm run fcvm:busybox date +%s)"
}

test_what_shapes_the_vm_is_in_the_key() {
	warm_up
	prints boot origin_of --mem 256 fcvm:busybox
	prints prestart origin_of -m 256m fcvm:busybox
	cp -a "$TEST_PREFIX" prefix
	PATH=$PWD/prefix/bin:$PATH
	prints prestart origin_of fcvm:busybox
	echo >>prefix/libexec/fcvm/fcvm-agent
	prints boot origin_of fcvm:busybox
	equal "$(entry_count)" 3
}

test_it_can_be_bypassed() { # slow
	fcvm prune --cache >/dev/null
	prints boot origin_of --no-snapshot fcvm:busybox
	equal "$(entry_count)" 0
	FCVM_NO_SNAPSHOT=0 warm_up
	export FCVM_NO_SNAPSHOT=1
	prints boot origin_of fcvm:busybox
	refused 'FCVM_CACHE_SIZE: "lots"' env FCVM_CACHE_SIZE=lots fcvm run fcvm:busybox
}

test_damaged_and_stale_entries_are_rebuilt() { # slow
	warm_up
	entry=$FCVM_BASE_DIR/cache/$(entries)
	damage "$entry/memory" 17000000
	prints boot origin_of fcvm:busybox
	# These pass for whole, and fail only in the VMM.
	edit_json "$entry/snapshot.json" '.config.hypervisor_version = "99.2.3"'
	exits 0 fcvm run fcvm:busybox echo hello
	contains "$(cat out err)" "$(lines hello 'fcvm-run: warning: passing over a cached snapshot that cannot be restored: it was saved')"
	keeps_time=yes damage "$entry/state" 0
	exits 0 fcvm run fcvm:busybox echo hello
	contains "$(cat out err)" "$(lines hello 'fcvm-run: warning: passing over a cached snapshot')"
	prints prestart origin_of fcvm:busybox
	equal "$(entry_count)" 1
}

test_first_runs_at_once_boot_once() {
	fcvm prune --cache >/dev/null
	seq 5 | xargs -P 5 -I {} fcvm run -d --name vm{} fcvm:busybox sleep 1d >/dev/null
	equal "$(fcvm ls --format '{{.config.started_from}}' | sort | uniq -c | xargs)" '1 boot 4 prestart'
	equal "$(entry_count)" 1
}

test_waiter_takes_over_from_a_killed_builder() {
	fcvm prune --cache >/dev/null
	fcvm run --name a fcvm:busybox sleep 1d &
	builder=$!
	eventually vmm_under "$builder"
	kill -STOP "$builder"
	FCVM_LOG=info fcvm run fcvm:busybox echo hello >output 2>log &
	eventually grep 'waiting for another run' log
	kill -9 "$builder"
	wait $!
	equal "$(cat output) $(entry_count)" 'hello 1'
}

test_least_recently_used_goes_first_unless_it_is_in_use() {
	warm_up
	sizes() { entries '[.[].config.memory_mib] | sort | join(" ")'; }
	boot busy fcvm:busybox sleep 1d
	fcvm run --mem 200 fcvm:busybox true
	fcvm run --mem 202 fcvm:busybox true
	fcvm run --mem 200 fcvm:busybox true
	equal "$(sizes)" '200 202 512'
	FCVM_CACHE_SIZE=$(entries '[.[].size_bytes] | add + 20000000') fcvm run --mem 204 fcvm:busybox true
	equal "$(sizes)" '200 204 512'
	contains "$(fcvm prune --cache)" MiB
	equal "$(sizes) $(fcvm snapshots -q)" '512 idle'
	fcvm rmi fcvm:busybox
	equal "$(sizes)" ''
	prints hello fcvm exec busy echo hello
}

test_run_goes_on_if_it_cannot_be_cached() {
	fcvm prune --cache >/dev/null
	rm -rf "$FCVM_BASE_DIR/cache"
	: >"$FCVM_BASE_DIR/cache"
	prints hello fcvm run -h hello fcvm:busybox hostname
}

# start_app NAME [OPTION...]: each real start has its own token.
start_app() {
	[ "${checks_only-}" ] || set -- "$@" --startup-snapshot
	boot "$@" --health-check http://localhost/token fcvm:busybox sh -c \
		'echo starting; echo warning >&2; sleep 1; echo $RANDOM$RANDOM$SECRET >/var/www/token; exec httpd -f -h /var/www'
	eventually is_healthy "$1"
}

token_of() { fcvm exec "$1" wget -Y off -qO- http://127.0.0.1/token; }

test_healthy_workload_is_resumed() { # sample
	[ -w /dev/fuse ] || skip 'without /dev/fuse, a diff is written out in full'
	start_app a -e SECRET=one
	start_app b -e SECRET=one --on-restore 'touch /restored' 2>said
	contains "$(cat said)" 'resumed from the startup snapshot of 20'
	equal "$(field b '[.config.started_from, .health_status] | join(" ")')" 'startup healthy'
	prints "$(token_of a)" token_of b
	prints "$(field b .config.hostname)" in_vm b 'test -e /restored && hostname'
	exits 0 fcvm logs b
	equal "$(cat out) $(cat err)" 'starting warning'

	# It is a small diff on its parent, and only its owner can read it.
	equal "$(entries '.[0].parent == .[1].tag and .[0].size_bytes * 4 < .[1].size_bytes')" true
	is_silent find "$FCVM_BASE_DIR/cache" -perm /007 -o -perm /070 \( -type d -o ! -gid 1879048192 \)
	rm -r "$FCVM_BASE_DIR/cache/$(entries '.[1].tag')"
	start_app c -e SECRET=one
	prints "$(token_of a)" token_of c
}

test_check_alone_neither_takes_an_entry_nor_uses_one() { # slow
	checks_only=yes start_app a
	equal "$(entry_count)" 1
	start_app b
	checks_only=yes start_app c
	equal "$(entry_count) $(field c .config.started_from)" '2 prestart'
	differ "$(token_of b)" "$(token_of c)"
}

test_workload_that_has_had_a_client_is_not_cached() {
	make_world
	boot a -p 8080:80 --startup-snapshot --health-cmd 'test -e /served' fcvm:busybox nc -ll -p 80 -e touch /served
	eventually sh -c 'socat -u /dev/null TCP:127.0.0.1:8080; fcvm ls | grep -q "[ (]healthy"'
	equal "$(entry_count)" 1
}

test_run_that_lacks_descriptors_or_room_leaves_the_entry() {
	warm_up
	identity() { stat -c '%i %W' "$FCVM_BASE_DIR"/cache/*/state; }
	before=$(identity) failures=0
	for limit in $(seq 8 2 34); do
		prlimit --nofile="$limit" fcvm run --network none fcvm:busybox true 2>/dev/null && break
		failures=$((failures + 1))
		equal "$(identity)" "$before"
	done
	at_least "$failures" 5
	move_store_to_disk_of 1G
	before=$(identity)
	for room in 8 12 16; do
		rm -f mounted/filler && fill_disk_but "$room"
		exits 125 fcvm run fcvm:busybox true
		contains "$(cat err)" 'No space left'
		equal "$(identity)" "$before"
	done
}

test_another_configuration_starts_afresh() { # slow
	start_app a -e SECRET=one
	for options in '-e SECRET=two' '-e SECRET=one --privileged' '-e SECRET=one -u 0:1' '-e SECRET=one -h x' \
		'-e SECRET=one --add-host x:192.0.2.1' '-e SECRET=one -i'; do
		# shellcheck disable=SC2086 # a list of options
		start_app b $options
		equal "$options $(field b .config.started_from)" "$options prestart"
		fcvm rm -f b
	done
}

test_workload_that_was_touched_is_not_cached() {
	boot a --startup-snapshot --health-check http://localhost/ready fcvm:busybox httpd -f -h /var/www
	fcvm exec a touch /var/www/ready
	eventually is_healthy a
	equal "$(entry_count)" 1
}

test_resumed_run_has_its_output_status_and_port() {
	make_world
	for round in first second; do
		fcvm run --name "$round" -p 8080:80 --startup-snapshot --health-check http://localhost/hostname fcvm:busybox sh -c \
			'trap "echo bye; exit 7" TERM; seq 50000; httpd -h /etc; sleep 1d & wait' >output &
		eventually is_healthy "$round"
		prints "$(field "$round" .config.hostname)" get localhost:8080/hostname
		origin=$(field "$round" .config.started_from)
		kill $!
		exits 7 wait $!
	done
	equal "$origin" startup
	{ seq 50000 && echo bye; } | cmp - output
}

test_damaged_startup_entry_falls_back_to_its_parent() {
	start_app a
	damage "$FCVM_BASE_DIR/cache/$(entries '.[0].tag')/pages.1" 5000
	start_app b
	start_app c
	equal "$(field b .config.started_from) $(field c .config.started_from)" 'prestart startup'
	prints "$(token_of b)" token_of c
}
