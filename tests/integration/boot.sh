# `fcvm boot`: kernels with no agent.

vmlinux=$TEST_FIXTURES/store/guest/vmlinux

# make_initrd SCRIPT: the guest's own drivers and busybox, with the script as init.
make_initrd() {
	mkdir -p root
	lines '#!/bin/sh' 'mkdir /proc; mount -t proc none /proc; mount -t devtmpfs none /dev' \
		'for module in /modules/common/*; do insmod $module; done 2>/dev/null' "$1" 'reboot -f' >root/init
	chmod 755 root/init
	{ cat "$TEST_FIXTURES/store/guest/initramfs" && (cd root && echo init | busybox cpio -o -H newc 2>/dev/null); } >initrd
}

# linux OPTION...
linux() { fcvm boot --kernel "$vmlinux" --initrd initrd --append quiet "$@"; }

test_linux_by_pvh_with_disks_and_its_console() { # short
	make_initrd 'head -c 5 /dev/vdb >/dev/vda; sync; echo x >/dev/vdb || echo is read-only; cat /proc/cmdline'
	truncate -s 1M first 'sec:ond' && printf hello 1<>'sec:ond'
	exits 0 linux --disk first --disk 'sec:ond:ro' --append 'quiet word="a b\"'
	contains "$(cat out)" 'is read-only'
	contains "$(cat out)" 'word="a b\"'
	# On a slow machine, a quiet kernel earns a warning.
	equal "$(head -c 5 first) $(head -c 5 'sec:ond') $(sed '/has written nothing/d' err)" 'hello hello '
}

test_it_starts_again_with_its_disks() { # slow
	make_initrd 'head -c 1 /dev/vda; echo; printf 2 >/dev/vda; sync'
	truncate -s 1M disk && printf 1 1<>disk
	exits 0 linux --name a --disk disk
	exits 0 env -C / fcvm start -a a
	contains "$(grep -a '^2' out)" 2
	refused 'has no agent and no container' fcvm export a
}

# QEMU loads it at the very top of memory, where some firmware keeps the tables that name the disks.
test_initrd_that_fills_its_last_page() {
	make_initrd 'head -c 5 /dev/vda; echo'
	truncate -s %4096 initrd && truncate -s -4 initrd
	truncate -s 1M disk && printf hello 1<>disk
	exits 0 linux --disk disk
	contains "$(cat out)" hello
}

test_input_reaches_the_console() {
	make_initrd 'echo asking; read -r line; echo "got $line."'
	mkfifo keys
	linux -i <keys >out &
	exec 3>keys
	eventually grep -q asking out
	echo 'two words' >&3
	wait $!
	contains "$(cat out)" 'got two words.'
}

test_protocol_is_told_from_the_file() {
	need_x86 'its kernels'
	make_initrd 'echo up; sleep 1d'
	unpack_bzimage
	gzip -1 <"$vmlinux" >packed
	python3 -c 'import struct, sys
note = struct.pack("<3I", 4, 8, 18) + b"Xen\0"
open("no-note", "wb").write(open(sys.argv[1], "rb").read().replace(note, note.replace(b"\x12", b"\x63")))' "$vmlinux"
	if [ "$FCVM_VMM" = qemu ]; then
		refused 'no PVH note, which QEMU needs' fcvm boot --kernel no-note
		set -- packed:pvh bzImage:bzimage
	else
		set -- packed:pvh bzImage:pvh no-note:linux
	fi
	for case; do
		linux -d --name a --kernel "${case%:*}"
		eventually has_logged a '^up'
		equal "$(field a .config.boot_protocol)" "${case#*:}"
		fcvm rm -f a
	done
}

test_kernel_that_is_not_linux_gets_only_its_users_arguments() {
	need_x86 'its kernels'
	fcvm boot -d --name a --kernel "$fixtures/tiny-kernel" --append 'vfs.root.mountfrom=ufs:/dev/vtbd0'
	eventually has_logged a vtbd0
	equal "$(fcvm logs a | cut -d ' ' -f 1)" vfs.root.mountfrom=ufs:/dev/vtbd0
	omits console= fcvm logs a
	contains "$(fcvm ls)" tiny-kernel
	refused 'has no agent' fcvm exec a true
	fcvm stop -t 0 a
	prints 137 fcvm wait a
}

test_failures_are_explained() {
	need_x86 'its kernels'
	refused 'is not Linux and has no PVH note' fcvm boot --kernel "$fixtures/tiny-kernel-without-note"
	refused 'it is not a kernel' fcvm boot --kernel "$tests/run"
	refused 'absent: No such file' fcvm boot --kernel "$vmlinux" --initrd absent
	refused 'too long' fcvm boot --kernel "$vmlinux" --append "$(printf %02000d 0)"
	refused 'triple-faulted' fcvm boot --kernel "$fixtures/tiny-kernel" --append fault
	exits 125 fcvm boot --kernel "$vmlinux" --append quiet
	contains "$(cat err)" 'Kernel panic - not syncing: VFS: Unable to mount root'
}

test_silent_console_is_explained() { # slow
	need_x86 'its kernels'
	fcvm boot -d --name a --kernel "$fixtures/tiny-kernel" --append silent
	eventually has_logged a 'the kernel has written nothing'
	has_status a running
}

test_snapshots_clones_and_forks_have_their_own_disks() {
	make_world
	make_initrd 'ifconfig eth0 10.0.2.100 netmask 255.255.255.0 && route add default gw 10.0.2.2
		mkdir -p /www/cgi-bin && cd /www && cat /proc/sys/kernel/random/uuid >id && head -c 5 /dev/vdb >fixed
		printf "#!/bin/sh\necho; dd if=/dev/vda bs=512 count=1 iflag=direct | tr -d \\\\\\\\0; printf %%-512s \$QUERY_STRING | dd of=/dev/vda conv=fsync" >cgi-bin/swap
		chmod +x cgi-bin/swap && httpd && echo serving && sleep 1d'
	truncate -s 1M disk fixed && printf fixed 1<>fixed
	linux -d --name a --disk disk --disk fixed:ro -p 8080:80
	eventually has_logged a serving
	refused 'is in use' linux --disk disk
	get localhost:8080/cgi-bin/swap?first
	snapshot a s
	fcvm fork a --name child -p 8082:80
	get localhost:8080/cgi-bin/swap?second
	fcvm snapshot export s | fcvm snapshot import --tag imported
	fcvm snapshot run --snapshot imported -d --name b -p 8081:80
	for port in 8081 8082; do
		equal "$(get localhost:$port/id)" "$(get localhost:8080/id)"
		equal "$(get localhost:$port/cgi-bin/swap?$port | tr -d ' ')" first
	done
	equal "$(head -c 6 disk)" second
	snapshot b again
	fcvm rm -f a b
	fcvm snapshot run --snapshot again -d --name c -p 8081:80
	equal "$(get localhost:8081/cgi-bin/swap?last | tr -d ' ')" 8081
	fcvm restart -t 0 child
	eventually has_logged child serving
	equal "$(get localhost:8082/cgi-bin/swap?again | tr -d ' ')" 8082
	refused 'has no agent' fcvm snapshot run --snapshot s --exec true
}
