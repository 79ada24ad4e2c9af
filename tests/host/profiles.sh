# rootfs-config.toml, and where set-up gets a profile's kernel from.

vmlinux=$TEST_FIXTURES/store/guest/vmlinux

describe() { lines '[kernel_profiles.mine.amd64]' "$@" >config.toml; }
set_up() { fcvm setup -q --config config.toml --kernel-profile mine "$@"; }
has_kernel() { cmp "$FCVM_BASE_DIR/profiles/mine/vmlinux" "$1"; }

# Set-up tries each kernel, and the stand-ins here run no guest. So QEMU is given a real one instead, with
# the arguments that an emulated Linux needs and a kernel of another kind does not get.
pass_any_kernel() {
	real=$(fcvm-ctl config qemu)
	cat >qemu <<-END
		#!/bin/sh
		for word; do
			shift
			case \${last-} in
			-kernel) word=$vmlinux ;;
			-append) word="reboot=t tsc_early_khz=2000000 tsc=reliable no_timer_check clearcpuid=cx16 \$word" ;;
			-initrd) cat "\$word" "${vmlinux%/*}/initramfs" >"$PWD/initramfs" && word=$PWD/initramfs ;;
			esac
			set -- "\$@" "\$word"
			last=\$word
		done
		exec $real "\$@"
	END
	chmod +x qemu
	export FCVM_QEMU_BIN="$PWD/qemu"
}

# Its "kernel" is the tiny one, followed by the settings and by a file that a patch may change.
make_stand_in_source() {
	mkdir -p linux patches
	cp "$fixtures/tiny-kernel" linux/
	echo plain >linux/flavour
	cat >linux/Makefile <<-'END'
		allnoconfig: ; grep -v UNKNOWN $(KCONFIG_ALLCONFIG) >.config
		olddefconfig: ;
		vmlinux: ; cat tiny-kernel .config flavour >vmlinux
		bindeb-pkg:
		END
	printf '\t%s\n' 'mkdir -p deb/DEBIAN deb/boot && cat .config flavour >deb/boot/vmlinuz-9.9$(LOCALVERSION)' \
		'printf "Package: linux-image-9.9$(LOCALVERSION)\nVersion: 1\nArchitecture: all\n" >deb/DEBIAN/control' \
		'dpkg-deb --build deb ../linux-image-9.9$(LOCALVERSION)_1_all.deb' >>linux/Makefile
	tar -czf linux.tar.gz linux
	lines '--- a/flavour' '+++ b/flavour' '@@ -1 +1 @@' -plain +patched >patches/1.patch
	echo nonsense >patches/2.patch.disabled
}

test_generated_file_is_read_and_not_replaced() {
	exits 0 fcvm setup --generate-config
	generated=$HOME/.config/fcvm/rootfs-config.toml
	prints '' fcvm setup -q
	echo '[bsae]' >>"$generated"
	refused "$generated: bsae: unknown key; did you mean base?" fcvm setup -q
	refused 'add --force' fcvm setup --generate-config
	fcvm setup --generate-config --force
	fcvm setup --generate-config --config 'other dir/-c'
	cmp "$generated" 'other dir/-c'
}

