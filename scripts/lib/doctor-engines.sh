# The doctor's checks of fcvm-oci, and of the engines that have been told of it.

# check_registration ENGINE FILE...: true if the files have a path of fcvm-oci, and that is a program.
check_registration() {
	engine=$1
	shift
	paths=$(sed -En '/^[[:space:]]*#/d; s/.*"([^"]*\/fcvm-oci)".*/\1/p' "$@" 2>/dev/null) || :
	[ "$paths" ] || return 1
	missing=$(printf '%s\n' "$paths" | while IFS= read -r path; do [ -x "$path" ] || printf '%s ' "$path"; done)
	if [ "$missing" ]; then
		report "$engine" warning "its settings name what is missing: ${missing% }" 'register it again, as docs/engines.md shows'
		return 1
	fi
}

check_containerd() {
	if grep -qs '^[^#]*"io.containerd.fcvm.v2"' /etc/containerd/config.toml; then
		if ! command -v containerd-shim-runc-v2 >/dev/null; then
			report containerd warning "fcvm's shim needs containerd-shim-runc-v2 on PATH" "$(install_command containerd)"
		else
			report containerd ok 'it has the runtime and its shim'
		fi
	elif check_registration containerd /etc/containerd/config.toml; then
		report containerd warning 'without the shim, containers seem to use no CPU or memory' 'register it as docs/engines.md shows'
	fi
}

check_engines() {
	if problem=$("$bin/fcvm-oci" check 2>&1); then
		report oci ok "fcvm-oci starts containers from $problem"
	else
		problem=${problem#fcvm-oci: }
		report oci warning "fcvm-oci can start no container: ${problem%%; *}" "$(remedy_in "$problem")"
	fi
	check_containerd
	! check_registration docker /etc/docker/daemon.json || report docker ok 'it has the runtime'
	users_own=${XDG_CONFIG_HOME:-${HOME-}/.config}/containers
	! check_registration podman /etc/containers/containers.conf /etc/containers/containers.conf.d/*.conf \
		"$users_own/containers.conf" "$users_own"/containers.conf.d/*.conf || report podman ok 'it has the runtime'
}
