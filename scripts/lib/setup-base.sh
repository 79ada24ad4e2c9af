# The full base: a Debian or Ubuntu system on a read-only disk.

# Raise this when the same settings should give another base.
base_recipe=1

# The agent takes its own tools from busybox.
base_packages='busybox-static catatonit conmon crun dbus podman systemd systemd-sysv'

# The hooks find the user's words in the environment.
bootstrap() {
	(cd "$work/config/files" && find . ! -type d -print0 | tar -c --null -T - --owner=0 --group=0) >"$work/files.tar"
	umask 022
	FCVM_ENABLE=$config_enable FCVM_DISABLE=$config_disable mmdebstrap --variant=apt --format=tar \
		--components="$config_components" --include="$base_packages $config_packages" \
		--dpkgopt=force-unsafe-io --customize-hook='rm "$1/etc/dpkg/dpkg.cfg.d/99mmdebstrap"' \
		--customize-hook='tar-in files.tar /' \
		--customize-hook='rm -f "$1"/etc/systemd/system/*.wants/podman* "$1"/etc/systemd/system/*.wants/cni-*' \
		--customize-hook='[ ! "$FCVM_ENABLE" ] || chroot "$1" systemctl enable $FCVM_ENABLE' \
		--customize-hook='chroot "$1" systemctl mask getty.target $FCVM_DISABLE' \
		--customize-hook='rm -f "$1/etc/machine-id" && : >"$1/etc/machine-id"' \
		-- "$config_codename" - ${config_mirror:+"$config_mirror"}
}

build_base() {
	command -v mmdebstrap >/dev/null || die "the full base needs mmdebstrap; run \`$(install_command mmdebstrap)\`"
	say "Building the full base from $config_codename, which takes minutes"
	if ! (cd "$work" && bootstrap) </dev/null >"$work/base.tar" 2>"$work/build.log" 7<&- 9>&-; then
		mv -f "$work/build.log" "$store/build.log"
		die "could not build the full base: $(grep -m 1 -E '^(E:|Failed)' "$store/build.log"); see $store/build.log"
	fi
	mkdir -p "$work/base" "$store/bases"
	"$bin/fcvm-image" disk --tar -- "$work/base.tar" 1<>"$work/base/base.ext4"
	sync "$work/base/base.ext4"
	mv -T "$work/base" "$store/bases/$key"
}

make_base() {
	read_config base
	key=$(printf '%s\n' "$base_recipe" "$(uname -m)" "$assignments" | sha256_of)
	if [ ! -f "$store/bases/$key/base.ext4" ]; then
		rm -rf "$store/bases/$key"
		build_base
	fi
	ln -s "bases/$key" "$work/link"
	mv -T "$work/link" "$store/base"
	# VMs and snapshots have links of their own to the disk.
	find "$store/bases" -mindepth 1 -maxdepth 1 ! -name "$key" -exec rm -rf {} +
	say "Full base: $store/base/base.ext4"
}
