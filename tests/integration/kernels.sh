# Runs on kernel profiles and on kernels of the user's, and --boot-profile.

need_default_kernel() { [ ! "${FCVM_KERNEL_PROFILE-}" ] || skip "it needs the distribution's kernel"; }

test_profile_holds_cold_cached_and_in_clones() { # slow
	make_profile mine 'boot_args = "greeting=\"a b\" loop.max-part=7"' 'modules = ["loop"]'
	probe='grep -o "greeting=.a b." /proc/cmdline; cat /sys/module/loop/parameters/max_part'
	expected=$(lines 'greeting="a b"' 7)
	prints "$expected" fcvm run --kernel-profile mine fcvm:busybox sh -c "$probe"
	FCVM_KERNEL_PROFILE=mine boot a fcvm:busybox sleep 1d
	equal "$(field a .config.kernel_profile)" mine
	snapshot a s
	rm "$FCVM_BASE_DIR/profiles/mine"
	prints "$expected" fcvm snapshot run --snapshot s --exec "$probe"
	prints "$expected" fcvm fork a --exec "$probe"
	exits 1 fcvm run fcvm:busybox grep greeting /proc/cmdline
	refused 'run `fcvm setup --kernel-profile mine`' fcvm run --kernel-profile mine fcvm:busybox true
}

test_profile_names_firecracker_and_its_arguments() {
	[ "$FCVM_VMM" = firecracker ] || skip 'it is about Firecracker'
	cp "$(fcvm-ctl config firecracker)" firecracker-own
	make_profile mine 'firecracker_bin = "./firecracker-own"' 'firecracker_args = " --id  from-profile"'
	boot a --kernel-profile mine fcvm:busybox sleep 1d
	snapshot a s
	clone s b
	for vm in a b; do
		contains "$(tr '\0' ' ' <"/proc/$(vmm_of $vm)/cmdline")" "$PWD/firecracker-own --id from-profile"
	done
	rm "$FCVM_BASE_DIR/profiles/mine"
	refused 'there is no kernel profile mine' fcvm snapshot run --snapshot s
}

test_kernel_from_a_file() {
	need_x86 'its kernels'
	need_default_kernel
	unpack_bzimage
	chmod 600 bzImage
	prints hello fcvm run --kernel bzImage fcvm:busybox echo hello
	refused 'it is not a kernel' fcvm run --kernel "$tests/run" fcvm:busybox true
	cp "$fixtures/tiny-kernel" bzImage
	exits 125 env FCVM_BOOT_TIMEOUT=3 fcvm run --kernel bzImage fcvm:busybox true
	contains "$(cat err)" 'did not come up'
}

test_kernel_with_other_modules_than_the_guests() {
	[ -e "$FCVM_BASE_DIR/profiles/minimal" ] || skip 'the profile minimal has not been built'
	unset FCVM_KERNEL_PROFILE
	exits 0 fcvm run --kernel "$FCVM_BASE_DIR/profiles/minimal/vmlinux" fcvm:busybox cat /proc/version
	contains "$(cat out)" fcvm@fcvm
}

# spans FILE: a line "ROW START END NAME" for each box, in pixels.
spans() {
	python3 -c 'import sys, xml.etree.ElementTree as tree
picture = tree.parse(sys.argv[1])
rows = {int(text.get("y")) - 17: text.text for text in picture.iterfind("{*}text[@x=\"10.0\"]")}
for box in picture.iterfind("{*}rect[@x]"):
    start = float(box.get("x"))
    print(rows[int(box.get("y"))], round(start), round(start + float(box.get("width"))), box[0].text)' "$1"
}

test_boot_profile_of_a_boot_and_of_a_clone() {
	prints hello fcvm run --mem 300 --boot-profile boot.svg fcvm:busybox echo hello
	spans boot.svg >drawn
	equal "$(cut -d ' ' -f 1 drawn | grep -v modules | uniq | xargs)" 'host VMM kernel initcalls agent'
	contains "$(cat drawn)" ' inet_init: '
	at_most "$(awk '$1 == "initcalls" { end = $3 } END { print end }' drawn)" "$(awk '$1 == "agent" { print $2; exit }' drawn)"
	omits initcall_debug fcvm run --mem 300 fcvm:busybox cat /proc/cmdline

	fcvm snapshot run --snapshot idle -d --boot-profile clone.svg
	spans clone.svg >drawn
	equal "$(cut -d ' ' -f 1 drawn | uniq | xargs)" 'host VMM agent'
	contains "$(cat drawn)" 'load the snapshot'
	lacks "$(cat drawn)" 'load modules'
	refused 'absent/x.svg: No such file' fcvm run --boot-profile absent/x.svg fcvm:busybox true
}

test_privileged_container_loads_drivers_on_demand() {
	need_default_kernel
	prints 2 fcvm run --privileged fcvm:busybox sh -c \
		'! grep -E "^(bridge|tun) " /proc/modules && brctl addbr b && : </dev/net/tun && grep -cE "^(bridge|tun) " /proc/modules'
	exits 1 fcvm run fcvm:busybox sh -c 'brctl addbr b; grep ^bridge /proc/modules'
}

test_podman_in_a_privileged_container() { # slow
	need_default_kernel
	make_world
	serve_outside
	fcvm import "$fixtures/engine.root.tar" engine
	exits 0 fcvm run -i --privileged --mem 1024 engine sh -c 'podman load -q >&2 &&
		podman run --rm --entrypoint sh localhost/configured -c "ip -4 -o address show eth0; wget -Y off -qO- 192.0.2.2/name"' \
		<"$fixtures/configured.tar"
	contains "$(cat out)" 'inet 10.88.'
	contains "$(cat out)" outside
}
