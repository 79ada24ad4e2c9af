# Networks between VMs: who reaches whom, under which names, and for how long.

restarts_vms=yes

make_network() {
	need_root 'make networks'
	fcvm network create "$@" >/dev/null
}

member_address() { field "$1" .config.network.address; }
curl_in() {
	vm=$1
	shift
	fcvm exec "$vm" curl -gsS --noproxy '*' --max-time 60 "$@"
}

# resolve VM NAME: its IPv4 addresses, in order.
resolve() { in_vm "$1" "getent ahostsv4 '$2'" | cut -d ' ' -f 1 | sort -u; }
cannot_resolve() { exits 2 fcvm exec "$1" getent ahostsv4 "$2"; }

# The hub is the namespace that keepers hold open.
hub_of() { find "/proc/$(keeper_of "$1")/fd" -lname 'net:*' -printf '%l\n'; }
is_unheld() { [ ! "$(find /proc/[0-9]*/fd /proc/[0-9]*/ns -lname "net:?$(echo "$1" | tr -dc 0-9)?" 2>/dev/null)" ]; }

test_members_reach_each_other_and_nobody_else_does() { # sample
	make_network app && make_network other
	start_web db --network app --network-alias Postgres --network-alias store.internal
	start_web web --network app
	start_web stranger --network other --ip 10.213.0.9
	start_web loner
	equal "$(member_address db) $(member_address web)" '10.213.0.2 10.213.0.3'
	for name in db db.App postgres STORE.internal "$(field db .vm_id | cut -c -12)" 10.213.0.2; do
		prints db curl_in web "http://$name/name"
	done
	prints web curl_in db http://web/name
	prints web curl_in web http://10.213.0.3/name
	contains "$(in_vm db 'cat /var/log/nginx/access.log')" '10.213.0.3 - -'
	prints db in_vm web 'getent hosts 10.213.0.2 | sed "s/.* //"'

	# This datagram is larger than one packet, and the last is refused by an error that quotes it.
	prints hello in_vm web 'echo hello | socat -t 60 - UDP:db:7,readbytes=6'
	prints 65507 in_vm web 'head -c 65507 /dev/zero >/large; socat -u -b 65507 UDP-RECV:8,readbytes=65507 - | wc -c &
		until grep -q ":0008 " /proc/net/udp; do :; done; socat -u -b 65507 /large UDP:10.213.0.3:8; wait'
	exits 1 in_vm web 'echo hello | socat -t 60 - UDP:db:9'
	contains "$(cat err)" 'Connection refused'

	exits 7 curl_in stranger http://10.213.0.2/name
	cannot_resolve stranger db
	exits 7 curl_in loner http://10.213.0.2/name
	exits 7 curl_in web http://10.213.0.9/name
}

test_member_cannot_send_under_another_address() {
	make_network app
	start_web db --network app
	start_web web --network app
	start_web victim --network app
	fcvm exec --vm web ip address add 10.213.0.4/32 dev eth0
	in_vm db 'socat -u UDP-RECVFROM:8 - >/heard 2>&1 & until grep -q ":0008 " /proc/net/udp; do :; done' </dev/null
	in_vm web 'echo forged | socat -u - UDP:db:8,bind=10.213.0.4; echo honest | socat -u - UDP:db:8'
	eventually in_vm db 'test -s /heard'
	prints honest in_vm db 'cat /heard'
}

test_names_follow_the_life_cycle_and_addresses_stay() { # slow
	make_network app
	start_web web --network app
	start_web db --network app --network-alias pool
	fcvm create --name later --network app --network-alias pool fcvm:busybox sleep 1d >/dev/null
	prints 10.213.0.3 resolve web pool
	fcvm stop -t 0 db >/dev/null
	cannot_resolve web db
	exits 7 curl_in web http://10.213.0.3/name
	start_busybox newcomer --network app
	prints 10.213.0.5 member_address newcomer
	fcvm start later >/dev/null
	prints 10.213.0.4 resolve web pool
	fcvm start db >/dev/null
	prints "$(lines 10.213.0.3 10.213.0.4)" resolve web pool
	eventually is_healthy db
	prints db curl_in web http://10.213.0.3/name

	kill -KILL "$(field later .pid)"
	eventually has_status later exited
	cannot_resolve web later
	fcvm rm -f later >/dev/null
	start_busybox heir --network app
	prints 10.213.0.4 member_address heir
	prints 10.213.0.3 resolve web pool
	prints db get_from heir http://db/name
}

