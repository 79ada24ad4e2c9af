# Facts about this machine, which setup and doctor share.

as_root=
[ "$(id -u)" = 0 ] || as_root='sudo '

is_static() { ! ldd "$1" 2>/dev/null | grep -q '\.so'; }

# Prints the path of a statically linked busybox.
find_busybox() {
	for candidate in "${FCVM_BUSYBOX-}" "$(command -v busybox)" /usr/sbin/busybox /bin/busybox.static; do
		if [ -x "$candidate" ] && is_static "$candidate"; then
			printf '%s\n' "$candidate"
			return
		fi
	done
	return 1
}

# Prints the path of the VMM $1.
find_vmm() { "$bin/fcvm-ctl" config "$1" 2>/dev/null; }

# Fails, with $kvm_problem and perhaps $kvm_remedy set, where KVM cannot possibly work. A /dev/kvm
# without the CPU's own support is paravirtual, and boots no ordinary kernel.
kvm_is_plausible() {
	kvm_remedy=
	if ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
		kvm_problem='this CPU offers no virtualization; turn it on in the firmware, or in the outer VM'
	elif [ ! -e /dev/kvm ]; then
		kvm_problem='there is no /dev/kvm'
		kvm_remedy="${as_root}modprobe kvm_$(grep -qw vmx /proc/cpuinfo && echo intel || echo amd) && fcvm setup"
	elif [ ! -r /dev/kvm ] || [ ! -w /dev/kvm ]; then
		kvm_problem='this user may not open /dev/kvm'
		kvm_remedy="${as_root}setfacl -m u:$(id -un):rw /dev/kvm && fcvm setup"
	else
		return 0
	fi
	return 1
}
