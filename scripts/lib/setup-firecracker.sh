# Downloading Firecracker, and keeping the releases that snapshots still need.

firecracker_release=v1.16.1
firecracker_build=$firecracker_release-$(uname -m)
firecracker_url=${FCVM_FIRECRACKER_URL:-https://github.com/firecracker-microvm/firecracker/releases/download/$firecracker_release/firecracker-$firecracker_build.tgz}
case $firecracker_build in
*-x86_64) firecracker_sha256=${FCVM_FIRECRACKER_SHA256:-382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6} ;;
*-aarch64) firecracker_sha256=${FCVM_FIRECRACKER_SHA256:-8d0e69f6d6f9a1724551f607f18504052c16c1828ee3d4d7b6e6c73380871e0e} ;;
esac

# Prints MAJOR.MINOR of the Firecracker $1.
release_of() { "$1" --version 2>/dev/null | sed -n '1s/^Firecracker v\([0-9]*\.[0-9]*\).*/\1/p'; }

# The user's own Firecracker comes first. One that an earlier set-up downloaded will do if it is the
# pinned one.
lacks_firecracker() {
	[ ! "${FCVM_FIRECRACKER_BIN-}" ] || return 1
	found=$(find_vmm firecracker) || return 0
	[ "$found" = "$store/bin/firecracker" ] && [ "$(cat "$found.sha256" 2>/dev/null)" != "$firecracker_sha256" ]
}

# Leaves it as $work/firecracker.
download_firecracker() {
	say "Downloading Firecracker $firecracker_release"
	member=release-$firecracker_build/firecracker-$firecracker_build
	if ! "$bin/fcvm-image" download --sha256 "$firecracker_sha256" -- "$firecracker_url" >"$work/firecracker.tgz" ||
		! tar -x -z -O -f "$work/firecracker.tgz" "$member" >"$work/firecracker"; then
		download_problem='could not be downloaded'
	elif chmod 700 "$work/firecracker" && [ "$(release_of "$work/firecracker")" ]; then
		return
	else
		download_problem='was downloaded and does not run'
	fi
	find_vmm firecracker >/dev/null && consequence='the earlier one stays' || consequence='VMs run on QEMU'
	warn "Firecracker $download_problem, so $consequence; \`fcvm setup\` tries again"
	return 1
}

is_present_download() { [ "$(stat -c %i "$1" 2>/dev/null)" = "$(stat -c %i "$store/bin/firecracker" 2>/dev/null)" ]; }

# Gives the present download a second name, by which snapshots of its release find it.
name_by_release() {
	release=$(release_of "$store/bin/firecracker")
	[ ! "$release" ] || is_present_download "$store/bin/firecracker-$release" || ln -f "$store/bin/firecracker" "$store/bin/firecracker-$release"
}

adopt_download() {
	name_by_release
	mkdir -p "$store/bin"
	sync "$work/firecracker"
	mv -f "$work/firecracker" "$store/bin/firecracker"
	record bin/firecracker.sha256 "$firecracker_sha256"
}

drop_unneeded_releases() {
	name_by_release
	needed=$("$bin/fcvm-ctl" config needed-releases) || return 0
	for kept in "$store"/bin/firecracker-[0-9]*; do
		is_present_download "$kept" || printf '%s\n' "$needed" | grep -qxF "${kept##*/}" || rm -f "$kept"
	done
}
