# Each verb that starts, saves or ends a VM, with a process killed or the disk filled at any step.
# shellcheck disable=SC2086 # lists of words

restarts_vms=yes

vmm=$([ "$FCVM_VMM" = qemu ] && echo qemu || echo firecracker)
of_any_vm="caller fcvm-run $vmm fcvm-disk fcvm-fusepipe fcvm-net slirp4netns disk"
of_kept_vm="caller fcvm-run $vmm fcvm-disk disk"

remove_victims() { fcvm ls -a --format '{{.name}}' | grep -vx bystander | xargs -r fcvm rm -f; }
has_read_the_volume() { equal "$(cat out)" contents; }

do_run() { watched fcvm run -v ./shared:/v:ro --network bridged -p 8080:80 fcvm:busybox cat /v/f; }
check_run() { has_read_the_volume; }
undo_run() { remove_victims; }

prepare_first_run() { fcvm prune --cache >/dev/null; }
do_first_run() { watched fcvm run -d --name v -v ./shared:/v:ro fcvm:busybox sleep 1d; }
undo_first_run() { remove_victims; }

do_clone() { watched fcvm snapshot run --snapshot packed --exec 'cat /v/f'; }
check_clone() { has_read_the_volume; }
undo_clone() { remove_victims; }

prepare_snapshot() { watched fcvm snapshot run --snapshot packed -d --name p >/dev/null; }
do_snapshot() { watched fcvm snapshot create p --tag new; }
check_snapshot() { fcvm snapshot verify new >/dev/null; }

# If it is there at all, it is whole.
undo_snapshot() {
	remove_victims
	! fcvm snapshots -q | grep -qx new || { fcvm snapshot verify new && fcvm snapshot rm new; }
}

prepare_fork() { watched fcvm snapshot run --snapshot packed -d --name p $forkable >/dev/null; }
do_fork() { watched fcvm fork p -n 2; }
undo_fork() { remove_victims; }

# From here on, VM p must come through with what it had synced.
prepare_running() {
	watched fcvm snapshot run --snapshot packed -d --name p >/dev/null
	in_vm p 'echo synced >/f; sync'
}

prepare_stopped() { prepare_running && fcvm stop -t 0 p >/dev/null; }
prepare_suspended() { prepare_running && fcvm suspend p >/dev/null; }

check_survivor() {
	fcvm kill p >/dev/null 2>&1 || :
	if has_status p suspended; then fcvm start p >/dev/null && fcvm kill p >/dev/null; fi
	equal "$(fcvm cp p:/f - | tar -xO)" synced
}

do_create() { watched fcvm create --name v -v ./shared:/v:ro fcvm:busybox cat /v/f; }
survives_create() { [ ! "$(fcvm ls -aq --filter 'name=^v$')" ] || prints contents fcvm start -a v; }

prepare_stop() { prepare_running; }
do_stop() { watched fcvm restart -t 0 p; }

prepare_start() { prepare_stopped; }
do_start() { watched fcvm start p; }

prepare_pause() { prepare_running; }
do_pause() { watched sh -c 'fcvm pause p && fcvm unpause p'; }

prepare_attach() { prepare_running; }
do_attach() { watched sh -c 'fcvm stop -t 0 p >/dev/null & fcvm attach p; [ $? = 137 ] || exit 125; wait $!'; }

prepare_suspend() { prepare_running; }
do_suspend() { watched fcvm suspend p; }

prepare_resume() { prepare_suspended; }
do_resume() { watched fcvm start p; }

prepare_cp() { prepare_stopped; }
do_cp() { watched fcvm cp shared/f p:/copied; }
check_cp() { equal "$(fcvm cp p:/copied - | tar -xO)" contents; }

prepare_commit() { prepare_running; }
do_commit() { watched fcvm commit p committed; }
check_commit() { prints synced fcvm run committed cat /f; }

prepare_export() { prepare_running; }
do_export() { watched fcvm export p; }
check_export() { equal "$(tar -xOf out f)" synced; }

# A snapshot trims and seals a disk volume, and with this many layers it merges them too.
prepare_seal() {
	fcvm volume create --driver disk --size 64m data >/dev/null
	watched fcvm run -d --name p -v data:/data fcvm:busybox sleep 1d >/dev/null
	for number in $(seq 14); do
		in_vm p "echo $number >>/data/f; sync"
		fork p child && fcvm rm -f child >/dev/null
	done
	in_vm p 'echo 15 >>/data/f; sync'
}

do_seal() { watched sh -c 'fcvm snapshot create p --tag new && fcvm exec p sync && fcvm stop -t 0 p'; }

