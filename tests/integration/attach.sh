# Attaching to a workload that runs.

on_terminal() { python3 "$tests/tools/terminal.py" "$@"; }

test_streams_and_status() { # short
	boot a -i fcvm:busybox sh -c 'while read -r line && [ "$line" != end ]; do echo "$line"; done; echo last >&2; exit 4'
	mkfifo input
	fcvm attach --sig-proxy=false a <input >first &
	exec 3>input
	echo one >&3
	eventually grep one first
	refused 'another command is attached' fcvm attach a
	# Neither the end of its input nor its going reaches the workload.
	exec 3>&-
	kill $!
	wait $! || equal $? 143
	lines two end | exits 4 fcvm attach a
	equal "$(cat out) $(cat err)" 'two last'
	has_status a exited
	exits 0 fcvm logs a
	equal "$(cat out)" "$(lines one two)"
	refused 'is not running' fcvm attach a
}

test_reader_that_leaves_does_not_end_the_workload() {
	boot a fcvm:busybox sh -c 'trap "exit 5" TERM; while echo line; do sleep 0.05; done'
	mkfifo pipe
	fcvm attach a >pipe &
	prints line head -n 1 pipe
	count=$(fcvm logs a | wc -l)
	eventually sh -c "[ \$(fcvm logs a | wc -l) -gt $((count + 3)) ]"
	kill $!
	status=0 && wait $! || status=$?
	equal "$status" 5
}

test_terminal_and_detach_keys() {
	exits 0 on_terminal 'expect:# ' 'send:A=$((6 * 7)); echo $A\r' 'expect:42\r' 'send:\x01d' -- \
		fcvm run -it --name a --detach-keys ctrl-a,d fcvm:busybox
	exits 0 on_terminal raw resize:50,132 'send:echo $A$A\r' 'expect:4242' 'send:stty size\r' 'expect:50 132' 'send:\x10\x11' -- fcvm attach a
	exits 3 on_terminal raw 'send:exit 3\r' -- fcvm start -ai a
	exits 0 on_terminal 'expect:# ' 'send:echo x$((1 + 1))\r' 'expect:x2' 'send:\x18\x18' -- fcvm start -ai --detach-keys ctrl-x,ctrl-x a
	exits 0 on_terminal 'expect:# ' 'send:\x1d' -- fcvm exec -it --detach-keys ctrl-] a sh
	has_status a running
	refused '"ctrl-" is not a list of up to 16 keys' fcvm attach --detach-keys ctrl- a
}
