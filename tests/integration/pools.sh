# Pools: clones that are restored before anyone asks for them.

is_removed() { ! fcvm inspect "$1"; }
claim() { fcvm snapshot run --pid "$server" "$@"; }
is_from_pool() { equal "$(field "$1" .config.from_pool)" "$2"; }

test_a_member_is_claimed_once_and_becomes_itself() { # short
	serve idle --pool 2
	first_members=$(members)
	has_members 2
	is_silent fcvm ls -q
	refused 'it is a member of a pool' fcvm exec "$(members | head -n 1)" true
	show='hostname; cat /dev/fcvm-generation; head -c 16 /dev/urandom | md5sum; date +%s'
	# Long enough for a clock that had stood still to show.
	sleep 3
	before=$(date +%s)
	claim --hostname one --exec "sh -c '$show'" >one.txt
	id=$(claim -d --name two -l a=b --stop-timeout 3)
	contains "$first_members" "$id"
	equal "$(field two '"\(.name) \(.status) \(.config.labels.a) \(.config.stop_timeout)"')" 'two running b 3'
	equal "$(fcvm events --until 0s --filter "container=$id" --format '{{.Action}}' | head -n 2)" "$(lines create start)"
	in_vm two "$show" >two.txt
	equal "$(head -n 1 one.txt) $(head -n 1 two.txt)" "one $(echo "$id" | cut -c -12)"
	equal "$(head -qn 3 one.txt two.txt | sort -u | wc -l)" 6
	at_least "$(tail -n 1 one.txt)" "$before"

	eventually has_members 2
	lacks "$(members)" "$id"
	echo input | WORD=word exits 3 claim -i -e WORD -u 7 -w /etc --exec "sh -c 'cat; echo \$WORD \$PWD \$(id -u) >&2; exit 3'"
	equal "$(cat out) $(cat err)" 'input word /etc 7'
	lacks "$(cat server.log)" 'plain clone'
	in_vm two 'echo kept >/file'
	fcvm stop -t 0 two
	kill "$server"
	eventually is_gone "$server"
	equal "$(fcvm ls -aq --no-trunc)" "$id"
	fcvm start two
	prints kept fcvm exec two cat /file
}

