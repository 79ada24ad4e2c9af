# A stopped server, runner or VMM holds a command up only for a stated time.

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
