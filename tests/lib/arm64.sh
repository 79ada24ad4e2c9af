# arm64: a cross-build, and the main job in an emulated machine whose guests have KVM.

arm64_dir=$build/arm64
arm64_libraries='libarchive-dev libc6-dev libcjson-dev libcurl4-openssl-dev libext2fs-dev libfuse3-dev libkmod-dev libnftables-dev
libnl-route-3-dev libprotobuf-c-dev libhttp-parser-dev libseccomp-dev libssl-dev liburing-dev libxxhash-dev libzstd-dev nettle-dev check'
arm64_programs='busybox-static coreutils dash findutils grep hostname libc-bin mawk mount qemu-system-arm sed slirp4netns tar util-linux'

# The packages are only unpacked, so nothing of arm64's runs here. One root serves to build and to run.
arm64_root() {
	root=$arm64_dir/root
	[ "$(cat "$root.packages" 2>/dev/null)" != "$arm64_libraries $arm64_programs" ] || return 0
	as_root rm -rf "$root"
	mkdir -p "$root"
	bootstrap bookworm - --quiet --variant=extract --architectures=arm64 --format=tar \
		--include="$(echo "$arm64_libraries $arm64_programs linux-image-6.12-cloud-arm64" | xargs)" |
		tar -x -C "$root" --exclude=./dev/* || return
	# A link must lead into this root when the linker follows it.
	find "$root" -lname '/*' | while read -r link; do ln -sfnr "$root$(readlink "$link")" "$link"; done
	ln -s mawk "$root/usr/bin/awk"
	echo "$arm64_libraries $arm64_programs" >"$root.packages"
}

arm64_build() {
	libraries=$root/usr/lib/aarch64-linux-gnu
	cat >"$arm64_dir/cross.ini" <<-END
		[binaries]
		c = ['aarch64-linux-gnu-gcc', '--sysroot=$root']
		ar = 'aarch64-linux-gnu-ar'
		strip = 'aarch64-linux-gnu-strip'
		pkgconfig = 'pkgconf'
		[properties]
		sys_root = '$root'
		pkg_config_libdir = ['$libraries/pkgconfig', '$root/usr/lib/pkgconfig', '$root/usr/share/pkgconfig']
		[host_machine]
		system = 'linux'
		cpu_family = 'aarch64'
		cpu = 'aarch64'
		endian = 'little'
	END
	configure arm64/objects --cross-file "$arm64_dir/cross.ini" --werror --prefix /usr --libdir lib \
		-Dtests=disabled -Dman=disabled -Dstrict_filters=true &&
		meson install -C "$arm64_dir/objects" --destdir "$root"
}

# Debian's kernel needs modules to reach a disk, so the whole root is the initramfs.
arm64_main_job() {
	mkdir -p "$root/proc" "$root/sys" "$root/tmp"
	install "$tests/packages/main-job" "$tests/packages/arm64-init" "$root/"
	(cd "$root" && find . ! -name '*.a' ! -path './usr/include/*' ! -path './usr/share/doc/*' ! -path './usr/share/locale/*' |
		busybox cpio -o -H newc -R 0:0 2>/dev/null) >"$arm64_dir/initramfs"
	timeout 1h qemu-system-aarch64 -nodefaults -no-reboot -display none -serial stdio -m 4096 \
		-machine virt,virtualization=on,gic-version=3 -cpu neoverse-n1 -kernel "$root"/boot/vmlinuz-* -initrd "$arm64_dir/initramfs" \
		-append 'console=ttyAMA0 quiet panic=-1 mitigations=off rdinit=/arm64-init' </dev/null | tee "$arm64_dir/console"
	rm "$arm64_dir/initramfs"
	grep -q '^the main job has passed' "$arm64_dir/console"
}

arm64_step() {
	if "arm64_$1" >"$arm64_dir/$1.log" 2>&1; then
		echo "ok    arm64/$1"
	else
		echo "FAIL  arm64/$1"
		tail -n 40 "$arm64_dir/$1.log" | cut -c 1-400 | sed 's/^/      /'
		return 1
	fi
}

arm64() {
	if [ "$(uname -m)" = aarch64 ]; then
		echo 'skip  arm64: the other parts have run on arm64 itself'
		return
	fi
	install_packages gcc-aarch64-linux-gnu qemu-system-arm || return
	mkdir -p "$arm64_dir"
	for step in root build main_job; do arm64_step "$step" || break; done
}
