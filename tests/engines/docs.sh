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

test_registering_with_podman() {
	has_vms || skip 'it is about fcvm'
	start_rootless_podman
	client="$owner podman"
	equal "$(doctor_says podman)" ''
	# shellcheck disable=SC2086 # a command with its options
	follow Podman $owner
	engine --runtime fcvm-oci run -d --name a "$image" probe idle >/dev/null
	capture engine exec a cat "$boot_id"
	is_own_kernel "$output"
	equal "$(doctor_says oci) $(doctor_says podman)" 'ok ok'
	engine rm -f -t 0 a >/dev/null
	is_clean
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
	capture engine run --rm --runtime fcvm "$image" cat "$boot_id"
	is_own_kernel "$output"
	equal "$(doctor_says docker)" ok
}