survives_seal() {
	fcvm rm -f p >/dev/null
	prints "$(seq 15)" fcvm run -v data:/data fcvm:busybox cat /data/f
	! fcvm snapshots -q | grep -qx new || prints "$(seq 15)" fcvm snapshot run --snapshot new --exec 'cat /data/f'
}

undo_seal() { undo_snapshot && fcvm volume rm -f data; }

# Parents that were frozen or cut off for the fork must reach each other again, unless they were struck.
prepare_network() {
	fcvm network create --ignore app >/dev/null
	for name in p q; do watched fcvm snapshot run --snapshot packed -d --name $name --network app >/dev/null; done
}

do_network() { watched fcvm fork --network-from app --network copy; }
check_network() { eventually meet_unless_one_has_ended copy-; }
survives_network() { eventually meet_unless_one_has_ended ''; }

meet_unless_one_has_ended() {
	! has_status "$1p" running || ! has_status "$1q" running || fcvm exec "$1p" ping -c 1 -W 10 q
}

undo_network() { remove_victims && fcvm network rm -f copy app; }

undo_commit() { remove_victims && { fcvm rmi committed || fcvm prune; } >/dev/null; }
undo_create() { remove_victims; }
for name in stop start pause attach suspend resume cp export; do eval "undo_$name() { remove_victims; }"; done
for name in stop start pause attach suspend resume cp commit export; do eval "survives_$name() { check_survivor; }"; done

check_bystanders() {
	prints contents fcvm exec bystander cat /v/f
	fcvm snapshot verify packed >/dev/null
}

set_scene_with_vms() {
	make_world
	set_scene
	mkdir shared && echo contents >shared/f
	boot bystander -v ./shared:/v:ro fcvm:busybox sleep 1d
	fcvm snapshot create bystander --tag packed --compress >/dev/null
}

test_runs_and_clones_at_a_few_steps() {
	set_scene_with_vms
	sabotage run 1 caller "$vmm" fcvm-net disk
	sabotage clone 1 fcvm-run fcvm-uffd fcvm-fusepipe
}

test_snapshots_and_forks_at_a_few_steps() { # slow
	set_scene_with_vms
	sabotage snapshot 1 caller "$vmm" fcvm-disk disk
	sabotage fork 1 fcvm-ctl fcvm-run fcvm-uffd
}

test_life_cycle_at_a_few_steps() { # slow
	set_scene_with_vms
	sabotage start 1 fcvm-run fcvm-disk
	sabotage suspend 1 "$vmm" disk
	sabotage resume 1 caller fcvm-disk
	sabotage commit 1 caller
}

test_run_at_every_stage() { # slow
	set_scene_with_vms
	sabotage run "$full_stages" $of_any_vm
}

test_first_run_at_every_stage() { # slow
	set_scene_with_vms
	sabotage first_run "$full_stages" 'fcvm$' $of_any_vm
}

test_clone_at_every_stage() { # slow
	set_scene_with_vms
	sabotage clone "$full_stages" fcvm-uffd $of_any_vm
}

test_snapshot_at_every_stage() { # slow
	set_scene_with_vms
	sabotage snapshot "$full_stages" fcvm-ctl fcvm-uffd $of_any_vm
}

test_fork_at_every_stage() { # slow
	set_scene_with_vms
	sabotage fork "$full_stages" fcvm-ctl fcvm-uffd $of_any_vm
}

test_fork_of_a_network_at_every_stage() { # slow
	set_scene_with_vms
	sabotage network "$full_stages" fcvm-ctl fcvm-run fcvm-net "$vmm" disk
}

test_seal_and_merge_at_every_stage() { # slow
	set_scene_with_vms
	sabotage seal "$full_stages" fcvm-disk fcvm-run disk
}

test_create_and_start_at_every_stage() { # slow
	set_scene_with_vms
	sabotage create "$full_stages" caller fcvm-run disk
	sabotage start "$full_stages" fcvm-ctl $of_kept_vm
}

test_stop_pause_and_attach_at_every_stage() { # slow
	set_scene_with_vms
	sabotage stop "$full_stages" fcvm-ctl $of_kept_vm
	sabotage pause "$full_stages" caller fcvm-run
	sabotage attach "$full_stages" fcvm-run "$vmm"
}

test_suspend_and_resume_at_every_stage() { # slow
	set_scene_with_vms
	sabotage suspend "$full_stages" fcvm-ctl $of_kept_vm
	sabotage resume "$full_stages" fcvm-ctl $of_kept_vm
}

test_cp_commit_and_export_at_every_stage() { # slow
	set_scene_with_vms
	sabotage cp "$full_stages" fcvm-cp $of_kept_vm
	sabotage commit "$full_stages" caller fcvm-image "$vmm" disk
	sabotage export "$full_stages" caller fcvm-image
}
