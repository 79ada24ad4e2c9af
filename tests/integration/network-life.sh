# Networks across snapshots, and at the VM's end.

test_inherited_connections_fail_in_the_clone_and_go_on_in_the_source() {
	make_world
	serve_outside
	for mode in $modes; do
		start_web a --network "$mode"
		# Each waits in a read, so only a reset can end it. The last stays inside the guest.
		fcvm exec -d a bash -c 'for host in 192.0.2.2 2001:db8::2 127.0.0.1; do
			exec {fd}<>/dev/tcp/$host/7; fds+=($fd); (cat <&$fd >>/heard; echo $host >>/ended) & done
			mkfifo /say; while read -r word </say; do for fd in ${fds[@]}; do echo $word >&$fd; done; done'
		eventually fcvm exec a test -p /say
		snapshot a s
		clone s b
		eventually in_vm b '[ $(wc -l </ended) = 2 ]'
		prints "$(lines 192.0.2.2 2001:db8::2)" fcvm exec b sort /ended
		prints outside fcvm exec b curl -sS 192.0.2.2/name

		in_vm a 'echo still >/say'
		eventually in_vm a '[ $(grep -c still /heard) = 3 ]'
		exits 1 fcvm exec a test -e /ended
		fcvm rm -f a b
		fcvm snapshot rm s
	done
}

test_published_connection_goes_on_in_the_source() {
	make_world
	for mode in $modes; do
		start_web a --network "$mode" -p vm:7007:7
		rm -f say heard && mkfifo say heard
		socat - "TCP:$(fcvm port a 7)" <say >heard &
		exec 4>say 5<heard
		echo before >&4
		equal "$(head -n 1 <&5)" before
		snapshot a "$mode"
		prints 0 fcvm snapshot run --snapshot "$mode" --exec 'echo $(grep -c ":0007 [0-9A-F:]* 01 " /proc/net/tcp)'
		echo after >&4
		equal "$(head -n 1 <&5)" after
		exec 4>&- 5<&-
		fcvm rm -f a
	done
}

# TCP would hide a lost packet by sending it again, so the drops are counted.
answer_at_the_first_try() {
	make_world
	start_web source -p vm:8080:80
	for round in $(seq "$1"); do
		mode=$([ $((round % 2)) = 0 ] && echo rootless || echo bridged)
		snapshot source s
		fcvm snapshot run --snapshot s -d --name clone -h clone --network "$mode" -p 8081:80 >/dev/null
		prints clone get "$(address_of clone):8081/name"
		prints source get "$(address_of source):8080/name"
		equal "$(dropped_at clone)" 0
		fcvm rm -f clone
		fcvm snapshot rm s
	done
}

dropped_at() {
	nsenter --target "$(field "$1" .pid)" --net ip -json -statistics link show tap0 | jq '.[0].stats64.tx.dropped'
}

test_source_and_clone_answer_at_the_first_try() { answer_at_the_first_try 4; }

test_source_and_clone_answer_fifty_times() { # slow
	answer_at_the_first_try 50
}

test_client_that_comes_early_waits_for_the_clone() {
	make_world
	get_web_snapshot
	start_web a -p 8080:80 &
	until [ "$(ss -Hltn 'sport = 8080')" ]; do :; done
	prints a get localhost:8080/name
	wait $!
}

test_nothing_outlives_a_killed_process() {
	make_world
	for mode in $modes; do
		for victim in runner keeper slirp4netns; do
			start_busybox a --network "$mode" -p 8080:80
			keeper=$(keeper_of a)
			case $victim in
			runner) kill -9 "$(field a .pid)" && cause='its runner was killed' ;;
			keeper) kill -9 "$keeper" && cause='fcvm-net, which kept' ;;
			*) kill -9 "$(pgrep -P "$keeper")" && cause='slirp4netns was killed by signal 9' ;;
			esac
			prints 125 fcvm wait a
			contains "$(field a .error)" "$cause"
			await_no_traces
			eventually is_gone "$keeper"
			is_silent ss -Hltn
			is_silent fcvm port a
			fcvm rm a
		done
	done
}

# An announcement that meets the card going down hangs the guest, about one time in ten.
test_restored_guest_is_not_asked_to_announce_itself() {
	make_world
	start_idle a
	sent='sleep 1; grep -c . /proc/net/arp; awk "/^Icmp6OutNeighborAdv/ { print \$2 }" /proc/net/snmp6'
	prints "$(lines 1 0)" in_vm a "$sent"
}

test_hundred_vms_at_once() { # slow
	make_world
	start_idle a
	fcvm exec a httpd -h /etc
	snapshot a s
	fcvm rm -f a
	seq 100 | FCVM_BOOT_TIMEOUT=20m xargs -P 100 -n 1 sh -c 'fcvm snapshot run --snapshot s -d --name "vm$1" -h "vm$1" \
		-p vm:8080:80 --network "$([ "$1" -le 50 ] && echo rootless || echo bridged)" >/dev/null' sh
	fcvm ls --format '{{.name}} {{.config.network.host_ip}}' >addresses
	equal "$(cut -d ' ' -f 2 addresses | sort -u | wc -l)" 100
	while read -r name address; do
		prints "$name" get "$address:8080/hostname"
	done <addresses
}
