# Set-up's second half: whether KVM works, and Firecracker.

firecracker_release=v1.16.1
firecracker_build=$firecracker_release-$(uname -m)
firecracker_url=${FCVM_FIRECRACKER_URL:-https://github.com/firecracker-microvm/firecracker/releases/download/$firecracker_release/firecracker-$firecracker_build.tgz}
case $firecracker_build in
*-x86_64) firecracker_sha256=${FCVM_FIRECRACKER_SHA256:-382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6} ;;
*) firecracker_sha256=${FCVM_FIRECRACKER_SHA256-} ;;
esac

unpack_firecracker() {
	member=release-$firecracker_build/firecracker-$firecracker_build
	"$bin/fcvm-image" download --sha256 "$firecracker_sha256" -- "$firecracker_url" >"$work/firecracker.tgz" &&
		tar -x -z -O -f "$work/firecracker.tgz" "$member" >"$work/firecracker" &&
		chmod 700 "$work/firecracker" && sync "$work/firecracker" &&
		mkdir -p "$store/bin" && mv -f "$work/firecracker" "$store/bin/firecracker" &&
		record bin/firecracker.sha256 "$firecracker_sha256"
}

# The user's own Firecracker comes first. One that an earlier set-up downloaded is kept if it is the
# pinned one.
get_firecracker() {
	[ ! "$has_looked" ] || return 0
	has_looked=yes
	if found=$(find_vmm firecracker); then
		[ "$found" = "$store/bin/firecracker" ] || return 0
		[ "$(cat "$found.sha256" 2>/dev/null)" != "$firecracker_sha256" ] || return 0
	fi
	if [ ! "$firecracker_sha256" ]; then
		warn "VMs run on QEMU until Firecracker is on PATH, or FCVM_FIRECRACKER_SHA256 is the digest of $firecracker_url"
		return
	fi
	say "Downloading Firecracker $firecracker_release"
	unpack_firecracker || warn 'Firecracker could not be downloaded, so VMs run on QEMU; `fcvm setup` tries again'
}

# An open /dev/kvm proves nothing, so a real guest is booted, within a time limit.
boots_with_kvm() {
	find_vmm "$1" >/dev/null || return
	say "Trying KVM with $1"
	"$bin/fcvm-run" --vmm "$1" --accelerator kvm --no-snapshot --mem 256 --boot-timeout "${FCVM_BOOT_TIMEOUT:-30}" \
		${profile:+--kernel-profile "$profile"} --timeout 30 --image fcvm:busybox true </dev/null >"$work/probe" 2>&1 9>&- && return
	kvm_problem="no guest came up under $1: $(head -n 1 "$work/probe")"
	return 1
}

probe_kvm() {
	kvm_is_plausible || return
	kvm_problem='there is no VMM to try it with'
	if find_vmm qemu >/dev/null && ! find_vmm firecracker >/dev/null; then
		boots_with_kvm qemu && get_firecracker
	else
		get_firecracker
		boots_with_kvm firecracker
	fi
}

choose_vmm() {
	has_looked=
	if [ "$wants_firecracker" ]; then get_firecracker; fi
	if probe_kvm; then
		record kvm works
	else
		record kvm "$kvm_problem"
		say "KVM does not work: $kvm_problem"
	fi

	vmm=$("$bin/fcvm-ctl" config vmm)
	find_vmm "$vmm" >/dev/null || die "no VMM is installed; run \`${sudo}apt-get install $(qemu_package)\`"
	if [ "$("$bin/fcvm-ctl" config accelerator)" = kvm ]; then
		say "Ready: VMs run on $vmm with KVM."
	else
		say "Ready: VMs run on $vmm by emulation, which is slow and is not a security boundary."
	fi
}
