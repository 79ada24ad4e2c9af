# Turning archives into images.

disk_of() { echo "$FCVM_BASE_DIR/images/$(fcvm images --json | jq -r ".[] | select(.names[] | contains(\"$1\")) | .id")/image.ext4"; }

# file_in IMAGE PATH
file_in() { debugfs -R "cat $2" "$(disk_of "$1")" 2>/dev/null; }

test_layers_make_the_right_file_system() {
	load layered
	exits 0 e2fsck -fn "$(disk_of layered)"
	# It passes some faults with only a remark.
	mv out remarks
	exits 1 grep -vE '^(Pass|/)' remarks
	boot a layered sleep 1d
	prints "$(lines gzip zstd plain linked)" fcvm exec a cat /1 /2 /3 /second
	prints "$(lines /d /d/deep /d/deep/new /d/new)" in_vm a 'find /d | sort'
	prints '' fcvm exec a find / -xdev -name '.wh.*' -o -name gone
	prints "$(lines '/kept regular empty file' '/was-file directory' '/was-dir regular empty file' \
		'/usr/lib/through-link regular empty file' '/at-root regular empty file' '/pipe fifo')" \
		fcvm exec a stat -c '%n %F' /kept /was-file /was-dir /usr/lib/through-link /at-root /pipe
	prints "$(lines '0:0 4755 1 0' '999:999 700 2 0' '3000000:70000 644 1 4102444800' '0:0 644 2 0')" \
		fcvm exec a stat -c '%u:%g %a %h %Y' /s /own /far /first
	prints 1:12c fcvm exec a stat -c %t:%T /device
	prints 1000 in_vm a 'cat /accents/* | wc -c'
	prints 301 in_vm a 'readlink /long-link | wc -c'
	prints "$(printf 'cafe\314\201 \377')" in_vm a 'cd /names; echo *'
	prints '20000 0 12345 19999' in_vm a 'cd /many; echo $(ls | wc -l) $(cat 00000) $(cat 12345) $(cat 19999)'
	prints "$({ head -c 1M /dev/zero && printf end; } | md5sum)" in_vm a 'md5sum </holes'
	contains "$(fcvm exec -u 1000 a /c/cat /proc/self/status)" "$(printf 'CapEff:\t0000000000002000')"
}

test_debian_image_matches_its_tar() {
	prints 'Loaded image: localhost/nginx:latest' fcvm load -i "$fixtures/nginx.tar"
	e2fsck -fn "$(disk_of nginx)"
	mkdir expected actual
	tar -xOf "$fixtures/nginx.tar" "$(tar -xOf "$fixtures/nginx.tar" manifest.json | jq -r '.[0].Layers[0]')" |
		tar -x -C expected ./usr ./etc
	debugfs -R 'rdump /usr /etc actual' "$(disk_of nginx)" 2>/dev/null
	diff -r --no-dereference expected actual
}

test_each_dialect_loads() {
	prints 'Loaded image: legacy-docker:1' fcvm load -i "$fixtures/legacy-docker.tar"
	equal "$(file_in legacy-docker /greeting)" hello
	prints 'Loaded image: localhost/multi-platform:latest' fcvm load <"$fixtures/multi-platform.tar"
	equal "$(file_in multi-platform /greeting)" hello
	fcvm rmi multi-platform
	exits 0 fcvm load -i "$fixtures/nameless.tar"
	id=$(sed -n 's/^Loaded image ID: sha256://p' out)
	prints "Deleted: sha256:$id" fcvm rmi "$(echo "$id" | cut -c 1-12)"
}

test_archive_cannot_claim_another_images_digest() {
	skopeo copy -q "oci-archive:$fixtures/configured.tar" oci:layout:tag
	mv layout/index.json index.json
	load_as() {
		jq --arg name "$1" '.manifests[0].annotations["org.opencontainers.image.ref.name"] = $name' index.json >layout/index.json
		fcvm load -i layout
	}
	contains "$(load_as "example.test/a@sha256:$(printf '%064d' 0)")" 'Loaded image ID: '
	own=example.test/a@$(jq -r '.manifests[0].digest' index.json)
	prints "Loaded image: $own" load_as "$own"
}

test_what_skopeo_writes_loads_compressed_or_piped() {
	skopeo copy -q "oci-archive:$fixtures/configured.tar" docker-archive:docker.tar:example.test/a/b:c
	skopeo copy -q --dest-compress-format zstd docker-archive:docker.tar oci-archive:oci.tar:example.test/a/b:c
	for archive in docker.tar oci.tar; do
		for compress in cat gzip zstd xz; do
			"$compress" <"$archive" >compressed
			prints 'Loaded image: example.test/a/b:c' fcvm load -i compressed
			fcvm rmi example.test/a/b:c
			prints 'Loaded image: example.test/a/b:c' sh -c 'cat compressed | fcvm load'
			contains "$(file_in example.test /opt/t/hi)" 'echo hi'
			fcvm rmi example.test/a/b:c
		done
	done
}

test_what_podman_writes_loads() {
	need_root 'give Podman a store of its own'
	podman load --quiet -i "$fixtures/configured.tar"
	podman load --quiet -i "$fixtures/legacy-docker.tar"
	for format in docker-archive oci-archive docker-dir oci-dir; do
		podman save --quiet --format "$format" -o "$format" configured
		id=$(fcvm-image load --only '' "$format")
		contains "$(debugfs -R 'cat /opt/t/hi' "$FCVM_BASE_DIR/images/${id#*:}/image.ext4")" 'echo hi'
		fcvm rmi "$id"
	done
	podman save --quiet --multi-image-archive configured legacy-docker:1 >both.tar
	exits 0 fcvm load -i both.tar
	equal "$(grep -c '^Loaded image: ' out)" 2

	skopeo copy -q --all "oci-archive:$fixtures/two-platforms.tar" dir:flat
	exits 0 fcvm load -i flat
}

test_truncated_archive_is_refused() {
	gzip <"$fixtures/configured.tar" >whole.gz
	for size in 700 1024 2048 100000 900000; do
		head -c "$size" "$fixtures/configured.tar" >short
		refused 'truncated' fcvm load -i short
		head -c "$size" whole.gz >short
		refused 'truncated' fcvm load -i short
	done
	refused 'it is empty' fcvm load </dev/null
	refused 'not a tar archive' fcvm load -i "$tests/run"
}

test_root_that_stops_between_two_files_is_refused() {
	echo one >a && echo two >b && tar -cf root.tar a b
	head -c 1024 root.tar >short
	refused 'it is truncated' fcvm import short app
	head -c 3072 root.tar >unpadded
	exits 0 fcvm import unpadded app
	equal "$(file_in app /b)" two
}

test_bad_images_are_refused() {
	while read -r name cause; do
		refused "$cause" fcvm load -i "$fixtures/$name.tar"
	done <<-END
		wrong-blob layer 1: wrong digest
		wrong-diff-id layer 1: wrong digest
		escaping a/../../outside: it points outside the root
		escaping-link shadow: it points outside the root
		link-loop leads in a circle
		foreign it is for linux/$(other_architecture)
		too-many-layers limit of 512 layers
		too-large limit of 256 GiB
		bomb limit of 32 GiB for its size
		endless-padding limit of 64 MiB after its last file
		huge-manifest limit of 16 MiB
		control-characters ?[2J??/../../x
	END
}

test_killed_and_concurrent_loads_leave_one_whole_image() {
	mkfifo stalled
	fcvm load <stalled &
	exec 3>stalled
	head -c 1M "$fixtures/nginx.tar" >&3
	kill -9 $!
	exits 137 wait $!
	differ "$(ls "$FCVM_BASE_DIR/tmp")" ''

	load layered &
	load layered
	wait $!
	is_silent ls "$FCVM_BASE_DIR/tmp"
	equal "$(fcvm images -q | wc -l)" 2
	e2fsck -fn "$(disk_of layered)"
}

test_image_goes_with_its_last_tag() {
	mkdir root && echo hello >root/greeting && tar -cf root.tar -C root .
	id=$(fcvm import root.tar one)
	prints "$id" fcvm import - two:2 <root.tar
	prints 'Untagged: one:latest' fcvm rmi one
	prints "$(lines 'Untagged: two:2' "Deleted: $id")" fcvm rmi docker.io/library/two:2
	refused 'no image two:2' fcvm rmi two:2
}

test_image_of_200000_files() { # slow
	python3 -c 'import sys; sys.path.insert(0, sys.argv[1]); from oci import file, tar
sys.stdout.buffer.write(tar(file("sh", open(sys.argv[2], "rb").read(), 0o755),
    *(file(f"d/{n}", "x") for n in range(200000))))' "$tests/tools" "$(command -v busybox)" | fcvm import - many
	prints 'x made' fcvm run many /sh -c 'echo made >/d/new; read -r a </d/199999; read -r b </d/new; echo $a $b'
}