# talk VM: sends each line that `say` gives it to db's echo, over one connection.
talk() {
	in_vm "$1" 'mkfifo /said /heard; socat - TCP:db:7 <>/said 1<>/heard 2>/failed &' </dev/null
	prints first say "$1" first
}
say() { in_vm "$1" "echo $2 1<>/said; timeout 100 head -n 1 /heard"; }

test_clones_join_under_their_own_names() { # slow
	make_network app && make_network other
	start_web db --network app --network-alias store
	start_web web --network app
	talk web
	snapshot db warm
	clone warm twin --hostname twin
	prints twin curl_in web http://twin/name
	fcvm fork web --name child --hostname child >/dev/null
	prints child curl_in db http://child/name
	prints 10.213.0.2 resolve child store
	equal "$(resolve web db) $(field twin '.config.network_aliases | length')" '10.213.0.2 0'
	eventually in_vm child 'grep -q abort /failed'
	prints again say web again

	clone warm abroad --network other --hostname abroad
	cannot_resolve abroad db
	fcvm snapshot export warm | fcvm snapshot import --tag foreign >/dev/null
	clone foreign foreigner
	prints null field foreigner .config.network.name

	fcvm suspend web >/dev/null
	cannot_resolve db web
	fcvm start web >/dev/null
	prints resumed say web resumed

	fcvm rm -f db web twin child >/dev/null
	fcvm network rm app >/dev/null
	refused 'its source was in network app, which is gone' fcvm snapshot run --snapshot warm -d
}

test_limits_hold_for_members() {
	make_world
	start_resolver 127.0.0.53 192.0.2.2
	serve_outside
	make_network app && make_network --internal closed
	start_web db --network app
	start_web web --network app
	start_web strict --network app --allow-egress 198.51.100.1:80
	# The host searches .test, where there is another db.
	prints 10.213.0.2 resolve web db
	prints 192.0.2.2 resolve web db.test
	prints "$(lines 10.213.0.2 192.0.2.2)" in_vm web \
		'export RES_OPTIONS=use-vc; for name in db db.test; do getent ahostsv4 $name | sed "s/ .*//; q"; done'
	contains "$(curl_in web http://192.0.2.2/name)" outside
	exits 7 curl_in web http://10.0.2.2/

	prints db curl_in strict http://db/name
	prints strict curl_in db http://strict/name
	contains "$(curl_in strict http://198.51.100.1/name)" outside
	exits 7 curl_in strict http://198.51.100.2/
	cannot_resolve strict db.test
	exits 2 in_vm strict 'RES_OPTIONS=use-vc getent ahostsv4 db.test'

	fcvm fork web --name inmate --hostname inmate --network closed -p 8080:80 >/dev/null
	start_busybox mate --network closed
	prints inmate get_from mate http://inmate/name
	prints inmate get http://localhost:8080/name
	exits 7 curl_in inmate http://192.0.2.2/
	cannot_resolve inmate db.test
	refused 'network closed is internal' start_busybox x --network closed --host-access
}

test_name_servers_of_either_family_are_reached() {
	make_world
	start_resolver 2001:db8::2 192.0.2.6 outside
	start_resolver 198.51.100.1 192.0.2.4 outside
	make_network app
	start_web six --network app --dns 2001:db8::2
	start_web four --network app --dns 198.51.100.2 --dns 198.51.100.1
	equal "$(resolve six db.test) $(resolve six four)" '192.0.2.6 10.213.0.3'
	equal "$(resolve four db.test) $(resolve four six)" '192.0.2.4 10.213.0.2'
}

test_network_needs_no_root_and_goes_with_its_last_member() { # short
	need_root 'be an ordinary user who has a TAP device'
	get_web_snapshot
	become_ordinary_user
	as_user fcvm network create app >/dev/null
	for name in first second; do
		as_user fcvm snapshot run --snapshot web -d --name $name --hostname $name --network app >/dev/null &
	done
	wait
	hub=$(hub_of first)
	equal "$(hub_of second)" "${hub:?}"
	kill -KILL "$(keeper_of first)"
	eventually has_status first exited
	as_user fcvm fork second --name third --hostname third >/dev/null
	prints third curl_in second http://third/name
	equal "$(hub_of third)" "$hub"

	kill -KILL "$(keeper_of second)" "$(keeper_of third)" "$(field third .pid)"
	eventually is_unheld "$hub"
	await_no_traces
	prints 10.213.0.5 as_user fcvm snapshot run --snapshot web --network app --name again --exec \
		'sh -c "getent ahostsv4 again | sed \"s/ .*//; q\""'
}

