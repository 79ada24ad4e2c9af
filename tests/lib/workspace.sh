# A temporary directory with a store that is set up, from which each test gets a copy.

close_workspace() {
	fcvm ls -q | xargs -r fcvm rm -f >/dev/null
	rm -rf "$TEST_WORKSPACE"
}

open_workspace() {
	TEST_WORKSPACE=$(mktemp -d "${TMPDIR:-/tmp}/fcvm-test.XXXXXX")
	chmod 711 "$TEST_WORKSPACE"
	PATH=$TEST_PREFIX/bin:$PATH:/usr/sbin:/sbin
	FCVM_BASE_DIR=$TEST_WORKSPACE/store
	case $1 in
	firecracker) FCVM_VMM=firecracker ;;
	*) FCVM_VMM=qemu ;;
	esac
	export TEST_WORKSPACE PATH FCVM_BASE_DIR FCVM_VMM LC_ALL=C
	unset FCVM_LOG FCVM_NETWORK FCVM_BRIDGE_SUBNET
	# Only root can give each test a network of its own.
	[ "$(id -u)" = 0 ] || export FCVM_NETWORK=none
	trap close_workspace EXIT
	trap 'exit 130' HUP INT TERM

	cp -a "$TEST_FIXTURES/store" "$FCVM_BASE_DIR"
	# In an outer VM, KVM has to be tried again.
	if [ "$FCVM_VMM" = firecracker ] && [ "$(cat "$FCVM_BASE_DIR/kvm")" != works ]; then
		FCVM_BOOT_TIMEOUT=120 fcvm setup --quiet
	fi
}
