# Mirrors, locations and blocks, from registries.conf and daemon.json.

# table LINE... and mirror LOCATION [LINE...] print parts of a registries.conf.
table() { lines '[[registry]]' "$@"; }
mirror() {
	location=$1
	shift
	lines '[[registry.mirror]]' "location = \"$location\"" "$@"
}

# moved PREFIX LOCATION
moved() { table "prefix = \"$1\"" "location = \"$2\""; }

# The repositories that were asked for a manifest since the last call, in order.
asked() {
	sed -n 's|^/v2/\(.*\)/manifests/.*|\1|p' requests | uniq | xargs
	: >requests
}

# A registry that has nothing, and notes what it is asked.
start_empty() {
	start_server empty_registry.py
	empty=127.0.0.1:$port
	: >requests
}

# tries_in_order IMAGE REPOSITORIES
tries_in_order() {
	exits 125 fcvm pull "$1"
	equal "$(asked)" "$2"
}

digest=sha256:$(printf '%064d' 0)

test_first_mirror_with_the_image_serves_it_under_its_own_name() {
	start_registry
	push configured second/library/app:1
	push layered third/library/app:1
	{ table 'location = "docker.io"' && mirror 127.0.0.1:1 && mirror "$registry/first" && mirror "$registry/second/" &&
		mirror "$registry/third"; } >"$registries_conf"
	prints a fcvm run app:1
	equal "$(fcvm images --json | jq -r '.[].names[]' | grep app | sort)" \
		"$(lines docker.io/library/app:1 "docker.io/library/app@$(skopeo inspect --tls-verify=false --format '{{.Digest}}' "docker://$registry/second/library/app:1")")"
	prints "$(id_of configured)" embedded embedder pull app:1
	exits 0 python3 "$tests/tools/terminal.py" -- fcvm pull app:1
	contains "$(cat out)" "Pulling docker.io/library/app:1 from $registry"
}

test_registry_comes_last_and_every_failure_is_told() {
	start_registry
	push configured app:1
	{ table "location = \"$registry\"" && mirror "$registry/cache"; } >"$registries_conf"
	prints "$(id_of configured)" fcvm pull "$registry/app:1"
	refused "pull $registry/app:2: not found" fcvm pull "$registry/app:2"
	contains "$(cat err)" "before that, the mirror $registry/cache/app: not found"
}

test_same_order_as_skopeo() {
	start_empty
	{
		moved images.test "$empty/host" && mirror "$empty/all" && mirror "$empty/tags" 'pull-from-mirror = "tag-only"' &&
			mirror "$empty/digests" 'pull-from-mirror = "digest-only"'
		moved images.test/team "$empty/team" && echo 'mirror-by-digest-only = true' && mirror "$empty/pinned"
		moved images.test/team "$empty/repeated"
		moved images.test/team/app "$empty/one"
		moved '*.images.test' "$empty/wild"
		moved a.images.test "$empty/tied"
		moved long.images.test "$empty/exact"
		moved docker.io/library/app "$empty/official"
		moved docker.io/app "$empty/account"
		moved closed.test "$empty/closed" && mirror "$empty/shut" && mirror "$empty/open"
		table "location = \"$empty/shut\"" 'blocked = true'
	} >"$registries_conf"
	while read -r image order; do
		tries_in_order "$image" "$order"
		skopeo inspect --tls-verify=false --raw "docker://$image" || :
		equal "$(asked)" "$order"
	done <<-END
		images.test/x all/x tags/x host/x
		images.test/x@$digest all/x digests/x host/x
		images.test/teams/x all/teams/x tags/teams/x host/teams/x
		images.test/team/x team/x
		images.test/team/x@$digest pinned/x team/x
		images.test/team/app:1 one
		b.c.images.test/x wild/x
		a.images.test/x wild/x
		long.images.test/x exact/x
		otherimages.test/x
		app official
		app/x account/x
		closed.test/x open/x closed/x
	END
}

test_blocked() {
	start_registry
	push configured app:1
	push configured cache/app:1
	before=$(requests_so_far)
	table "location = \"$registry/app\"" 'blocked = true' >"$registries_conf"
	refused "$registry/app is blocked in $registries_conf" fcvm pull --tls-verify=false "$registry/app:1"
	lines '[registries.block]' "registries = ['*.test', 'docker.io']" >"$registries_conf"
	echo "{\"registry-mirrors\": [\"http://$registry\"]}" >"$daemon_json"
	refused '*.test is blocked' fcvm pull images.test/app:1
	refused 'docker.io is blocked' fcvm run cache/app:1
	equal "$(requests_so_far)" "$before"

	{ table "location = \"$registry/app\"" 'blocked = true' && mirror "$registry/cache/app"; } >"$registries_conf"
	prints "$(id_of configured)" fcvm pull "$registry/app:1"
	refused "check the name and the tag; $registry/app is blocked" fcvm pull "$registry/app:2"
}

