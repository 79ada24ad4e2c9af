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
	omits "$registry" fcvm images
	prints "$(id_of configured)" embedded embedder pull "$front/public/app:1"
}

test_no_login_is_used_where_a_redirect_leads() {
	start_token_registry
	start_front
	write_login "$XDG_RUNTIME_DIR/containers/auth.json" "$registry" user:secret
	refused "access denied: redirected to $registry/private/app: it answered 401; no login follows a redirect" \
		fcvm pull "$front/private/app:1"
	equal "$(logins_seen_by token)" ''
	equal "$(logins_seen_by front)" front:secret
}

test_no_password_follows_a_redirect() {
	start_basic_registry
	start_front
	write_login "$XDG_RUNTIME_DIR/containers/auth.json" "$registry" user:secret
	refused "redirected to $registry/team/app: the registry wants a login" fcvm pull "$front/team/app:1"
}
