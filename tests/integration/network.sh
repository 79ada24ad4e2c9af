# What a guest can reach, and what it is told about that.

test_reaches_the_outside_and_the_hosts_loopback() { # sample
	make_world
	serve_outside
	serve_on_host 127.0.0.1 ::1
	for mode in $modes; do
		start_busybox "$mode" --network "$mode" --host-access
		prints 'outside 192.0.2.1 2001:db8::1 host host host' in_vm "$mode" 'echo $(for url in 198.51.100.1/name \
			198.51.100.1/client [2001:db8::2]/client 10.0.2.2/name [fd00::2]/name host.docker.internal/name; do
			wget -Y off -qO- http://$url; echo; done)'
		equal "$(field "$mode" '.config | [.network_mode, .network.guest_ip, .network.guest_ipv6] | join(" ")')" \
			"$mode 10.0.2.100 fd00:1::2"
	done
	equal "$(field rootless '.config.network | [.host_ip, .loopback_ip] | @csv')" '"127.0.0.2","127.0.0.2"'
	equal "$(field bridged '.config.network | [.host_ip, .loopback_ip] | @csv')" '"172.30.0.1",'
}

test_link_local_address_comes_before_the_workload() {
	contains "$(fcvm run --no-snapshot fcvm:busybox cat /proc/net/if_inet6)" fe80
}

test_booted_vm_has_its_network_from_the_first_instruction() {
	make_world
	serve_outside
	for mode in $modes; do
		prints outsideoutside fcvm run --network "$mode" --http-proxy=false fcvm:busybox \
			wget -qO- 'http://[2001:db8::2]/name' http://192.0.2.2/name
	done
}

test_guests_addresses_and_routes() {
	make_world
	start_idle a
	addresses=$(in_vm a 'ip -o address show eth0')
	contains "$addresses" 'inet 10.0.2.100/24'
	contains "$addresses" 'inet6 fd00:1::2/64'
	contains "$(in_vm a 'ip route')" 'default via 10.0.2.2'
	prints 10.0.2.100 fcvm exec a hostname -i
}

test_none_has_no_way_out() {
	make_world
	serve_outside
	start_busybox clone --network none
	boot booted --network none fcvm:busybox sleep 1d
	for vm in clone booted; do
		for address in 192.0.2.2 10.0.2.2 '[2001:db8::2]'; do
			exits 1 get_from "$vm" "http://$address/name"
			contains "$(cat err)" unreachable
		done
		equal "$(field "$vm" '.config | [.network_mode, .network.guest_ip] | @csv')" '"none",'
	done
	# Not even for root in the guest, who knows what the addresses would be.
	exits 1 fcvm exec --vm clone sh -c 'ip link set eth0 up; ip route add default via 10.0.2.2; wget -qO- http://192.0.2.2/name'
	contains "$(cat err)" 'No route to host'
	has_no_traces
}

test_ipv6_fails_at_once_if_the_host_has_no_route() {
	make_world
	ip -6 route delete default
	for mode in $modes; do
		exits 1 fcvm snapshot run --snapshot idle --network "$mode" --exec 'wget -Y off -qO- http://[2001:db8:1::1]:81/'
		contains "$(cat err)" 'Network is unreachable'
	done
}

test_dns_through_a_stub_on_the_hosts_loopback() {
	make_world
	serve_outside
	start_resolver 127.0.0.53 198.51.100.1
	for mode in $modes; do
		start_busybox "$mode" --network "$mode"
		contains "$(fcvm exec "$mode" nslookup -type=a db.test)" 'Address: 198.51.100.1'
		prints "$(lines 'nameserver 10.0.2.3' 'search test')" fcvm exec "$mode" cat /etc/resolv.conf
		start_web "web-$mode" --network "$mode" --dns-option use-vc
		prints outside fcvm exec "web-$mode" curl -sS http://db/name
	done

	start_resolver ::1 198.51.100.2
	echo 'nameserver ::1' >resolv.conf
	contains "$(fcvm snapshot run --snapshot idle --exec 'nslookup -type=a db.test')" 'Address: 198.51.100.2'
}

test_chosen_name_servers_and_hosts() {
	make_world
	start_resolver 192.0.2.2 198.51.100.2 outside
	start_busybox a --dns 192.0.2.2 --dns-search . --add-host one:198.51.100.7 --add-host 'two=[2001:db8::7]' \
		--add-host three:host-gateway
	contains "$(fcvm exec a nslookup -type=a db.test)" 'Address: 198.51.100.2'
	added='grep -E "one|two|three|own|four" /etc/hosts | tr "\t" " "; cat /etc/resolv.conf'
	in_vm a 'echo 203.0.113.9 own >>/etc/hosts'
	snapshot a s
	prints "$(lines '203.0.113.9 own' '198.51.100.7 one' '2001:db8::7 two' '10.0.2.2 three' 'nameserver 192.0.2.2')" \
		fcvm snapshot run --snapshot s --exec "$added"
	prints "$(lines '203.0.113.9 own' '192.0.2.4 four' 'nameserver 192.0.2.9')" \
		fcvm snapshot run --snapshot s --add-host four:192.0.2.4 --dns 192.0.2.9 --exec "$added"
}

test_narrow_uplink_that_sends_no_icmp() {
	make_world 1400
	serve_outside
	for place in '' outside; do
		$place nft 'table inet quiet { chain out { type filter hook output priority 0; icmp type destination-unreachable drop; }; }'
	done
	for mode in $modes; do
		start_web "$mode" --network "$mode"
		prints 10000000 in_vm "$mode" 'curl -sS -o /tmp/zeros 198.51.100.1/zeros/10000000 && curl -sS -H Expect: -T /tmp/zeros 198.51.100.1/'
	done
	prints 1400 fcvm exec bridged cat /sys/class/net/eth0/mtu
}

