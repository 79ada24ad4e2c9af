# Terminals, in a real pseudo-terminal of 40 by 120 whose modes are checked afterwards.

on_terminal() { python3 "$tests/tools/terminal.py" "$@"; }
carriage_return=$(printf '\r')

# A shell's session, the same for run and for exec. Arithmetic keeps the echo from matching.
use_shell() {
	exits 3 on_terminal raw 'expect:# ' 'send:stty size; tty\r' 'expect:40 120\r\n/dev/pts/' \
		'send:sh -c "trap \x27stty size; exit\x27 WINCH; echo $((6 * 7)); while :; do sleep 0.1; done"\r' \
		'expect:42\r' resize:50,132 'expect:50 132' 'expect:# ' \
		'send:sh -c "echo $((5 * 5)); exec sleep 1d"; echo not reached\r' 'expect:25\r' 'send:\x03' 'expect:# ' \
		'send:echo status $?\r' 'expect:status 130' \
		'send:stty raw; echo $((3 * 3)); head -c 4 | od -An -tx1; stty -raw\r' 'expect:9\n' \
		'send:\x10\x1a\x04\x13' 'expect: 10 1a 04 13' \
		'send:exit 3\r' -- "$@"
}

test_shell_under_run() { use_shell fcvm run -it fcvm:busybox; }

test_shell_under_exec() { # sample
	start_idle a
	use_shell fcvm exec -it a sh
}

test_shell_in_a_clone() { use_shell fcvm snapshot run --snapshot idle -it --exec sh; }

test_vi_edits_a_file() {
	start_idle a
	exits 0 on_terminal 'expect:- /note 1/1' 'send:ihello\rworld' 'expect:world' 'send:\x1b' 'expect:- /note [Modified]' \
		'send::wq\r' -- fcvm exec -it a vi /note
	prints "$(lines hello world)" fcvm exec a cat /note
}

# in_guest OPTIONS SCRIPT: through $verb, and under $runner if that is set.
in_guest() {
	# shellcheck disable=SC2086 # lists of words
	case $verb in
	exec*) ${runner-} fcvm $verb $1 sh -c "$2" ;;
	*) ${runner-} fcvm $verb $1 --exec "$2" ;;
	esac
}

test_each_combination_of_i_and_t() {
	start_idle a
	report='for fd in 0 1 2; do test -t $fd && printf t || printf -; done; echo'
	echo typed >input
	for verb in 'exec --name a' 'snapshot run --snapshot idle'; do
		unset runner
		prints --- in_guest '' "$report; cat" <input
		prints "$(lines --- typed)" in_guest -i "$report; cat" <input
		prints "$(lines "ttt$carriage_return" "err$carriage_return")" in_guest -t "$report; echo err >&2" <input
		refused 'standard input is not a terminal' in_guest -it true <input
		runner='on_terminal expect:--- send:line\r\x04 --'
		exits 0 in_guest -i "$report; tr a-z A-Z"
		contains "$(cat out)" LINE
	done
}

test_terminal_is_restored_on_every_way_out() {
	start_idle a
	waiting='echo up; exec sleep 1d'
	exits 143 on_terminal expect:up signal:TERM -- fcvm exec -it a sh -c "$waiting"
	exits 127 on_terminal -- fcvm exec -it a no-such-command
	exits 137 on_terminal expect:up 'run:fcvm rm -f a' -- fcvm exec -it a sh -c "$waiting"

	set -- fcvm snapshot run --snapshot idle --name a -it --exec "$waiting"
	exits 129 on_terminal expect:up signal:HUP -- "$@"
	exits 137 on_terminal expect:up signal:KILL restored -- "$@"
	eventually sh -c '[ ! "$(fcvm ls -aq)" ]'
	exits 137 on_terminal expect:up 'run:kill -9 $(fcvm inspect -f {{.pid}} a)' -- "$@"
}

test_detach_keys_leave_it_running() {
	exits 0 on_terminal 'expect:# ' 'send:echo $((6 * 7))\r' 'expect:42\r' 'send:\x10\x11' -- \
		fcvm run -it --name a fcvm:busybox
	exits 0 on_terminal expect:up 'send:\x10\x11' -- \
		fcvm exec -it a sh -c 'echo up; until [ -e /go ]; do sleep 0.1; done; seq 100000; touch /went'
	fcvm exec a touch /go
	eventually fcvm exec a test -e /went
	fcvm kill a
	has_logged a 42
}

test_detached_shell_with_a_terminal_stays() {
	fcvm run -dit --name a fcvm:busybox >/dev/null
	eventually has_logged a '# '
	snapshot a s
	exits 5 on_terminal raw 'send:stty size\r' 'expect:40 120' 'send:exit 5\r' -- fcvm snapshot run --snapshot s -it
	refused 'has no terminal' fcvm snapshot run --snapshot idle -t
}

test_hundred_terminals_lose_no_byte() { # slow
	start_idle a
	seq 3000 | sed 's/$/\r/' >expected
	runs=
	for number in $(seq 100); do
		fcvm exec -t a seq 3000 >"$number.out" &
		runs="$runs $!"
	done
	for run in $runs; do wait "$run"; done
	for number in $(seq 100); do cmp expected "$number.out"; done
}

test_signals_reach_an_exec() {
	start_idle a
	fcvm exec a sh -c 'trap "exit 12" USR2; echo up; sleep 1d & wait' >output &
	eventually grep up output
	kill -USR2 $!
	exits 12 wait $!

	fcvm snapshot run --snapshot idle --sig-proxy=false --exec 'trap "" TERM; echo up; sleep 1d' >second &
	eventually grep up second
	kill $!
	exits 143 wait $!
}
