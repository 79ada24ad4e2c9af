# Images that are named by where they are: archives, layouts, and other engines' stores.

test_archives_and_layouts_as_names() {
	skopeo copy -q "oci-archive:$fixtures/configured.tar" oci:layout:first
	skopeo copy -q "oci-archive:$fixtures/configured.tar" docker-archive:docker.tar:some/name:1
	id=$(fcvm pull "oci-archive:$fixtures/configured.tar")
	prints "$id" fcvm pull oci:layout
	prints "$id" fcvm pull docker-archive:docker.tar:some/name:1

	skopeo copy -q "oci-archive:$fixtures/nameless.tar" oci:layout:second
	refused 'several images' fcvm run oci:layout
	refused 'no image third' fcvm run oci:layout:third
	prints a fcvm run oci:layout:first
}

# build_in_podman TEXT: localhost/built, which has the text in /version.
build_in_podman() {
	mkdir -p root && cp "$(command -v busybox)" root/cat && echo "$1" >root/version
	tar -cf root.tar -C root .
	podman import --quiet root.tar localhost/built
}

version() { fcvm run "$@" /cat /version; }

test_local_image_follows_podman() { # slow
	need_root 'give Podman a store of its own'
	build_in_podman 1
	prints 1 version localhost/built
	build_in_podman 2
	prints 1 version --pull never localhost/built
	prints 2 version localhost/built
	build_in_podman 3
	edit_json "$FCVM_BASE_DIR/names.json" 'del(.sources)'
	prints 3 version built
	podman rmi localhost/built
	prints 3 version localhost/built

	fcvm tag built localhost/built
	build_in_podman 4
	prints 3 version localhost/built
}

# No Docker engine runs in the tests, so this stands in for its commands.
test_local_image_comes_from_docker() {
	mkdir engines
	lines '#!/bin/sh' 'exit 1' >engines/podman
	lines '#!/bin/sh' 'case $* in' '"image inspect --format {{.Id}} -- built:latest") echo sha256:1234 ;;' \
		"'save -- sha256:1234') echo >>saves && cat '$fixtures/configured.tar' ;;" '*) exit 1 ;;' 'esac' >engines/docker
	chmod +x engines/*
	PATH=$PWD/engines:$PATH
	refused "no image localhost/other in fcvm's store, nor in Podman's or Docker's" fcvm run localhost/other
	exits 0 fcvm pull localhost/built
	prints a fcvm run localhost/built
	prints 1 wc -l <saves
	cp engines/podman engines/docker
	refused 'cannot tell whether localhost/built:latest was rebuilt' fcvm run localhost/built
}

test_prune_spares_what_is_named_or_used() {
	load nameless
	load configured
	load legacy-docker
	boot a configured run 'sleep 1d'
	fcvm prune
	equal "$(fcvm images -q | wc -l)" 3
	fcvm prune --all
	equal "$(fcvm images --json | jq -r '.[].names[]' | sort)" "$(lines docker.io/library/fcvm:busybox localhost/configured:latest)"
}