test_udp_leaves_and_returns() {
	make_world
	serve_outside 192.0.2.2 2001:db8::2
	serve_on_host 127.0.0.1
	for mode in $modes; do
		start_web "$mode" --network "$mode" --host-port 7
		# Over IPv4, in fragments.
		for trial in 192.0.2.2/3000 10.0.2.2/3000 '[2001:db8::2]/1400'; do
			size=${trial#*/}
			prints "$size" in_vm "$mode" "head -c $size /dev/zero | socat -t 60 - UDP:${trial%/*}:7,readbytes=$size | wc -c"
		done
	done
}

test_iperf3_both_ways() {
	make_world
	outside iperf3 --server --daemon --pidfile "$PWD/iperf.pid"
	eventually test -s iperf.pid
	helpers="$helpers $(tr -d '\0' <iperf.pid)"
	for mode in $modes; do
		start_web "$mode" --network "$mode"
		fcvm exec "$mode" iperf3 --client 192.0.2.2 --bidir --time 1 --json >result
		equal "$(jq '.end | .sum_received.bytes > 0 and .sum_received_bidir_reverse.bytes > 0' result)" true
	done
}

test_data_sent_just_before_the_end_arrives() {
	make_world
	serve_outside
	get_web_snapshot
	for mode in $modes; do
		rm -f received
		fcvm snapshot run --snapshot web --network "$mode" --exec 'bash -c "head -c 3000000 /dev/zero >/dev/tcp/192.0.2.2/9"'
		eventually test -s received
		equal "$(cat received)" 3000000
	done
}

# VM a fills every buffer on the way to a receiver, notes how much that took, and ends.
send_and_end() {
	make_world
	load workbench
	mkfifo go
	socat -u TCP-LISTEN:9000,bind=127.0.0.1 SYSTEM:'read -r _ <go; wc -c >received' &
	helpers="$helpers $!"
	eventually sh -c 'ss -ltn | grep :9000'
	boot a --host-port 9000 workbench python3 -c 'import socket
peer, sent = socket.create_connection(("10.0.2.2", 9000), timeout=2), 0
try:
    while True: sent += peer.send(bytes(65536))
except TimeoutError: print(sent)'
	eventually has_logged a '^[0-9]'
}

test_vm_waits_for_a_receiver_that_is_late() { # slow
	send_and_end
	sleep 11
	echo >go
	prints 0 fcvm wait a
	eventually test -s received
	prints "$(cat received)" fcvm logs a
}

test_data_that_a_receiver_never_takes_is_an_error() { # slow
	send_and_end
	prints 125 fcvm wait a
	contains "$(field a .error)" 'bytes that it sent are lost'
	echo >go
}

test_proxies_reach_the_container() {
	make_world
	serve_on_host 127.0.0.1
	export http_proxy=http://user:secret@localhost:81/ HTTPS_PROXY='[::1]:3128' https_proxy=http://proxy.test:3128 \
		no_proxy=localhost,127.0.0.1
	unset HTTP_PROXY NO_PROXY ftp_proxy FTP_PROXY all_proxy ALL_PROXY
	list='env | grep -i _proxy= | sort'
	boot a --http-proxy=true fcvm:busybox sleep 1d
	prints "$(lines 'HTTPS_PROXY=[fd00::2]:3128' http_proxy=http://user:secret@10.0.2.2:81/ \
		https_proxy=http://proxy.test:3128 no_proxy=localhost,127.0.0.1)" in_vm a "$list"
	prints 'proxied http://far.test/page' fcvm exec a wget -qO- http://far.test/page

	get_web_snapshot
	prints 'proxied http://far.test/' fcvm snapshot run --snapshot web --network bridged --http-proxy --exec 'curl -sS far.test'
	prints '' fcvm snapshot run --snapshot web --http-proxy=false --exec "$list"
	prints '' fcvm snapshot run --snapshot web --network none --exec "$list"
	prints "$(lines https_proxy=own no_proxy=localhost,127.0.0.1)" \
		fcvm snapshot run --snapshot web --no-host-access --http-proxy -e https_proxy=own --exec "$list"
}

test_all_of_it_as_an_ordinary_user() {
	make_world
	serve_outside
	serve_on_host 127.0.0.1 ::1
	start_resolver 127.0.0.53 198.51.100.1
	become_ordinary_user
	as_user fcvm run -d --name a -p 8080:80 --host-port 80 --http-proxy=false fcvm:busybox sleep 1d >/dev/null
	prints outsidehosthost as_user fcvm exec a sh -c \
		'httpd -h /etc; wget -qO- http://db.test/name http://10.0.2.2/name http://[fd00::2]/name'
	is_refused a http://10.0.2.2:81/name
	is_refused a 'http://[fd00::2]:81/name'
	name=$(as_user fcvm exec a hostname)
	prints "$name" get '[::1]:8080/hostname'
	equal "$(ps -o uid= -p "$(keeper_of a),$(pgrep -P "$(keeper_of a)")" | xargs)" '65534 65534'

	as_user fcvm snapshot create a --tag s >/dev/null
	as_user fcvm snapshot run --snapshot s -d --name b -h b -p vm:8080:80 --allow-egress 198.51.100.2 >/dev/null
	prints b get "$(address_of b):8080/hostname"
	prints outside get_from b http://198.51.100.2/name
	is_refused b http://198.51.100.1/name
	refused 'a bridged network needs root' as_user fcvm snapshot run --snapshot s --network bridged
}
