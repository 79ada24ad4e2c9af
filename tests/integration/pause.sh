# Pausing a container.

start_ticking() {
	boot "$@" fcvm:busybox sh -c 'trap "exit 3" TERM; while :; do echo tick >>/ticks; echo tick; sleep 0.1; done'
	eventually has_logged "$1" tick
}

ticks_of() { fcvm cp "$1:/ticks" - | tar -xO | wc -l; }
has_more_ticks() { [ "$(ticks_of "$1")" -gt "$2" ]; }

test_nothing_runs_until_it_is_unpaused() { # short
	start_ticking a
	refused 'it is not paused' fcvm unpause a
	prints a fcvm pause a
	prints 'paused true true' fcvm ls --format '{{.Status}} {{.State.Paused}} {{.State.Running}}'
	ticks=$(ticks_of a)
	refused 'it is paused already' fcvm pause a
	refused 'it is paused; run `fcvm unpause`' fcvm exec a true
	refused 'VM a is paused' fcvm start a
	refused 'VM a is running' fcvm rm a
	fork a b
	has_status b running
	eventually has_more_ticks b $((ticks + 3))
	equal "$(ticks_of a)" "$ticks"
	prints a fcvm unpause a
	eventually has_more_ticks a "$ticks"
}

test_stop_and_kill_reach_a_paused_workload() {
	start_ticking a -v named:/named
	fork a b
	fcvm pause a b >/dev/null
	snapshot a s
	prints a fcvm stop -t 300 a
	prints b fcvm kill b
	prints "$(lines 3 137)" fcvm wait a b
}

test_a_pause_does_not_make_it_unhealthy() {
	start_ticking a --health-cmd 'sleep 0.5' --health-interval 50ms --health-timeout 10s --health-retries 1
	eventually is_healthy a
	fcvm pause a >/dev/null
	sleep 11 # for a check that was under way to run out of time
	is_healthy a
}