test_insecure_is_for_one_host() {
	start_registry
	push configured app:1
	start_server proxy.py "${registry#*:}"
	export https_proxy="http://127.0.0.1:$port" http_proxy="http://127.0.0.1:$port"
	id=$(id_of configured)
	{ table 'location = "registry.test"' 'insecure = true' && mirror mirror.test; } >"$registries_conf"
	prints "$id" fcvm pull registry.test/app:1
	lacks "$(cat requests)" 'GET http://mirror.test'
	{ table 'location = "registry.test"' && mirror mirror.test 'insecure = true'; } >"$registries_conf"
	: >requests
	prints "$id" fcvm pull registry.test/app:1
	refused 'pull with --tls-verify=false' fcvm pull registry.test/app:2
	lacks "$(cat requests)" 'GET http://registry.test'
	lines '[registries.insecure]' "registries = ['old.test']" >"$registries_conf"
	prints "$id" fcvm pull old.test/app:1

	echo '{"insecure-registries": ["http://docker.test:5000"]}' >"$daemon_json"
	prints "$id" fcvm pull docker.test:5000/app:1
	refused 'pull with --tls-verify=false' fcvm pull docker.test/app:1
}

test_insecure_networks() {
	start_tls_registry
	push configured app:1
	echo '{"insecure-registries": ["127.1.0.0/16"]}' >"$daemon_json"
	refused 'put its authority in' fcvm pull "$registry/app:1"
	echo '{"insecure-registries": ["127.0.0.0/24", "::1/128"]}' >"$daemon_json"
	prints "$(id_of configured)" fcvm pull "$registry/app:1"
	prints "$(id_of configured)" fcvm pull "localhost:${registry#*:}/app:1"
}

test_mirror_has_its_own_login_and_certificates() {
	start_basic_registry
	unset SSL_CERT_FILE
	mkdir "$HOME/.config/containers/certs.d"
	cp -r certs "$HOME/.config/containers/certs.d/$registry"
	{ table 'location = "images.test"' && mirror "$registry"; } >"$registries_conf"
	write_login logins.json images.test user:secret
	refused "the mirror $registry/team/app: access denied: the registry wants a login" \
		fcvm pull --authfile logins.json images.test/team/app:1
	write_login logins.json "$registry" user:secret
	prints "$(id_of configured)" fcvm pull --authfile logins.json images.test/team/app:1

	# The first source must not use up a pipe.
	{ table "location = \"$registry\"" && mirror 127.0.0.1:1; } >"$registries_conf"
	jq . logins.json | prints "$(id_of configured)" fcvm pull --authfile /dev/fd/3 "$registry/team/app:1" 3<&0
}

test_dockers_mirrors_are_for_the_hub() {
	start_registry REGISTRY_HTTP_PREFIX=/base/
	mv registry.log based.log
	based=$registry
	start_registry
	push configured library/app:1
	start_empty
	{ table 'location = "docker.io"' && mirror "$empty/podman"; } >"$registries_conf"
	echo "{\"debug\": true, \"registry-mirrors\": [\"http://$empty\", \"http://$based/base/\"]}" >"$daemon_json"
	prints "$(id_of configured)" fcvm pull app:1
	equal "$(asked)" 'podman/library/app library/app'
	contains "$(cat based.log)" 'GET /base/v2/library/app/manifests/1'
	tries_in_order images.test/app:1 ''
	moved docker.io "$empty/moved" >"$registries_conf"
	tries_in_order app:1 moved/library/app

	: >"$registries_conf"
	mkdir -p elsewhere/docker
	echo "{\"registry-mirrors\": [\"http://$registry\"]}" >elsewhere/docker/daemon.json
	prints "$(id_of configured)" env XDG_CONFIG_HOME="$PWD/elsewhere" fcvm pull app:1
	equal "$(asked)" ''
}

# pull_with_etc IMAGE REPOSITORIES: the directory etc is /etc for this one process.
pull_with_etc() {
	exits 125 unshare --mount sh -c 'mount --bind etc /etc && exec "$@"' sh fcvm-image pull "$1"
	equal "$(asked)" "$2"
}

test_precedence_of_files() {
	need_root 'give a pull an /etc of its own'
	start_empty
	system=etc/containers/registries.conf
	rm "$registries_conf" "$daemon_json"
	mkdir -p etc/docker "$system.d/directory.conf" "$registries_conf.d"
	# TLS is tried first, and for that libcurl needs its authorities.
	cp -a /etc/ssl etc
	echo "{\"registry-mirrors\": [\"http://$empty\"]}" >etc/docker/daemon.json
	pull_with_etc app library/app
	echo '{}' >"$daemon_json"
	pull_with_etc app ''

	{ moved a.test "$empty/system" && mirror "$empty/cache" && moved b.test "$empty/system"; } >"$system"
	pull_with_etc a.test/x 'cache/x system/x'
	moved a.test "$empty/late" >"$system.d/20.conf"
	{ moved a.test "$empty/early" && moved c.test "$empty/early"; } >"$system.d/10.conf"
	moved a.test "$empty/saved" >"$system.d/30.conf.old"
	pull_with_etc a.test/x late/x
	moved a.test "$empty/drop-in" >"$registries_conf.d/00.conf"
	pull_with_etc a.test/x drop-in/x
	pull_with_etc b.test/x system/x

	moved b.test "$empty/user" >"$registries_conf"
	pull_with_etc a.test/x drop-in/x
	pull_with_etc b.test/x user/x
	pull_with_etc c.test/x ''

	moved b.test "$empty/named" >named.conf
	export CONTAINERS_REGISTRIES_CONF=named.conf
	pull_with_etc b.test/x named/x
	pull_with_etc c.test/x early/x
	rm named.conf
	pull_with_etc b.test/x ''
	contains "$(cat err)" 'named.conf: No such file'
}

