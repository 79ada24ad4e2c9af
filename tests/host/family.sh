# fcvm-uffd as the server of forks, with native processes for its VMs.

# play_family SERVER SEED STEPS [kills]: sets $made and $lost.
play_family() {
	rm -rf family && mkdir family
	exits 0 env -C family "$fixtures/fake-family" "$@"
	read -r made lost <out
	at_least "$made" $(($3 / 12))
}

has_no_family() { ! find /proc/[0-9]*/fd -lname "$PWD/family/memory" 2>/dev/null | grep -q .; }

families_agree_with_the_model() {
	all_lost=0
	for seed in 1 2 3; do
		play_family "$1" "$seed" "$2"
		equal "$lost" 0
		play_family "$1" "$seed" "$2" kills
		all_lost=$((all_lost + lost))
		eventually has_no_family
	done
	at_least "$all_lost" 1
}

test_forks_agree_with_full_copies() { families_agree_with_the_model "$(command -v fcvm-uffd)" 600; }

# waits_and_saves ORDER MOST-WAITS: for 4,096 pages, of which the server saves few others.
waits_and_saves() {
	exits 0 "$fixtures/first-writes" "$(command -v fcvm-uffd)" "$1"
	read -r _ _ waits saved_kib <out
	at_most "$waits" "$2"
	at_least "$saved_kib" $((15 * 1024))
	at_most "$saved_kib" $((18 * 1024))
}

test_parent_seldom_waits_to_write_to_runs_of_pages() {
	truncate -s 256M memory
	jq -n '{format: 3, layers: ["memory"], config: {hypervisor: "firecracker", vcpu: 1, memory_mib: 256}}' >snapshot.json
	waits_and_saves up 100
	waits_and_saves down 100
	waits_and_saves pieces 400
	waits_and_saves scattered 4200
}

test_forks_under_thread_sanitizer() { # slow
	# GCC 12's sanitizer cannot cope with the random addresses of newer kernels.
	lines '#!/bin/sh' "exec setarch -R '$fixtures/fcvm-uffd-tsan' \"\$@\"" >server
	chmod +x server
	export TSAN_OPTIONS="log_path=$PWD/race"
	families_agree_with_the_model "$PWD/server" 300
	equal "$(cat race.* 2>/dev/null)" ''
}
