# fcvm-net alone, and networks that cannot be made.

# describe OPTION...: prints what fcvm-net made.
describe() { fcvm-net "$@" sh -c 'head -n 1 <&"$FCVM_NET_FD"'; }

test_bad_values_are_named() {
	for port in '' 0 65536 80:abc 1:2:3:4 80/sctp 10-5 8000-8001:80-82 nowhere:80:80 '80, '; do
		refused '--publish: "' fcvm run -p "$port" fcvm:busybox
	done
	refused '16384 ports at most' fcvm run -p 1-20000 fcvm:busybox
	for place in '' exa..mple.com 10.0.0.0/33 10.0.0.1:0 '1.2.3.4 accept'; do
		refused '--allow-egress: "' fcvm run --allow-egress "$place" fcvm:busybox
	done
	for port in '' 0 65535 http 80-81 80/tcp; do
		refused '--host-port: ' fcvm run --host-port "$port" fcvm:busybox
	done
	refused '256 of the host' fcvm run --host-port "$(seq -s , 257)" fcvm:busybox
	refused 'reaches no port of the host' fcvm run --network none --host-port 80 fcvm:busybox
	refused "a VM cannot share the host's network" fcvm run --network host fcvm:busybox
	refused "the network's name alone" fcvm run --network name=a,alias=b fcvm:busybox
	refused 'FCVM_NETWORK: no network x' env FCVM_NETWORK=x fcvm run fcvm:busybox
	refused 'no ports to publish' fcvm run --network none -p 80 fcvm:busybox
	refused '--dns: "a.test" is not an IP address' fcvm run --dns a.test fcvm:busybox
	refused '"a" is not NAME:ADDRESS' fcvm run --add-host a fcvm:busybox
	refused 'is not NAME:ADDRESS' fcvm run --add-host "$(lines a b):192.0.2.1" fcvm:busybox
	refused 'is not one word' fcvm run --dns-search "$(lines a 'nameserver 192.0.2.1')" fcvm:busybox
	refused 'no VM nothing' fcvm port nothing
}

test_ports_are_free_after_a_bad_option() {
	need_root 'have a network of its own'
	for round in 1 2 3 4 5; do
		exits 125 fcvm-net --network bridged --publish 8080:80 fcvm-run --frobnicate
		contains "$round $(cat err)" 'unknown option'
	done
}

test_address_that_the_host_lacks() {
	need_root 'have a network of its own'
	refused 'listen on 192.0.2.77:80/tcp: Cannot assign' fcvm run -p 192.0.2.77:80:80 fcvm:busybox
	has_no_traces
}

test_without_options_it_leads_nowhere() {
	need_root 'open /dev/net/tun'
	prints 'tap0 - lo tap0' fcvm-net sh -c 'echo $FCVM_TAP ${FCVM_NET_FD--} $(ip -brief link | cut -d " " -f 1)'
}

# is_closed_with FIX: no network can be made, and only those who asked for one are stopped by that.
is_closed_with() {
	refused "$1" as_user fcvm run --network rootless fcvm:busybox true
	refused "$1" as_user fcvm run -p 8080:80 fcvm:busybox true
	exits 0 as_user fcvm run -d --name a fcvm:busybox sleep 1d
	contains "$(cat err)" "the VM gets no network: "
	contains "$(cat err)" "$1"
	equal "$(field a .config.network_mode)" none
}

test_closed_tun_device_names_the_fix() {
	need_root 'change devices'
	become_ordinary_user
	chmod 600 nodes/tun
	is_closed_with 'sudo chmod 666 /dev/net/tun'
	as_user fcvm snapshot create a --tag s >/dev/null
	chmod 666 nodes/tun
	refused 'snapshot s has no network card' as_user fcvm snapshot run --snapshot s --network rootless
}

