# fcvm-oci under the two engines that start quickly. tests/engines has the rest.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"

test_podman_runs_a_container() {
	start_podman
	mkdir shared
	engine run -d --name a --network none -v "$PWD/shared:/shared" "$image" \
		sh -c 'trap "echo bye; exit 7" TERM; echo kept >/file; echo shared >/shared/file; echo ready; sleep 1d & wait' >/dev/null
	eventually gives ready engine logs a
	runs_vms 1
	capture engine exec a cat "$boot_id"
	is_own_kernel "$output"
	engine stop -t 100 a >/dev/null
	says 7 engine wait a
	says "$(lines ready bye)" engine logs a
	engine cp a:/file copied
	equal "$(cat copied shared/file)" "$(lines kept shared)"
	engine rm a >/dev/null
	is_clean
}

test_containerd_runs_a_container() { # short
	start_containerd
	in_box ctr image pull --plain-http "$image" >/dev/null
	in_box ctr run -d --runtime "io.containerd.${TEST_RUNTIME:-fcvm}.v2" "$image" a probe idle
	runs_vms 1
	capture in_box ctr task exec --exec-id first a cat "$boot_id"
	is_own_kernel "$output"
	exits 3 in_box ctr task exec --exec-id second a sh -c 'echo out; echo err >&2; exit 3'
	equal "$(cat out err)" "$(lines out err)"
	# These are the guest's figures, which the stand-in's are far below.
	in_box ctr task exec --exec-id third a sh -c 'head -c 20000000 /dev/zero >/dev/shm/ballast'
	at_least "$(in_box ctr task metrics --format json a | jq '.memory.usage | .usage? // .')" 20000000
	exits 0 in_box ctr task delete --force a
	contains "$(cat err)" 'exit code 137'
	in_box ctr container delete a
	is_clean
}
