# Images made from this distribution's packages, kept in $fixtures from one run to the next.

# shellcheck source=tests/lib/differential.sh
. "$tests/lib/differential.sh"
# shellcheck source=tests/lib/embedding.sh
. "$tests/lib/embedding.sh"
# shellcheck source=tests/lib/engine-fixtures.sh
. "$tests/lib/engine-fixtures.sh"
# shellcheck source=tests/lib/roots.sh
. "$tests/lib/roots.sh"

released_commit=011f594
workbench_packages=git,mount,python3

# debian_root NAME PACKAGE,...: makes $fixtures/NAME.root.tar, unless it is there with these packages.
debian_root() {
	[ "$(cat "$fixtures/$1.packages" 2>/dev/null)" != "$2" ] || return 0
	echo "Making the Debian image $1 with mmdebstrap" >&2
	rm -f "$fixtures/$1".* "$fixtures/shipped/$1.tar"
	bootstrap "$(own_suite)" - --quiet --variant=essential --include="$2" --format=tar \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' >"$fixtures/$1.root.tar"
	echo "$2" >"$fixtures/$1.packages"
}

ship_root() { debian_root "$@" && ln -f "$fixtures/$1.root.tar" "$fixtures/shipped/"; }

# Podman with a store of its own.
private_podman() {
	as_root env CONTAINERS_CONF="$tests/lib/containers.conf" podman --root "$fixtures/podman" \
		--runroot "/tmp/fcvm-podman-$$" --tmpdir "/tmp/fcvm-podman-$$/tmp" --storage-driver vfs "$@"
}

forget_podman() { [ ! -e "$fixtures/podman" ] || as_root rm -rf "$fixtures/podman" "/tmp/fcvm-podman-$$"; }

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
	debian_image nginx nginx-light,curl,iperf3,socat 'CMD ["nginx", "-g", "daemon off;"]' 'STOPSIGNAL SIGQUIT'
}

postgres_image() { debian_image postgres postgresql 'USER postgres'; }
services_image() { debian_image services postgresql,redis-server,python3-psycopg2,python3-redis 'USER postgres'; }
clients_image() { debian_image clients ca-certificates,git,nodejs,python3-pip,python3-requests,python3-websocket; }
builder_image() { debian_image builder gcc,git,libc6-dev,make; }
developer_image() { debian_image developer git,make,python3-flask,python3-watchdog; }

# The distribution's guest kernel, so that each store is set up without a download. It is repacked as
# one package of Debian 12's layout, which the last release can read too.
kernel_package() {
	names=$(apt_kernel_packages) tree=$fixtures/kernel
	[ "$(cat "$fixtures/kernel.name" 2>/dev/null)" != "$names" ] || return 0
	rm -rf "$tree"
	for package in $names; do unpack_from_apt "$package" "$tree"; done
	mkdir -p "$tree/DEBIAN" "$tree/boot" "$tree/lib"
	chmod 755 "$tree/DEBIAN"
	[ -d "$tree/lib/modules" ] || mv "$tree/usr/lib/modules" "$tree/lib/"
	version=$(ls "$tree/lib/modules")
	[ -f "$tree/boot/vmlinuz-$version" ] || mv "$tree/lib/modules/$version/vmlinuz" "$tree/boot/vmlinuz-$version"
	printf '%s\n' 'Package: kernel' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: none' >"$tree/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip -z1 --build "$tree" "$fixtures/shipped/kernel.deb" >/dev/null
	rm -r "$tree"
	echo "$names" >"$fixtures/kernel.name"
}

# Unpacked and not installed, since the package would start a service.
registry_program() { [ -d "$fixtures/shipped/registry" ] || unpack_from_apt docker-registry "$fixtures/shipped/registry"; }

# Records one case of the differential suite. Only a privileged fcvm container has MKNOD.
same() {
	recorded=$fixtures/shipped/podman/$1 status=0
	shift
	differential_input | private_podman run --rm --pull never --network none --cap-drop MKNOD "$@" \
		>"$recorded.out" 2>"$recorded.err" || status=$?
	echo "$status" >"$recorded.status"
}

