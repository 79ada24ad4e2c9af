# Helpers for tests of pulls: Debian's docker-registry, and logins for it.

make_certificate() {
	mkdir certs
	openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout key.pem -out certs/ca.crt \
		-addext 'subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:registry-1.docker.io' 2>/dev/null
}

# start_registry [VARIABLE=VALUE...]: sets $registry to its address.
start_registry() {
	lines 'version: 0.1' 'http: {addr: "127.0.0.1:0"}' "storage: {filesystem: {rootdirectory: $PWD/blobs}}" >registry.yml
	# An earlier registry keeps its own log.
	rm -f registry.log
	env "$@" "$fixtures/registry/usr/bin/docker-registry" serve registry.yml >registry.log 2>&1 &
	helpers="$helpers $!"
	eventually grep 'listening on' registry.log
	registry=$(sed -n 's/.*listening on \([0-9.:]*\).*/\1/p' registry.log)
}

start_tls_registry() {
	[ -d certs ] || make_certificate
	start_registry REGISTRY_HTTP_TLS_CERTIFICATE=certs/ca.crt REGISTRY_HTTP_TLS_KEY=key.pem "$@"
}

trust_registry() { export SSL_CERT_FILE="$PWD/certs/ca.crt"; }

start_basic_registry() {
	perl -e 'print "user:", crypt("secret", q($2b$04$abcdefghijklmnopqrstuu)), "\n"' >htpasswd
	start_tls_registry REGISTRY_AUTH_HTPASSWD_REALM=test REGISTRY_AUTH_HTPASSWD_PATH=htpasswd
	trust_registry
	push configured team/app:1
}

# push FIXTURE NAME [SKOPEO-OPTION...]
push() {
	archive=$fixtures/$1.tar name=$2
	shift 2
	skopeo copy -q --dest-tls-verify=false --dest-creds user:secret --digestfile digest "$@" \
		"oci-archive:$archive" "docker://$registry/$name"
}

id_of() { skopeo inspect --raw "oci-archive:$fixtures/$1.tar" | jq -r .config.digest; }
requests_so_far() { grep -c 'GET /v2' registry.log; }

# write_login FILE KEY USER:PASSWORD
write_login() {
	mkdir -p "$(dirname "$1")"
	printf '{"auths": {"%s": {"auth": "%s"}}}\n' "$2" "$(printf %s "$3" | base64)" >"$1"
}

# write_helper NAME SCRIPT
write_helper() {
	mkdir -p helpers
	printf '#!/bin/sh\n[ "$1" = get ] && cat >>asked && %s\n' "$2" >"helpers/docker-credential-$1"
	chmod +x "helpers/docker-credential-$1"
	PATH=$PWD/helpers:$PATH
}

# Anyone may pull public/app:1 from it, and user:secret private/app:1.
start_token_registry() {
	make_certificate
	start_server token_server.py certs/ca.crt key.pem
	start_tls_registry "REGISTRY_AUTH_TOKEN_REALM=https://127.0.0.1:$port/token" REGISTRY_AUTH_TOKEN_ISSUER=test \
		'REGISTRY_AUTH_TOKEN_SERVICE=a service' REGISTRY_AUTH_TOKEN_ROOTCERTBUNDLE=certs/ca.crt
	trust_registry
	push configured public/app:1
	push configured private/app:1
}

# Gives the registry team/base:1 and team/app:1, which has the base's layers and one more.
push_generations() {
	python3 "$tests/tools/make_generations.py"
	for name in base app "$@"; do
		skopeo copy -q --dest-tls-verify=false --dest-creds user:secret --digestfile "$name.digest" \
			"oci-archive:$name.tar" "docker://$registry/team/$name:1"
	done
}

# manifest_of NAME
manifest_of() { skopeo inspect --raw --tls-verify=false --creds user:secret "docker://$registry/$1"; }

# A digest of all that a tar can say of an image's files.
image_files_of() { fcvm save "$1" | tar -xO manifest.json | jq -er '.[0].Layers[0]'; }

# requests_of COMMAND...: runs it as `exits 0` does, and leaves a line for each request in the file requests.
requests_of() {
	FCVM_LOG=debug exits 0 "$@"
	sed -En 's/.*(GET|HEAD|POST|PUT|PATCH|DELETE) https?:[^ ]*\/v2\/([^ ]*) from byte ([0-9]+): ([0-9]+).*/\1 \2 \3 \4/p' err >requests
}
