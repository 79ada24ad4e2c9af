# Pushing to Debian's docker-registry, with TLS and logins.

layers_of() { manifest_of "$1" | jq -r '.layers[].digest'; }
blobs_sent() { grep -c '^PUT .*/uploads/.* 201$' requests || :; }

# has_files_of IMAGE NAME: what the registry has under that name gives the image's files.
has_files_of() {
	expected=$(image_files_of "$1")
	rm -rf copy
	skopeo copy -q --src-tls-verify=false --src-creds user:secret "docker://$registry/$2" oci:copy:copy
	FCVM_BASE_DIR=$PWD/copy/store fcvm load -i copy >/dev/null
	equal "$(FCVM_BASE_DIR=$PWD/copy/store image_files_of copy)" "$expected"
}

test_loaded_image_goes_as_one_layer_and_only_once() {
	start_basic_registry
	write_login auth.json "$registry" user:secret
	python3 "$tests/tools/make_generations.py"
	fcvm load -i app.tar >/dev/null
	requests_of fcvm push --authfile auth.json --digestfile pushed app "$registry/own/app:1"
	equal "$(cat out)" "sha256:$(manifest_of own/app:1 | sha256sum | cut -d ' ' -f 1)"
	equal "$(cat pushed)" "$(cat out)"
	equal "$(layers_of own/app:1 | wc -l) $(blobs_sent)" '1 2'
	has_files_of app own/app:1

	fcvm tag app "$registry/own/app:2"
	requests_of fcvm image push --authfile auth.json "$registry/own/app:2"
	equal "$(cat out) $(blobs_sent)" "$(cat pushed) 0"

	# Another machine makes the same layer.
	export FCVM_BASE_DIR="$PWD/other"
	fcvm load -i app.tar >/dev/null
	requests_of fcvm push --authfile auth.json app "docker://$registry/own/app:3"
	equal "$(cat out) $(blobs_sent)" "$(cat pushed) 0"
}

test_pulled_image_keeps_its_digest_and_its_layers_are_mounted() {
	start_token_registry
	write_login "$HOME/.docker/config.json" "$registry" user:secret
	push configured private/docker:1 --format v2s2
	for name in private/app private/docker; do
		fcvm pull "$registry/$name:1" >/dev/null
		requests_of fcvm push "$registry/$name:1" "$registry/copy/$name:1"
		equal "$(manifest_of "copy/$name:1")" "$(manifest_of "$name:1")"
		equal "$(grep -c '^POST .* 201$' requests) $(blobs_sent)" '2 1'
	done

	write_helper oauth "echo '{\"Username\": \"<token>\", \"Secret\": \"refresh\"}'"
	echo '{"credsStore": "oauth"}' >oauth.json
	requests_of fcvm push --authfile oauth.json "$registry/private/app:1" "$registry/by/oauth:1"
	equal "$(grep -c '^POST .* 201$' requests)" 2

	# Another registry has none of them.
	source=$registry/private/app:1
	mkdir second && cd second || exit
	start_registry
	exits 0 fcvm push "$source" "$registry/app:1"
	equal "$(layers_of app:1 | wc -l)" 1
	has_files_of "$source" app:1
}

test_image_on_a_known_base_costs_its_changes() {
	start_registry
	push_generations
	skopeo copy -q --dest-tls-verify=false --format v2s2 oci-archive:base.tar "docker://$registry/team/base:1"
	fcvm pull "$registry/team/base:1" >/dev/null
	fcvm load -i app.tar >/dev/null
	exits 0 fcvm push app "$registry/own/app:1"
	equal "$(layers_of own/app:1 | sed '$d')" "$(layers_of team/base:1)"
	equal "$(manifest_of own/app:1 | jq -r '.layers[].mediaType' | sort -u)" application/vnd.oci.image.layer.v1.tar+gzip
	has_files_of app own/app:1
	equal "$(tar -tf "copy/blobs/sha256/$(layers_of own/app:1 | sed -n '$s/.*://p')" | LC_ALL=C sort | xargs)" \
		"./ .wh.gone .wh.loses gains gains-too joins joins-too loses-too many/ many/.wh.00007 opaque/ opaque/.wh.old \
opaque/deep/ opaque/deep/.wh.old opaque/deep/new own/ own/new remarked same-size splits splits-too usr/ usr/lib/ \
usr/lib/through-link was-dir was-file/ was-link/"
}

test_layer_that_a_pull_skipped_is_read_before_it_is_passed_on() {
	start_registry
	push_generations impostor
	fcvm load -i base.tar >/dev/null
	fcvm pull "$registry/team/app:1" >/dev/null
	requests_of fcvm push "$registry/team/app:1" "$registry/own/app:1"
	equal "$(cat out) $(grep -c '^GET own/app/blobs/sha256' requests)" "$(cat app.digest) 2"
	requests_of fcvm push "$registry/team/app:1" "$registry/own/app:2"
	lacks "$(cat requests)" GET

	fcvm pull "$registry/team/impostor:1" >/dev/null
	exits 0 fcvm push "$registry/team/impostor:1" "$registry/own/app:3"
	lacks "$(layers_of own/app:3)" "$(layers_of team/impostor:1 | head -n 1)"
	has_files_of "$registry/team/app:1" own/app:3
}

test_bad_pushes_are_refused() {
	start_basic_registry
	refused "access denied: the registry wants a login; check the name, or run \`fcvm login $registry\`" \
		fcvm push fcvm:busybox "$registry/app"
	write_login auth.json "$registry" user:wrong
	refused 'access denied with the stored login' fcvm push --authfile auth.json fcvm:busybox "$registry/app"
	refused 'no image nothing' fcvm push nothing "$registry/app"
	refused 'is an id; name a destination' fcvm push "$(fcvm images -q)"
	refused 'has a digest' fcvm push fcvm:busybox "$registry/app@$(cat digest)"
	refused 'expected an image' fcvm push

	write_login "$HOME/.docker/config.json" "$registry" user:secret
	refused 'but no/file cannot be written' fcvm push --digestfile no/file fcvm:busybox "$registry/app"
	unset SSL_CERT_FILE
	refused "certs.d/$registry/ca.crt" fcvm push fcvm:busybox "$registry/app"
	exits 0 fcvm push --cert-dir certs fcvm:busybox "$registry/app"
	exits 0 fcvm push --tls-verify=false fcvm:busybox "$registry/app"
	lines '[[registry]]' "location = \"$registry\"" 'blocked = true' >"$registries_conf"
	refused 'is blocked in' fcvm push --cert-dir certs fcvm:busybox "$registry/app"
}

test_no_mirror_gets_a_push() {
	start_server faulty_uploads.py
	start_registry
	lines '[[registry]]' "location = \"$registry\"" '[[registry.mirror]]' "location = \"127.0.0.1:$port\"" >"$registries_conf"
	exits 0 fcvm push fcvm:busybox "$registry/app:1"
	[ ! -e requests ] || fail 'the mirror was asked'
	: >"$registries_conf"
	has_files_of fcvm:busybox app:1
}

test_progress_only_on_a_terminal() {
	start_registry
	exits 0 fcvm push fcvm:busybox "$registry/a"
	equal "$(cat err)" ''
	exits 0 python3 "$tests/tools/terminal.py" -- fcvm push fcvm:busybox "$registry/b"
	contains "$(cat out)" "Pushing $registry/b:latest"
	omits Pushing python3 "$tests/tools/terminal.py" -- fcvm push -q fcvm:busybox "$registry/c"
}
