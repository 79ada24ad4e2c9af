# A registry that redirects to another, which has logins of its own.

# start_front: it redirects to $registry. Sets $front, and stores its login in Docker's file.
start_front() {
	start_server forwarding_registry.py "https://$registry"
	front=127.0.0.1:$port
	write_login "$HOME/.docker/config.json" "$front" front:secret
	: >requests
}

logins_seen_by() { awk -v who="$1" '$1 == who { print $NF }' requests | sort -u | grep -vx None | base64 -d; }

test_anonymous_token() {
	start_token_registry
	start_front
	prints "$(id_of configured)" fcvm pull "$front/public/app:1"
	equal "$(grep '^token' requests)" 'token None'
	contains "$(fcvm images)" "$front/public/app"
	lacks "$(fcvm images)" "$registry"
	refused "access denied: redirected to $registry/private/app: it answered 401; check the name, or run \`docker login $registry\`" \
		fcvm pull "$front/private/app:1"
	equal "$(logins_seen_by token)" ''
}

test_each_host_gets_its_own_login() {
	start_token_registry
	start_front
	image=$front/private/app:1 id=$(id_of configured) logins=$XDG_RUNTIME_DIR/containers/auth.json
	write_login "$logins" "$registry" user:secret
	prints "$id" fcvm pull "$image"
	equal "$(logins_seen_by token)" user:secret
	equal "$(logins_seen_by front)" front:secret
	prints "$id" embedded embedder pull "$image"
	jq -s '.[0] * .[1]' "$logins" "$HOME/.docker/config.json" | prints "$id" fcvm pull --authfile /dev/fd/3 "$image" 3<&0

	refused 'its login is not used over an insecure connection' fcvm pull --tls-verify=false "$image"
	lines '[[registry]]' "location = \"$registry\"" 'insecure = true' >"$registries_conf"
	prints "$id" fcvm pull --tls-verify=false "$image"

	write_login "$logins" "$registry" user:wrong
	refused "access denied with the stored login: redirected to $registry" fcvm pull "$image"
	write_helper oauth "echo '{\"Username\": \"<token>\", \"Secret\": \"refresh\"}'"
	echo "{\"credHelpers\": {\"$registry\": \"oauth\"}}" >"$logins"
	prints "$id" fcvm pull "$image"
	equal "$(cat asked)" "$registry"
}

test_no_password_follows_a_redirect() {
	start_basic_registry
	start_front
	write_login "$XDG_RUNTIME_DIR/containers/auth.json" "$registry" user:secret
	refused "redirected to $registry/team/app: it offers no token" fcvm pull "$front/team/app:1"
}

test_no_process_outlives_a_killed_pull() {
	start_server faulty_registry.py
	fcvm-image pull "127.0.0.1:$port/stalling" &
	puller=$!
	eventually grep blobs requests
	broker=$(pgrep -P "$puller")
	kill -9 "$puller"
	eventually is_gone "$broker"
}