test_wrong_keys_and_values_are_named() {
	need_x86 'its kernels'
	while IFS='|' read -r setting complaint; do
		describe "$setting"
		refused "config.toml: $complaint" set_up
	done <<-'END'
		kernel_verison = "6.12"|kernel_profiles.mine.amd64.kernel_verison: unknown key; did you mean kernel_version?
		kernel_version = 6.12|kernel_profiles.mine.amd64.kernel_version: 6.12 is not a version
		kernel_repo = "a/b/../c"|kernel_profiles.mine.amd64.kernel_repo: "a/b/../c" is not OWNER/REPOSITORY
		build_inputs = "x"|kernel_profiles.mine.amd64.build_inputs: expected a list
		boot_args = "a\nb"|kernel_profiles.mine.amd64.boot_args: "a\nb" is not
		kernel_local_path = "absent"|kernel_profiles.mine.amd64.kernel_local_path: there is no absent
		kernel_url = "https://127.0.0.1/k"|kernel_profiles.mine.amd64.kernel_url: it needs kernel_sha256
		kernel_config = "x"|kernel_profiles.mine.amd64.kernel_config: it needs kernel_version
		[kernel_profiles.mine.x86]|kernel_profiles.mine.x86: unknown key
		[files."/etc/../x"]|files: "/etc/../x" is not an absolute path
		[packages.x]|packages.x: expected a list
		description = "open|Illegal character '\n' (at line 2
	END
	describe "description = $(printf '%05000d' 0 | tr 0 '[')"
	refused 'nested too deeply' set_up
	truncate -s 2M config.toml
	refused 'larger than 1 MiB' set_up
	refused 'absent.toml: No such file' fcvm setup --config absent.toml
	refused 'no kernel profile mine for amd64; there are minimal, nested' fcvm setup -q --kernel-profile mine
}

test_file_as_people_save_it() {
	need_x86 'its kernels'
	pass_any_kernel
	cp "$vmlinux" "it's \$HOME"
	printf '\357\273\277' >config.toml
	printf '%s\r\n\r\n' '[kernel_profiles.mine.amd64]' "kernel_local_path = \"it's \$HOME\"" 'fuse_readers = 64' '[paths]' >>config.toml
	exits 0 set_up
	equal "$(cat err)" 'fcvm: config.toml: warning: these have no effect here: kernel_profiles.mine.amd64.fuse_readers, paths'
	has_kernel "$vmlinux"
	echo '[paths]' | iconv -t UTF-16 >config.toml
	refused 'line 1 is not UTF-8' set_up
}

test_profiles_and_the_default_guest_leave_each_other_alone() {
	need_x86 'its kernels'
	pass_any_kernel
	default=$(readlink "$FCVM_BASE_DIR/guest")
	describe "kernel_local_path = '$fixtures/tiny-kernel'"
	set_up
	refused 'has its own kernel' set_up --kernel "$vmlinux"
	equal "$(readlink "$FCVM_BASE_DIR/guest")" "$default"
	fcvm setup -q --kernel "$vmlinux"
	has_kernel "$fixtures/tiny-kernel"
	test ! -e "$FCVM_BASE_DIR/$default"
}

test_kernel_from_an_archive() { # slow
	need_x86 'its kernels'
	pass_any_kernel
	mkdir -p www opt/kata
	cp "$fixtures/tiny-kernel" opt/kata/vmlinux-1
	ln -s vmlinux-1 opt/kata/vmlinux.container
	tar -cJf www/kata.tar.xz ./opt
	start_server serve_files.py www
	from_archive() { describe "kernel_url = 'http://127.0.0.1:$port/kata.tar.xz'" "kernel_sha256 = '$1'" "kernel_archive_path = '$2'"; }
	digest=$(sha256sum <www/kata.tar.xz | cut -d ' ' -f 1)

	from_archive "$digest" opt/kata/vmlinux.container
	set_up
	set_up
	has_kernel "$fixtures/tiny-kernel"
	equal "$(grep -c kata requests)" 1
	from_archive "$digest" opt/absent
	refused 'the archive has no file opt/absent' set_up
	from_archive "$(printf %064d 0)" opt/kata/vmlinux-1
	refused 'wrong digest' set_up
}

