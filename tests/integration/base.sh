# The full base, as tests/lib/base.toml describes it.

get_base() {
	mkdir "$FCVM_BASE_DIR/base"
	cp --sparse=always -p "$fixtures/base.ext4" "$FCVM_BASE_DIR/base/"
	export FCVM_BOOT_TIMEOUT=10m
}

in_system() { fcvm exec --vm "$1" sh -c "$2"; }

test_base_must_be_set_up() {
	refused 'run `fcvm setup --base full`' fcvm run --base full fcvm:busybox true
	refused '"big" is not small or full' fcvm run --base big fcvm:busybox true
}

test_podman_runs_the_container_in_a_whole_system() { # slow
	get_base
	boot a --base full -h box -u 1000 -e GREETING=hi fcvm:busybox sh -c 'trap "exit 9" TERM; echo started; sleep 1d & wait'
	equal "$(field a .config.base)" full
	prints 'box 1000 hi podman' in_vm a 'echo $(cat /etc/hostname) $(id -u) $GREETING $(test -e /run/.containerenv && echo podman)'
	prints "$(lines systemd running "it's 42" masked box)" in_system a \
		'ps -o comm= 1; systemctl is-system-running --wait; cat /run/greeting; systemctl is-enabled fstrim.timer; cat /etc/hostname'
	prints 'workload crun' in_system a 'podman inspect --format "{{.Name}} {{.OCIRuntime}}" $(podman ps -q)'
	contains "$(fcvm exec -t a tty)" /dev/pts/
	echo copied >file && fcvm cp file a:/tmp/
	prints copied fcvm exec a cat /tmp/file
	fcvm stop -t 300 a
	prints 9 fcvm wait a
	prints started fcvm logs a
	fcvm start a
	prints copied fcvm exec a cat /tmp/file
	fcvm stop -t 0 a
	equal "$(fcvm cp a:/tmp/file - | tar -xO) $(fcvm export a | tar -xO tmp/file)" 'copied copied'

	echo input | exits 3 fcvm run -i --base full fcvm:busybox sh -c 'cat; echo errors >&2; ! mount -t tmpfs none /tmp 2>/dev/null && exit 3'
	equal "$(cat out err)" "$(lines input errors)"
	exits 127 fcvm run --base full fcvm:busybox absent
	contains "$(fcvm run -t --privileged --init --base full fcvm:busybox sh -c 'mount -t tmpfs none /tmp && tty')" /dev/pts/
}

test_snapshots_forks_volumes_and_ports_on_it() { # slow
	get_base
	make_world
	mkdir shared other packed
	echo first >shared/page && echo second >other/page && echo packed >packed/file
	boot a --base full -v "$PWD/shared:/www" --disk-dir "$PWD/packed:/packed" -p 8080:80 fcvm:busybox httpd -f -h /www
	prints first get --retry 60 --retry-all-errors --no-show-error localhost:8080/page
	in_system a 'echo kept >/root/note'
	snapshot a s
	prints "$(lines packed child)" fcvm fork a -h child --map "$PWD/other:/www" --exec 'cat /packed/file /etc/hostname'
	rm -r "$FCVM_BASE_DIR/base"
	fcvm snapshot run --snapshot s -d --name b -h b --map "$PWD/other:/www" -p 8081:80
	prints second get localhost:8081/page
	prints "$(lines kept b workload)" in_system b 'cat /root/note; hostname; podman ps --format {{.Names}}'
}