test_missing_helper_names_its_package() {
	need_root 'hide a program'
	become_ordinary_user
	mount --bind /dev/null "$(command -v slirp4netns)"
	is_closed_with 'install the package slirp4netns'
	contains "$(as_user fcvm doctor | grep -A 1 rootless)" 'apt-get install slirp4netns'
}

test_doctor_notices_a_helper_that_fails() {
	need_root 'replace a program'
	verdict() { fcvm doctor --json | jq -r '.[] | select(.name == "rootless") | .state + ": " + .detail'; }
	contains "$(verdict)" 'ok: '
	mount --bind /bin/false "$(command -v slirp4netns)"
	contains "$(verdict)" 'warning: VMs get no network: slirp4netns failed with status 1'
}

# The limit is that of a user namespace of the test's own.
limited() {
	as_user unshare --user --map-current-user --keep-caps sh -c \
		'echo 0 >/proc/sys/user/max_user_namespaces; exec setpriv --ambient-caps -all --inh-caps -all "$@"' sh "$@"
}

test_closed_user_namespaces_name_the_fix() {
	need_root 'limit namespaces'
	become_ordinary_user
	refused 'sudo sysctl user.max_user_namespaces=' limited fcvm run --network rootless fcvm:busybox true
	exits 0 limited fcvm run fcvm:busybox echo hello
	equal "$(cat out)" hello
}

test_low_port_names_the_fix() {
	need_root 'be another user'
	become_ordinary_user
	refused 'only root may listen on 127.0.0.1:80' as_user fcvm run -p 80:80 fcvm:busybox true
}

test_hundred_at_once_get_distinct_addresses() { # slow
	make_world
	mkfifo release
	for mode in $modes; do
		: >addresses
		exec 4<>release
		seq 100 | xargs -P 100 -n 1 fcvm-net --network "$mode" --publish vm:8080:80 \
			sh -c 'head -n 1 <&"$FCVM_NET_FD" >>addresses; cat <&5' 5<release 4>&- &
		eventually sh -c '[ $(wc -l <addresses) = 100 ]'
		exec 4>&-
		wait $!
		equal "$(jq -r .network.host_ip addresses | sort -u | wc -l)" 100
		await_no_traces
	done
}

test_subnets_in_use_are_avoided() {
	make_world
	ip address add 172.30.0.9/23 dev uplink
	ip route add 172.30.2.0/29 via 192.0.2.2 table 7
	ip route add 128.0.0.0/1 via 192.0.2.2 mtu 1300
	equal "$(describe --network bridged | jq -r '.network | "\(.host_ip) \(.mtu)"')" '172.30.2.9 1300'
	ip route add 172.16.0.0/12 via 192.0.2.2
	refused 'all of 172.30.0.0/16 is in use; set FCVM_BRIDGE_SUBNET' describe --network bridged
	equal "$(FCVM_BRIDGE_SUBNET=10.99.0.0/24 describe --network bridged | jq -r .network.host_ip)" 10.99.0.1
	refused 'FCVM_BRIDGE_SUBNET: "::/64"' env FCVM_BRIDGE_SUBNET=::/64 fcvm-net --network bridged true
}

test_other_rules_and_ours_leave_each_other_alone() {
	make_world
	nft 'table ip theirs { chain out { type nat hook postrouting priority 100; ip saddr 10.9.0.0/16 masquerade; }; }'
	before=$(nft list ruleset)
	start_busybox a --network bridged -p 8080:80
	equal "$(nft list table ip theirs)" "$before"
	fcvm rm -f a
	await_no_traces
	equal "$(nft list ruleset)" "$before"

	serve_outside
	start_busybox a --network bridged
	nft flush ruleset
	prints outside get_from a http://192.0.2.2/name
}

