# Docker, and what is built on it.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"
# shellcheck source=tests/lib/containers.sh
. "$tests/lib/containers.sh"

test_docker_processes() {
	start_docker
	run_checks "$process_checks" refusals
}

test_docker_files() {
	start_docker
	run_checks "$file_checks"
}

test_docker_networks() {
	start_docker
	run_checks "$network_checks"
}

test_runtime_is_chosen_for_each_container() {
	start_docker runc
	says "$(cat "$boot_id")" engine run --rm "$image" cat "$boot_id"
	capture engine run --rm --runtime fcvm "$image" cat "$boot_id"
	is_own_kernel "$output"
	is_clean
}

# Debian 12's is a Python program, whose libraries are unpacked beside it.
compose() { in_box env "PYTHONPATH=$engines/root/usr/lib/python3/dist-packages" docker-compose -f "$tests/engines/compose.yaml" "$@"; }

test_compose_brings_up_an_app_and_postgresql() {
	start_docker
	engine load -q -i "$fixtures/postgres.tar" >/dev/null
	compose up -d
	eventually gives 1 fetch http://127.0.0.1:8080/
	runs_vms 3
	compose down
	compose up -d
	eventually gives 2 fetch http://127.0.0.1:8080/
	compose down --volumes
	is_clean
}

test_testcontainers() {
	start_docker
	# Its reaper would have to be pulled from Docker Hub.
	capture in_box env TESTCONTAINERS_RYUK_DISABLED=true "$engines/testcontainers/bin/python" "$tests/engines/with_testcontainers.py" "$image"
	is_own_kernel "$output"
	is_clean
}
