# A VM lasts until it is removed: create, stop, start and restart, crashes, and power cuts.

restarts_vms=yes

counts_starts='echo started >>/starts; wc -l </starts; exec sleep 1d'
stop_now() { fcvm stop -t 0 "$@" >/dev/null; }
start() { fcvm start "$@" >/dev/null; }
settings_of() { field "$1" '[.vm_id, .name, .created_at, (.config | del(.started_from, .memory_source, .memory_server_pid))]'; }

test_settings_and_files_outlast_a_stop() { # sample
	load declared
	mkdir shared packed && echo packed >packed/f
	boot a -h box -u 70 -w /data -e 'A=b c' -l tier=db -m 256m --init --add-host db:192.0.2.7 -v ./shared:/shared \
		-v named:/named --disk-dir ./packed:/packed declared sh -c 'echo "$A $PWD $(id -u)"; exec sleep 1d'
	eventually has_logged a data
	fcvm exec -u 0 a sh -ec 'for place in "" /data /named /shared /packed; do echo unsynced >$place/new; done
		rm /data/seed /packed/f /kinds/cat; chmod 711 /'
	settings=$(settings_of a)
	prints a fcvm stop a
	equal "$(field a '[.status, .exit_code, .pid] | join(" ")')" 'exited 143 '
	refused 'VM a needs volume named' fcvm volume rm named
	fcvm rmi declared >/dev/null
	rm -r packed

	prints a env -C / fcvm start a
	equal "$(settings_of a)" "$settings"
	prints "$(yes unsynced | head -n 5)" fcvm exec a cat /new /data/new /named/new /shared/new /packed/new
	prints 'box b c 711 new new' in_vm a 'echo $(hostname) $A $(stat -c %a /) $(ls /data) $(ls /packed); ! test -e /kinds/cat'
	contains "$(fcvm exec a cat /etc/hosts)" 192.0.2.7
	eventually sh -c '[ "$(fcvm logs a | grep -cx "b c /data 70")" = 2 ]'
	prints a fcvm start a
	equal "$(field a .start_count)" 2
}

test_create_start_and_attach_to_each_run() {
	id=$(fcvm create --name a -i fcvm:busybox sh -c 'echo started >>/starts; read -r line; echo $line $(wc -l </starts); exit 7')
	equal "$(field a '[.vm_id, .status] | join(" ")')" "$id created"
	is_silent fcvm ls -q
	refused 'it is created, so its workload has no exit status' fcvm wait a
	refused 'the name a is taken' fcvm create --name a fcvm:busybox
	for run in 1 2; do
		echo typed | exits 7 fcvm start -i a
		equal "$(cat out err)" "typed $run"
	done
	prints "$(lines 'typed 1' 'typed 2')" fcvm logs a
	refused 'only one VM can be attached to' fcvm start -a a a
	refused 'no VM nothing' fcvm start nothing

	fcvm create --rm --name once fcvm:busybox echo once >/dev/null
	prints once fcvm start -a once
	prints a fcvm ls -a --format '{{.Names}}'
}

test_which_runs_are_kept() {
	fcvm run fcvm:busybox true
	fcvm run --rm --name a fcvm:busybox true
	fcvm podman run --name a fcvm:busybox true
	fcvm snapshot run --snapshot idle --name a --exec true
	exits 127 fcvm run --name a fcvm:busybox no-such-command
	is_silent fcvm ls -aq
	fcvm run --name a fcvm:busybox sh -c 'cat /f 2>/dev/null; echo kept >/f'
	fcvm run -t fcvm:busybox true
	equal "$(fcvm ls -aq | wc -l)" 2
	prints kept fcvm start -a a

	boot b --rm fcvm:busybox sleep 1d
	refused 'is removed when it stops, so it cannot restart' fcvm restart b
	refused 'so it cannot be suspended' fcvm suspend b
}

