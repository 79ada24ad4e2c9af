# Set-up's second half: whether KVM works, and which VMM to use. Each is tried with a real guest,
# since an open /dev/kvm proves nothing.

# shellcheck source=scripts/lib/setup-trial.sh
. "$libexec/lib/setup-trial.sh"
# shellcheck source=scripts/lib/setup-firecracker.sh
. "$libexec/lib/setup-firecracker.sh"

has_vmm() { find_vmm "$1" >/dev/null; }

# try_kvm_with VMM: a guest that comes up shows that KVM works, whatever goes wrong after that.
try_kvm_with() {
	prove "$1" kvm && has_kvm=yes && return
	[ "$stage" = boot ] || has_kvm=yes
	return 1
}

try_qemu() {
	has_vmm qemu && [ ! "$qemu_problem" ] || return
	try_kvm_with qemu && return
	qemu_problem=$problem
	return 1
}

# A download replaces nothing until it has passed.
try_download() {
	download_firecracker || return
	FCVM_FIRECRACKER_BIN=$work/firecracker
	export FCVM_FIRECRACKER_BIN
	try_kvm_with firecracker || :
	unset FCVM_FIRECRACKER_BIN
	[ ! "$problem" ] && adopt_download && return
	firecracker_problem=$problem
	warn "the downloaded Firecracker is not kept, as $problem"
	return 1
}

try_firecracker() {
	# Where QEMU can tell first, nothing is downloaded for a KVM that does not work.
	if lacks_firecracker && { [ "$wants_firecracker" ] || has_vmm firecracker || ! has_vmm qemu || try_qemu || [ "$has_kvm" ]; }; then
		if try_download; then return; fi
	fi
	has_vmm firecracker || return
	try_kvm_with firecracker && firecracker_problem= && return
	firecracker_problem=$problem
	return 1
}

# Emulation is the control: KVM is blamed only if the same guest runs under the same QEMU without it.
settle_for_emulation() {
	has_vmm qemu || die "${firecracker_problem:-no VMM is installed}; run \`$(install_command "$(qemu_package)")\`"
	prove qemu tcg || die "$problem"
	record kvm "${qemu_problem:-$kvm_problem}"
	say "KVM does not work: ${qemu_problem:-$kvm_problem}"
}

choose_vmm() {
	has_kvm='' qemu_problem='' firecracker_problem=''
	if ! kvm_is_plausible; then
		if [ "$wants_firecracker" ] && lacks_firecracker && download_firecracker; then adopt_download; fi
		settle_for_emulation
	elif try_firecracker || try_qemu; then
		record kvm works
	elif [ "$has_kvm" ]; then
		die "${qemu_problem:-$firecracker_problem}"
	else
		settle_for_emulation
	fi
	if [ "$has_kvm" ] && [ "$firecracker_problem" ] && has_vmm firecracker; then
		record firecracker.failure "$firecracker_problem"
		warn "$(find_vmm firecracker) is not used by default, as $firecracker_problem"
	else
		rm -f "$store/firecracker.failure"
	fi
	drop_unneeded_releases
}

# Proves $new_guest on what its VMs will run on, and sets $vmm and $accelerator to that.
prove_guest() {
	# A further profile says nothing of the host, and may bring a VMM of its own.
	if [ ! "$profile" ] || [ ! -f "$store/kvm" ] || [ ! -e "$store/guest" ] || [ "$wants_firecracker" ]; then choose_vmm; fi
	vmm=$("$bin/fcvm-ctl" config vmm)
	accelerator=$("$bin/fcvm-ctl" config accelerator)
	prove "$vmm" "$accelerator" || die "$problem"
}

announce_readiness() {
	[ ! "$snapshot_problem" ] || warn "every VM has to boot, as $snapshot_problem"
	if [ "$accelerator" = kvm ]; then
		say "Ready: VMs run on $vmm with KVM."
	else
		say "Ready: VMs run on $vmm by emulation, which is slow and is not a security boundary."
	fi
}
