# Installing a profile's kernel on the host: as a Debian package, so that dpkg can take it off again.

# shellcheck source=scripts/lib/setup-build.sh
. "$libexec/lib/setup-build.sh"

grub_settings=/etc/default/grub.d/fcvm.cfg

confirm_host_changes() {
	cat <<-END
		This will change the host:
		  Build    Linux $config_kernel_version, with the settings of $host_config and $(find "$work/config/patches" -type f | wc -l) patches
		  Install  the package linux-image-*$suffix, which adds files to /boot and /lib/modules
		  Write    $grub_settings, to add this to every kernel's arguments: $config_boot_args
		  Run      update-grub
		The present kernel stays, and nothing reboots.
	END
	[ ! "$has_agreed" ] || return 0
	[ -t 0 ] || die 'nothing was changed; add --yes to go on'
	printf 'Go on? [y/N] '
	read -r answer || :
	case $answer in
	[yY] | [yY]es) ;;
	*) die 'nothing was changed' ;;
	esac
}

write_grub_settings() {
	quoted=$(printf %s "$config_boot_args" | sed 's/[\\"$`]/\\&/g')
	printf '# From `fcvm setup --install-host-kernel`.\nGRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX %s"\n' "$quoted" >"$work/grub"
	install -D -m 644 "$work/grub" "$grub_settings"
}

install_host_kernel() {
	read_config host-kernel "$profile" "$(debian_architecture)"
	suffix=-fcvm-$config_kernel_sha host_config=/boot/config-$(uname -r)
	[ -r "$host_config" ] || die "there is no $host_config, whose settings the new kernel would have"
	[ "$(distribution_family)" = debian ] || die '--install-host-kernel needs Debian, Ubuntu or one of their derivatives'
	need_programs grub2-common dpkg update-grub
	confirm_host_changes
	[ "$(id -u)" = 0 ] || die 'nothing was changed; only root can install a kernel'

	unpack_kernel_source
	# The distribution's keys are not here to sign with.
	printf 'CONFIG_SYSTEM_%s_KEYS=""\n' TRUSTED REVOCATION | cat "$host_config" - | grep -v ^CONFIG_MODULE_SIG_KEY= >"$work/base.conf"
	configure_kernel "$work/base.conf"
	say "Building Linux $config_kernel_version, which can take an hour"
	in_source 'build the kernel' make -j "$(nproc)" LOCALVERSION="$suffix" bindeb-pkg
	in_source 'install the kernel' dpkg --install "$work"/linux-image-*"${suffix}"_*.deb
	write_grub_settings
	in_source 'update GRUB' update-grub
	say "Installed. Reboot to use it. To undo this, remove the package and $grub_settings."
}
