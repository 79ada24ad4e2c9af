# Facts about this machine, which setup and doctor share.

sudo=
[ "$(id -u)" = 0 ] || sudo='sudo '

debian_architecture() {
	case $(uname -m) in
	x86_64) echo amd64 ;;
	aarch64) echo arm64 ;;
	*) return 1 ;;
	esac
}

qemu_package() { [ "$(uname -m)" = aarch64 ] && echo qemu-system-arm || echo qemu-system-x86; }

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
	if [ "$(uname -m)" = x86_64 ] && ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
		kvm_problem='this CPU offers no virtualization; turn it on in the firmware, or in the outer VM'
	elif [ ! -e /dev/kvm ]; then
		kvm_problem='there is no /dev/kvm'
		[ "$(uname -m)" != x86_64 ] ||
			kvm_remedy="${sudo}modprobe kvm_$(grep -qw vmx /proc/cpuinfo && echo intel || echo amd) && fcvm setup"
	elif [ ! -r /dev/kvm ] || [ ! -w /dev/kvm ]; then
		kvm_problem='this user may not open /dev/kvm'
		kvm_remedy="${sudo}setfacl -m u:$(id -un):rw /dev/kvm && fcvm setup"
	else
		return 0
	fi
	return 1
}
