# The commands of docs/engines.md, run as they stand.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"

# follow HEADING [COMMAND-PREFIX...]
follow() {
	block engines.md "$1"
	shift
	in_box "$@" sh -es <script
}

# doctor_says NAME: the state of that check.
doctor_says() { with_store fcvm doctor --json | jq -r --arg name "$1" '.[] | select(.name == $name) | .state'; }

runs_in_a_vm() { capture engine run --rm "$@" "$image" cat "$boot_id" && is_own_kernel "$output"; }

test_registering_with_podman() {
	has_vms || skip 'it is about fcvm'
	start_rootless_podman
	client="$owner podman"
	equal "$(doctor_says podman)" ''
	# shellcheck disable=SC2086 # a command with its options
	follow Podman $owner
	runs_in_a_vm
	equal "$(doctor_says oci) $(doctor_says podman)" 'ok ok'
	in_box rm "$box/home/.config/containers/containers.conf.d/fcvm.conf"
	client="$owner podman --runtime fcvm-oci"
	runs_in_a_vm
}

test_registering_with_docker() {
	has_vms || skip 'it is about fcvm'
	start_docker runc
	in_box rm /etc/docker/daemon.json
	follow Docker
	says "$(runtime_program)" in_box jq -r .runtimes.fcvm.path /etc/docker/daemon.json

	echo '{"labels": ["kept=yes"], "runtimes": {"other": {"path": "/bin/true"}, "fcvm": {"path": "/gone/fcvm-oci"}}}' | put /etc/docker/daemon.json
	equal "$(doctor_says docker)" warning
	follow Docker
	in_box kill -HUP "$(in_box cat /run/dockerd.daemon)"
	eventually gives '[kept=yes] /bin/true' engine info --format '{{.Labels}} {{.Runtimes.other.Path}}'
	runs_in_a_vm --runtime fcvm
	equal "$(doctor_says docker)" ok
}
