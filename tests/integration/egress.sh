# --allow-egress with names, `fcvm update` and `fcvm logs --network`. Commands run as root in the guest.

test_listed_names_work_and_no_other_query_leaves() { # short
	make_internet
	for mode in $modes; do
		start_client a --network "$mode" --allow-egress 'api.test:443,*.cdn.test,six.test:443'
		prints "$(lines 'hello from api.test' 'hello from a.cdn.test' 'hello from a.b.cdn.test' 'hello from six.test')" \
			ask a https://api.test/hello https://a.cdn.test/hello http://a.b.cdn.test/hello https://six.test/hello
		prints 'hello from api.test' ask a -6 https://api.test/hello
		exits 6 ask a https://other.test/hello
		exits 6 ask a https://cdn.test/hello
		exits 7 ask a -k https://198.51.100.1/hello
		exits 7 ask a -k 'https://[2001:db8::2]/hello'
		prints 'fcvm: its port is not listed' ask a http://api.test/hello
		for event in 'allowed dns api.test' 'allowed tls api.test:443: at 198.51.100.1' 'refused dns other.test' \
			'allowed tls six.test:443: at 2001:db8::2' 'refused tcp 198.51.100.1:443' 'refused tcp [2001:db8::2]:443' \
			'refused http api.test:80: its port is not listed'; do
			eventually has_event a "$event"
		done
		fcvm rm -f a
	done
	equal "$(sed -n 's/.* query\[[A-Z]*\] \([^ ]*\).*/\1/p' queries | sort -u)" \
		"$(lines a.b.cdn.test a.cdn.test api.test six.test)"
	await_no_traces
}

test_a_shared_address_opens_nothing_else() {
	make_internet
	start_client a --allow-egress api.test,files.test:443
	for port in 443 8443; do
		exits 35 ask a --connect-to "other.test:$port:api.test:$port" "https://other.test:$port/hello"
		contains "$(cat err)" 'access denied'
	done
	exits 35 ask a --connect-to files.test:443:api.test:443 https://files.test/hello
	exits 35 ask a -k --connect-to 198.51.100.1:443:api.test:443 https://198.51.100.1/hello
	for port in 80 8080; do
		prints 'fcvm: it asks for other.test' ask a -H 'Host: other.test' "http://api.test:$port/hello"
		prints "$(lines "hello from api.test:$port" 'fcvm: the request is for other.test')" \
			ask a -H "Host: api.test:$port" "http://api.test:$port/hello" --next -H 'Host: other.test' "http://api.test:$port/hello"
		prints "fcvm: the request's target is not a path" ask a --request-target http://other.test/hello "http://api.test:$port"
	done
	prints 'fcvm: CONNECT is not passed on' ask a -X CONNECT --request-target other.test:443 http://api.test
	for request in 'GET /hello HTTP/1.1\r\nHost: api.test\r\nHost: other.test\r\n\r\n' 'GET /hello HTTP/1.0\r\n\r\n' \
		'POST / HTTP/1.1\r\nHost: api.test\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n' \
		'get /hello http/1.1\r\nHost: other.test\r\n\r\n' 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'; do
		contains "$(printf '%b' "$request" | fcvm exec -i a socat -t 30 - TCP:api.test:8080)" 'HTTP/1.1 40'
	done
	equal "$(sort -u requests)" "$(lines 'http://api.test:80/hello -' 'http://api.test:8080/hello -')"
	has_event a 'refused tls api.test:443: it asks for other.test'
}

test_other_protocols_pass_and_other_name_servers_do_not() {
	make_internet
	start_resolver 192.0.2.2 203.0.113.7 outside
	start_client a --allow-egress 'api.test:7,*.cdn.test:7-25'
	prints welcome in_vm a 'socat -t 30 - TCP:mail.cdn.test:25 </dev/null'
	# It waits for the echo of a word that could still become a request.
	prints ping in_vm a "bash -c 'exec 3<>/dev/tcp/api.test/7 && printf ping >&3 && head -c 4 <&3'"
	in_vm a 'head -c 5000000 /dev/urandom >/sent && { echo; cat /sent; } | socat -t 60 - TCP6:api.test:7 | tail -c +2 | cmp - /sent'
	exits 1 in_vm a 'echo word | socat -t 30 - UDP:api.test:7'
	for setting in 'nameserver 192.0.2.2' "$(lines 'nameserver 2001:db8::2' 'options use-vc')"; do
		echo "$setting" | fcvm exec -i a sh -c 'cat >/etc/resolv.conf'
		exits 2 fcvm exec a getent hosts db.test
		exits 0 fcvm exec a getent hosts api.test
	done
}

test_a_name_leads_to_no_private_address_unless_that_is_listed() {
	make_internet
	start_server internet.py
	ip address add 169.254.7.7 dev lo
	start_client a --allow-egress '*.test'
	for case in 'private:10.9.0.1 is private' 'mapped:::ffff:10.9.0.1 is private' "own:192.0.2.1 is the host's own" \
		"loopback:127.0.0.1 is the host's loopback" 'link:169.254.7.7 is link-local'; do
		contains "$(ask a "http://${case%%:*}.test/hello")" "fcvm: its address ${case#*:}"
	done
	fcvm update --allow-egress '*.test,0.0.0.0/0' a
	contains "$(ask a http://loopback.test/hello)" 'not listed'
	contains "$(ask a http://link.test/hello)" 'not listed'
	equal "$(cat requests)" ''
	fcvm update --allow-egress '*.test,10.9.0.0/24:80,192.0.2.1,127.0.0.1:80,169.254.7.7' a
	for name in private own loopback link; do prints "hello from $name.test" ask a "http://$name.test/hello"; done
	start_client b --allow-egress '*.test,192.0.2.1' --no-host-access --host-port 80
	contains "$(ask b http://own.test/hello)" "is the host's own"
	prints 'hello from loopback.test' ask b http://loopback.test/hello
}