engine() { private_podman "$@"; }

# Podman chooses the ports when it creates a container, so this one need never have a network.
with_ports() { engine create --network slirp4netns "$@"; }

# Without systemd it runs no check by itself.
await_health() { engine healthcheck run "$1"; }

# Records one case that takes several commands.
alike() {
	scratch=$(mktemp -d)
	chmod 755 "$scratch"
	(cd "$scratch" && "$1") >"$fixtures/shipped/podman/$1.out" 2>>"$fixtures/podman.log" </dev/null
	private_podman rm --all --force --time 0 >/dev/null
	rm -rf "$scratch"
}

# record_podman IMAGE
record_podman() {
	done_file=$fixtures/shipped/podman/$1.done
	inputs=$(cat "$tests/lib/differential.sh" "$fixtures/shipped/$1.tar" | cksum)
	[ "$(cat "$done_file" 2>/dev/null)" != "$inputs" ] || return 0
	echo "Recording what Podman does with $1" >&2
	mkdir -p "$fixtures/shipped/podman"
	rm -f "$done_file"
	{
		private_podman load --quiet <"$fixtures/shipped/$1.tar" &&
			private_podman run --rm --network none --entrypoint /bin/true "$1"
	} >"$fixtures/podman.log" 2>&1 || return 0
	"cases_$1"
	[ "$1" != configured ] || steps_configured
	private_podman rmi --all --force >/dev/null
	echo "$inputs" >"$done_file"
}

# These are other projects' suites. Tests use them if they are on this machine.
outside_suites() {
	rm -rf "$fixtures/shipped/pjdfstest" "$fixtures/shipped/pjdfstest-rs" "$fixtures/shipped/fsx"
	if found=$(command -v "${PJDFSTEST_DIR:+$PJDFSTEST_DIR/}pjdfstest"); then
		mkdir "$fixtures/shipped/pjdfstest"
		found=$(readlink -f "$found")
		cp -r "$found" "${found%/*}/tests" "$fixtures/shipped/pjdfstest/"
	fi
	if found=$(command -v "${PJDFSTEST_CRATE_BIN:-pjdfstest-rs}"); then cp "$found" "$fixtures/shipped/pjdfstest-rs"; fi
	if found=$(command -v "${FSX_BIN:-fsx}"); then cp "$found" "$fixtures/shipped/fsx"; fi
}

tiny_kernels() {
	set -- cc -nostdlib -static -no-pie -Wl,-Ttext-segment=0x1000000 -Wl,--build-id=none "$tests/tools/tiny_kernel.S"
	"$@" -o "$fixtures/shipped/tiny-kernel"
	"$@" -DWITHOUT_NOTE -o "$fixtures/shipped/tiny-kernel-without-note"
}

# set_up_store STORE OPTION...: with this URL, a machine that has KVM and no Firecracker downloads nothing.
set_up_store() {
	store=$1
	shift
	FCVM_BASE_DIR=$store FCVM_VMM=qemu FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ XDG_CONFIG_HOME=/nonexistent \
		"$prefix/bin/fcvm" setup --quiet "$@"
}

# Every store then has this profile, and the suites use it.
build_kernel_profile() {
	install_packages bc bison flex libelf-dev make
	echo "Preparing the kernel profile $1" >&2
	set_up_store "$fixtures/shipped/store" --kernel-profile "$1" --build-kernels
}

full_base() {
	set_up_store "$fixtures/base-store" --kernel-package "$fixtures/shipped/kernel.deb" --base full --config "$tests/lib/base.toml"
	ln -f "$fixtures/base-store/base/base.ext4" "$fixtures/shipped/"
}

