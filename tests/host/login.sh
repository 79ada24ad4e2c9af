# Logging in to real registries, and out.

log_in() {
	password=$1
	shift
	echo "$password" | fcvm login -u user --password-stdin "$@"
}

test_login_is_checked_and_spares_the_rest_of_the_file() {
	start_basic_registry
	file=$HOME/.docker/config.json
	mkdir -p "$HOME/.docker"
	echo "{\"psFormat\": \"é\", \"auths\": {\"other.test\": {\"auth\": \"eDp5\"}, \"$registry/own\": {\"auth\": \"eDp5\"}}}" >real.json
	ln -s "$PWD/real.json" "$file"
	before=$(jq -S . real.json)
	refused 'check the user name and the password' log_in wrong "$registry"
	equal "$(jq -S . real.json)" "$before"
	exits 0 log_in secret "https://$registry/v2/"
	equal "$(cat out)" 'Login Succeeded'
	contains "$(cat err)" "stored unencrypted in $file"
	equal "$(stat -c %a real.json) $(jq -r ".auths[\"$registry\"].auth" real.json)" "600 $(printf user:secret | base64)"
	prints "$(id_of configured)" fcvm pull "$registry/team/app:1"
	prints "Removing login credentials for $registry" fcvm logout "$registry"
	equal "$(jq -S . real.json)" "$before"
	[ -L "$file" ] || fail 'the link was replaced'
	refused 'access denied' fcvm pull "$registry/team/app:1"
	prints "Not logged in to $registry" fcvm logout "$registry"
}

test_login_replaces_one_that_would_hide_it() {
	start_token_registry
	export XDG_RUNTIME_DIR="$PWD/run"
	write_login run/containers/auth.json "https://$registry" user:old
	refused 'access denied' log_in wrong "$registry"
	exits 0 log_in secret "$registry"
	equal "$(jq -r '.auths | keys[]' run/containers/auth.json)" "$registry"
	prints "$(id_of configured)" fcvm pull "$registry/private/app:1"
	exits 0 log_in secret --authfile new/auth.json "$registry"
	cmp new/auth.json run/containers/auth.json
}

test_helper_keeps_the_password() {
	start_basic_registry
	mkdir -p helpers "$HOME/.docker"
	lines '#!/bin/sh' 'case $1 in store) cat >kept ;; get) cat kept ;; erase) cat >erased && rm kept ;; esac' \
		>helpers/docker-credential-test
	chmod +x helpers/docker-credential-test
	echo '{"credsStore": "test"}' >"$HOME/.docker/config.json"
	refused 'run docker-credential-test: No such file' log_in secret "$registry"
	PATH=$PWD/helpers:$PATH
	prints 'Login Succeeded' log_in secret "$registry"
	equal "$(jq -c .auths "$HOME/.docker/config.json")" "{\"$registry\":{}}"
	prints "$(id_of configured)" fcvm pull "$registry/team/app:1"
	fcvm logout "$registry" >/dev/null
	equal "$(cat erased) $(jq -c . "$HOME/.docker/config.json")" "$registry {\"credsStore\":\"test\",\"auths\":{}}"
}

test_bad_logins_are_refused() {
	start_registry
	refused '--password-stdin needs --username' fcvm login --password-stdin "$registry"
	refused 'no terminal to ask on' fcvm login -u user "$registry" </dev/null
	refused 'the password is empty' log_in '' "$registry"
	refused 'or have a colon' fcvm login -u a:b -p c "$registry"
	refused '"word" names no registry' fcvm logout word
	echo '{"auths": {' >broken.json
	refused 'broken.json is not an auth file' log_in secret --authfile broken.json "$registry"
	equal "$(cat broken.json)" '{"auths": {'
}

test_login_asks_on_a_terminal() {
	start_basic_registry
	mkfifo keys
	script -qec "fcvm login $registry" /dev/null <keys >screen &
	exec 3>keys
	eventually grep Username: screen
	echo user >&3
	eventually grep Password: screen
	echo secret >&3
	wait $!
	contains "$(cat screen)" 'Login Succeeded'
	lacks "$(cat screen)" secret
}

test_logout_knows_docker_hubs_names() {
	write_login auth.json https://index.docker.io/v1/ user:secret
	prints 'Removing login credentials for docker.io' fcvm logout --authfile auth.json
	equal "$(jq -c . auth.json)" '{"auths":{}}'
}
