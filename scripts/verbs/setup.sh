usage="Usage: fcvm setup [OPTION...]
Prepare the guest kernel and the built-in image, try KVM, and get Firecracker if KVM works.

      --kernel-package DEB    Take the kernel from this Debian package, a file or a URL
      --kernel-sha256 DIGEST  The package's digest; a URL needs it
      --kernel FILE           Take this kernel, a bzImage or ELF file
      --modules DIR           Its /lib/modules/VERSION, unless its drivers are built in
      --module NAME           Load this module in every guest too
      --firecracker           Download Firecracker even where KVM does not work
      --if-needed             Do nothing if set-up has been completed before
  -q, --quiet                 Print only warnings and errors"

kernel_package='' kernel_sha256='' kernel='' modules='' extra_modules=''
wants_firecracker='' if_needed='' quiet=''

option() {
	case $flag in
	--kernel-package) take_value && kernel_package=$value ;;
	--kernel-sha256) take_value && kernel_sha256=${value#sha256:} ;;
	--kernel) take_value && kernel=$value ;;
	--modules) take_value && modules=$value ;;
	--module) pass_value --module && extra_modules="$extra_modules $value" ;;
	--firecracker) wants_firecracker=yes ;;
	--if-needed) if_needed=yes ;;
	-q | --quiet) quiet=yes ;;
	*) return 1 ;;
	esac
}

say() { [ "$quiet" ] || printf '%s\n' "$1" >&2; }
warn() { printf 'fcvm: %s\n' "$1" >&2; }
sha256_of() { sha256sum | cut -d ' ' -f 1; }

# Puts the text $2 in the store's file $1, atomically.
record() {
	printf '%s\n' "$2" >"$work/record"
	mv -f "$work/record" "$store/$1"
}

parse "$@"
need_operands 0 0 'no operand'
[ "$(uname -m)" = x86_64 ] || die "guests are built for x86-64 only, and this is $(uname -m)"

umask 077
store=$("$bin/fcvm-ctl" config store)
exec 9>"$store/setup.lock"
flock 9
if [ "$if_needed" ] && [ -f "$store/guest/vmlinux" ] && [ -f "$store/kvm" ] &&
	"$bin/fcvm-ctl" has-image fcvm:busybox; then
	exit 0
fi
work=$store/tmp/setup
trap 'status=$? && rm -rf "$work" && exit $((status == 0 || status > 128 ? status : 125))' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
rm -rf "$work" "$store/setup.work"
# Any command sweeps away what lies unlocked there, which may be this in the moment before its lock.
until mkdir -p "$work" || exit; { command exec 7<"$work"; } 2>/dev/null && flock 7 && [ -d "$work" ]; do :; done

# shellcheck source=scripts/lib/host.sh
. "$libexec/lib/host.sh"
# shellcheck source=scripts/lib/setup-guest.sh
. "$libexec/lib/setup-guest.sh"
# shellcheck source=scripts/lib/setup-vmm.sh
. "$libexec/lib/setup-vmm.sh"

make_builtin_image
make_guest
choose_vmm
