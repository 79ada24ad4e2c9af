# Limits that hold, and waits that end.

# Its children ignore SIGHUP, and one has left its session.
stubborn='trap "" HUP TERM; (setsid sleep 777 &); sleep 778 & echo up; wait'
has_no_stubborn() { fcvm exec --vm "$1" sh -c '! ps -o stat,args | grep -q "^[^Z].*sleep 77[78]"'; }

test_exec_timeout_ends_all_that_it_started() { # sample
	start_idle a
	for place in '' --vm; do
		exits 137 fcvm exec $place --timeout 3s a sh -c "$stubborn"
		equal "$(cat out) $(cat err)" 'up fcvm-ctl: killed after 3 s, as --timeout asked'
		eventually has_no_stubborn a
	done
	fcvm exec -d --timeout 1s a sh -c "$stubborn"
	eventually has_no_stubborn a
	fcvm exec --timeout 1h a sh -c "$stubborn" >output &
	eventually grep up output
	kill -9 $!
	eventually has_no_stubborn a
	# This workload reaps nothing, so any that had been left to it would still be there.
	eventually in_vm a '! ps -o stat= | grep -q Z'

	fcvm exec --timeout 1h a sh -c 'trap "exit 5" HUP; echo up; sleep 1d' >signalled &
	eventually grep up signalled
	kill -HUP $!
	exits 5 wait $!
	exits 137 fcvm exec --timeout 1h a sh -c 'sleep 780 >/dev/null 2>&1 & echo $! >/pid; kill -9 $$'
	in_vm a 'kill $(cat /pid)'

	# One that ends in time keeps its status, and what it left running.
	exits 3 fcvm exec --timeout 1h a sh -c 'sleep 779 >/dev/null 2>&1 & echo $! >/pid; exit 3'
	in_vm a 'kill $(cat /pid)'
	prints '' fcvm exec --timeout 1h a true
	eventually in_vm a '! ls -d /sys/fs/cgroup/fcvm-exec-*'
}

test_copies_of_a_vm_have_its_timeout() {
	clone idle p --timeout 1h
	fork p child
	fork child own --timeout 2s
	fork p unlimited --timeout 0
	snapshot child s
	equal "$(field child .config.timeout_ms) $(field unlimited .config.timeout_ms)" '3600000 0'
	prints 137 fcvm wait own
	edit_json "$FCVM_BASE_DIR/snapshots/s/snapshot.json" '.config.timeout_ms /= 3600'
	exits 137 fcvm snapshot run --snapshot s
	contains "$(cat err)" 'killed after 1 s'
}

test_guest_that_does_not_answer() { # slow
	mkdir shared
	export FCVM_ANSWER_TIMEOUT=3s
	boot a -v ./shared:/v --health-check http://localhost/hostname fcvm:busybox httpd -f -h /etc
	eventually is_healthy a
	kill -STOP "$(vmm_of a)"
	eventually has_health a unhealthy
	refused 'VM a: its guest does not answer within 3 s' fcvm exec a true
	refused 'VM a: its guest does not answer within 6 s' fcvm snapshot create a --tag s
	refused 'VM a: its guest does not answer' fcvm exec a true
	kill -CONT "$(vmm_of a)"
	eventually is_healthy a
	eventually fcvm exec a true

	kill -STOP "$(vmm_of a)"
	exits 0 fcvm rm -f a
	contains "$(cat err)" 'warning: VM a: its guest did not write out its mounts'
}

test_signal_for_a_guest_that_does_not_answer_ends_it() {
	FCVM_ANSWER_TIMEOUT=3s fcvm snapshot run --snapshot idle --name a &
	eventually has_status a running
	kill -STOP "$(vmm_of a)"
	kill $!
	exits 137 wait $!
}

test_runner_that_does_not_answer() {
	start_idle a
	kill -STOP "$(field a .pid)"
	for request in 'exec a true' 'snapshot create a --tag s' 'fork a'; do
		# shellcheck disable=SC2086 # a verb and its operands
		FCVM_ANSWER_TIMEOUT=1s exits 125 fcvm $request
		contains "$(cat err)" "VM a's runner does not answer"
	done
	kill -CONT "$(field a .pid)"
	prints here fcvm exec a echo here
	refused 'FCVM_ANSWER_TIMEOUT: "soon"' env FCVM_ANSWER_TIMEOUT=soon fcvm run fcvm:busybox true
}

# The runner is held at the rename that ends the save, and so the VMM is stopped before the thaw.
test_guest_that_does_not_come_back_after_a_save() {
	FCVM_ANSWER_TIMEOUT=4s start_idle a
	runner=$(field a .pid) vmm=$(vmm_of a)
	strace -f -o trace -p "$runner" -e trace=renameat2 -e inject=renameat2:signal=STOP:when=1 &
	tracer=$!
	eventually grep 'TracerPid:.[1-9]' "/proc/$runner/status"
	snapshot a s &
	eventually grep 'stopped by SIGSTOP' trace
	kill -STOP "$vmm"
	kill "$tracer"
	wait "$tracer" || :
	kill -CONT "$runner"
	prints 125 fcvm wait a
	contains "$(field a .error)" 'did not come back within 8 s of being saved'
	wait
}