# converse SCRIPT OPTION...: runs the script in a runner's place. Its `ask` prints the keeper's answer,
# and its `on_host` runs a command in the host's namespace.
converse() {
	script=$1
	shift
	host=$$ fcvm-net "$@" bash -c 'read -r _ <&"$FCVM_NET_FD"
		say() { echo "$1" >&"$FCVM_NET_FD"; }
		ask() { say "$1" && head -n 1 <&"$FCVM_NET_FD"; }
		on_host() { nsenter --target "$host" --net "$@"; }
		eval "$0"' "$script"
}

test_keeper_knows_whether_a_client_was_let_through() {
	make_world
	for protocol in tcp udp; do
		prints "$(lines none none some)" converse "ask clients
			on_host bash -c 'echo >/dev/$protocol/127.0.0.1/8080'; ask clients
			say open; while [ \$(ask clients) = none ]; do :; done; ask clients" \
			--network rootless --publish "8080:80/$protocol"
		await_no_traces
	done
	prints none converse 'say open; ask clients' --network bridged --publish 127.0.0.1:8081:80
	prints some converse 'ask clients' --network bridged --publish 0.0.0.0:8082:80
}

test_keeper_opens_nothing_once_the_network_is_up() {
	make_world
	prints "$(lines ok 'error fcvm-net opens nothing once the network is up')" \
		converse 'say "allow 10.0.2.2:80/tcp"; ask up; ask "allow 10.0.2.2:81/tcp"' --network rootless
}

test_helper_that_never_starts_is_given_up_on() { # slow
	need_root 'replace a program'
	mkdir bin && lines '#!/bin/sh' 'exec sleep 1d' >bin/slirp4netns && chmod +x bin/slirp4netns
	PATH=$PWD/bin:$PATH prints 'error slirp4netns did not start within 100 seconds' converse 'ask up' --network rootless
}

test_thousands_of_ports() {
	make_world
	equal "$(describe --network bridged --publish 20000-23999:1-4000,0.0.0.0:24000-24999:1-1000 | jq '.port_mappings | length')" 5000
}

test_doctor_notices_a_forward_policy() {
	make_world
	serve_outside
	start_busybox a --network bridged
	verdict() { fcvm doctor --json | jq -r ".[] | select(.name == \"bridged\") | .$1"; }
	for blocker in 'iptables -P FORWARD DROP' \
		"nft 'table inet wall { chain through { type filter hook forward priority 0; policy drop; }; }'"; do
		equal "$(verdict state)" ok
		eval "$blocker"
		equal "$(verdict state)" warning
		exits 1 in_vm a 'nc -w 1 192.0.2.2 80'
		eval "$(verdict fix)"
		prints outside get_from a http://192.0.2.2/name
	done
	equal "$(verdict state)" ok
}

# sleeps_of PID...: how often they have gone to sleep, once all are asleep.
sleeps_of() {
	for pid; do
		eventually grep '^State:.S' "/proc/$pid/status"
		awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$pid/status"
	done
}

test_newcomer_to_a_network_wakes_one_member() {
	need_root 'make networks'
	fcvm network create app >/dev/null
	mkfifo joined
	# A keeper answers its runner only once it has nothing else to set up.
	member='echo clients >&"$FCVM_NET_FD"; grep -qx none <&"$FCVM_NET_FD"'
	keepers=
	for _ in 1 2 3 4; do
		fcvm-net --network app bash -c "$member"'; echo; exec sleep 1d' >joined &
		helpers="$helpers $!"
		read -r _ <joined
		keepers="$keepers $(pgrep -P $! -x fcvm-net)"
	done
	# shellcheck disable=SC2086 # a list of process ids
	set -- $keepers
	holder=$1
	shift
	# One that is stopped or dead is passed over.
	for signal in CONT STOP KILL; do
		kill -$signal "$holder"
		[ $signal != KILL ] || eventually is_gone "$holder"
		fcvm-net --network app bash -c "$member"
		sleeps_of "$@" >before
		fcvm-net --network app bash -c "$member"
		sleeps_of "$@" >after
		at_most "$(paste before after | awk '$1 != $2' | wc -l)" 1
	done
}