test_ports_and_limits_of_the_network_stay() {
	make_world
	serve_outside
	for mode in $modes; do
		boot first --network "$mode" fcvm:busybox sleep 1d
		fcvm create --name a --network "$mode" -h a -p 80 -p 8080:80 --allow-egress 192.0.2.2:80 fcvm:busybox httpd -f -h /etc >/dev/null
		is_silent fcvm port a
		start a
		ports=$(fcvm port a) address=$(address_of a)
		stop_now a first
		exits 7 get localhost:8080
		start a
		equal "$(fcvm port a) $(address_of a)" "$ports $address"
		eventually get -f "$(fcvm port a 80 | head -n 1)/hostname"
		prints a get localhost:8080/hostname
		contains "$(get_from a 192.0.2.2/name)" outside
		is_refused a 192.0.2.2:81/name

		stop_now a
		start_busybox taker -p 8080:80
		refused 'port 8080/tcp is taken' fcvm start a
		contains "$(field a .error)" 'port 8080/tcp is taken'
		fcvm rm -f a first taker >/dev/null
	done
	await_no_traces
}

test_what_was_synced_outlasts_any_crash() {
	boot a -v /anonymous fcvm:busybox sh -c "$counts_starts"
	for victim in runner vmm; do
		in_vm a "echo $victim | tee -a /anonymous/f >>/f; sync"
		runner=$(field a .pid)
		if [ "$victim" = runner ]; then kill -9 "$runner"; else kill -9 "$(vmm_of a)"; fi
		eventually is_gone "$runner"
		equal "$(field a '[.status, .exit_code] | join(" ")')" 'exited 125'
		prints a fcvm start a
	done
	fcvm exec -d --vm a sh -c 'echo c >/proc/sysrq-trigger' || :
	prints 125 fcvm wait a
	contains "$(fcvm logs --console a)" 'Kernel panic'
	prints a fcvm restart a
	prints "$(lines runner vmm runner vmm)" fcvm exec a cat /f /anonymous/f
	stop_now a
	equal "$(cd "$FCVM_BASE_DIR/vms/a" && echo *)" 'console definition.json image.ext4 layers log.0 vm.json vm.synced.json'
	has_sound_disk a
}

# The store's file system is shut down without its journal being written, as by a power cut.
test_what_was_synced_outlasts_the_host() {
	move_store_to_disk_of 1500M
	sync -f mounted
	fcvm create --name created fcvm:busybox echo created >/dev/null
	for name in running stopped suspended; do start_idle $name; done
	in_vm stopped 'echo stopped >/f' && stop_now stopped
	in_vm suspended 'echo suspended >/dev/shm/f' && fcvm suspend suspended >/dev/null
	in_vm running 'echo running >/f; busybox sync /f /'
	runner=$(field running .pid)
	xfs_io -x -c shutdown mounted
	kill -9 "$runner"
	eventually umount mounted
	mount -o loop small-disk mounted

	prints "$(lines 'suspended suspended' 'stopped exited' 'running exited' 'created created')" fcvm ls -a --format '{{.Names}} {{.State}}'
	start running stopped suspended
	for name in running stopped; do prints $name fcvm exec $name cat /f; done
	prints suspended fcvm exec suspended cat /dev/shm/f
	prints created fcvm start -a created
}

test_damaged_record_falls_back_on_the_synced_one() {
	start_idle a
	stop_now a
	: >empty && mv empty "$FCVM_BASE_DIR/vms/a/vm.json"
	prints a fcvm start a
	prints '' fcvm exec a true
}

test_clones_and_forks_start_again_with_their_copies() {
	boot a -e A=1 -v named:/named fcvm:busybox sh -c "$counts_starts"
	eventually has_logged a 1
	in_vm a 'echo source >/named/f'
	snapshot a s
	clone s b
	fork b c
	fcvm snapshot rm s >/dev/null
	for name in b c; do
		in_vm $name "echo $name >>/named/f"
		prints $name fcvm restart -t 0 $name
		eventually has_logged $name 2
		prints "$(lines 1 source $name)" in_vm $name 'echo $A; cat /named/f'
	done
	prints source cat "$(volume_path named)/f"
	snapshot c again
	exits 0 fcvm snapshot verify again
	prints "$(lines source c)" fcvm snapshot run --snapshot again --exec 'cat /named/f'
	# shellcheck disable=SC2086 # one option or none
	boot d $forkable fcvm:busybox sleep 1d
	fcvm restart -t 0 d >/dev/null
	fork_by "$best_method" d e
}

