# Runs, snapshots, clones and forks, with a process killed or the disk filled at any step.
# shellcheck disable=SC2086 # lists of words

vmm=$([ "$FCVM_VMM" = qemu ] && echo qemu || echo firecracker)
of_any_vm="caller fcvm-run $vmm fcvm-fusepipe fcvm-net slirp4netns disk"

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

test_snapshots_and_forks_at_a_few_steps() {
	set_scene_with_vms
	sabotage snapshot 1 caller "$vmm" disk
	sabotage fork 1 fcvm-ctl fcvm-run fcvm-uffd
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
