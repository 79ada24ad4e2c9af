# Set-up and pull, with a process killed or the disk filled at any step.

do_pull() { watched fcvm pull "$registry/plain"; }
check_pull() { contains "$(fcvm images)" plain; }
undo_pull() { ! fcvm images | grep -q plain || fcvm rmi "$registry/plain"; fcvm prune; }

prepare_setup() { ln -sfn "$(readlink mounted/earlier)" "$FCVM_BASE_DIR/guest"; }
do_setup() { watched fcvm setup --quiet --kernel-package "$fixtures/kernel.deb" --module veth; }
check_setup() { test -e "$FCVM_BASE_DIR/guest/chosen"; }

# The guest is the old one or the new, and whole. The old one then comes back.
undo_setup() {
	has_left_the_scene || return
	rm -f mounted/filler
	for file in vmlinux initramfs guest.json; do test -s "$FCVM_BASE_DIR/guest/$file" || return; done
	rm -r "$FCVM_BASE_DIR/guests" && cp -al mounted/guests "$FCVM_BASE_DIR/"
}

check_bystanders() {
	fcvm snapshot verify idle >/dev/null
	equal "$(fcvm images --json | jq -c 'map(.id)')" "$images"
}

set_scene_on_host() {
	set_scene
	fcvm prune --cache >/dev/null
	images=$(fcvm images --json | jq -c 'map(.id)')
	cp -al "$FCVM_BASE_DIR/guests" mounted/
	cp -P "$FCVM_BASE_DIR/guest" mounted/earlier
	start_server faulty_registry.py
	registry=127.0.0.1:$port
}

test_pull_at_a_few_steps() {
	set_scene_on_host
	sabotage pull 3 fcvm-image disk
}

test_setup_at_a_few_steps() { # slow
	set_scene_on_host
	sabotage setup 1 'fcvm$' disk
}

test_pull_at_every_stage() { # slow
	set_scene_on_host
	sabotage pull $((full_stages * 4)) caller fcvm-image disk
}

test_setup_at_every_stage() { # slow
	set_scene_on_host
	sabotage setup "$full_stages" 'fcvm$' caller fcvm-image disk
}
