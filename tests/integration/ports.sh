# Published ports.

test_usual_port_is_on_localhost_and_the_vms_own_address() { # sample
	make_world
	for mode in $modes; do
		start_web "$mode" --network "$mode" -p 8080:80
		for address in 127.0.0.1 '[::1]' "$(address_of "$mode")"; do
			prints "$mode" get "$address:8080/name"
		done
		exits 7 get 192.0.2.1:8080/name
		exits 7 outside curl -s 192.0.2.1:8080/name
		prints '80/tcp -> 127.0.0.1:8080' fcvm port "$mode"
		prints '127.0.0.1:8080->80/tcp' fcvm ls --format '{{.Ports}}'
		fcvm rm -f "$mode"
	done
}

test_taken_port_is_an_error_until_its_holder_goes() {
	make_world
	for mode in $modes; do
		start_web a --network "$mode" -p 8080:80,9053:7/udp
		before=$(traces)
		for second in $modes; do
			refused 'port 8080/tcp is taken' start_web b --network "$second" -p 8079:80 -p 8080:80
			refused 'port 9053/udp is taken' start_web b --network "$second" -p 0.0.0.0:9053:7/udp
		done
		equal "$(traces)" "$before"
		fcvm rm -f a
		start_web b --network "$mode" -p 8079:80 -p 8080:80
		prints b get localhost:8080/name
		fcvm rm -f b
		await_no_traces
	done
}

test_clones_share_a_number_on_their_own_addresses() {
	make_world
	for name in rootless-1 bridged-1 rootless-2 bridged-2; do
		start_web "$name" --network "${name%-*}" -p vm:8080:80
	done
	for name in rootless-1 bridged-1 rootless-2 bridged-2; do
		prints "$name" get "$(fcvm port "$name" 80)/name"
		equal "$(fcvm port "$name" 80/tcp)" "$(address_of "$name"):8080"
	done
	exits 7 get localhost:8080
	prints bridged-2 fcvm exec bridged-1 curl -sS "$(address_of bridged-2):8080/name"
	prints bridged-1 fcvm exec bridged-1 curl -sS "$(address_of bridged-1):8080/name"
}

test_free_ports_lists_and_ranges() {
	make_world
	for mode in $modes; do
		start_web a --network "$mode" --publish 80,7000-7002:79-81 -p 7000-7009:7
		picked=$(fcvm port a 80 | head -n 1)
		equal "$(fcvm port a)" "$(lines "80/tcp -> $picked" '79/tcp -> 127.0.0.1:7000' '80/tcp -> 127.0.0.1:7001' \
			'81/tcp -> 127.0.0.1:7002' '7/tcp -> 127.0.0.1:7003')"
		prints a get "$picked/name"
		prints a get "$(address_of a):7001/name"
		equal "$(field a '.config.port_mappings[4] | tojson')" \
			'{"host_ip":"127.0.0.1","host_port":7003,"guest_port":7,"proto":"tcp"}'
		refused 'VM a does not publish 80/udp' fcvm port a 80/udp
		fcvm rm -f a
	done
}

test_given_address_opens_other_interfaces() {
	make_world
	for mode in $modes; do
		start_web "$mode" --network "$mode" -p '0.0.0.0:8080:80,[::]:8080:80,192.0.2.1:8081:80'
		for place in 192.0.2.1:8080 '[2001:db8::1]:8080' 192.0.2.1:8081; do
			prints "$mode" outside curl -gsS "$place/name"
		done
		prints "$mode" get localhost:8080/name
		prints "$mode" fcvm exec "$mode" curl -sS 192.0.2.1:8080/name
		exits 7 get 127.0.0.1:8081
		[ "$mode" = bridged ] || fcvm rm -f "$mode"
	done
	# The kernel translates these, so the server learns who asked.
	contains "$(fcvm exec bridged cat /var/log/nginx/access.log)" 192.0.2.2
}

test_neighbour_with_a_route_reaches_nothing_unpublished() {
	make_world
	start_web a --network bridged -p 8080:80
	outside ip route add 172.30.0.0/16 via 192.0.2.1
	prints a get 172.30.0.1:8080/name
	for place in 172.30.0.1:8080 172.30.0.2:80; do
		exits 28 outside curl -s --connect-timeout 2 "$place/name"
	done
	exits 7 get 172.30.0.2:7
}

test_each_udp_client_gets_its_own_reply() {
	make_world
	ip address add 192.0.2.9/24 dev uplink
	for mode in $modes; do
		start_web a --network "$mode" -p 0.0.0.0:9053:7/udp -p 9054:7/udp
		prints near ask_udp 127.0.0.1 9053 near
		prints far ask_udp 192.0.2.1 9053 far outside
		prints second ask_udp 192.0.2.9 9053 second outside
		prints six ask_udp ::1 9054 six
		long=$(seq 1000 | xargs)
		prints "$long" ask_udp "$(address_of a)" 9054 "$long"
		fcvm rm -f a
	done
}

test_stream_is_carried_whole_with_its_half_close() {
	make_world
	head -c 4000000 /dev/urandom >data
	for mode in $modes; do
		start_busybox "$mode" --network "$mode" -p 5000
		fcvm exec -d "$mode" nc -ll -p 5000 -e cat
		eventually in_vm "$mode" 'netstat -ltn | grep :5000'
		socat -t 120 - "TCP:$(fcvm port "$mode" 5000)" <data >echoed
		cmp data echoed
	done
}

test_last_words_of_a_one_shot_server_arrive() {
	make_world
	get_web_snapshot
	fcvm snapshot run --snapshot web --name a -p 5000:5000 \
		--exec 'socat -u OPEN:/dev/zero,readbytes=3000000 TCP-LISTEN:5000' &
	eventually in_vm a 'grep -i ":1388 .* 0A " /proc/net/tcp'
	equal "$(socat -u TCP:localhost:5000 - | wc -c)" 3000000
	wait $!
}

test_service_on_the_guests_loopback_is_not_published() {
	make_world
	for mode in $modes; do
		start_busybox "$mode" --network "$mode" -h "$mode" -p vm:8080:80
		fcvm exec "$mode" httpd -p 127.0.0.1:80 -h /etc
		prints "$mode" get_from "$mode" http://127.0.0.1/hostname
		if get "$(fcvm port "$mode" 80)/hostname"; then fail 'it was reached'; fi
	done
}
