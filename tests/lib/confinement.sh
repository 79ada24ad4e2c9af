# Helpers for tests that have a confined process try what it must not.

# tries PID CALL [ARGUMENT...]: prints "ok", the error's name, "killed" or "trapped".
tries() { "$fixtures/puppet" "$@"; }
may_read() { equal "$(tries "$1" openat -100 "$2" 0)" ok; }

# is_denied PID read|write PATH: it is refused, or is not there at all.
is_denied() {
	[ -e "$3" ] || fail "there is no $3 to be denied"
	outcome=$(tries "$1" openat -100 "$3" "$([ "$2" = read ] && echo 0 || echo 1)")
	case $outcome in
	EACCES | ENOENT | EROFS) ;;
	*) fail "$(cat "/proc/$1/comm") was not denied to $2 $3: $outcome" ;;
	esac
}

# The tests' build kills for a call that no list names, so that one comes last.
cannot_call() {
	outcome=$(tries "$@")
	case $outcome in
	ENOSYS | killed) ;;
	*) fail "expected a filter to refuse $2, but got: $outcome" ;;
	esac
}

status_of() { awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"; }

# is_confined PID [CAPABILITY,...]: it has no others.
is_confined() {
	equal "$(status_of "$1" NoNewPrivs) $(status_of "$1" Seccomp)" '1 2'
	kept=$(capsh --decode="$(status_of "$1" CapPrm)" | sed 's/.*=//; s/cap_//g')
	equal "$kept" "${2-}"
	cannot_call "$1" io_uring_setup 1 ''
}

need_layer() { fcvm-ctl config confinement | grep -qx "$1" || skip "this host gives no $1"; }

# Firecracker's own filter would answer first, and hide whether fcvm's jail holds.
turn_firecrackers_filter_off() {
	mkdir -p "$FCVM_BASE_DIR/profiles"
	cp -aL "$FCVM_BASE_DIR/${FCVM_KERNEL_PROFILE:+profiles/}${FCVM_KERNEL_PROFILE:-guest}" "$FCVM_BASE_DIR/profiles/unfiltered"
	edit_json "$FCVM_BASE_DIR/profiles/unfiltered/guest.json" '.vmms.arguments.firecracker = "--no-seccomp"'
	edit_json "$FCVM_BASE_DIR/snapshots/idle/snapshot.json" '.config += {vmm_from_profile: true, kernel_profile: "unfiltered"}'
	export FCVM_KERNEL_PROFILE=unfiltered
}

# Makes the file $secret, which is the user's own.
start_trying() {
	[ "$FCVM_VMM" != firecracker ] || [ "${keeps_filter-}" ] || turn_firecrackers_filter_off
	need_root "trace processes that are not its children"
	need_layer landlock
	secret=$PWD/secret
	echo secret >"$secret"
	chmod 666 "$secret"
}