test_cache_then_release_then_build() { # slow
	need_x86 'its kernels'
	pass_any_kernel
	make_stand_in_source
	printf 'CONFIG_A=y\r\nCONFIG_UNKNOWN=y' >my.conf
	describe 'kernel_version = "9.9"' 'kernel_repo = "us/kernels"' 'kernel_source = "linux.tar.gz"' \
		'kernel_config = "my.conf"' 'patches_dir = "patches"' 'build_inputs = ["my.*", "patches/*"]'
	name=mine-9.9-x86_64-$(cat my.conf patches/1.patch | sha256sum | cut -c 1-12)
	mkdir www
	cp "$fixtures/tiny-kernel" "www/vmlinux-$name.bin"
	start_server serve_files.py www
	export FCVM_RELEASE_URL="http://127.0.0.1:$port"

	set_up --build-kernels
	set_up
	has_kernel "$fixtures/tiny-kernel"
	equal "$(cat requests)" "/us/kernels/releases/download/kernel-$name/vmlinux-$name.bin"

	printf '\nCONFIG_B=y\n' >>my.conf
	refused 'answered 404; add --build-kernels' set_up
	exits 0 set_up --build-kernels
	equal "$(cat err)" 'fcvm: warning: these settings of the kernel did not take: CONFIG_UNKNOWN'
	lines CONFIG_A=y CONFIG_B=y patched | cat "$fixtures/tiny-kernel" - >expected
	has_kernel expected
	prints '' set_up

	cp patches/1.patch patches/3.patch
	refused 'could not apply 3.patch' set_up --build-kernels
	has_kernel expected
}

# It changes only a guest, in which update-grub prints the arguments that GRUB would have.
test_host_kernel_is_installed_after_showing_the_changes() { # slow
	need_x86 'its kernels'
	make_stand_in_source
	describe 'kernel_version = "9.9"' "boot_args = 'mode=nested \"\$(x)\"'" '[kernel_profiles.mine.amd64.host_kernel]' \
		'kernel_source = "linux.tar.gz"' 'patches_dir = "patches"'
	mkdir in && mv config.toml linux.tar.gz patches in/
	fcvm import "$fixtures/outer.root.tar" outer
	boot host --disk-dir "$TEST_PREFIX:/fcvm:ro" --disk-dir "$PWD/in:/in" -w /in -e PATH=/fcvm/bin:/usr/sbin:/usr/bin outer sleep 1d
	in_vm host 'echo CONFIG_HOST=y >/boot/config-$(uname -r); cd /usr/bin; for tool in cc bc bison flex; do ln -s true $tool; done
		printf "#!/bin/sh\n. /etc/default/grub.d/fcvm.cfg; echo \$GRUB_CMDLINE_LINUX >/boot/grub.cfg" >update-grub; chmod +x update-grub'
	set -- fcvm exec host fcvm setup -q --config config.toml --kernel-profile mine --install-host-kernel

	exits 125 "$@"
	contains "$(cat out)" 'Linux 9.9, with the settings of /boot/config-'
	contains "$(cat out)" 'mode=nested'
	contains "$(cat err)" 'nothing was changed; add --yes'
	prints 1 in_vm host 'ls /boot | wc -l'
	exits 0 "$@" --yes
	prints "$(lines CONFIG_HOST=y patched 'mode=nested "$(x)"')" in_vm host 'grep -hv KEYS /boot/vmlinuz-9.9-fcvm-* /boot/grub.cfg'
	contains "$(in_vm host 'dpkg -S /boot/vmlinuz-*')" linux-image-9.9-fcvm-
}

test_base_is_cached_by_its_inputs() { # slow
	mkdir path
	lines '#!/bin/sh' "echo \"\$*\" >>'$PWD/builds'" 'case $* in *broken*) echo "E: Unable to locate package broken" >&2; exit 1 ;; esac' \
		'cat files.tar' >path/mmdebstrap
	chmod +x path/mmdebstrap
	PATH=$PWD/path:$PATH
	base_with() { lines '[base]' 'version = "24.04"' '[packages]' "any = ['$1']" '[files."/etc/a b"]' "content = '$2'" >config.toml; }
	for content in one one two; do
		base_with less $content
		fcvm setup -q --config config.toml --base full
	done
	equal "$(grep -c 'main,universe .* less .* noble' builds)" 2
	base_with broken two
	refused 'Unable to locate package broken' fcvm setup -q --config config.toml --base full
	equal "$(debugfs -R 'cat "/etc/a b"' "$FCVM_BASE_DIR/base/base.ext4" 2>/dev/null) $(find "$FCVM_BASE_DIR/bases" -type f | wc -l)" 'two 1'
}