test_name_server_is_confined_and_its_loss_is_told() {
	make_network app
	start_busybox a --network app
	resolver=$(pgrep -P "$(keeper_of a)" -x fcvm-net)
	prints "$(lines 0000000000000000 1 2)" awk '/^(CapEff|NoNewPrivs|Seccomp):/ { print $2 }' "/proc/$resolver/status"
	kill -KILL "$resolver"
	eventually has_status a exited
	contains "$(field a .error)" "the VM's name server, was killed"
}

test_networks_are_made_listed_and_removed() {
	prints tiny fcvm network create --subnet 192.168.7.8/29 --label team=a tiny
	prints tiny fcvm network create --subnet 192.168.7.8/29 --ignore tiny
	refused 'network tiny exists' fcvm network create tiny
	refused 'exists, with other settings' fcvm network create --ignore --internal tiny
	refused 'host is a mode of --network' fcvm network create host
	refused 'overlaps 10.0.2.0/24' fcvm network create --subnet 10.0.0.0/16 x
	refused 'not an IPv4 subnet from /16 to /29' fcvm network create --subnet fd00::/64 x
	refused 'no network nosuch' fcvm run --network nosuch fcvm:busybox
	refused "cannot share the host's network" fcvm run --network host fcvm:busybox
	refused 'a VM joins one network' fcvm run --network tiny --network other fcvm:busybox
	refused '--network-alias needs a network' fcvm run --network-alias db fcvm:busybox true
	need_root 'make networks'
	refused 'has the addresses 192.168.7.10 to 192.168.7.14' fcvm run --network tiny --ip 192.168.7.9 fcvm:busybox true
	for name in a b c d e; do fcvm create --name $name --network tiny --network-alias any fcvm:busybox true >/dev/null; done
	refused 'all 5 addresses of network tiny are taken' fcvm create --network tiny fcvm:busybox true
	refused 'another VM has the address' fcvm create --network tiny --ip 192.168.7.10 fcvm:busybox true
	equal "$(fcvm network inspect tiny | jq -c '.[0] | [.labels.team, (.members[-1] | .name, .address, .aliases[0])]')" \
		'["a","a","192.168.7.10","any"]'
	refused 'VM a is in network tiny' fcvm network rm tiny
	fcvm rm a b c d e >/dev/null
	prints tiny fcvm network rm tiny
	is_silent fcvm network ls -q
}

test_whole_network_is_forked_with_its_connections() { # slow
	make_network app
	start_web db --network app --network-alias store --on-restore 'sh -c "getent hosts web >/restored || :"'
	start_web web --network app
	fcvm create --name job --network app fcvm:busybox true >/dev/null
	talk web
	# This one is silent, and its first word after the fork is its end.
	in_vm web 'mkfifo /quiet; socat -d -d -t 1000 - TCP:db:7 </quiet 2>/log && touch /closed &
		sleep 1d >/quiet &' </dev/null >/dev/null 2>&1
	eventually in_vm web 'grep -q "starting data transfer" /log'
	# Numbers are on their way in both directions throughout, and any that is lost or doubled shows.
	in_vm web 'seq 1000000000 | socat - TCP:store:7 | awk "\$1 != NR { exit } NR % 20000 == 0 { print NR; fflush() }" >/counted &' \
		</dev/null >/dev/null 2>&1
	eventually in_vm web 'test -s /counted'
	capture fcvm fork --network-from app --network test
	equal "$output" "$(field test-db .vm_id && field test-web .vm_id)"
	equal "$(fcvm fork --network-from test --network next --json | jq -c '[.members[].name] | sort')" '["next-db","next-web"]'
	for vm in web test-web next-web; do
		prints "$vm" say $vm $vm
		eventually in_vm $vm "[ \$(wc -l </counted) -gt $(($(in_vm $vm 'wc -l </counted') + 20)) ]"
		in_vm $vm 'kill $(pidof seq sleep)'
		eventually fcvm exec $vm test -e /closed
	done
	equal "$(resolve next-web db) $(resolve next-web store) $(member_address next-web)" '10.213.0.2 10.213.0.2 10.213.0.3'
	contains "$(in_vm next-db 'cat /restored')" 10.213.0.3
	in_vm test-db 'echo copy >/var/www/html/which'
	prints copy curl_in test-web http://db/which
	exits 22 curl_in web -f http://db/which
}

