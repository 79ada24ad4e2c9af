# A small world for tests of networks. The test's own namespace is "the host". Its uplink leads to
# another namespace, "outside", and no further.
#
#   host      192.0.2.1, 2001:db8::1; a resolver on 127.0.0.53 that knows db.test
#   outside   192.0.2.2, 2001:db8::2, and behind those 198.51.100.1 and 198.51.100.2

modes='rootless bridged'

# make_world [MTU]
make_world() {
	need_root 'make networks'
	rm -f made && mkfifo made
	unshare --net sh -c 'echo >made; exec sleep 1d' &
	outside_pid=$! helpers="$helpers $!"
	read -r _ <made
	ip link add uplink mtu "${1:-1500}" type veth peer name downlink mtu "${1:-1500}" netns "$outside_pid"
	lines 'address add 192.0.2.2/24 dev downlink' 'address add 2001:db8::2/64 dev downlink nodad' \
		'address add 198.51.100.1 dev lo' 'address add 198.51.100.2 dev lo' 'link set lo up' \
		'link set downlink up' | outside ip -batch -
	lines 'address add 192.0.2.1/24 dev uplink' 'address add 2001:db8::1/64 dev uplink nodad' \
		'link set uplink up' 'route add default via 192.0.2.2' 'route add default via 2001:db8::2' | ip -batch -
	lines 'nameserver 127.0.0.53' 'search test' >resolv.conf
	chmod 644 resolv.conf
	mount --bind resolv.conf /etc/resolv.conf
}

outside() { nsenter --target "$outside_pid" --net "$@"; }

# start_resolver ADDRESS ANSWER [PREFIX...]: it returns once it listens.
start_resolver() {
	address=$1 answer=$2
	shift 2
	"$@" dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --listen-address "$address" \
		--local=/test/ --host-record="db.test,$answer" --pid-file="$PWD/resolver.pid" --user=root --group=root
	helpers="$helpers $(cat resolver.pid)"
}

# These serve ports 80 and 81 with HTTP, and port 7 with an echo over TCP and UDP.
serve_on_host() { start_server network_peer.py host "$@"; }
serve_outside() { server_prefix="nsenter --target $outside_pid --net" start_server network_peer.py outside "$@"; }

take_web_snapshot() {
	flock 9
	[ ! -d "$FCVM_BASE_DIR/snapshots/web" ] || return 0
	rm -rf "$FCVM_BASE_DIR"
	cp -al "$TEST_WORKSPACE/store" "$FCVM_BASE_DIR"
	load nginx
	boot web --http-proxy=false --health-check http://localhost/ nginx sh -c '
		socat TCP-LISTEN:7,fork,reuseaddr PIPE & socat UDP-RECVFROM:7,fork EXEC:cat &
		ln -s /etc/hostname /var/www/html/name; exec nginx -g "daemon off;"'
	eventually is_healthy web
	fcvm exec web curl -fs localhost/name
	snapshot web web
	fcvm rm -f web
}

# Gives this test the snapshot "web": nginx on port 80, and an echo on TCP and UDP port 7. The first
# test that asks takes it, in a store of its own.
get_web_snapshot() {
	FCVM_BASE_DIR=$TEST_WORKSPACE/web take_web_snapshot 9>"$TEST_WORKSPACE/web.lock" >/dev/null
	cp -al "$TEST_WORKSPACE/web/snapshots/web" "$FCVM_BASE_DIR/snapshots/"
}

# start_web NAME [OPTION...]: it answers /name with NAME.
start_web() {
	[ -d "$FCVM_BASE_DIR/snapshots/web" ] || get_web_snapshot
	fcvm snapshot run --snapshot web -d --hostname "$1" --name "$@" >/dev/null
}

# start_busybox NAME [OPTION...]
start_busybox() { fcvm snapshot run --snapshot idle -d --name "$@" >/dev/null; }

address_of() { field "$1" .config.network.host_ip; }
get() { curl -gsS --noproxy '*' --max-time 60 "$@"; }

# get_from VM URL, in one that has only busybox.
get_from() { fcvm exec "$1" wget -Y off -qO- "$2"; }

# is_refused VM URL
is_refused() {
	exits 1 get_from "$@"
	contains "$(cat err)" 'Connection refused'
}

# ask_udp ADDRESS PORT TEXT [PREFIX...]: takes a reply only from the address that it asked.
ask_udp() {
	address=$1 number=$2 text=$3
	shift 3
	"$@" python3 "$tests/tools/ask_udp.py" "$address" "$number" "$text"
}

# All that fcvm's networks may leave in the host's namespace.
traces() {
	ip -brief link | grep -o '^fcvm[^ ]*' || :
	nft list tables | grep fcvm || :
	ss -Hax | grep -o '@fcvm/[^ ]*' || :
	pgrep -a --ns $$ --nslist net -x 'slirp4netns' || :
}

has_no_traces() { [ ! "$(traces)" ]; }

# Sooner than a closing socket gives up, which would also free them.
await_no_traces() { patience=60 eventually has_no_traces; }
keeper_of() { pgrep -P "$(field "$1" .pid)" -x fcvm-net; }
