# The host's loopback and link-local addresses: closed by default, and the ways to open them.

# The world, with a service on the host's loopback and a mock on a link-local address.
make_closed_world() {
	make_world
	outside ip address add 169.254.77.1 dev lo
	serve_outside 169.254.77.1 198.51.100.1
	serve_on_host 127.0.0.1 ::1
}

# asking PLACE...: a script that prints who answers at each, or "-" for a refusal.
asking() {
	echo "set -f; echo \$(for place in $*; do"
	echo 'wget -Y off -qO- http://$place/name 2>&1 | sed "s/.*Connection refused$/-/"; echo; done)'
}

# answers TEXT PLACES TAG [OPTION...]: what a clone of the snapshot hears from those places.
answers() {
	expected=$1 script=$(asking "$2")
	shift 2
	prints "$expected" fcvm snapshot run --exec "$script" --snapshot "$@"
}

on_host='10.0.2.2 [fd00::2] 10.0.2.2:81 [fd00::2]:81'

test_default_guest_reaches_neither_loopback_nor_link_local() { # sample
	make_closed_world
	for mode in $modes; do
		answers '- - - - - - - - - outside' "$on_host host.docker.internal 10.0.2.3 [fd00::3] [fd00::77] \
			169.254.77.1 198.51.100.1" idle --network "$mode"
	done
}

test_booted_and_cached_runs_are_closed_and_opened_alike() { # slow
	make_closed_world
	script=$(asking "$on_host 169.254.77.1")
	prints '- - - - -' fcvm run --no-snapshot fcvm:busybox sh -c "$script"
	prints '- - host host -' fcvm run --host-port 81 fcvm:busybox sh -c "$script"
	prints '- - - - -' fcvm run fcvm:busybox sh -c "$script"
}

# The kernel's rate limits would hold the later refusals back, and socat would end without an error.
test_every_datagram_and_ping_is_refused() { # slow
	make_closed_world
	for mode in $modes; do
		start_web a --network "$mode"
		prints 20 in_vm a 'for round in 1 2 3 4 5; do for place in 10.0.2.2 10.0.2.3 [fd00::2] 169.254.77.1; do
			echo ping | socat -t 20 - UDP:$place:7,readbytes=5 2>&1; done; done | grep -c "Connection refused"'
		exits 1 fcvm exec --vm a sh -c 'for place in 10.0.2.2 fd00::2 169.254.77.1; do ping -c 1 -W 1 $place && exit; done'
		# BusyBox's ping shows no refusal, so those that came are counted: 15 and 2, and 5 and 1.
		prints 17 fcvm exec a awk '/^Icmp: [0-9]/ { print $5 }' /proc/net/snmp
		prints 6 fcvm exec a awk '/^Icmp6InDestUnreachs/ { print $2 }' /proc/net/snmp6
		fcvm rm -f a
	done
}

# A guest's kernel can put any address in a packet. Hosts with Kubernetes have route_localnet on, and
# a new namespace starts with the host's settings.
test_no_address_that_leads_to_the_host_is_routed() {
	make_world
	start_busybox a
	in_router() { nsenter --target "$(field a .pid)" --net "$@"; }
	in_router sh -c 'echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet'
	is_forwarded() {
		case $1 in *:*) guest=fd00:1::2 ;; *) guest=10.0.2.100 ;; esac
		in_router ip route get "$1" from "$guest" iif tap0 ipproto 17 dport 7 2>&1 | grep -q 'dev slirp0'
	}
	is_forwarded 198.51.100.1
	is_forwarded 2001:db8::2
	for address in 127.0.0.1 127.0.0.53 0.0.0.0 255.255.255.255 224.0.0.1 169.254.77.1 :: ::1 ::ffff:127.0.0.1 \
		::ffff:169.254.77.1 fd00::1:2 fd00:ec2::77 fe80::77 ff02::1; do
		if is_forwarded "$address"; then fail "$address is forwarded"; fi
	done
}

test_host_port_opens_that_port_and_host_access_all() { # sample
	make_closed_world
	for mode in $modes; do
		answers '- - host host host - -' "$on_host host.docker.internal:81 [fd00::77]:81 169.254.77.1:81" \
			idle --network "$mode" --host-port 7,81
		answers 'host host host host -' "$on_host 169.254.77.1" idle --network "$mode" --host-access
	done
}

test_host_port_goes_with_the_limits() {
	make_closed_world
	serve_on_host 192.0.2.1
	places="$on_host 192.0.2.1:81 198.51.100.1"
	answers '- - host host - outside' "$places" idle --no-host-access --host-port 81
	answers '- - host host - -' "$places" idle --allow-egress none --host-port 81
	answers 'host host host host - -' "$places" idle --allow-egress none --host-access
	answers '- - - - host outside -' "$places 169.254.77.1" idle --allow-egress 0.0.0.0/0,::/0
	for mode in $modes; do
		answers 'host - outside -' '10.0.2.2 10.0.2.2:81 169.254.77.1:81 169.254.77.1' \
			idle --network "$mode" --allow-egress 0.0.0.0/0,10.0.2.2:80,169.254.77.1:81
	done
}