# stall_in_save VM: its runner is held as it starts the worker that writes, and the VMM is stopped meanwhile.
# $saver is the command that has asked for the snapshot.
stall_in_save() {
	runner=$(field "$1" .pid) vmm=$(vmm_of "$1")
	rm -f trace
	# Each worker has a socket pair, and so has the trim of a served disk.
	pairs=$([ "$(field "$1" .config.disk_source)" = layers ] && echo 3 || echo 2)
	strace -o trace -p "$runner" -e trace=socketpair -e "inject=socketpair:signal=STOP:when=$pairs" &
	tracer=$!
	eventually grep 'TracerPid:.[1-9]' "/proc/$runner/status"
	fcvm snapshot create "$1" --tag s 2>saver.err &
	saver=$!
	eventually grep 'stopped by SIGSTOP' trace
	kill -STOP "$vmm"
	kill "$tracer"
	wait "$tracer" || :
	kill -CONT "$runner"
}

test_requests_are_answered_while_the_vmm_is_stalled_in_a_save() { # slow
	FCVM_ANSWER_TIMEOUT=4s start_idle a
	stall_in_save a
	exits 125 fcvm exec a true
	contains "$(cat err)" 'VM a: it is being saved, which has taken over 8 s so far'
	prints a fcvm kill -s CONT a
	kill -CONT "$vmm"
	wait "$saver"
	prints here fcvm snapshot run --snapshot s --exec 'echo here'
	fcvm snapshot rm s

	stall_in_save a
	prints a fcvm stop -t 1 a
	prints 137 fcvm wait a
	exits 125 wait "$saver"
	contains "$(cat saver.err)" 'VM a ended'
	prints idle fcvm snapshots -q
}

test_vm_that_is_stalled_in_a_save_ends_with_its_mounts_and_forks_whole() {
	mkdir shared
	boot a --forkable -v ./shared:/v:delegated fcvm:busybox sh -c 'exec 3>/v/f; echo cached >&3; echo up; exec sleep 1d' 2>/dev/null
	eventually has_logged a up
	in_vm a 'echo kept >/dev/shm/note'
	fork a child --share-volumes 2>/dev/null
	stall_in_save a
	prints a fcvm rm -f a
	exits 125 wait "$saver"
	prints cached cat shared/f
	prints kept fcvm exec child cat /dev/shm/note
}

test_timeout_holds_while_the_vmm_is_stalled_in_a_save() { # slow
	clone idle a --timeout 1m
	stall_in_save a
	prints 137 fcvm wait a
	equal "$(field a .exit_reason)" timeout
	exits 125 wait "$saver"
}

test_signal_during_the_start_waits_for_the_workload() {
	fcvm run -d --name a --init --no-snapshot fcvm:busybox sleep 1d >/dev/null &
	eventually has_status a starting
	kill -s URG "$(field a .pid)"
	prints a fcvm kill -s WINCH a
	wait $!
	has_status a running
	fcvm run -d --name b --init --no-snapshot fcvm:busybox sleep 1d >/dev/null &
	eventually has_status b starting
	kill -s USR1 "$(field b .pid)"
	wait $!
	prints 138 fcvm wait b
}

test_vm_ends_in_order_without_its_stream_helper() {
	mkdir shared
	boot a -v ./shared:/v:delegated fcvm:busybox sh -c 'exec 3>/v/f; echo cached >&3; echo up; exec sleep 1d'
	eventually has_logged a up
	exits 125 fcvm exec --vm a sh -c 'kill -9 $(awk "\$2 == \"(init)\" && \$20 > 1 { print \$1 }" /proc/[0-9]*/stat); sleep 1d'
	prints 125 fcvm wait a
	equal "$(field a .error)" "the guest's helper for standard streams was killed"
	prints cached cat shared/f
}

test_container_cannot_have_all_of_the_kernels_tasks() {
	start_idle a
	at_least "$(in_vm a 'echo $(($(cat /proc/sys/kernel/threads-max) - $(cat /sys/fs/cgroup/pids.max)))')" 512
}

test_agent_has_room_beside_a_fork_bomb() { # slow
	boot a fcvm:busybox sh -c 'bomb() { while :; do bomb & done; }; bomb 2>/dev/null & exec sleep 1d'
	eventually fcvm exec --vm a grep 'max [1-9]' /sys/fs/cgroup/container/pids.events
	prints 20 fcvm exec --vm a sh -c 'for _ in $(seq 20); do sleep 1 && echo & done | wc -l'
}

test_death_for_want_of_memory_is_explained() { # slow
	exits 137 fcvm run --mem 200 fcvm:busybox tail /dev/zero
	equal "$(cat err)" 'fcvm-run: the workload was killed for want of memory: the VM has 200 MiB, and -m gives it more'
}

make_packed() { start_idle a && fcvm snapshot create a --tag packed --compress >/dev/null; }

test_clone_does_not_wait_for_a_stopped_runners_lock() { # slow
	make_packed
	exec 5<"$FCVM_BASE_DIR/snapshots/packed/state"
	flock 5
	prints ok fcvm snapshot run --snapshot packed --exec 'echo ok' 5<&-
}

test_clone_gives_up_on_a_stopped_server() { # slow
	make_packed
	serve packed
	kill -STOP "$server"
	exits 125 fcvm snapshot run --pid "$server" --exec true
	kill -CONT "$server"
	contains "$(cat err)" 'its memory server does not answer'
}

test_stats_name_a_vm_that_does_not_answer() { # slow
	start_idle a && start_idle b
	kill -STOP "$(vmm_of a)"
	exits 125 fcvm stats --no-stream --json
	kill -CONT "$(vmm_of a)"
	contains "$(cat err)" 'VM a'
	equal "$(jq -r '.[].name' out)" b
}

test_copy_gives_up_on_a_stopped_runner() { # slow
	start_idle a
	runner=$(field a .pid)
	kill -STOP "$runner"
	exits 125 fcvm cp a:/etc/passwd .
	kill -CONT "$runner"
	contains "$(cat err)" 'does not answer'
}
