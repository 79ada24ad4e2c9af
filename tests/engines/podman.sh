# Podman, as root and as a user.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"
# shellcheck source=tests/lib/containers.sh
. "$tests/lib/containers.sh"

test_podman_processes() {
	start_podman
	run_checks "$process_checks" refusals systemd_mode
}

test_podman_files() {
	start_podman
	run_checks "$file_checks"
}

test_podman_networks() {
	start_podman
	add_own_address
	run_checks "$network_checks" pod pod_size pool
}

test_rootless_processes() {
	start_rootless_podman
	run_checks "$process_checks" refusals systemd_mode
}

test_rootless_files() {
	start_rootless_podman
	run_checks "$file_checks"
}

test_rootless_networks() {
	start_rootless_podman
	run_checks "$network_checks" pod pool
}

check_pod() {
	engine pod create --name group --infra-image 127.0.0.1:5000/pause:latest -p 127.0.0.1:8080:80 >/dev/null
	start red --pod group
	engine run -d --name blue --pod group "$image" probe idle >/dev/null
	runs_vms 1
	says red page_from blue 127.0.0.1
	says red fetch http://127.0.0.1:8080/
	says group inside blue hostname
	inside red 'probe write-segment shared'
	says shared inside blue 'probe read-segment'
	engine stop red >/dev/null
	says running state_of blue Status
	engine pod stop group >/dev/null
	runs_vms 0
	engine pod start group >/dev/null
	eventually gives red fetch http://127.0.0.1:8080/
}

check_systemd_mode() {
	says made engine run --rm --systemd always "$image" sh -c 'mkdir -p /sys/fs/cgroup/systemd/own && echo made'
}

check_pod_size() {
	has_vms || return 0
	for parent in '' /elsewhere; do
		pod=$(engine pod create ${parent:+--cgroup-parent $parent} --memory 1280m --cpus 2 --infra-image 127.0.0.1:5000/pause:latest)
		capture engine run --rm --pod "$pod" -m 900m "$image" sh -c 'echo $(nproc) $(awk "/MemTotal/ { print int(\$2 / 1024) }" /proc/meminfo)'
		equal "${output% *}" "$(($(nproc) > 1 ? 2 : 1))"
		at_least "${output#* }" 1024
		at_most "${output#* }" 1120
	done
}

check_pool() {
	has_vms || return 0
	mkfifo serving
	if [ "${owner-}" ]; then
		exits 125 with_store fcvm-oci pool 1
		contains "$(cat err)" 'podman unshare'
		engine unshare fcvm-oci pool 1 >serving &
	else
		with_store fcvm-oci pool 1 >serving &
	fi
	read -r pool <serving
	member=$(with_store fcvm ls -aq)
	start red -p 127.0.0.1:8080:80
	prints "$member" with_store fcvm ls -q
	in_box kill "$pool"
	wait $!
	says red fetch http://127.0.0.1:8080/
}