test_fork_of_a_network_is_all_or_none() {
	make_network app && make_network --subnet 10.9.0.0/24 narrow && make_network taken
	refused 'no VM runs in network app' fcvm fork --network-from app --network new
	start_web db --network app
	start_web web --network app
	talk web
	refused 'must have the subnet of app' fcvm fork --network-from app --network narrow
	refused '-p is for a fork of one VM' fcvm fork --network-from app --network new -p 80
	fcvm create --name squatter --network taken --ip 10.213.0.3 fcvm:busybox true >/dev/null
	refused 'the copy of VM web: another VM has the address' fcvm fork --network-from app --network taken
	mkdir shared
	boot writer --network app -v ./shared:/v fcvm:busybox sleep 1d
	refused 'the copy of VM writer' fcvm fork --network-from app --network new
	fcvm pause writer >/dev/null
	refused 'VM writer is paused' fcvm fork --network-from app --network new
	fcvm rm -f writer >/dev/null
	for name in one two; do boot $name --network app -v data:/v fcvm:busybox sleep 1d; done
	refused 'VMs one and two share volume data' fcvm fork --network-from app --network new
	prints "$(lines app narrow taken)" fcvm network ls -q
	prints still say web still
}

has_a_point() { [ "$(find "$FCVM_BASE_DIR/tmp" -name snapshot.json)" ]; }

test_killed_fork_of_a_network_leaves_none_of_it() {
	make_network app
	start_web db --network app
	start_web web --network app
	talk web
	kill -STOP "$(field web .pid)"
	setsid fcvm fork --network-from app --network new &
	eventually has_a_point
	kill -KILL -$!
	kill -CONT "$(field web .pid)"
	eventually sh -c '[ "$(fcvm network ls -q)" = app ]'
	equal "$(fcvm ls -a --format '{{.Names}}' | sort | xargs)" 'db web'
	fcvm fork --network-from app --network new >/dev/null
	for vm in web new-web; do prints "$vm" say $vm $vm; done
}

test_parent_waits_for_the_others_only_so_long() { # slow
	make_network app
	FCVM_ANSWER_TIMEOUT=10 start_busybox a --network app
	start_busybox b --network app
	kill -STOP "$(field b .pid)"
	FCVM_ANSWER_TIMEOUT=300 fcvm fork --network-from app --network new 2>failure &
	eventually has_a_point
	eventually fcvm exec a true
	kill -CONT "$(field b .pid)"
	exits 125 wait $!
	contains "$(cat failure)" 'VM a: it has waited too long for the other members'
	fcvm exec a ping -c 1 -W 60 b >/dev/null
	prints app fcvm network ls -q
}

test_exposed_ports_are_published() {
	need_root 'publish ports in a network of its own'
	start_web source
	fcvm commit --change 'EXPOSE 80 7/udp' source exposing >/dev/null
	boot a -P --expose 90-91 -p 8080:80 --cidfile id exposing sleep 1d
	equal "$(cat id)" "$(field a .vm_id)"
	ports='[.config.port_mappings[] | "\(.guest_port)/\(.proto)"] | sort | join(" ")'
	prints '7/udp 80/tcp 90/tcp 91/tcp' field a "$ports"
	fcvm fork a --name b -P >/dev/null
	prints '7/udp 80/tcp 90/tcp 91/tcp' field b "$ports"
	start_busybox published -p 8081:81 -p 5353-5354:53-54/udp
	fcvm fork published --name closed >/dev/null
	prints '' field closed "$ports"
	for source in published closed; do
		fcvm fork $source --name "of-$source" -P >/dev/null
		prints '53/udp 54/udp 81/tcp' field "of-$source" "$ports"
	done
	start_web c --expose 80 -P
	prints c get "http://$(fcvm port c 80)/name"
	refused 'id exists' fcvm create --cidfile id exposing
	refused '"1:2" is not PORT' fcvm run --expose 1:2 exposing
}
