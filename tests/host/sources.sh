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

test_local_image_comes_from_podman() {
	need_root 'give Podman a store of its own'
	mkdir root && cp "$(command -v busybox)" root/echo && tar -cf root.tar -C root .
	podman import --quiet root.tar localhost/built
	prints hello fcvm run localhost/built /echo hello
	podman rmi localhost/built
	fcvm-ctl has-image localhost/built
}

# No Docker engine runs in the tests, so this stands in for its two commands.
test_local_image_comes_from_docker() {
	mkdir engines
	lines '#!/bin/sh' 'exit 1' >engines/podman
	lines '#!/bin/sh' 'case $* in' '"image inspect -- built:latest") ;;' \
		"'save -- built:latest') cat '$fixtures/legacy-docker.tar' ;;" '*) exit 1 ;;' 'esac' >engines/docker
	chmod +x engines/*
	PATH=$PWD/engines:$PATH
	refused "no image localhost/other in fcvm's store, nor in Podman's or Docker's" fcvm run localhost/other
	exits 0 fcvm pull localhost/built
	fcvm-ctl has-image localhost/built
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
