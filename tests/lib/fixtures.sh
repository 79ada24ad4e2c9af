# Images made from Debian's packages, kept in $fixtures from one run to the next.

# debian_root NAME PACKAGE,...: makes $fixtures/NAME.root.tar, unless it is there with these packages.
debian_root() {
	[ "$(cat "$fixtures/$1.packages" 2>/dev/null)" != "$2" ] || return 0
	echo "Making the Debian image $1 with mmdebstrap" >&2
	rm -f "$fixtures/$1".* "$fixtures/shipped/$1.tar"
	# shellcheck source=/dev/null
	as_root mmdebstrap --quiet --variant=essential --include="$2" --format=tar \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt=force-unsafe-io \
		"$(. /etc/os-release && echo "$VERSION_CODENAME")" - >"$fixtures/$1.root.tar"
	echo "$2" >"$fixtures/$1.packages"
}

# Podman with a store of its own.
private_podman() {
	as_root env CONTAINERS_CONF="$tests/lib/containers.conf" podman --root "$fixtures/podman" \
		--runroot "/tmp/fcvm-podman-$(id -u)" --storage-driver vfs "$@"
}

# debian_image NAME PACKAGE,... CHANGE...: has Podman save localhost/NAME as shipped/NAME.tar.
debian_image() {
	name=$1
	debian_root "$name" "$2"
	[ ! -f "$fixtures/shipped/$name.tar" ] || return 0
	shift 2
	for change; do
		set -- "$@" --change "$change"
		shift
	done
	private_podman import --quiet "$@" "$fixtures/$name.root.tar" "localhost/$name" >/dev/null
	private_podman save --quiet "localhost/$name" >"$fixtures/$name.new"
	private_podman rmi "localhost/$name" >/dev/null
	mv "$fixtures/$name.new" "$fixtures/shipped/$name.tar"
}

nginx_image() {
	debian_image nginx nginx-light,curl 'CMD ["nginx", "-g", "daemon off;"]' 'STOPSIGNAL SIGQUIT'
}

# The Debian package of the guest kernel, so that each store is set up without a download.
kernel_package() {
	package=$(LC_ALL=C apt-cache depends linux-image-6.12-cloud-amd64 linux-image-cloud-amd64 2>/dev/null |
		sed -n 's/^ *Depends: //p' | sort -V | tail -n 1)
	[ "$(cat "$fixtures/kernel.name" 2>/dev/null)" != "$package" ] || return 0
	(cd "$fixtures" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
	mv "$fixtures/$package"_*.deb "$fixtures/shipped/kernel.deb"
	echo "$package" >"$fixtures/kernel.name"
}

# What the suites need goes in shipped/, which is also copied into the outer VM.
make_fixtures() {
	mkdir -p "$fixtures/shipped"
	kernel_package
	nginx_image
	cp "$build/test/tests/floor" "$fixtures/shipped/"
	python3 "$tests/tools/make_images.py" "$(command -v busybox)" "$fixtures/shipped"
	# With this URL, a machine that has KVM and no Firecracker downloads nothing.
	FCVM_BASE_DIR=$fixtures/shipped/store FCVM_VMM=qemu FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ \
		"$prefix/bin/fcvm" setup --quiet --kernel-package "$fixtures/shipped/kernel.deb"
}