# Debian 12's own AppArmor is too old to know of user namespaces.
apparmor_tools() {
	[ ! -s "$fixtures/shipped/apparmor.root.tar" ] || return 0
	bootstrap trixie - --quiet --variant=extract --format=tar --include=apparmor >"$fixtures/apparmor.new"
	mv "$fixtures/apparmor.new" "$fixtures/shipped/apparmor.root.tar"
}

sanitized_server() {
	configure threads -Db_sanitize=thread -Dtests=disabled -Dman=disabled
	quietly meson compile -C "$build/threads" fcvm-uffd
	cp "$build/threads/src/fcvm-uffd/fcvm-uffd" "$fixtures/shipped/fcvm-uffd-tsan"
}

# The last release, to store things that this one must open. A test says why, if it is missing.
released_build() {
	# It cannot run on a later QEMU and libfuse.
	[ "$(own_suite)" = bookworm ] || return 0
	[ ! -d "$fixtures/shipped/released" ] && git -C "$top" cat-file -e "$released_commit" 2>/dev/null || return 0
	echo 'Building the last release' >&2
	rm -rf "$fixtures/released" && mkdir "$fixtures/released"
	git -C "$top" archive "$released_commit" | tar -x -C "$fixtures/released"
	quietly meson setup "$fixtures/released/build" "$fixtures/released" --prefix "$fixtures/released/prefix" \
		-Dtests=disabled -Dman=disabled -Doptimization=0 -Ddebug=false
	quietly meson install -C "$fixtures/released/build"
	mv "$fixtures/released/prefix" "$fixtures/shipped/released"
	rm -r "$fixtures/released"
}

make_headline_fixtures() {
	mkdir -p "$fixtures/shipped"
	kernel_package
	install_packages debian-archive-keyring
	nginx_image
	forget_podman
	build_embedders
	cp "$build/test/tests/floor" "$fixtures/shipped/"
	set_up_store "$fixtures/shipped/store" --kernel-package "$fixtures/shipped/kernel.deb"
}

# What the suites need goes in shipped/, which is also copied into the outer VM.
make_fixtures() {
	mkdir -p "$fixtures/shipped"
	forget_podman
	kernel_package
	# mmdebstrap keeps one CPU busy. Two must not both call APT for the keyring.
	install_packages debian-archive-keyring
	debian_root workbench "$workbench_packages" &
	nginx_image
	wait $!
	debian_image workbench "$workbench_packages"
	registry_program
	ship_engines
	outside_suites
	released_build
	build_embedders
	[ "$(uname -m)" != x86_64 ] || tiny_kernels
	mkdir -p "$fixtures/shipped/docs"
	cp "$top/README.md" "$top"/docs/*.md "$fixtures/shipped/docs/"
	for program in churn floor fake-family fake-vmm first-writes lying-tool network-probe page-handler puppet saboteur volume-load watcher; do
		cp "$build/test/tests/$program" "$fixtures/shipped/"
	done
	cp "$build"/test/tests/*.so "$fixtures/shipped/"
	python3 "$tests/tools/make_images.py" "$(command -v busybox)" "$fixtures/shipped"
	if [ "$TEST_SLOW" ]; then
		sanitized_server
		postgres_image
		ship_root postgres postgresql
		debian_image python python3 'CMD ["python3"]'
		builder_image
		clients_image
		developer_image
		services_image
		ship_root ganesha nfs-ganesha-vfs
		ship_root engine containernetworking-plugins,crun,iptables,podman
		ship_root outer "$outer_packages"
		full_base
		apparmor_tools
	fi
	for image in configured layered declared nginx ${TEST_SLOW:+postgres python}; do
		record_podman "$image"
	done
	forget_podman
	set_up_store "$fixtures/shipped/store" --kernel-package "$fixtures/shipped/kernel.deb"
	# On arm64 this profile needs patches that only the user has.
	[ "$(uname -m)" != x86_64 ] ||
		set_up_store "$fixtures/shipped/store" --kernel-package "$fixtures/shipped/kernel.deb" --kernel-profile nested
}