times_scheduled() { awk '{ sum += $3 } END { print sum }' "/proc/$1"/task/*/schedstat; }

# Whether a paused QEMU goes on waking depends on a race in it, which one in four lose.
test_members_do_not_wake() {
	serve idle --pool 6
	vmms=$(vmm_under "$(pgrep -d , -P "$server" -x fcvm-run)")
	equal "$(echo "$vmms" | wc -l)" 6
	before=$(for vmm in $vmms; do times_scheduled "$vmm"; done)
	sleep 1
	equal "$(for vmm in $vmms; do times_scheduled "$vmm"; done)" "$before"
	prints hello claim --exec 'echo hello'
}

# Firecracker's members are stopped so, with their clocks running. A kernel would report a stall if
# 21 seconds passed in one grace period of RCU, and ending processes keeps one open.
test_a_stopped_vmm_does_not_alarm_its_guest() { # slow
	boot busy fcvm:busybox sh -c 'echo ready; while :; do /bin/true; done'
	eventually has_logged busy ready
	vmm=$(vmm_of busy)
	kill -STOP "$vmm"
	sleep 25
	kill -CONT "$vmm"
	fcvm exec --vm busy dmesg >messages
	grep -q 'Linux version' messages
	equal "$(grep -Ei 'rcu: .*(stall|starved)|lockup' messages)" ''
}

test_the_workload_waits_for_its_claim_and_has_its_streams() {
	boot source -i --on-restore 'sh -c "hostname >>/restored"' fcvm:busybox sh -c 'g=$(cat /dev/fcvm-generation)
		echo ready; while [ "$g" = "$(cat /dev/fcvm-generation)" ]; do sleep 0.1; done
		hostname; read -r line; echo "$line $(cat /restored)"; trap "exit 7" TERM; sleep 9999 & wait'
	eventually has_logged source ready
	snapshot source waiting
	serve waiting --pool 1
	is_silent fcvm logs "$(members)"
	mkfifo input
	fcvm snapshot run --pid "$server" --name a --hostname claimed -i <input >output &
	stand_in=$!
	exec 3>input
	eventually has_status a running
	is_from_pool a true
	echo typed >&3
	eventually grep typed output
	equal "$(cat output)" "$(lines claimed 'typed claimed')"
	kill "$stand_in"
	exits 7 wait "$stand_in"
	has_status a exited

	eventually has_members 1
	fcvm snapshot run --pid "$server" --name b --rm >/dev/null &
	eventually has_status b running
	kill -KILL $!
	eventually is_removed b
}

test_ports_are_bound_at_the_claim() {
	need_root 'publish ports in a network of its own'
	get_web_snapshot
	serve web --pool 2
	claim -d --name a --hostname a -p 8080:80,7007:7/udp >/dev/null
	is_from_pool a true
	prints "$(lines a a a)" get http://127.0.0.1:8080/name 'http://[::1]:8080/name' "http://$(address_of a):8080/name"
	prints word ask_udp 127.0.0.1 7007 word
	prints 127.0.0.1:8080 fcvm port a 80
	for refusal in 'port 8080/tcp is taken:-p 8080:80' 'the name a is taken:--name a' 'add --exec:-e A=b'; do
		eventually has_members 2
		# shellcheck disable=SC2086 # an option and its value
		exits 125 claim -d ${refusal#*:}
		contains "$(cat err)" "${refusal%%:*}"
	done
	fcvm restart -t 0 a
	eventually get -f http://127.0.0.1:8080/name
	fcvm rm -f a
	claim -d --name b -p 8080:80 >/dev/null
	is_from_pool b true
}

test_what_a_member_cannot_take_gives_a_plain_clone() {
	serve idle --pool 1
	member=$(members)
	claim -d --name a --network none >/dev/null
	https_proxy=http://127.0.0.1:2 claim -d --name b >/dev/null
	kill -STOP "$server"
	prints once claim --exec 'echo once'
	kill -CONT "$server"
	is_from_pool a false
	is_from_pool b false
	prints "$member" members
	fcvm rm -f "$member"
	eventually has_members 1
	for number in 1 2 3; do
		claim --hostname "h$number" --exec hostname >"$number.txt" &
		claimers="${claimers-} $!"
	done
	for claimer in $claimers; do wait "$claimer"; done
	equal "$(cat 1.txt 2.txt 3.txt)" "$(lines h1 h2 h3)"
	fcvm rm -f a b
	eventually has_members 1
	kill -KILL "$server"
	eventually has_no_vms
}

test_a_pool_that_cannot_be_filled_is_refused() {
	mkdir shared
	boot source -v ./shared:/shared:ro fcvm:busybox sleep 9999
	snapshot source sharing
	exits 125 fcvm snapshot serve sharing --pool 2
	contains "$(cat err)" 'its mount /shared could change'
	equal "$(cat out) $(fcvm ls -aq | wc -l)" ' 1'
	refused 'no snapshot missing' fcvm snapshot serve missing --pool 1
	refused '--pool' fcvm snapshot serve idle --pool 0
}

test_each_member_has_its_own_copy_of_a_volume() {
	boot source -v data:/data fcvm:busybox sleep 9999
	in_vm source 'echo saved >/data/file'
	snapshot source stored
	serve stored --pool 2
	claim -d --name a >/dev/null
	in_vm a 'echo changed >/data/file'
	prints saved claim --exec 'cat /data/file'
	lacks "$(cat server.log)" 'plain clone'
	fcvm restart -t 0 a
	prints changed fcvm exec a cat /data/file
}

test_an_ordinary_user_has_pools() {
	become_ordinary_user
	mkfifo serving
	as_user fcvm snapshot serve idle --pool 1 >serving &
	read -r server <serving
	helpers="$helpers $server"
	as_user fcvm snapshot run --pid "$server" -d --name a
	is_from_pool a true
	prints hello as_user fcvm exec a echo hello
}

test_the_library_claims_members() {
	serve idle --pool 2
	embedded embedder claims "$server"
	has_status stays running
	equal "$(fcvm ls -q | wc -l)" 1
}
