usage="Usage: fcvm setup [OPTION...]
Prepare the guest kernel and the built-in image, get Firecracker if KVM works, and try them.

      --kernel-package DEB    Take the kernel from this Debian package, a file or a URL; may be repeated
      --kernel-sha256 DIGEST  Each package's digest, in the same order; a URL needs it
      --kernel FILE           Take this kernel, a bzImage or ELF file
      --modules DIR           Its /lib/modules/VERSION, unless its drivers are built in
      --module NAME           Load this module in every guest too
      --kernel-profile NAME   Prepare this profile, for \`fcvm run --kernel-profile\`
      --build-kernels         Build its kernel, if that is neither here nor released
      --install-host-kernel   Install its kernel for the host, after showing the changes
  -y, --yes                   Do that without asking
      --base full             Build the full base, for \`fcvm run --base full\`
      --config FILE           Read this rootfs-config.toml
      --generate-config       Write one with comments, and do nothing else
      --force                 Let that replace a file
      --firecracker           Download Firecracker even where KVM does not work
      --if-needed             Do nothing if set-up has been completed before
  -q, --quiet                 Print only warnings and errors"

kernel_packages='' kernel_digests='' kernel='' modules=''
profile='' may_build='' is_for_host='' has_agreed='' base=small config='' generates='' force=''
wants_firecracker='' if_needed='' quiet=''

add_digest() {
	case $1 in
	'') ;;
	*[!0-9a-f]*) die "--kernel-sha256: \"$1\" is not a SHA-256 digest" ;;
	*) kernel_digests="$kernel_digests$1 " ;;
	esac
}

option() {
	case $flag in
	--kernel-package) take_value && pass_to kernel_packages "$value" ;;
	--kernel-sha256) take_value && add_digest "${value#sha256:}" ;;
	--kernel) take_value && kernel=$value ;;
	--modules) take_value && modules=$value ;;
	--module) pass_value --module ;;
	--kernel-profile) take_value && profile=$value ;;
	--build-kernels) may_build=yes ;;
	--install-host-kernel) is_for_host=yes ;;
	-y | --yes) has_agreed=yes ;;
	--base) take_value && base=$value ;;
	--config) take_value && config=$value ;;
	--generate-config) generates=yes ;;
	--force) force=yes ;;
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

is_complete() {
	[ -f "$store/${profile:+profiles/}${profile:-guest}/vmlinux" ] && [ -f "$store/kvm" ] &&
		{ [ "$base" = small ] || [ -f "$store/base/base.ext4" ]; } && "$bin/fcvm-ctl" has-image fcvm:busybox
}

# shellcheck source=scripts/lib/host.sh
. "$libexec/lib/host.sh"
# shellcheck source=scripts/lib/setup-config.sh
. "$libexec/lib/setup-config.sh"

parse "$@"
need_operands 0 0 'no operand'
debian_architecture >/dev/null || die "guests are built for x86-64 and arm64, and this is $(uname -m)"
[ "$base" = small ] || [ "$base" = full ] || die "--base: \"$base\" is not small or full"
[ "$profile" ] || [ ! "$may_build$is_for_host" ] || die '--build-kernels and --install-host-kernel need --kernel-profile'
if [ "$generates" ]; then
	generate_config
	exit
fi

umask 077
store=$("$bin/fcvm-ctl" config store)
exec 9>"$store/setup.lock"
flock 9
if [ "$if_needed" ] && is_complete; then exit 0; fi
work=$store/tmp/setup
# shellcheck source=scripts/lib/setup-guest.sh
. "$libexec/lib/setup-guest.sh"
trap 'status=$? && rm -rf "$work" && drop_unlinked_guests && exit $((status == 0 || status > 128 ? status : 125))' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
rm -rf "$work" "$store/setup.work"
# Any command sweeps away what lies unlocked there, which may be this in the moment before its lock.
until mkdir -p "$work" || exit; { command exec 7<"$work"; } 2>/dev/null && flock 7 && [ -d "$work" ]; do :; done

# shellcheck source=scripts/lib/setup-vmm.sh
. "$libexec/lib/setup-vmm.sh"

choose_config
if [ "$is_for_host" ]; then
	# shellcheck source=scripts/lib/setup-host-kernel.sh
	. "$libexec/lib/setup-host-kernel.sh"
	install_host_kernel
	exit
fi
make_builtin_image
if [ "$profile" ]; then
	# shellcheck source=scripts/lib/setup-profile.sh
	. "$libexec/lib/setup-profile.sh"
	make_profile
else
	make_default_guest
fi
prove_guest
publish_guest
if [ "$base" = full ]; then
	# shellcheck source=scripts/lib/setup-base.sh
	. "$libexec/lib/setup-base.sh"
	make_base
fi
announce_readiness
