# Set-up's proof that a VMM works: a guest boots, is saved, and is restored, in a store of its own.

trial=$work/trial

# become_in_trial PROGRAM ARGUMENT...: it gets none of set-up's locks, nor the leash's other end.
become_in_trial() {
	program=$1
	shift
	exec env FCVM_BASE_DIR="$trial" "$bin/$program" "$@" </dev/null 2>"$work/problem" 6>&- 7<&- 9>&-
}

in_trial() (become_in_trial "$@")

make_trial_store() {
	rm -rf "$trial"
	in_trial fcvm-image import --name fcvm:busybox -- "$work/root.tar" >/dev/null || die "$(cat "$work/problem")"
	mkdir "$trial/profiles"
	ln -s "$new_guest" "$trial/profiles/${profile:-default}"
	ln -s "$store/bin" "$trial/bin"
	echo works >"$trial/kvm"
	mkfifo "$trial/leash"
}

# run_trial VMM ACCELERATOR: leaves in $stage what it came to.
run_trial() {
	# A KVM that does not work may leave the guest hanging.
	limit=${FCVM_BOOT_TIMEOUT:-$([ "$2" = tcg ] || echo 30)}
	stage=boot
	outcome=$(
		exec 5<"$trial/leash" 8>&1 >/dev/null
		become_in_trial fcvm-run --vmm "$1" --accelerator "$2" --kernel-profile "${profile:-default}" --no-snapshot --mem 256 \
			${limit:+--boot-timeout "$limit"} --name trial --detach --ready-fd 8 --leash-fd 5 --image fcvm:busybox sleep 1d &
	)
	[ "${outcome%% *}" = ready ] || return
	[ ! "$snapshot_problem" ] || return 0
	stage='be saved'
	in_trial fcvm-ctl snapshot-create --name trial trial >/dev/null || return
	stage='be restored'
	[ "$(in_trial fcvm-run --vmm "$1" ${limit:+--boot-timeout "$limit"} --snapshot trial echo restored)" = restored ]
}

# prove VMM ACCELERATOR: fails with $problem set, and with $stage if the trial is a new one.
prove() {
	case $proven in
	*" $1/$2"*) return ;;
	esac
	say "Trying $1 $([ "$2" = kvm ] && echo 'with KVM' || echo 'by emulation')"
	make_trial_store
	exec 6<>"$trial/leash"
	problem=
	if run_trial "$1" "$2"; then
		proven="$proven $1/$2"
	else
		problem="a guest could not $stage under $1: $(sed -n '1s/^fcvm[a-z-]*: //p' "$work/problem")"
	fi
	in_trial fcvm-ctl remove --force trial >/dev/null || :
	exec 6>&-
	[ ! "$problem" ]
}

proven=
snapshot_problem=$("$bin/fcvm-ctl" config snapshots 2>&1) || snapshot_problem=${snapshot_problem#fcvm-ctl: }
