# Kernel profiles: finding a profile's kernel, and making a guest of it.

# shellcheck source=scripts/lib/setup-build.sh
. "$libexec/lib/setup-build.sh"

release_host=${FCVM_RELEASE_URL:-https://github.com}

# Kernels are slow to come by, so they are kept apart from the guests that are made of them.
keep_kernel() {
	sync "$1"
	mkdir -p "$store/kernels"
	mv -f "$1" "$kernel"
}

download_kernel() {
	kernel=$store/kernels/vmlinux-$(printf '%s %s' "$config_kernel_sha256" "$config_kernel_archive_path" | sha256_of).bin
	[ ! -f "$kernel" ] || return 0
	say "Downloading $config_kernel_url"
	"$bin/fcvm-image" download --sha256 "$config_kernel_sha256" -- "$config_kernel_url" >"$work/download"
	if [ "$config_kernel_archive_path" ]; then
		"$bin/fcvm-image" extract -- "$work/download" "$config_kernel_archive_path" >"$work/member"
		mv "$work/member" "$work/download"
	fi
	"$bin/fcvm-image" kernel -- "$work/download" >"$work/vmlinux"
	keep_kernel "$work/vmlinux"
}

download_release() {
	[ "$config_kernel_repo" ] || return
	url=$release_host/$config_kernel_repo/releases/download/kernel-$build_name/vmlinux-$build_name.bin
	say "Looking for $url"
	problem=$("$bin/fcvm-image" download ${config_kernel_sha256:+--sha256 "$config_kernel_sha256"} -- "$url" \
		2>&1 >"$work/download") && problem=$("$bin/fcvm-image" kernel -- "$work/download" 2>&1 >"$work/vmlinux") && return
	problem=${problem#fcvm-image: }
	return 1
}

provide_built_kernel() {
	build_name=$profile-$config_kernel_version-$(uname -m)-$config_kernel_sha
	kernel=$store/kernels/vmlinux-$build_name.bin problem='it names no kernel_repo'
	[ ! -f "$kernel" ] || return 0
	if ! download_release; then
		[ "$may_build" ] || die "the kernel of profile $profile is not here, and $problem; add --build-kernels"
		build_guest_kernel "$work/vmlinux"
	fi
	keep_kernel "$work/vmlinux"
}

make_profile() {
	read_config kernel "$profile" "$(debian_architecture)"
	if [ "$config_kernel_local_path$config_kernel_url$config_kernel_version" ]; then
		[ ! "$kernel$kernel_packages" ] || die "profile $profile has its own kernel; drop --kernel and --kernel-package"
		kernel=$config_kernel_local_path modules=''
		if [ "$kernel" ]; then :; elif [ "$config_kernel_url" ]; then download_kernel; else provide_built_kernel; fi
	fi
	for module in $config_modules; do pass --module "$module"; done
	pass ${config_boot_args:+--boot-args "$config_boot_args"}
	pass ${config_firecracker_bin:+--vmm-program "firecracker=$config_firecracker_bin"}
	pass ${config_firecracker_args:+--vmm-arguments "firecracker=$config_firecracker_args"}
	make_guest
	say "Kernel profile $profile${config_description:+: $config_description}"
}
