# The engines that fcvm-oci is tested under. Their packages are unpacked and not installed, since they would start services.

kubernetes_version=1.34 testcontainers_version=4.13.2

# Prints these packages, and what else installing them would add to this machine.
with_missing_dependencies() {
	{
		printf '%s\n' "$@"
		apt-get -s --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
	} | sort -u
}

# unpack_once DIRECTORY PACKAGE...
unpack_once() {
	destination=$1
	shift
	[ ! -d "$destination" ] || return 0
	echo "Unpacking $*" >&2
	rm -rf "$destination.new"
	for package; do unpack_from_apt "$package" "$destination.new"; done
	mv "$destination.new" "$destination"
}

# What the default suite needs, in the outer VM too.
ship_engines() {
	unpack_once "$fixtures/shipped/engines" containerd netavark aardvark-dns
	cc -static -O1 -s -o "$fixtures/shipped/engine-probe" "$tests/tools/engine_probe.c"
}

kubernetes_programs() {
	[ ! -x "$fixtures/engines/kubernetes/bin/kubelet" ] && command -v micromamba >/dev/null || return 0
	echo "Fetching Kubernetes $kubernetes_version" >&2
	quietly micromamba create --yes --prefix "$fixtures/engines/kubernetes" --override-channels --channel conda-forge etcd \
		"kubernetes-server=$kubernetes_version" "kubernetes-node=$kubernetes_version" "kubernetes-client=$kubernetes_version"
}

testcontainers_library() {
	venv=$fixtures/engines/testcontainers
	[ ! -d "$venv/done-$testcontainers_version" ] || return 0
	/usr/bin/python3 -m venv "$venv"
	quietly "$venv/bin/pip" install "testcontainers==$testcontainers_version"
	mkdir "$venv/done-$testcontainers_version"
}

make_engine_fixtures() {
	install_packages uidmap
	mkdir -p "$fixtures/engines"
	packages='docker.io docker-compose containernetworking-plugins'
	# Debian 13 has the client apart.
	! apt-cache show docker-cli 2>/dev/null | grep -q . || packages="$packages docker-cli"
	# shellcheck disable=SC2046,SC2086 # lists of names
	unpack_once "$fixtures/engines/root" $(with_missing_dependencies $packages | grep -vx containerd)
	kubernetes_programs
	testcontainers_library
	postgres_image
}
