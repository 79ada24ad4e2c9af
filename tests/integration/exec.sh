# Running commands in a VM.

test_in_the_container_and_beside_it() { # short
	start_idle a
	prints 'sleep' fcvm exec a cat /proc/1/comm
	prints 'init' fcvm exec --vm a cat /proc/1/comm
	prints 'sleep' fcvm exec --pid "$(field a .pid)" -- cat /proc/1/comm
	exits 5 fcvm exec --name a sh -c 'echo out; echo err >&2; exit 5'
	equal "$(cat out) $(cat err)" 'out err'
	exits 143 fcvm exec a sh -c 'kill $$'
	exits 127 fcvm exec a no-such-command
	exits 126 fcvm exec a /tmp
}

test_inherits_from_the_workload() {
	load configured
	boot a -e FROM_RUN=2 configured run 'sleep 1d'
	prints 'app /app 1 2 old' in_vm a 'echo $(whoami) $PWD $FROM_IMAGE $FROM_RUN $REPLACED'
	prints hi fcvm exec a hi
	prints 'root /tmp new /root' fcvm exec -u root -w /tmp -e REPLACED=new a sh -c 'echo $(whoami) $PWD $REPLACED $HOME'
	snapshot a s
	prints 'app /app 2' fcvm snapshot run --snapshot s --exec 'echo $(whoami) $PWD $FROM_RUN'
}

# The agent makes the first command's streams before the snapshot.
test_each_kind_has_its_streams_after_a_snapshot() {
	start_idle a
	snapshot a s
	fcvm snapshot run --snapshot s -d --name b >/dev/null
	for vm in a b; do
		fcvm exec -d "$vm" echo lost
		echo in | prints in fcvm exec -i "$vm" cat
		for turn in first second; do
			exits 0 fcvm exec "$vm" sh -c 'cat; echo $0; echo err >&2' "$turn"
			equal "$(cat out) $(cat err)" "$turn err"
		done
	done
}

test_callers_variables_pass_whatever_their_names() {
	start_idle a
	echo verb >names.env
	set -- env value="it's" bin=2 verb=3 last_operand=4
	prints "it's 2 3 4" "$@" fcvm exec -ie value --env bin --env-file names.env -e last_operand a \
		sh -c 'echo $value $bin $verb $last_operand'
	prints "it's" "$@" fcvm snapshot run --snapshot idle -e value --exec 'echo $value'
}

test_large_stream_with_a_slow_reader() {
	start_idle a
	head -c 16M /dev/urandom >input
	mkfifo gate
	fcvm exec -i a cat <input | { read -r _ <gate && cat >output; } &
	# The stream that is held up holds up nothing else.
	eventually fcvm exec a pidof cat
	prints hello fcvm exec a echo hello
	echo >gate
	wait
	cmp input output
}

test_shared_input_and_stalled_terminal_hold_up_nothing() {
	start_idle a
	mkfifo input
	exec 3<>input
	for _ in 1 2; do
		fcvm exec -i a sh -c 'echo up; cat' <&3 >>output &
	done
	eventually sh -c '[ "$(grep -c up output)" = 2 ]'
	echo line >&3
	eventually grep line output
	prints hello fcvm exec a echo hello
	# The terminal is not read while a step runs.
	exits 143 python3 "$tests/tools/terminal.py" expect:y 'run:for _ in 1 2 3 4 5; do fcvm exec a true; done' \
		signal:TERM -- fcvm exec a yes
}

test_stalled_reader_loses_nothing_and_delays_nobody() {
	start_idle a
	stall fcvm exec a sh -c 'dd if=/dev/zero bs=1k count=270 2>/dev/null; touch /written; exit 6'
	stalled=$!
	eventually in_vm a '! pidof -o $$ sh'
	fcvm exec a sh -c 'echo up; sleep 1d' >output &
	eventually grep up output
	prints a fcvm rm -f a
	exits 137 wait $!
	equal "$(head -c 270K <&3 | wc -c)" $((270 * 1024))
	exits 6 wait "$stalled"
}

# Busybox's cat uses sendfile(2), which keeps the pipe locked while it waits for the socket.
test_locked_output_holds_up_nothing() {
	start_idle a
	stall fcvm exec a sh -c 'head -c 276480 /dev/zero; touch /written; exec nc -l -p 9 -e sh -c "exec cat >&3" 3>&1'
	eventually in_vm a 'netstat -lnt | grep :9'
	fcvm exec -d a sh -c '{ until [ -e /go ]; do sleep 0.1; done; echo end; } | nc 127.0.0.1 9'
	eventually in_vm a 'grep "(cat) S" /proc/$(pidof cat)/stat'
	head -c 256K <&3 >/dev/null
	prints hello fcvm exec a sh -c 'touch /go; echo hello'
	equal "$(head -c $((14 * 1024 + 3)) <&3 | tr -d '\0')" end
}

test_signals_end_it_however_it_is_stuck() {
	start_idle a
	stall fcvm exec a sh -c 'dd if=/dev/zero bs=1k count=200 2>/dev/null; touch /written; exec yes'
	kill $!
	exits 143 wait $!
	exits 130 python3 "$tests/tools/terminal.py" expect:up 'send:\x03' -- \
		fcvm exec a sh -c '(echo up; exec sleep 1d); echo not reached'
	exits 130 python3 "$tests/tools/terminal.py" expect:up 'send:\x03' expect:got 'send:\x03' expect:got 'send:\x03' -- \
		fcvm exec a sh -c 'trap "echo got" INT; echo up; while :; do sleep 1d & wait; done'
}

test_background_child_does_not_delay_the_end() {
	start_idle a
	prints started in_vm a '(until [ -e /go ]; do sleep 0.1; done; echo unheard; touch /survived; sleep 1d) & echo started'
	fcvm exec a touch /go
	eventually fcvm exec a test -e /survived
}

test_closed_pipe_ends_the_writer() {
	start_idle a
	equal "$({ fcvm exec a yes || echo $? >status; } | head -n 1)" y
	equal "$(cat status)" 141
	equal "$({ fcvm exec -t a yes || echo $? >status; } | head -c 1)" y
	equal "$(cat status)" 129
}

test_output_that_cannot_be_written_is_an_error() {
	start_idle a
	exits 125 sh -c 'fcvm exec a echo hello >/dev/full'
	contains "$(cat err)" 'No space left on device'
	exits 125 sh -c 'fcvm snapshot run --snapshot idle --exec "echo hello" >/dev/full'
	contains "$(cat err)" 'No space left on device'
}

test_killed_client_hangs_up_on_its_command() {
	start_idle a
	fcvm exec a sh -c 'trap "touch /hung-up; exit" HUP; echo up; sleep 1d & wait' >output &
	eventually grep up output
	kill -9 $!
	eventually fcvm exec a test -e /hung-up
}

test_ends_when_its_vm_does() {
	start_idle a
	fcvm exec a sh -c 'echo up; sleep 1d' >output &
	eventually grep up output
	prints a fcvm kill a
	exits 137 wait $!
}
