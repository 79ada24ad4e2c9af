# A real systemd, as the first process of namespaces of its own.

need_systemd() { [ "${TEST_OWNS_MACHINE-}" ] || skip 'it needs a machine of its own, to run systemd'; }

# unit NAME LINE...: the first lines are those of its section [Unit].
unit() {
	mkdir -p units
	unit_file=units/$1
	shift
	lines '[Unit]' DefaultDependencies=no "$@" >"$unit_file"
}

# run_systemd UNIT: one that makes it exit.
run_systemd() {
	mkdir "/sys/fs/cgroup/systemd-$$"
	exits 0 env SYSTEMD_UNIT_PATH="$PWD/units:/lib/systemd/system" container=other \
		unshare --pid --fork --mount-proc sh -c 'echo $$ >"$1/cgroup.procs" && shift && exec "$@"' sh "/sys/fs/cgroup/systemd-$$" \
		unshare --cgroup sh -ec 'umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
			mount -t tmpfs none /run; exec /lib/systemd/systemd --unit "$1"' sh "$1"
	find "/sys/fs/cgroup/systemd-$$" -depth -type d -exec rmdir {} +
}
