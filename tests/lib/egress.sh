# The world of lib/network.sh, with named servers outside: those of tools/internet.py, under a
# resolver and an authority of the test's own. Most names share one address, as at a CDN.

key=sk-live/0123456789+abcdef

make_authority() {
	set -- -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
	openssl req -x509 "$@" -subj /CN=world -addext keyUsage=keyCertSign -keyout ca.key -out ca.crt 2>/dev/null
	openssl req -x509 "$@" -subj /CN=server -CA ca.crt -CAkey ca.key -keyout server.pem -out server.crt \
		-addext basicConstraints=CA:FALSE 2>/dev/null \
		-addext 'subjectAltName=DNS:api.test,DNS:files.test,DNS:other.test,DNS:six.test,DNS:far.test,DNS:*.cdn.test'
	cat server.crt >>server.pem
	chmod 644 ca.crt
}

make_internet() {
	make_world 65000
	unset http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
	make_authority
	export SSL_CERT_FILE="$PWD/ca.crt"
	outside ip address add 10.9.0.1 dev lo
	: >requests
	dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --listen-address 127.0.0.53 --local=/#/ \
		--address=/api.test/files.test/other.test/cdn.test/forged.test/198.51.100.1 --address=/six.test/2001:db8::2 \
		--address=/private.test/10.9.0.1 --address=/own.test/192.0.2.1 --address=/loopback.test/127.0.0.1 \
		--address=/link.test/169.254.7.7 --address=/mapped.test/::ffff:10.9.0.1 \
		--log-queries --log-facility="$PWD/queries" --pid-file="$PWD/resolver.pid" --user=root --group=root
	helpers="$helpers $(cat resolver.pid)"
	server_prefix="nsenter --target $outside_pid --net" start_server internet.py
}

# trust_world VM: as an image trusts the usual authorities.
trust_world() {
	fcvm exec -i "$1" sh -c 'mkdir -p /etc/ssl/certs && cat >/etc/ssl/certs/ca-certificates.crt' <ca.crt
}

# start_client NAME [OPTION...]: it has curl and socat.
start_client() { start_web "$@" && trust_world "$1"; }

# ask VM CURL-ARGUMENT...
ask() {
	asker=$1
	shift
	fcvm exec "$asker" curl -gsS --max-time 60 "$@"
}

# has_event VM TEXT
has_event() { fcvm logs --network "$1" | grep -qF -- "$2"; }
last_request() { tail -n 1 requests; }
gateway_of() { pgrep -P "$(keeper_of "$1")" -x fcvm-egress; }
