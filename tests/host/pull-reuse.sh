# Pulls that build on what the store has.

blobs_fetched() { grep -c '^GET .*/blobs/' requests; }
record_of() { echo "$FCVM_BASE_DIR/images/${1#sha256:}/image.json"; }

# Prints what a tar cannot say of an image's files.
fine_points_of() {
	disk=$FCVM_BASE_DIR/images/${1#sha256:}/image.ext4
	e2fsck -fn "$disk" >/dev/null 2>&1 || fail "$disk is damaged"
	for name in / exact nothing-too own gains stays; do debugfs -R "stat $name" "$disk" 2>/dev/null; done |
		grep -E 'Inode:|time:|Links:|Device'
}

test_result_is_that_of_a_full_pull() {
	start_registry
	push_generations
	requests_of fcvm pull "$registry/team/app:1"
	id=$(cat out)
	equal "$(blobs_fetched)" 4
	files=$(image_files_of "$id") points=$(fine_points_of "$id")
	contains "$points" 0x000003e8:1d6f3454
	fcvm rmi "$id" >/dev/null

	base=$(fcvm pull "$registry/team/base:1")
	base_files=$(image_files_of "$base")
	requests_of fcvm pull "$registry/team/app:1"
	equal "$(cat out) $(blobs_fetched)" "$id 2"
	equal "$(image_files_of "$base")" "$base_files"
	fcvm rmi "$base" >/dev/null
	equal "$(image_files_of "$id")" "$files"
	equal "$(fine_points_of "$id")" "$points"
}

test_only_a_checked_and_whole_image_is_built_upon() {
	start_registry
	push_generations impostor
	refused 'layer 1: wrong digest' fcvm pull "$registry/team/impostor:1"

	# As 0.2.0 wrote it.
	base=$(fcvm pull "$registry/team/base:1")
	cp "$(record_of "$base")" record
	jq 'del(.diff_ids_checked)' record >"$(record_of "$base")"
	requests_of fcvm pull "$registry/team/app:1"
	equal "$(blobs_fetched)" 4
	files=$(image_files_of "$registry/team/app:1")
	fcvm rmi "$registry/team/app:1" >/dev/null

	cp record "$(record_of "$base")"
	truncate -s 5M "$FCVM_BASE_DIR/images/${base#sha256:}/image.ext4"
	requests_of fcvm pull "$registry/team/app:1"
	equal "$(blobs_fetched) $(image_files_of "$registry/team/app:1")" "4 $files"
}
