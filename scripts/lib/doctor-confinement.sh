# The part of `fcvm doctor` that shows which layers of confinement are in force.

# With the whole path, since sudo has a PATH of its own.
apparmor_remedy() {
	[ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ] || return 0
	printf "%s'%s' apparmor\n" "$sudo" "$(readlink -f -- "$bin/fcvm" | sed "s/'/'\\\\''/g")"
}

# check_layer NAME DETAIL DETAIL-IF-MISSING [FIX]
check_layer() {
	case $layers in
	*"$1"*) report "$1" ok "$2" ;;
	*) report "$1" warning "$3" "${4-}" ;;
	esac
}

check_layers() {
	check_layer seccomp 'each program keeps only the system calls that it needs' ''
	check_layer landlock 'each program keeps only the files that it needs' \
		"programs see all of this user's files; Landlock of Linux 5.19 or later would narrow that"
}

check_jail() {
	program=$(find_vmm "$vmm") || program=
	if [ "$program" ] && [ "$(head -c 2 "$program" | tr -d '\000')" = '#!' ]; then
		report namespace warning "a VMM can reach all of this user's files and sockets"
		report user warning 'VMMs run as this user, with all that it may do'
		report sandbox warning "$program is a script, so it runs in no jail" 'name the VMM itself'
		return
	fi
	check_layer namespace "a VMM's root has only its own VM's files" \
		"a VMM can reach this user's sockets, since no mount namespace can be made here" "$(apparmor_remedy)"
	if [ "$sudo" ]; then
		report user ok 'VMMs run as this user, with no capabilities'
	else
		check_layer user 'each VMM is an unprivileged user of its own' \
			'VMMs stay root, since this root cannot change to other users'
	fi
	[ ! "$program" ] || check_own_filter
}

check_own_filter() {
	if [ "$vmm" = qemu ]; then
		report sandbox ok 'QEMU runs under its own filter too'
	elif is_static "$program"; then
		report sandbox ok 'Firecracker is a static build, whose releases have their own filter'
	else
		report sandbox warning 'this Firecracker has no filter of its own; only its musl releases do'
	fi
}

# VMs that are started from the new shell then have cgroups.
delegation_remedy() {
	[ -d /run/systemd/system ] && [ -f /sys/fs/cgroup/cgroup.controllers ] && [ ! "${FCVM_CGROUP-}" ] || return 0
	echo "systemd-run ${sudo:+--user }--scope -p Delegate=yes ${sudo:+-E FCVM_CGROUP=unit }\"\$SHELL\""
}

check_cgroup() {
	if ! parent=$("$bin/fcvm-ctl" config cgroup 2>&1); then
		report cgroup error "${parent#fcvm-ctl: }" 'unset FCVM_CGROUP'
	elif [ "$parent" = none ]; then
		report cgroup warning "no cgroup is delegated here to bound a VMM's memory, CPU and tasks; FCVM_CGROUP can name one" \
			"$(delegation_remedy)"
	elif missing=$("$bin/fcvm-ctl" config missing-controllers | paste -s -d ' ') && [ "$missing" ]; then
		report cgroup warning "each VMM gets a group in $parent, but no limit from these controllers, which it lacks: $missing"
	else
		report cgroup ok "each VMM gets a group in $parent"
	fi
}

check_confinement() {
	if ! layers=$("$bin/fcvm-ctl" config confinement 2>&1); then
		report seccomp error "${layers#fcvm-ctl: }" 'export FCVM_UNCONFINED=1'
	elif [ ! "$layers" ]; then
		report seccomp warning 'no program is confined' 'unset FCVM_UNCONFINED'
	else
		check_layers
		check_jail
	fi
	check_cgroup
}
