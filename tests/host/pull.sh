# Pulling from Debian's docker-registry, with TLS and logins.

test_run_pulls_once() {
	start_registry
	push configured app:1
	prints a fcvm run "$registry/app:1"
	before=$(requests_so_far)
	prints b fcvm run "$registry/app@$(cat digest)" b
	equal "$(requests_so_far)" "$before"

	refused 'no image' fcvm run --pull never "$registry/app:2"
	refused 'not found: the registry answered 404 (manifest unknown)' fcvm run "$registry/app:2"
	push layered app:1
	prints gzip fcvm run --pull=always "$registry/app:1" cat /1
	exits 0 fcvm prune
	contains "$(cat out)" "Deleted: $(id_of configured)"
	equal "$(fcvm images -q | wc -l)" 2
}

test_formats_indexes_and_digests() {
	start_registry
	push configured docker:1 --format v2s2
	exits 0 fcvm pull "$registry/docker:1"
	push configured zstd:1 --dest-compress-format zstd
	prints "$(id_of configured)" fcvm pull "docker://localhost:${registry#*:}/zstd@$(cat digest)"

	for format in oci v2s2; do
		push two-platforms "both:$format" --all --format "$format"
		exits 0 fcvm pull "$registry/both:$format"
		equal "$(jq -r .oci.architecture "$FCVM_BASE_DIR/images/$(cut -d : -f 2 out)/image.json")" "$(dpkg --print-architecture)"
	done
	push foreign foreign:1
	refused "it is for linux/$(other_architecture)" fcvm pull "$registry/foreign:1"
}

test_private_authority() {
	start_tls_registry
	push configured app:1
	refused "certs.d/$registry/ca.crt" fcvm pull "$registry/app:1"
	prints "$(id_of configured)" fcvm pull --cert-dir certs "$registry/app:1"
	prints "$(id_of configured)" fcvm pull --tls-verify=false "$registry/app:1"
	mkdir -p "$HOME/.config/containers/certs.d"
	cp -r certs "$HOME/.config/containers/certs.d/$registry"
	prints "$(id_of configured)" fcvm pull "$registry/app:1"
}

test_client_certificate() {
	make_certificate
	cp certs/ca.crt certs/client.cert && cp key.pem certs/client.key
	start_tls_registry 'REGISTRY_HTTP_TLS_CLIENTCAS=[certs/ca.crt]'
	push configured app:1 --dest-cert-dir certs
	prints "$(id_of configured)" fcvm pull --cert-dir certs "$registry/app:1"
}

test_logins_from_each_file() {
	start_basic_registry
	image=$registry/team/app:1 id=$(id_of configured)
	refused "access denied: the registry wants a login; check the name, or run \`fcvm login $registry\`" fcvm pull "$image"

	write_login "$HOME/.docker/config.json" "https://$registry/v1/" user:secret
	prints "$id" fcvm pull "$image"
	write_login "$HOME/.config/containers/auth.json" "$registry/team" user:wrong
	refused 'access denied with the stored login' fcvm pull "$image"
	write_login "$XDG_RUNTIME_DIR/containers/auth.json" "$registry/tea" user:secret
	refused 'access denied with the stored login' fcvm pull "$image"
	write_login "$XDG_RUNTIME_DIR/containers/auth.json" "$registry/team/app" user:secret
	prints "$id" fcvm pull "$image"

	write_login plain.json "$registry" user:secret
	{ printf '\357\273\277' && jq . plain.json | sed 's/$/\r/'; } >windows.json
	rm -r "$XDG_RUNTIME_DIR/containers"
	prints "$id" fcvm pull --authfile windows.json "$image"
	prints "$id" fcvm pull --authfile /dev/stdin "$image" <plain.json
	prints "$id" env REGISTRY_AUTH_FILE=windows.json fcvm pull "$image"
	refused 'htpasswd is not JSON' fcvm pull --authfile htpasswd "$image"
}

test_logins_from_helpers() {
	start_basic_registry
	write_helper good "echo '{\"Username\": \"user\", \"Secret\": \"secret\"}'"
	mkdir docker
	export DOCKER_CONFIG="$PWD/docker"
	echo "{\"credsStore\": \"absent\", \"credHelpers\": {\"$registry\": \"good\"}}" >docker/config.json
	exits 0 fcvm pull "$registry/team/app:1"
	equal "$(cat asked)" "$registry"
	echo '{"credsStore": "absent"}' >docker/config.json
	refused 'run docker-credential-absent: No such file' fcvm pull "$registry/team/app:1"
}

test_tokens() {
	start_token_registry
	id=$(id_of configured)

	write_helper none 'echo "credentials not found in native keychain" && exit 1'
	echo '{"credsStore": "none"}' >none.json
	prints "$id" fcvm pull --authfile none.json "$registry/public/app:1"
	refused 'access denied: the registry answered 401' fcvm pull --authfile none.json "$registry/private/app:1"

	write_login login.json "$registry" user:secret
	prints "$id" fcvm pull --authfile login.json "$registry/private/app:1"
	write_login login.json "$registry" user:wrong
	refused 'access denied with the stored login' fcvm pull --authfile login.json "$registry/private/app:1"
	write_helper oauth "echo '{\"Username\": \"<token>\", \"Secret\": \"refresh\"}'"
	echo '{"credsStore": "oauth"}' >oauth.json
	prints "$id" fcvm pull --authfile oauth.json "$registry/private/app:1"
}

test_short_name_through_a_proxy() {
	start_basic_registry
	push configured library/app:latest
	start_server proxy.py "${registry#*:}"
	write_login "$HOME/.docker/config.json" https://index.docker.io/v1/ user:secret
	prints "$(id_of configured)" env -u https_proxy HTTPS_PROXY="http://127.0.0.1:$port" fcvm pull app
	equal "$(sort -u requests)" 'CONNECT registry-1.docker.io:443'
	contains "$(fcvm images)" 'app          latest'
}

test_plain_http_elsewhere_only_if_asked() {
	start_registry
	push configured app:1
	start_server proxy.py "${registry#*:}"
	export https_proxy="http://127.0.0.1:$port" http_proxy="http://127.0.0.1:$port"
	refused 'pull with --tls-verify=false' fcvm pull registry.test/app:1
	lacks "$(cat requests)" GET
	prints "$(id_of configured)" fcvm pull --tls-verify=false registry.test/app:1
}

test_pulls_at_the_same_time() {
	start_registry
	push layered app:1
	fcvm pull "$registry/app:1" >first &
	fcvm pull "$registry/app:1" >second
	wait $!
	cmp first second
	e2fsck -fn "$FCVM_BASE_DIR/images/$(cut -d : -f 2 first)/image.ext4"
}

test_progress_only_on_a_terminal() {
	start_registry
	push configured app:1
	exits 0 python3 "$tests/tools/terminal.py" -- fcvm pull "$registry/app:1"
	contains "$(cat out)" '2 of 2 layers'
}
