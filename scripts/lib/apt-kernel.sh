# Which of APT's packages hold the distribution's kernel for virtual machines.

# Prints the names in $1's Depends.
apt_dependencies() { LC_ALL=C apt-cache depends "$1" 2>/dev/null | sed -n 's/^ *Depends: //p'; }

# apt_field FIELD PACKAGE...
apt_field() {
	field=$1
	shift
	apt-cache show --no-all-versions "$@" | sed -n "s/^$field: //p"
}

# Prints their names. Debian 12 and 13 have one. Ubuntu keeps the modules apart, and later Debians
# also the kernel and the list of what is built into it.
apt_kernel_packages() {
	command -v apt-cache >/dev/null || return
	# The first is Debian 12's newer kernel, and the last is Ubuntu's.
	for metapackage in "linux-image-6.12-cloud-$(debian_architecture)" "linux-image-cloud-$(debian_architecture)" linux-image-virtual; do
		image=$(apt_dependencies "$metapackage" | grep -m 1 '^linux-image-[0-9]') || continue
		# One that is installed, but no longer in the archive, has no digest.
		[ "$(apt_field SHA256 "$image")" ] || continue
		echo "$image"
		apt_dependencies "$image" | sed -nE '/^linux-(base|binary|modules)-[0-9]/p'
		return
	done
	return 1
}
