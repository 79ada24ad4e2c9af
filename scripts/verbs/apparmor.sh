usage="Usage: fcvm apparmor [--print | --remove]
As root, install and load the AppArmor profile that lets these programs make user namespaces.

      --print                 Only print the profile
      --remove                Unload and remove it"

action=install
option() {
	case $flag in
	--print | --remove) action=${flag#--} ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'

# A profile attaches to programs by their real paths, so each installation has its own.
programs=$(readlink -f -- "$bin")
case $programs in
/usr/bin) name=fcvm ;;
*[][\\\"*?{}^@]* | *[[:cntrl:]]*) die "AppArmor would read $programs as a pattern; install fcvm in another place" ;;
*) name=fcvm-$(printf '%s' "$programs" | cksum | cut -d ' ' -f 1) ;;
esac
file=/etc/apparmor.d/$name

print_profile() {
	cat <<END
# This restricts nothing. It lets fcvm make the user namespaces in which it confines its VMMs and
# gives VMs their networks. See fcvm-apparmor(1).

abi <abi/4.0>,
include <tunables/global>

profile $name "$programs/fcvm-{ctl,disk,fusepipe,net,run,uffd}" flags=(unconfined) {
  userns,

  include if exists <local/$name>
}
END
}

# As in a chroot, there may be no kernel to load it into. It then takes effect at the next boot.
is_running() { [ -w /sys/kernel/security/apparmor/.replace ]; }

install_profile() {
	[ -f /etc/apparmor.d/abi/4.0 ] || die 'there is no AppArmor 4 here, and earlier ones do not restrict user namespaces'
	print_profile | apparmor_parser --skip-cache "$(is_running && echo --replace || echo --skip-kernel-load)" ||
		die 'AppArmor refused the profile'
	print_profile | install -m 644 /dev/stdin "$file" || die "could not write $file"
}

remove_profile() {
	if is_running && grep -q "^$name (" /sys/kernel/security/apparmor/profiles; then
		print_profile | apparmor_parser --skip-cache --remove || die 'AppArmor did not unload the profile'
	fi
	rm -f "$file" || die "could not remove $file"
}

PATH=$PATH:/usr/sbin:/sbin
[ "$action" = print ] || [ "$(id -u)" = 0 ] || die "only root can change AppArmor's profiles; run \`sudo $programs/fcvm apparmor\`"
"${action}_profile"
