# The examples, and the cases of the embedder in tests/embedding.

test_sandbox_example() { # sample
	for program in sandbox sandbox-static; do
		echo 'echo out; ip route | wc -l >&2; exit 3' >script
		exits 3 embedded "$program" fcvm:busybox sh <script
		equal "$(cat out) $(cat err)" 'out 0'
	done
	refused 'sandbox: no image nothing' embedded sandbox nothing true
}

test_fork_per_test_example() {
	exits 1 embedded fork-per-test fcvm:busybox 'echo 1 >/n; httpd -p 127.0.0.1:80 -h /' \
		'rm /n' 'killall httpd' false 'test -e /n' 'wget -qO /dev/null 127.0.0.1/n'
	equal "$(sort out)" "$(lines 'FAIL false' 'ok   killall httpd' 'ok   rm /n' 'ok   test -e /n' 'ok   wget -qO /dev/null 127.0.0.1/n')"
}

test_from_an_archive_to_forks() { prints '' embedded embedder whole_life "$fixtures/layered.tar"; }
test_caller_that_reaps_every_child() { # slow
	prints '' embedded embedder whole_life_with_children_reaped "$fixtures/layered.tar"
}
test_life_cycle() { prints '' embedded embedder life_cycle; }
test_detached_vm_starts_again() { prints '' embedded embedder detached_vm_starts_again; }
test_disk_volume() { prints '' embedded embedder disk_volume; }
test_errors_are_values() { prints '' embedded embedder errors; }
test_time_outs_polling_and_cancelling() { prints '' embedded embedder time_outs_and_polling; }
test_threads_share_a_vm() { prints '' embedded embedder threads; }

test_images_are_pushed_and_pulled_for_a_run() {
	start_basic_registry
	write_login auth.json "$registry" user:secret
	prints '' embedded embedder images_in_a_registry "$registry"
}

test_snapshot_is_pushed_and_cloned_in_an_empty_store() {
	start_basic_registry
	write_login auth.json "$registry" user:secret
	prints '' embedded embedder snapshots_in_a_registry "$registry"
}

test_causes_are_told_apart_and_warnings_are_kept() {
	need_root 'publish a port in a network of its own'
	capture embedded_with_a_password embedder causes_and_warnings
	contains "$(echo "$output" | head -n 1)" ftp_proxy
	contains "$(echo "$output" | tail -n +2)" '--startup-snapshot has no effect'
}
embedded_with_a_password() { runner_prefix='env ftp_proxy=http://user:secret@192.0.2.9' embedded "$@"; }

test_files_logs_listings_and_a_terminal() {
	echo contents >a:b
	prints '' embedded embedder files_logs_and_listings
	prints contents cat ./-
}

test_networks() {
	need_root 'make networks'
	prints '' embedded embedder networks
}

test_options_have_the_names_of_the_command_line() {
	echo B=2 >variables
	prints '' embedded embedder option_names "$PWD/variables"
}

test_container_options_take_effect() {
	mkdir bound
	echo contents >bound/given
	prints '' embedded embedder container_options "$PWD/bound"
}

test_network_options_take_effect() {
	need_root 'make networks'
	prints '' embedded embedder network_options
}

test_forks_own_their_volumes_and_freeing_writes_them_out() {
	mkdir shared
	prints '' embedded embedder volumes "$PWD/shared"
	prints cached cat shared/f
}

test_vm_ends_with_its_process_unless_detached() {
	need_root 'have a network of its own'
	exits 137 embedded embedder die_with_two_vms publish=8080:80
	eventually test ! -e "$FCVM_BASE_DIR/vms/tied"
	prints kept fcvm ls -a --format '{{.Names}}'
	prints 8080 embedded embedder take_over kept
}

test_service_manager_is_told_once_it_is_healthy() {
	socat -u UNIX-RECV:notices CREATE:told &
	helpers=$!
	eventually test -S notices
	NOTIFY_SOCKET=$PWD/notices boot a --health-check http://localhost/hostname fcvm:busybox sleep 1d
	prints '' fcvm exec a true
	equal "$(cat told)" ''
	fcvm exec a httpd -h /etc
	eventually grep -x READY=1 told
}
