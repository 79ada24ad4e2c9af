# Suspending a VM into its own directory, and resuming it.

restarts_vms=yes

suspend_vm() { prints "$1" fcvm suspend "$1"; }
resume() { prints "$1" fcvm start "$1"; }

test_it_frees_all_and_resumes_where_it_was() { # sample
	make_world
	start_web a -p 80 -p 8080:80
	ports=$(fcvm port a) runner=$(field a .pid) vmm=$(vmm_of a)
	fcvm exec a sh -c 'echo in memory >/dev/shm/f; date -s 2001-01-01 || :' >/dev/null 2>&1
	fcvm wait a >waited 2>&1 &
	suspend_vm a
	is_gone "$vmm" && eventually is_gone "$runner"
	await_no_traces
	wait $! || :
	contains "$(cat waited)" 'it is suspended, so its workload has no exit status'
	equal "$(field a '[.status, .pid, .exit_code] | join(" ")')" 'suspended  '
	refused 'is suspended, and its files are open in its memory' fcvm cp a:/etc/hostname .
	refused 'is suspended' fcvm commit a
	prints a fcvm stop a

	sleep 3 # for its clock to fall behind
	before=$(date +%s)
	resume a
	at_least "$(fcvm exec a date +%s)" $((before - 1))
	equal "$(fcvm port a) $(field a .config.started_from)" "$ports suspended"
	prints a get localhost:8080/name
	prints 'in memory' fcvm exec a cat /dev/shm/f
	is_healthy a
}

test_memory_stays_whole_through_suspensions_forks_and_snapshots() { # slow
	# shellcheck disable=SC2086 # one option or none
	start_churn a $forkable
	fork a child
	suspend_vm a
	resume a
	fcvm pause a >/dev/null
	suspend_vm a
	resume a
	fork_by "$best_method" a second
	suspend_vm child
	resume child
	snapshot a s
	exits 0 fcvm snapshot verify s
	clone s clone
	is_whole a child second clone
}

test_open_files_of_volumes_stay_open() {
	mkdir shared && echo shared >shared/f
	boot a -v ./shared:/shared -v named:/named fcvm:busybox sh -c 'echo named >/named/f; exec 3</shared/f 4>>/named/f; echo up
		until [ -e /go ]; do sleep 0.1; done; cat <&3 >&4; cat /named/f'
	eventually has_logged a up
	fork a b --share-volumes
	for name in a b; do
		suspend_vm $name
		resume $name
		fcvm exec -d $name touch /go
		prints 0 fcvm wait $name
		prints "$(lines named shared)" fcvm logs -n 2 $name
	done
}

test_memory_that_cannot_be_restored_costs_no_data() { # short
	start_idle a
	in_vm a 'echo unsynced >/f'
	suspend_vm a
	saved=$FCVM_BASE_DIR/vms/a/suspended
	edit_json "$saved/snapshot.json" '.config.hypervisor_version = "99.0.0"'
	exits 125 fcvm start a
	contains "$(cat err)" 'boot from its disk with --cold'
	has_status a suspended
	damage "$saved/state" 100
	refused '`fcvm start --cold` boots from its disk' fcvm start a
	prints a fcvm start --cold a
	prints unsynced fcvm exec a cat /f
	fcvm kill a >/dev/null
	has_status a exited
}

test_saved_memory_is_used_only_once() {
	start_idle a
	suspend_vm a
	resume a
	in_vm a 'echo later >/f; sync'
	kill -9 "$(field a .pid)"
	eventually has_status a exited
	resume a
	prints later fcvm exec a cat /f
}

test_restart_lets_a_suspended_workload_end_in_good_order() {
	boot a fcvm:busybox sh -c 'cat /f; trap "echo ended >/f; exit" TERM; echo up; sleep 1d & wait'
	eventually has_logged a up
	suspend_vm a
	prints a fcvm restart -t 300 a
	eventually has_logged a ended
}

test_full_disk_leaves_it_running() {
	move_store_to_disk_of 1G
	start_idle a
	in_vm a 'sync; head -c 50M /dev/urandom >/dev/shm/f; md5sum /dev/shm/f >/dev/shm/sum'
	fill_disk_but 20000
	refused 'No space left' fcvm suspend a
	rm mounted/filler
	prints '/dev/shm/f: OK' fcvm exec a md5sum -c /dev/shm/sum
	suspend_vm a
	resume a
	prints '/dev/shm/f: OK' fcvm exec a md5sum -c /dev/shm/sum
}

test_signal_to_end_is_never_saved() {
	boot a fcvm:busybox sh -c 'trap "echo asked" TERM; echo ready; while :; do sleep 1d & wait; done'
	eventually sh -c 'fcvm logs a | grep -x ready'
	fcvm stop -t -1 a >stopped &
	eventually sh -c 'fcvm logs a | grep -x asked'
	refused 'it has been asked to end' fcvm suspend a
	equal "$(field a .status)" running
	eventually test ! -e "$FCVM_BASE_DIR/vms/a/suspended.new"
	fcvm kill a >/dev/null
	wait $!
}

test_changed_file_that_was_open_leaves_it_suspended() {
	mkdir shared && echo before >shared/f
	boot a -v "$PWD/shared:/v" fcvm:busybox sh -c 'exec 3</v/f; echo ready; exec sleep 1d'
	eventually sh -c 'fcvm logs a | grep -x ready'
	suspend_vm a
	echo after >shared/f
	refused 'has other contents now; `fcvm start --cold` would' fcvm start a
	echo before >shared/f
	resume a
	equal "$(field a .config.started_from)" suspended
}
