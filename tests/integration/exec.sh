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
