# A container's files as an image or an archive.

restarts_vms=yes

changes='rm /1 /first; rm -r /d /was-file; mkdir /d; echo new >/d/fresh; echo more >>/2; mv /names /renamed; mv /usr/lib /own/moved
	touch /renamed/added; echo linked >/one; ln /one /two; ln -s nowhere /dangling; mkfifo /fifo; chown 3000001:70001 /one /3
	chmod 4711 /one; chmod 1700 /d; mv /c/cat /c/copied; touch -d "2100-01-02 03:04:05" /one; touch "/d/$(printf "\377 \n")"'
show='cd /; find 2 3 c d dangling far fifo holes long-link one own pipe renamed s second two was-dir | sort |
		while read -r path; do stat -c "%N %F %a %u:%g %Y" "$path"; done 2>&1 | grep -v directory
	stat -c "%n %a %u" d own; stat -c %h one; ls 1 first names usr/lib was-file 2>&1; cat 2 two own/moved/* | md5sum; md5sum holes; ls many | wc -l'

make_changed_vm() {
	load layered
	boot a -e A=1 -w /own -l tier=db --entrypoint sleep layered 1d
	in_vm a "set -e; $changes"
	in_vm a "$show" >expected
}

test_image_has_the_files_and_settings_of_the_container() { # sample
	make_changed_vm
	id=$(fcvm commit -a me -m note -c 'ENV B="two words" C=3' -c 'EXPOSE 80 53/udp' -c 'LABEL x=y' a running)
	prints "$(cat expected)" fcvm run --entrypoint sh running -c "$show"
	contains "$(fcvm run -u 1000 --entrypoint sh running -c 'exec -a cat /c/copied /proc/self/status' | grep CapEff)" 2000

	fcvm save running -o saved.tar
	equal "$(tar -xOf saved.tar "blobs/sha256/${id#sha256:}" | jq -c '[.author, .history[].comment,
		(.config | .Entrypoint, .Cmd, .Env, .WorkingDir, .Labels, .ExposedPorts)]')" \
		'["me","note",["sleep"],["1d"],["PATH=/bin","A=1","B=two words","C=3"],"/own",{"tier":"db","x":"y"},{"80/tcp":{},"53/udp":{}}]'
	fcvm rmi running >/dev/null
	prints 'Loaded image: running:latest' fcvm load -i saved.tar
	prints "$(echo "$id" | cut -c 8-19)" sh -c 'fcvm images | awk "\$1 == \"running\" { print \$3 }"'
}

test_image_has_its_stop_signal_and_health_check() {
	fcvm create --name a --stop-signal QUIT --health-cmd 'test -e /up' --health-interval 20m fcvm:busybox true >/dev/null
	fcvm commit a checked >/dev/null
	fcvm create --name b checked >/dev/null
	equal "$(field b '[.config | .stop_signal, .health_command[]] | join(" ")')" '3 /bin/sh -c test -e /up'
	fcvm create --name c --no-healthcheck checked >/dev/null
	id=$(fcvm commit c)
	contains "$(fcvm save "$id" | tar -xO "blobs/sha256/${id#sha256:}")" '"Healthcheck":{"Test":["NONE"],"Interval":1200000000000}'
}

test_podman_runs_it_alike() { # slow
	need_root 'run Podman'
	if ! command -v podman >/dev/null || [ ! -f "$fixtures/podman/layered.done" ]; then skip 'Podman cannot run containers here'; fi
	make_changed_vm
	fcvm kill a >/dev/null
	fcvm commit -c 'ENTRYPOINT ["sh", "-c"]' a localhost/stopped >/dev/null
	fcvm save localhost/stopped fcvm:busybox >two.tar
	fcvm save localhost/stopped >one.tar
	podman load -q -i two.tar >/dev/null
	exits 0 podman run --rm --network none localhost/stopped "$show"
	diff -a expected out
	contains "$(podman run --rm --network none -u 1000 localhost/stopped 'exec -a cat /c/copied /proc/self/status' | grep CapEff)" 2000
	podman rmi -af >/dev/null
	exits 0 skopeo copy oci-archive:one.tar oci:layout:stopped
	exits 0 umoci stat --image layout:stopped
}

test_push_costs_only_the_changes() {
	start_registry
	push configured app:1
	fcvm run --name a -u 0 "$registry/app:1" run 'echo one >/new; rm /opt/t/hi /bin/vi'
	fcvm commit a first >/dev/null
	fcvm run --name b first run 'echo two >>/new'
	fcvm commit -c 'CMD ["run", "cat /new; ls /opt/t"]' b second >/dev/null
	fcvm rmi first >/dev/null
	exits 0 fcvm push second "$registry/own:1"
	manifest_of own:1 >manifest
	equal "$(jq -c '.layers[:-1]' manifest)" "$(manifest_of app:1 | jq -c .layers)"
	at_most "$(jq '.layers[-1].size' manifest)" 2000
	prints "$(lines one two)" fcvm run "$registry/own:1"
	equal "$(image_files_of "$registry/own:1")" "$(image_files_of second)"
}

test_podman_runs_what_was_pushed() { # slow
	need_root 'run Podman'
	if ! command -v podman >/dev/null || [ ! -f "$fixtures/podman/layered.done" ]; then skip 'Podman cannot run containers here'; fi
	make_changed_vm
	start_registry
	fcvm commit -c 'ENTRYPOINT ["sh", "-c"]' a changed >/dev/null
	fcvm push changed "$registry/flat:1" >/dev/null
	fcvm commit -c 'ENTRYPOINT ["sh", "-c"]' -m again a changed >/dev/null
	fcvm push layered "$registry/base:1" >/dev/null
	fcvm push changed "$registry/stacked:1" >/dev/null
	equal "$(manifest_of stacked:1 | jq '.layers | length')" 2
	for name in flat stacked; do
		podman pull -q --tls-verify=false "$registry/$name:1" >/dev/null
		exits 0 podman run --rm --network none "$registry/$name:1" "$show"
		diff -a expected out
		podman rmi -f "$registry/$name:1" >/dev/null
	done
}

test_export_is_the_same_running_stopped_and_crashed() { # slow
	start_idle a
	in_vm a 'echo first >/f; rm /etc/group'
	fcvm export a >running.tar
	in_vm a 'echo still writable >/dev/shm/f; touch /f'
	fcvm export a -o running.tar
	equal "$(tar -xOf running.tar f)" first
	omits etc/group tar -tf running.tar
	kill -9 "$(field a .pid)"
	eventually has_status a exited
	fcvm export a | cmp - running.tar
	fcvm export a | cmp - running.tar
	fcvm import running.tar imported >/dev/null
	prints first fcvm run imported /bin/cat /f

	fcvm create --name b fcvm:busybox >/dev/null
	contains "$(fcvm export b | tar -t)" etc/group
}

test_attributes_and_access_lists_are_kept_and_volumes_left_out() {
	load workbench
	acl='bytes.fromhex("02000000" "01000600ffffffff" "0200040039300000" "04000400ffffffff" "10000400ffffffff" "20000000ffffffff")'
	fcvm run --name a -v /anonymous -v named:/named workbench python3 -c "import os, socket
for path in '/f', '/anonymous/f', '/named/f': open(path, 'w').close()
socket.socket(socket.AF_UNIX).bind('/socket')
os.setxattr('/f', 'user.note', b'a\0b'); os.setxattr('/f', 'system.posix_acl_access', $acl)"
	fcvm commit a image >/dev/null
	prints "b'a\\x00b' True [] []" fcvm run image python3 -c "import os
print(os.getxattr('/f', 'user.note'), os.getxattr('/f', 'system.posix_acl_access') == $acl, os.listdir('/anonymous'), os.listdir('/named'))"
}

test_refusals_leave_nothing() {
	start_idle a
	fcvm exec a touch /.wh.etc
	refused 'an image cannot hold /.wh.etc' fcvm commit a image
	contains "$(fcvm export a | tar -t)" .wh.etc
	refused '"RUN true" is not CMD, ENTRYPOINT' fcvm commit -c 'RUN true' a
	refused 'in single quotes' fcvm commit -c 'ENV A=$B' a
	refused 'is not an image name' fcvm commit a UPPER
	refused 'no VM nothing' fcvm export nothing -o archive
	refused 'no image nothing' fcvm save fcvm:busybox nothing -o archive
	refused 'No space left' fcvm export a -o /dev/full
	fcvm exec a truncate -s 1024G /holes
	refused 'with /holes, its files are over 256 GiB larger than its disk' fcvm export a -o archive
	equal "$(echo archive*)" 'archive*'
}

test_disk_that_its_guest_has_forged_is_refused() {
	fcvm run --name a fcvm:busybox mkdir -p /a/b
	disk=$FCVM_BASE_DIR/vms/a/layers/scratch.ext4
	fcvm-disk flatten "${disk%/*}" scratch.ext4 >plain
	rm "$disk"* && mv plain "$disk"
	debugfs -w -R 'link /upper/a /upper/a/b/loop' "$disk" 2>/dev/null
	refused 'read /a/b/loop: Structure needs cleaning' fcvm commit a
	dd if=/dev/urandom of="$disk" bs=1k seek=1 count=1 conv=notrunc 2>/dev/null
	exits 125 fcvm export a
	exits 125 fcvm start a
	contains "$(cat err)" 'mount /dev/vdb'
}
