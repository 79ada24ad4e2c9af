# Booting a VM for an image.

test_streams_and_status_are_the_workloads() { # short
	head -c 300000 /dev/urandom >input
	exits 42 fcvm run -i fcvm:busybox sh -c 'cat; printf "a\0\377\r\nb" >&2; exit 42' <input
	cmp out input
	printf 'a\0\377\r\nb' | cmp - err
	is_silent fcvm ls -aq
}

test_image_configuration_is_honoured() {
	load configured
	prints a fcvm run configured
	prints "$(lines /app 'uid=1000(app) gid=1001(app) groups=1001(app),2000(extra)' /home/app '1 new' hi)" \
		fcvm podman run -e REPLACED=new configured -- run 'pwd; id; echo $HOME; echo $FROM_IMAGE $REPLACED; hi'
}

test_arguments_and_variables_stay_text() {
	odd='a "b" $(touch x) `y` \ *
é'
	prints "$(lines "[$odd]" '[]' '[--rm]' "$odd" 'x,y=z 1,C=2 p,q passed unset' 'no input')" \
		env PASSED=passed fcvm run -e "ODD=$odd" -eA=x,y=z --env=B=1,C=2 --env D=p,q -e PASSED -e ABSENT fcvm:busybox \
		sh -c 'printf "[%s]\n" "$@"; printf "%s\n" "$ODD"; echo $A $B $C $D $PASSED ${ABSENT-unset}; cat; echo no input' \
		sh "$odd" '' --rm <"$tests/run"
}

test_only_the_rust_spelling_splits_variables() {
	prints 'x=1 2 3,z=4' fcvm podman run --env A=x=1,y=2 -e B=3,z=4 fcvm:busybox sh -c 'echo $A $y $B $z'
	boot a --env A=x=1,y=2 --label a=1,b=2 fcvm:busybox sleep 1d
	prints 'x=1,y=2 3,z=4' fcvm exec --env B=3,z=4 a sh -c 'echo $A $y $B $z'
	prints 3,z=4 fcvm fork a --env B=3,z=4 --exec 'sh -c "echo \$B \$z"'
	equal "$(field a .config.labels.a)" 1,b=2
}

test_many_variables_keep_their_last_values() {
	{ seq -f V%g=old 5000 && seq -f V%g=new 2 2 5000; } >many.env
	boot a --env-file many.env -e V1=given fcvm:busybox sleep 1d
	seq -f V%g=exec 4001 6000 >more.env
	exits 0 fcvm exec --env-file more.env a env
	equal "$(sed -n 's/^V[0-9]*=//p' out | sort | uniq -c | xargs)" '2000 exec 1 given 2000 new 1999 old'
}

test_size_is_as_asked() {
	exits 0 fcvm run --cpu 2 --mem 300 --rootfs-size 100m fcvm:busybox sh -c \
		'nproc; awk "/MemTotal/ { print \$2 }" /proc/meminfo; df -k / | awk "END { print \$2 }"'
	{ read -r cpus && read -r memory_kib && read -r disk_kib; } <out
	equal "$cpus" 2
	at_least "$memory_kib" $((250 * 1024)) && at_most "$memory_kib" $((300 * 1024))
	at_least "$disk_kib" $((90 * 1024)) && at_most "$disk_kib" $((100 * 1024))
}

test_command_that_cannot_start() {
	exits 127 fcvm run -d --name a fcvm:busybox no-such-command
	equal "$(cat err)" 'fcvm-run: no-such-command: command not found in PATH'
	is_silent fcvm ls -aq
	exits 126 fcvm run fcvm:busybox /etc/passwd
	contains "$(cat err)" 'Permission denied'
}

test_detached_life_cycle() { # sample
	id=$(fcvm run -d --name a --mem 256 fcvm:busybox sh -c 'trap "echo bye; exit 7" TERM; echo to-err >&2; echo to-out; sleep 1d & wait')
	equal "$(fcvm ls --json | jq -r '.[] | [.vm_id, .name, .status, .health_status, .exit_code,
		.config.image, .config.vcpu, .config.memory_mib, .config.hypervisor, .config.snapshot_name] | @csv')" \
		"\"$id\",\"a\",\"running\",\"healthy\",,\"fcvm:busybox\",1,256,\"$FCVM_VMM\","
	equal "$(cat "/proc/$(field a .pid)/comm")" fcvm-run
	contains "$(fcvm ps)" "$(echo "$id" | cut -c 1-12)"
	refused 'the name a is taken' fcvm run --name a fcvm:busybox true
	refused 'VM a is running' fcvm rm a

	eventually has_logged a to-out
	prints a fcvm stop a
	equal "$(field "$id" '[.status, .exit_code, .pid] | @csv')" '"exited",7,'
	is_silent fcvm ls -q
	exits 0 fcvm logs a
	equal "$(cat out)" "$(lines to-out bye)"
	equal "$(cat err)" to-err
	refused 'VM a is not running' fcvm exec a true
	prints a fcvm rm a
	refused 'no VM a' fcvm logs a
}

test_detached_with_rm_leaves_nothing() {
	fcvm snapshot run --snapshot idle -d --rm --name a >/dev/null
	prints a fcvm stop -t 0 a
	is_silent ls -A "$FCVM_BASE_DIR/vms"
}

test_stop_kills_a_workload_that_ignores_it() {
	start_idle a
	prints a fcvm stop --time 1 a
	prints 137 fcvm wait a
}

test_signals_reach_the_workload() {
	fcvm run fcvm:busybox sh -c 'trap "echo usr1" USR1; trap "exit 9" TERM; echo up; while :; do sleep 1d & wait; done' >output &
	eventually grep up output
	kill -USR1 $!
	eventually grep usr1 output
	kill -TERM $!
	exits 9 wait $!
}

test_log_is_written_only_on_request() {
	exits 0 env FCVM_LOG=info fcvm snapshot run --snapshot idle --exec 'echo hello'
	equal "$(cat out)" hello
	contains "$(cat err)" 'is running'
}

test_store_with_a_long_and_odd_path() {
	long="$PWD/a b,c=\"d\" 'é'/$(printf '%0120d' 0)"
	mkdir -p "$long"
	mv "$FCVM_BASE_DIR" "$long/store"
	FCVM_BASE_DIR=$long/store
	start_idle a
	snapshot a s
	prints hello fcvm snapshot run --snapshot s --exec 'echo hello'
}

test_ordinary_user_loads_runs_and_clones() {
	become_ordinary_user
	as_user fcvm load <"$fixtures/layered.tar" >/dev/null
	as_user fcvm run -d --name a layered sleep 1d >/dev/null
	# Without root, this test cannot open /dev/net/tun to the user.
	if [ -w /dev/net/tun ]; then equal "$(field a .config.nic)" true; fi
	as_user fcvm snapshot create a --tag s >/dev/null
	as_user fcvm snapshot run --snapshot s -d --name b >/dev/null
	as_user fcvm snapshot create b --tag t >/dev/null
	prints "$(lines '0:0 4755' '999:999 700')" \
		as_user fcvm snapshot run --snapshot t --exec "stat -c '%u:%g %a' /s /own"
}

test_nginx_serves_from_its_clones() { # slow
	load nginx
	boot web nginx
	eventually fcvm exec web curl -fs http://localhost/
	snapshot web warm
	exits 0 fcvm snapshot run --snapshot warm --exec 'curl -fsS http://localhost/'
	contains "$(cat out)" 'Welcome to nginx!'
	prints web fcvm stop web
	prints 0 fcvm wait web
}