test_clones_and_forks_have_what_their_source_had_open() {
	make_closed_world
	start_busybox a --host-port 81
	snapshot a some
	prints '- - host host' fcvm fork a --exec "$(asking "$on_host")"
	prints 'host host - -' fcvm fork a --host-port 80 --exec "$(asking "$on_host")"
	answers '- - host host' "$on_host" some
	for closing in --host-port=none --no-host-access --allow-egress=none; do
		answers '- - - -' "$on_host" some "$closing"
	done
	start_busybox b --host-access
	prints 'host host host host' fcvm fork b --exec "$(asking "$on_host")"
	prints '- - - -' fcvm fork b --host-access=false --exec "$(asking "$on_host")"
}

test_library_opens_a_port_too() {
	make_closed_world
	exits 137 embedded embedder die_with_two_vms host-port=81
	prints '- - host host -' in_vm kept "$(asking "$on_host 169.254.77.1")"
}

test_imported_snapshot_opens_nothing() {
	make_closed_world
	http_proxy=http://localhost:81 start_busybox a --network bridged --host-access --host-port 80 \
		--allow-egress 0.0.0.0/0,10.0.2.2,169.254.77.1
	snapshot a s
	fcvm snapshot export s | fcvm snapshot import --tag theirs
	places="$on_host 169.254.77.1 198.51.100.1"
	exits 0 fcvm snapshot run --snapshot theirs -d --name b
	contains "$(cat err)" 'imported, so it opens nothing of this host'
	equal "$(field b .config.network_mode)" rootless
	prints '- - - - - outside' in_vm b "$(asking "$places")"
	prints '- - - - - outside' fcvm fork b --exec "$(asking "$places")"
	answers 'host host - -' "$on_host" theirs --host-port 80
}

test_snapshot_from_when_the_host_was_open_gets_the_default() {
	make_closed_world
	serve_on_host 192.0.2.1
	as_before() {
		edit_json "$FCVM_BASE_DIR/snapshots/idle/snapshot.json" \
			".config.network |= (del(.host_ports, .no_host_access, .servers) | .host_access = $1)"
	}
	as_before true
	answers '- - host' '10.0.2.2 [fd00::2] 192.0.2.1' idle
	as_before false
	answers '- - -' '10.0.2.2 [fd00::2] 192.0.2.1' idle
}

test_named_server_has_its_port_opened_and_no_other() {
	make_closed_world
	start_resolver 169.254.77.1 198.51.100.2 outside
	http_proxy=http://localhost:81 boot a --dns 169.254.77.1 fcvm:busybox sleep 1d
	script="$(asking "$on_host 169.254.77.1"); wget -qO- http://far.test/"
	prints "$(lines '- - host - -' 'proxied http://far.test/')" in_vm a "$script"
	prints "$(lines '- - host - -' 'proxied http://far.test/')" fcvm fork a --exec "$script"
	contains "$(fcvm exec a nslookup -type=a db.test)" 198.51.100.2

	export http_proxy=http://localhost:81
	for closing in --http-proxy=false --no-host-access --allow-egress=198.51.100.1; do
		answers - 10.0.2.2:81 idle "$closing"
	done
	export http_proxy=http://127.0.0.2:81
	exits 0 fcvm snapshot run --snapshot idle --exec "echo \$http_proxy$(echo; asking 10.0.2.2:81)"
	equal "$(cat out)" "$(lines '' -)"
	contains "$(cat err)" 'the guest does not get http_proxy: '
}

# The server only listens, so the mount waits until the run is ended.
test_nfs_servers_port_is_opened() { # slow
	make_world
	socat -u TCP-LISTEN:2050,bind=127.0.0.1 CREATE:heard &
	helpers="$helpers $!"
	eventually sh -c 'ss -Hltn | grep -q :2050'
	fcvm run --name a --nfs localhost:/data:/n:port=2050 fcvm:busybox true &
	eventually test -s heard
	contains "$(field a .config.network.servers)" 10.0.2.2:2050/tcp
	fcvm rm -f a
	wait $! || :
}

test_proxys_password_is_withheld_unless_asked_for() {
	make_closed_world
	export https_proxy=http://u:password@192.0.2.8:3128 http_proxy=http://token@localhost:81 ftp_proxy=192.0.2.9:21
	show='echo "$https_proxy,$http_proxy,$ftp_proxy"'
	exits 0 fcvm run fcvm:busybox sh -c "$show; $(asking 10.0.2.2:81)"
	equal "$(cat out)" "$(lines ,,192.0.2.9:21 -)"
	equal "$(grep -c -e --http-proxy=true err) $(grep -c u:password err)" '1 0'
	contains "$(cat err)" 'http_proxy, https_proxy'
	prints "$https_proxy,http://token@10.0.2.2:81,$ftp_proxy" fcvm run --http-proxy=true fcvm:busybox sh -c "$show"
	exits 0 fcvm snapshot run --snapshot idle -e https_proxy --exec "$show"
	equal "$(cat out)" "$https_proxy,,$ftp_proxy"
}

# The step between the two programs gives the tag to a snapshot with no limits.
test_runner_restores_the_snapshot_whose_limits_it_has() {
	make_world
	start_busybox a --allow-egress none
	in_vm a 'echo limited >/which'
	snapshot a s
	prints limited fcvm-net --network default --snapshot s sh -c '
		mv "$0/s" "$0/former"; cp -al "$0/idle" "$0/s"; exec fcvm-run --snapshot s cat /which' "$FCVM_BASE_DIR/snapshots"
}
