# The doctor's checks of fcvm-oci, and of the engines that have been told of it.

# check_registration ENGINE FILE...: each path of fcvm's that the files have must be a program.
check_registration() {
	engine=$1
	shift
	paths=$(sed -En '/^[[:space:]]*#/d; s/.*"([^"]*\/(fcvm-oci|containerd-shim-fcvm-v2))".*/\1/p' "$@" 2>/dev/null) || :
	[ "$paths" ] || return 1
	missing=$(printf '%s\n' "$paths" | while IFS= read -r path; do [ -x "$path" ] || printf '%s ' "$path"; done)
	if [ "$missing" ]; then
		report "$engine" warning "its settings name what is missing: ${missing% }" 'register it again, as docs/engines.md shows'
		return 1
	fi
}

# Earlier releases ignore runtime_path, without a word.
containerd_takes_a_shim() {
	case $(containerd --version 2>/dev/null | cut -d ' ' -f 3 | sed 's/^v//; s/[^0-9.].*//') in
	1.[0-5].* | 1.6.? | 1.6.1? | 1.6.20 | 1.7.0) return 1 ;;
	esac
}

check_containerd() {
	check_registration containerd /etc/containerd/config.toml || return 0
	if ! grep -q containerd-shim-fcvm-v2 /etc/containerd/config.toml; then
		report containerd warning 'without the shim, containers seem to use no CPU or memory' 'set runtime_path, as docs/engines.md shows'
	elif ! containerd_takes_a_shim; then
		report containerd warning 'this release ignores the shim, so containers seem to use no CPU or memory' 'upgrade it to 1.6.21 or 1.7.1'
	else
		report containerd ok 'it has the runtime and its shim'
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
