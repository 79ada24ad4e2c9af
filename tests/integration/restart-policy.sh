# Restart policies, which a watcher for each VM keeps.

restarts_vms=yes

counts_starts='echo started >>/starts; sync; wc -l </starts'
has_no_watchers() { ! find /proc/[0-9]*/fd -lname "$FCVM_BASE_DIR/vms/*/watcher*" 2>/dev/null | grep -q .; }
at_boot() { fcvm ls -a --filter should-start-on-boot=true --format '{{.Names}}' | sort | xargs; }

test_on_failure_ends_at_a_success_or_at_its_limit() { # sample
	boot a --restart on-failure fcvm:busybox sh -c "$counts_starts; [ \$(wc -l </starts) = 3 ]"
	exits 4 fcvm run --name b --restart on-failure:1 fcvm:busybox sh -c "$counts_starts; exit 4"
	patience=400 eventually has_no_watchers
	prints "$(lines 'b exited (4) 1' 'a exited (0) 2')" fcvm ls -a --format '{{.Names}} {{.Status}} {{.RestartCount}}'
	prints "$(seq 3)" fcvm logs a
	prints "$(seq 2)" fcvm logs b
}

test_always_outlasts_a_killed_runner_but_not_a_stop() {
	boot a --restart always fcvm:busybox sh -c "$counts_starts; exec sleep 1d"
	eventually has_logged a 1
	kill -9 "$(field a .pid)"
	eventually has_logged a 2
	for verb in 'stop -t 0' kill suspend; do
		# shellcheck disable=SC2086 # a verb and its options
		prints a fcvm $verb a
		eventually has_no_watchers
		is_silent fcvm ls -q
		prints a fcvm start a
	done
	equal "$(field a .restart_count)" 0
	fcvm rm -f a >/dev/null
	eventually has_no_watchers
}

test_stop_ends_a_vm_that_keeps_restarting() {
	mkdir shared
	boot a --restart always -v ./shared:/shared fcvm:busybox true
	eventually has_status a restarting
	rmdir shared
	eventually sh -c 'fcvm inspect -f {{.State.Error}} a | grep "shared: No such file"'
	refused 'VM a is running' fcvm rm a
	count=$(field a .start_count)
	mkdir shared
	eventually sh -c "[ \$(fcvm inspect -f {{.start_count}} a) -gt $count ]"
	prints a fcvm stop a
	has_status a exited
	eventually has_no_watchers
	has_status a exited
}

test_first_start_that_fails_is_not_repeated() {
	exits 127 fcvm run -d --name a --restart always fcvm:busybox no-such-command
	eventually has_no_watchers
	equal "$(field a .start_count)" 1
	refused 'drop --rm or --restart' fcvm run --rm --restart always fcvm:busybox
	refused '"often" is not no, on-failure' fcvm run --restart often fcvm:busybox
}

test_which_start_at_boot() {
	fcvm create --name unstarted --restart always fcvm:busybox >/dev/null
	for policy in always on-failure unless-stopped; do boot $policy --restart $policy fcvm:busybox sleep 1d; done
	fcvm stop -t 0 --for-shutdown always on-failure unless-stopped >/dev/null
	equal "$(at_boot)" 'always unless-stopped'
	fcvm stop always unless-stopped >/dev/null
	equal "$(at_boot)" always
	fcvm start unless-stopped >/dev/null
	equal "$(at_boot)" 'always unless-stopped'
	prints on-failure fcvm ls -a --filter restart-policy=on-failure --format '{{.Names}}'
}