test_the_hosts_proxy_is_used_and_its_password_stays_outside() {
	make_internet
	get_web_snapshot
	export http_proxy=http://user:proxy-password@192.0.2.2:3128 no_proxy=.cdn.test
	export https_proxy="$http_proxy"
	KEY=$key start_client a --allow-egress '*.test' --secret KEY@api.test
	lacks "$(fcvm exec a env)" proxy
	# Only the proxy knows far.test.
	prints "$(lines 'hello from far.test' 'hello from far.test' 'hello from a.cdn.test')" \
		ask a https://far.test/hello http://far.test/hello https://a.cdn.test/hello
	in_vm a 'curl -sS -H "Authorization: $KEY" https://api.test/hello'
	equal "$(last_request)" "https://api.test/hello $key"
	equal "$(grep ^proxy requests)" \
		"$(lines 'proxy CONNECT far.test:443' 'proxy GET http://far.test/hello' 'proxy CONNECT api.test:443')"
	contains "$(ask a http://far.test/broken)" 'Proxy-Authorization: Basic *****'
	contains "$(ask a http://private.test/hello)" 'is private'
	https_proxy=http://user:wrong@192.0.2.2:3128 start_client b --allow-egress api.test
	exits 35 ask b https://api.test/hello
	has_event b "failed tls api.test:443: the host's proxy answered 407"
	https_proxy=socks5h://192.0.2.2:1080 start_client c --allow-egress far.test
	prints 'hello from far.test' ask c https://far.test/hello
	grep -x 'socks 443' requests
}

test_an_update_ends_what_it_forbids_and_is_inherited() {
	make_internet
	start_server internet.py
	start_client a --allow-egress api.test,files.test,198.51.100.0/24,10.0.2.2:80
	for target in api.test files.test 198.51.100.1 198.51.100.2 10.0.2.2; do
		fcvm exec -d a sh -c "curl -sN http://$target/endless/$target >/$target; echo \$? >/$target.status"
		eventually fcvm exec a test -s "/$target"
	done
	refused 'is a URL' fcvm update --allow-egress https://api.test a
	prints a fcvm update --allow-egress files.test,198.51.100.2:80 a
	for target in api.test 198.51.100.1 10.0.2.2; do eventually fcvm exec a grep -x 56 "/$target.status"; done
	eventually test -e ended-api.test -a -e ended-198.51.100.1
	is_silent in_vm a 'find /files.test.status /198.51.100.2.status 2>/dev/null || :'
	is_silent find . -name ended-files.test -o -name ended-198.51.100.2
	exits 6 ask a http://api.test/hello
	has_event a 'ended tcp api.test:80: it is not listed'

	fcvm update --allow-egress all a
	prints 'hello from other.test' ask a https://other.test/hello
	exits 7 ask a http://10.0.2.2/hello
	fcvm update --allow-egress none a
	exits 6 ask a http://files.test/hello
	fcvm fork --name b a
	exits 6 ask b http://files.test/hello
	fcvm suspend b
	fcvm update --allow-egress files.test b
	fcvm start b
	prints 'hello from files.test' ask b http://files.test/hello
	equal "$(fcvm logs --network b | grep -v test.test)" "$(lines 'refused dns files.test: it is not listed' 'allowed dns files.test' \
		'allowed http files.test:80: at 198.51.100.1')"
	prints 'allowed http files.test:80: at 198.51.100.1' fcvm logs --network -n 1 b

	start_busybox open
	refused 'start such VMs with --allow-egress all' fcvm update --allow-egress none open
	refused 'only a VM that has run with' fcvm logs --network open
	exits 1 gateway_of open
}

test_connections_to_names_are_bounded() { # slow
	make_internet
	start_client a --allow-egress api.test:7
	exits 1 in_vm a "bash -c 'ulimit -n 2000; for i in \$(seq 1025); do exec {fd}<>/dev/tcp/api.test/7 && echo a >&\$fd && read -r -u \$fd || exit; echo \$i; done'"
	equal "$(tail -n 1 out)" 1024
	has_event a 'a VM can have 1024 connections to names at once'
	eventually in_vm a 'echo again | socat -t 30 - TCP:api.test:7 | grep again'
}

test_the_network_closes_with_its_gateway() {
	make_internet
	start_client a --allow-egress api.test
	kill -KILL "$(gateway_of a)"
	prints 125 fcvm wait a
	contains "$(field a .error)" 'fcvm-egress was killed by signal 9'
	await_no_traces
}

test_members_and_ordinary_users_have_names_too() {
	make_internet
	get_web_snapshot
	fcvm network create shop
	start_web db --network shop
	start_client a --network shop --allow-egress api.test
	prints "$(lines db 'hello from api.test')" ask a http://db/name https://api.test/hello
	exits 6 ask a https://other.test/hello
	fcvm rm -f a db
	become_ordinary_user
	prints 'hello from api.test' as_user env KEY="$key" fcvm snapshot run --snapshot web --allow-egress api.test \
		--secret KEY@api.test --exec "sh -c 'curl -sS -H \"Authorization: \$KEY\" https://api.test/hello'"
	equal "$(last_request)" "https://api.test/hello $key"
}