test_short_names_stay_on_the_hub_and_need_no_python() {
	start_empty
	echo "{\"registry-mirrors\": [\"http://$empty\"]}" >"$daemon_json"
	lines '# [[registry]]' '  # location = "example.com"' "unqualified-search-registries = ['$empty']" \
		'[aliases]' "'app' = '$empty/alias'" >"$registries_conf"
	exits 125 env PATH=/nonexistent "$(command -v fcvm-image)" pull app
	equal "$(asked)" library/app
	table 'location = "images.test"' >>"$registries_conf"
	tries_in_order app library/app
	refused "$registries_conf: reading it takes Python 3.11" env PATH=/nonexistent "$(command -v fcvm-image)" pull app
}

test_files_as_editors_save_them() {
	start_empty
	from_windows() { printf '\357\273\277' && sed 's/$/ \r\n\r/'; }
	lines "$(printf '# caf\351')" "registry = [{ Location = 'docker.io', mirror = [{ location = '$empty/inline' }] }] # here" |
		from_windows >"$registries_conf"
	jq -n --arg url "http://$empty/" '{"registry-mirrors": [$url], "insecure-registries": null}' | from_windows >"$daemon_json"
	tries_in_order app 'inline/library/app library/app'
}

test_bad_registries_conf() {
	while IFS='|' read -r text cause; do
		printf '%b\n' "$text" >"$registries_conf"
		refused "$registries_conf: $cause" fcvm pull images.test/app
	done <<-'END'
		[[registry]]\nlocation = images.test|it is not TOML: Invalid value (at line 2, column 12)
		[registry]\nlocation = "a.test"|"registry" must be an array of tables, in double brackets
		[[registry]]\nlocation = "a.test"\nblocked = "true"|[[registry]] 1: "blocked" must be true or false
		[[registry]]\ninsecure = true|[[registry]] 1: it has neither a prefix nor a location
		[[registry]]\nlocation = "http://a.test"|[[registry]] 1: a prefix or location has no "http://"
		[[registry]]\nprefix = "*.test/app"|[[registry]] 1: a wildcard is like *.example.com
		registry = [{prefix = "a.test"}, {prefix = "a.test", blocked = true}]|[[registry]] 2: an earlier table for a.test differs
		registry = [{prefix = "a.test", pull-from-mirror = "all"}]|[[registry]] 1: pull-from-mirror belongs in
		registry = [{prefix = "a.test", mirror = [{}]}]|[[registry]] 1: mirror 1: it has no location
		registry = [{prefix = "a.test", mirror = [{location = "b.test", pull-from-mirror = "tags"}]}]|[[registry]] 1: mirror 1: pull-from-mirror is "tags"
		registry = [{prefix = "a.test", mirror-by-digest-only = true, mirror = [{location = "b.test", pull-from-mirror = "all"}]}]|[[registry]] 1: mirror 1: pull-from-mirror cannot go with
		registry = [{prefix = "images.test", location = "cache"}]|"cache/app:latest" names no registry
		[registries.block]\nregistries = "a.test"|[registries.block]: "registries" must be an array of strings
		\0377\0376#\0000|it has NUL bytes, as UTF-16 does
	END
	{ table 'location = "images.test"' && for n in $(seq 16); do mirror "127.0.0.1:1/$n"; done; } >"$registries_conf"
	refused 'before that, the mirror 127.0.0.1:1/16/app' fcvm pull images.test/app
	mirror 127.0.0.1:1/17 >>"$registries_conf"
	refused 'more mirrors than the limit of 16' fcvm pull images.test/app
	head -c 1048577 /dev/zero | tr '\0' '#' >"$registries_conf"
	refused "$registries_conf: it is larger than the limit of 1 MiB" fcvm pull images.test/app
}

test_bad_daemon_json() {
	while IFS='|' read -r text cause; do
		printf '%b\n' "$text" >"$daemon_json"
		refused "$daemon_json: $cause" fcvm pull app
		lacks "$(cat err)" secret
	done <<-'END'
		{\n"debug": true\n"registry-mirrors": []}|it is not JSON (at line 3)
		{}\n{}|it is not JSON (at line 2)
		[]|it is not a JSON object
		{"registry-mirrors": "https://a.test"}|"registry-mirrors" must be an array of strings
		{"registry-mirrors": ["a.test"]}|mirror 1: it must start with https:// or http://
		{"registry-mirrors": ["https://user:secret@a.test"]}|mirror 1: it must have no login
		{"insecure-registries": ["10.0.0.0/33"]}|the insecure registry "10.0.0.0/33" is neither
	END
}
