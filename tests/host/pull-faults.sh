# Registries that fail, stall and lie.

start_faulty() {
	start_server faulty_registry.py
	registry=127.0.0.1:$port
	mkdir -p "$HOME/.docker"
	echo "{\"auths\": {\"$registry\": {\"auth\": \"c2VjcmV0\"}}}" >"$HOME/.docker/config.json"
}

# The image is removed again, so that the next pull fetches its layers.
pulls() {
	: >requests
	exits 0 fcvm pull "$registry/$1"
	fcvm rmi "$registry/$1"
}

test_token_is_renewed_and_stays_with_the_registry() {
	start_faulty
	pulls expiring
	at_least "$(grep -c '^login Basic c2VjcmV0' requests)" 2
	pulls redirecting
	equal "$(grep -c '^storage .* None$' requests)" 3
	refused "the registry's storage answered 401" fcvm pull "$registry/phishing"
	lacks "$(cat requests)" 'storage /token'
}

test_blobs_of_another_registry_get_its_own_token() {
	start_faulty
	pulls delegating
	equal "$(grep -c '^storage /token?scope=repository%3Aother%2Fname%3Apull None$' requests)" "$(grep -c '^storage /token' requests)"
	at_least "$(grep -c '^storage /token' requests)" 2
	equal "$(awk '$1 == "storage" { print $3, $4 }' requests | sort -u)" "$(lines 'Bearer s0' 'Bearer s1' 'None ')"
}

test_faulty_mirror_gives_way() {
	start_faulty
	for fault in broken limited wrong-layer wrong-manifest retired; do
		lines '[[registry]]' 'prefix = "images.test/app"' "location = \"$registry/honest\"" \
			'[[registry.mirror]]' "location = \"$registry/$fault\"" >"$registries_conf"
		: >requests
		exits 0 fcvm pull images.test/app
		# One of the two is answered with a challenge.
		equal "$(grep -c "^/v2/$fault/manifests" requests)" 2
		equal "$(grep -c '^/v2/honest/blobs' requests)" 4
		fcvm rmi images.test/app
	done
}

test_retries_wait_as_long_as_asked() {
	start_faulty
	pulls busy
	refused 'the rate limit was reached: the registry answered 429 (quota ?[2J used)' fcvm pull "$registry/limited"
	contains "$(cat err)" 'it asks for 3600 s'
	: >requests
	refused 'answered 502' fcvm pull "$registry/broken"
	at_most "$(grep -c manifests requests)" 6
}

test_downloads_resume_and_run_in_parallel() {
	start_faulty
	pulls cutting
	equal "$(grep -c 'bytes=280000-' requests)" 3
	pulls rangeless
	pulls parallel
}

test_lies_are_refused() {
	start_faulty
	while read -r fault cause; do
		refused "$cause" fcvm pull "$registry/$fault"
	done <<-END
		wrong-layer wrong digest
		wrong-config its configuration: wrong digest
		wrong-manifest wrong digest
		long-layer longer than the manifest says
		shifted was asked for the bytes from 0 on
		mistyped as a application/vnd.oci.image.index.v1+json
		huge limit of 16 MiB
		deep not a JSON object
		retired schema 1
		circling redirects
		local-file Protocol "file"
	END
	refused 'wrong digest' fcvm pull "$registry/honest@sha256:$(printf '%064d' 0)"
	refused 'connect' fcvm pull 127.0.0.1:1/app
}

test_killed_pull_leaves_no_image() {
	start_faulty
	fcvm-image pull "$registry/stalling" &
	eventually sh -c '[ "$(grep -c blobs requests)" = 4 ]'
	kill -9 $!
	exits 137 wait $!
	equal "$(fcvm images -q | wc -l)" 1
	is_silent ls "$FCVM_BASE_DIR/tmp"
}

test_killed_pull_resumes() {
	start_faulty
	for damage in none some; do
		fcvm-image pull "$registry/large-stalling" &
		eventually sh -c '[ "$(cat "$FCVM_BASE_DIR"/transfers/* | wc -c)" = 40000 ]'
		kill -9 $!
		exits 137 wait $!
		[ "$damage" = none ] || printf rubbish | dd of="$(echo "$FCVM_BASE_DIR"/transfers/*)" conv=notrunc status=none
		pulls large-ranged
		equal "$(grep -c 'blobs.* bytes=40000-' requests)" 1
		is_silent ls "$FCVM_BASE_DIR/transfers"
	done
}

test_stalled_pull_blocks_no_caller_of_the_library() {
	start_faulty
	prints '' embedded embedder stalled_pull "$registry/stalling"
}
