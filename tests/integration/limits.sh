# --no-host-access and --allow-egress.

test_no_host_access_closes_every_address_of_the_host() {
	make_world
	serve_outside
	serve_on_host
	start_resolver 127.0.0.53 198.51.100.1
	start_web other --network bridged -p 8080:80
	for mode in $modes; do
		start_busybox open --network "$mode" --host-access
		start_busybox closed --network "$mode" --no-host-access
		for place in 10.0.2.2 '[fd00::2]' 192.0.2.1 '[2001:db8::1]' 10.0.2.2:8080 "$(address_of other):8080"; do
			get_from open "http://$place/name" >/dev/null
			is_refused closed "http://$place/name"
		done
		is_refused closed http://10.0.2.3/name
		contains "$(fcvm exec closed nslookup -type=a db.test)" 198.51.100.1
		prints outside get_from closed http://198.51.100.1/name

		ip address add 203.0.113.1 dev uplink
		prints host get_from open http://203.0.113.1/name
		is_refused closed http://203.0.113.1/name
		ip address delete 203.0.113.1/32 dev uplink
		fcvm rm -f open closed
	done
}

test_egress_is_what_was_listed_and_no_more() { # sample
	make_world
	serve_outside
	serve_on_host
	for mode in $modes; do
		start_busybox a --network "$mode" -h a -p 0.0.0.0:8080:80 \
			--allow-egress '198.51.100.1:80,192.0.2.2/31' --allow-egress '[2001:db8::2]:81-82'
		prints "$(lines yes no no yes yes no yes no no no)" in_vm a 'for place in 198.51.100.1 198.51.100.1:81 \
			198.51.100.2 192.0.2.2 192.0.2.2:81 [2001:db8::2] [2001:db8::2]:81 10.0.2.2 [fd00::2] 192.0.2.1; do
			wget -Y off -qO /dev/null http://$place/name 2>/dev/null && echo yes || echo no; done'
		fcvm exec a httpd -h /etc
		prints a outside curl -sS --interface 198.51.100.2 192.0.2.1:8080/hostname
		fcvm rm -f a
	done
}

test_egress_limits_cover_udp_and_dns() {
	make_world
	serve_outside 198.51.100.1 198.51.100.2
	start_resolver 127.0.0.53 198.51.100.1
	for mode in $modes; do
		start_web a --network "$mode" --allow-egress 198.51.100.1:7
		prints ping in_vm a 'echo ping | socat -t 60 - UDP:198.51.100.1:7,readbytes=5'
		exits 1 in_vm a 'echo ping | socat -t 60 - UDP:198.51.100.2:7,readbytes=5'
		contains "$(cat err)" 'No route to host'
		exits 2 fcvm exec a getent ahostsv4 db.test
		fcvm rm -f a
		contains "$(fcvm snapshot run --snapshot web --network "$mode" --allow-egress 10.0.2.3:53 \
			--exec 'getent ahostsv4 db.test')" 198.51.100.1
	done
}

test_root_in_the_guest_cannot_lift_them() {
	make_world
	serve_outside
	serve_on_host
	for mode in $modes; do
		start_busybox a --network "$mode" --no-host-access --allow-egress 198.51.100.1
		fcvm exec --vm a sh -c 'ip address add 10.0.2.77/24 dev eth0; ip route add 127.0.0.9 via 10.0.2.2 table local
			ip route add 198.51.100.2 via 10.0.2.1 src 10.0.2.77; ip route add 192.0.2.1 via 10.0.2.3
			echo 1 >/proc/sys/net/ipv4/conf/eth0/route_localnet'
		for place in 198.51.100.2 192.0.2.1 127.0.0.9; do
			exits 1 fcvm exec --vm a sh -c "printf 'GET /name HTTP/1.0\r\n\r\n' | nc -w 2 $place 80"
			equal "$(cat out)" ''
		done
		prints outside get_from a http://198.51.100.1/name
		fcvm rm -f a
	done
}

# reach TAG [OPTION...]: prints who answers a clone at each of three places.
reach() {
	fcvm snapshot run --snapshot "$@" --exec \
		'for place in 198.51.100.1 198.51.100.2 10.0.2.2; do wget -Y off -qO- http://$place/name 2>/dev/null || printf -- -; done'
}

test_clone_keeps_its_sources_limits_unless_told_otherwise() {
	make_world
	serve_outside
	serve_on_host
	start_busybox a --network bridged --no-host-access --allow-egress 198.51.100.1,10.0.2.2
	snapshot a limited
	start_busybox b --network none
	snapshot b closed

	prints outside-- reach limited
	prints outside-- reach limited --network rootless
	prints -outside- reach limited --allow-egress 198.51.100.2
	prints outside-host reach limited --no-host-access=false
	prints --- reach limited --allow-egress none
	prints --- reach closed
	prints outsideoutside- reach closed --network rootless
	refused 'no ports to publish; add --network' reach closed -p 80
}
