# Facts about this machine, which setup, doctor and the scripts that build fcvm share.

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

# Prints debian, fedora or arch for those and their derivatives, and nothing for any other.
distribution_family() (
	# shellcheck source=/dev/null
	[ ! -r /etc/os-release ] || . /etc/os-release
	for name in ${ID-} ${ID_LIKE-}; do
		case $name in
		debian | ubuntu) echo debian && return ;;
		fedora | arch) echo "$name" && return ;;
		esac
	done
)

# install_command PACKAGE...: prints the command that installs what Debian calls by these names.
install_command() {
	case $(distribution_family) in
	debian) echo "${sudo}apt-get install $*" ;;
	fedora) echo "${sudo}dnf install $(rename_packages 2 "$@")" ;;
	arch) echo "${sudo}pacman -S --needed $(rename_packages 3 "$@")" ;;
	*) echo "your system's equivalent of: apt-get install $*" ;;
	esac
}

# rename_packages COLUMN PACKAGE...
rename_packages() {
	column=$1
	shift
	awk -v column="$column" -v wanted="$*" '
		{ renamed[$1] = $column; gsub(/,/, " ", renamed[$1]) }
		END {
			count = split(wanted, names)
			for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? " " : ""), (names[i] in renamed ? renamed[names[i]] : names[i])
		}' "$libexec/lib/package-names"
}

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