test_cold_clone_boots_from_the_disk_of_a_snapshot() {
	boot a -e A=1 -e B=2 -v named:/named fcvm:busybox sh -c 'echo $A $B $(cat /f /named/f); test -e /f || exec sleep 1d' 2>/dev/null
	eventually has_logged a '1 2'
	in_vm a 'echo unsynced >/f; echo copied >/named/f'
	snapshot a s
	fcvm snapshot export s | fcvm snapshot import --tag imported >/dev/null
	prints '1 2 unsynced copied' fcvm snapshot run --snapshot imported --cold
	truncate -s 0 "$FCVM_BASE_DIR/snapshots/s/memory"
	refused 'its file memory is missing or damaged' fcvm snapshot run --snapshot s
	prints '1 3 unsynced copied' fcvm snapshot run --snapshot s --cold -e B=3 --name b
	prints '1 3 unsynced copied' fcvm start -a b
	refused 'drop --exec' fcvm snapshot run --snapshot s --cold --exec true
}

test_imported_snapshot_names_no_file_of_this_host() {
	cp "$FCVM_BASE_DIR/guest/vmlinux" kernel
	boot a --kernel kernel fcvm:busybox sleep 1d
	snapshot a s
	fcvm snapshot export s | fcvm snapshot import --tag imported >/dev/null
	clone imported b
	rm kernel
	stop_now a b
	refused "--kernel $PWD/kernel: No such file" fcvm start a
	prints b fcvm start b
}

test_cp_works_on_a_vm_that_is_not_running() { # sample
	fcvm create --name a -v /anonymous -v named:/named fcvm:busybox sh -c 'cat /in /anonymous/in /named/in | tee /out' >/dev/null
	echo copied >file
	for place in '' /anonymous /named; do prints '' fcvm cp file "a:$place/in"; done
	has_status a created
	prints "$(lines copied copied copied)" fcvm start -a a
	before=$(fcvm inspect a)
	prints '' fcvm cp a:/out copy
	equal "$(wc -l <copy)" 3
	refused 'a:/nothing' fcvm cp a:/nothing .
	prints "$before" fcvm inspect a
}

test_only_one_of_many_starts_makes_a_runner() {
	boot a fcvm:busybox sh -c "$counts_starts"
	eventually has_logged a 1
	stop_now a
	seq 6 | xargs -P 6 -I {} fcvm start a >started
	equal "$(uniq -c started | xargs) $(field a .start_count)" '6 a 2'
}

test_failed_start_keeps_its_console() {
	start_idle b
	edit_json "$FCVM_BASE_DIR/guest/guest.json" '.boot_args = "rdinit=/bin/false"'
	exits 125 fcvm run -d --name a fcvm:busybox true
	has_status a exited
	contains "$(fcvm logs --console a)" 'Kernel panic'
	fcvm exec --vm b sh -c 'echo hello >/dev/console'
	eventually sh -c 'fcvm logs --console b | grep -x hello'
	refused 'goes with no other option' fcvm logs --console -f b
}

test_all_of_it_as_an_ordinary_user() {
	become_ordinary_user
	as_user fcvm create --name a --restart on-failure -v named:/named fcvm:busybox sh -c "$counts_starts" >/dev/null
	for verb in start pause unpause suspend start 'restart -t 0'; do
		# shellcheck disable=SC2086 # a verb and its options
		prints a as_user fcvm $verb a
		eventually has_logged a 1
	done
	eventually has_logged a 2
	exits 0 as_user fcvm commit a running
	prints a as_user fcvm kill a
	equal "$(as_user fcvm cp a:/starts - | tar -xO | wc -l) $(as_user fcvm export a | tar -xO starts | wc -l)" '2 2'
}

test_writes_that_a_full_disk_has_refused_are_reported() {
	move_store_to_disk_of 1G
	boot a fcvm:busybox sh -c 'echo synced >/f; sync; until [ -e /dev/shm/go ]; do sleep 0.1; done; head -c 20000000 /dev/urandom >/lost'
	fcvm create --name b fcvm:busybox true >/dev/null
	fcvm start -a b
	head -c 20000000 /dev/urandom >large
	fill_disk_but 4000
	exits 125 fcvm cp large b:/
	contains "$(cat err)" "the host's disk"
	fcvm exec -d a touch /dev/shm/go
	prints 125 fcvm wait a
	rm mounted/filler
	equal "$(fcvm cp a:/f - | tar -xO)" synced
}
