# What Docker and Podman must both do. `engine` is the client of either.

process_checks='run statuses input terminal exec settings signals pause update out_of_memory killed_processes'
file_checks='copies changes restart volumes'
network_checks='names two_networks upstream_names published_ports'

is_docker() { [ "$client" = docker ]; }

# Without systemd to delegate cgroups, a user's containers have none.
has_cgroups() { [ ! "${owner-}" ]; }

tidy() {
	is_docker || engine pod rm -a -f -t 0
	# Podman's would wait for each to stop.
	for container in $(engine ps -q); do engine kill "$container" || :; done
	for container in $(engine ps -aq); do engine rm -f -v "$container"; done
	engine network prune -f
	engine volume prune -f
}

# start NAME [OPTION...]: a container that serves /www on port 80.
start() {
	name=$1
	shift
	engine run -d --name "$name" "$@" "$image" sh -c "echo $name >/www/index.html; httpd -h /www; echo ready; exec probe idle" >/dev/null
	eventually has_said "$name" ready
}

has_said() { engine logs "$1" | grep -qx -- "$2"; }
inside() { engine exec "$1" sh -c "$2"; }
state_of() { engine inspect -f "{{.State.$2}}" "$1"; }

check_run() {
	exits 3 engine run --rm "$image" sh -c 'echo out; echo err >&2; exit 3'
	equal "$(cat out)" out
	contains "$(cat err)" err
	capture engine run --rm "$image" cat "$boot_id"
	is_own_kernel "$output"
	start red
	start blue
	runs_vms 2
}

check_statuses() {
	exits 125 engine run --rm --no-such-option "$image" true
	exits 126 engine run --rm "$image" /etc/passwd
	exits 127 engine run --rm "$image" no-such-program
	exits 127 engine run --rm "$image" /no/such/program
	start red
	exits 126 engine exec red /etc/passwd
	if is_docker && [ "$(engine version -f '{{.Server.Version}}' | cut -d . -f 1)" -le 26 ]; then
		exits 126 engine exec red no-such-program
	else
		exits 127 engine exec red no-such-program
	fi
}

check_input() {
	head -c 5000000 /dev/urandom >sent
	engine run --rm -i "$image" cat <sent >received
	cmp sent received
	says '' engine run --rm "$image" cat <sent
	start red
	says "$(md5sum <sent)" engine exec -i red md5sum <sent
}

# shellcheck disable=SC2086 # a command with its options
check_terminal() {
	shell='tty; until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo sized
		until [ "$(stty size)" = "30 90" ]; do sleep 0.1; done
		trap "exit 9" INT; echo resized; read -r line; echo "got $line"; sleep 1d & wait'
	set -- expect:/dev/pts/ expect:sized resize:30,90 expect:resized 'send:text\r' 'expect:got text' 'send:\x03'
	exits 9 in_terminal "$@" -- $client run --rm -it "$image" sh -c "$shell"
	start red
	exits 9 in_terminal "$@" -- $client exec -it red sh -c "$shell"
}

check_exec() {
	start red -e KEPT=1
	exits 5 inside red 'exit 5'
	says '33 /www 1 2' engine exec -u www-data -w /www -e ADDED=2 red sh -c 'echo "$(id -u) $PWD $KEPT $ADDED"'
	says probe inside red 'cat /proc/1/comm'
	engine exec -d red sh -c 'echo done >/tmp/detached' >/dev/null
	eventually gives 'done' inside red 'cat /tmp/detached'
}

check_settings() {
	says '1234 5678 name 99 1' engine run --rm -u 1234:5678 -h name --ulimit nofile=99:99 --ulimit nproc=999:999 "$image" \
		sh -c 'echo "$(id -u) $(id -g) $(hostname) $(ulimit -n) $$"'
	says "$(printf 'CapEff:\t0000000000000001\nNoNewPrivs:\t1\nSeccomp:\t2')" engine run --rm --cap-drop ALL --cap-add CHOWN \
		--security-opt no-new-privileges "$image" grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/self/status
	exits 1 engine run --rm --read-only --tmpfs /scratch "$image" sh -c 'touch /scratch/file && echo written && touch /file'
	equal "$(cat out)" written
	contains "$(cat err)" 'Read-only file system'
	says 77 engine run --rm --sysctl net.ipv4.ip_default_ttl=77 "$image" cat /proc/sys/net/ipv4/ip_default_ttl
}

check_signals() {
	engine run -d --name red "$image" sh -c 'trap "echo usr1" USR1; trap "exit 7" TERM; echo ready; sleep 1d & while :; do wait; done' >/dev/null
	eventually has_said red ready
	engine kill -s USR1 red >/dev/null
	eventually has_said red usr1
	engine stop -t 100 red >/dev/null
	says 7 engine wait red
	# A first process does not get a signal that it has no handler for.
	engine run -d --name blue "$image" sleep 1d >/dev/null
	engine stop -t 1 blue >/dev/null
	says 137 engine wait blue
	runs_vms 0
}

check_pause() {
	has_cgroups || return 0
	engine run -d --name red -v "$PWD:/shared" "$image" sh -c 'while :; do echo >>/shared/ticks; sleep 0.05; done' >/dev/null
	eventually test -s ticks
	engine pause red >/dev/null
	says paused state_of red Status
	ticks=$(wc -l <ticks)
	# Only time can show that nothing happens.
	sleep 1
	equal "$(wc -l <ticks)" "$ticks"
	engine unpause red >/dev/null
	eventually sh -c '[ "$(wc -l <ticks)" -gt "$1" ]' sh "$ticks"
}

check_update() {
	has_cgroups || return 0
	limit='cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes'
	start red -m 128m
	says $((128 << 20)) inside red "$limit"
	engine update -m 64m --memory-swap 64m red >/dev/null
	says $((64 << 20)) inside red "$limit"
}

# Debian 12's conmon leaves its mark in the working directory, where Podman does not look.
was_out_of_memory() { [ -e oom ] || gives true state_of "$1" OOMKilled; }

check_out_of_memory() {
	has_cgroups || return 0
	# Docker may miss the event of a container that dies as it starts.
	engine run -d --name red -m 64m --memory-swap 64m "$image" sh -c 'mkfifo /tmp/go; echo ready; read -r _ </tmp/go; exec probe hold 200' >/dev/null
	eventually has_said red ready
	engine exec -d red sh -c 'echo >/tmp/go' >/dev/null
	says 137 engine wait red
	eventually was_out_of_memory red
	rm -f oom
	start blue -m 64m
	engine kill blue >/dev/null
	says 137 engine wait blue
	! was_out_of_memory blue || fail 'a signal was taken for a lack of memory'
}

check_killed_processes() {
	start red
	in_box kill -9 "$(state_of red Pid)"
	says 137 engine wait red
	engine rm red >/dev/null
	is_clean
	has_vms || return 0
	for kind in fcvm-run "$FCVM_VMM"; do
		start red
		kill_every "$kind"
		capture engine wait red
		differ "$output" 0
		engine rm red >/dev/null
		is_clean
	done
}

check_copies() {
	start red
	mkdir -p tree/deep
	echo in >tree/deep/file
	engine cp tree red:/tmp/
	says in inside red 'cat /tmp/tree/deep/file'
	# The guest has now read the file that is replaced.
	echo replaced >tree/deep/file
	engine cp tree/deep/file red:/tmp/tree/deep/file
	says replaced inside red 'cat /tmp/tree/deep/file'
	inside red 'echo out >/tmp/made'
	engine cp red:/tmp/made running
	engine stop red >/dev/null
	engine cp red:/tmp/made stopped
	equal "$(cat running stopped)" "$(lines out out)"
}

check_changes() {
	start red
	inside red 'echo new >/added; chown 33:33 /added; chmod 640 /added; rm /names; echo extra:x:9: >>/etc/group'
	capture engine diff red
	for change in 'A /added' 'D /names' 'C /etc/group'; do contains "$output" "$change"; done
	engine commit red localhost/committed >/dev/null
	says "$(lines new '33 33 640' extra:x:9:)" engine run --rm localhost/committed \
		sh -c 'cat /added; stat -c "%u %g %a" /added; tail -n 1 /etc/group; test ! -e /names'
}

check_restart() {
	engine run -d --name red "$image" sh -c 'trap exit TERM; echo run >>/runs; wc -l </runs; sleep 1d & wait' >/dev/null
	eventually has_said red 1
	engine stop red >/dev/null
	runs_vms 0
	engine start red >/dev/null
	eventually has_said red 2
	engine kill red >/dev/null
	says 137 engine wait red
	engine start red >/dev/null
	eventually has_said red 3
}

check_volumes() {
	mkdir -m 777 directory
	echo single >file
	start red -v data:/data -v "$PWD/directory:/directory" -v "$PWD/file:/etc/file:ro"
	inside red 'echo named >/data/file; echo bound >/directory/file'
	equal "$(cat directory/file)" bound
	says single inside red 'cat /etc/file'
	exits 1 inside red 'echo >/etc/file'
	says named engine run --rm -v data:/data:ro "$image" sh -c 'cat /data/file; ! touch /data/other'
	# A new volume starts with what the image has there.
	says hello engine run --rm -v seeded:/www "$image" cat /www/index.html
}

# page_from CONTAINER HOST
page_from() { engine exec "$1" wget -q -O - "http://$2/"; }

check_names() {
	engine network create one >/dev/null
	start red --network one --network-alias web
	start blue --network one
	says red page_from blue red
	says red page_from blue web
	says blue page_from red blue
	address=$(engine inspect -f '{{.NetworkSettings.Networks.one.IPAddress}}' red)
	capture inside red 'ip -o address show eth0'
	contains "$output" " $address/"
	says red page_from blue "$address"
	says lo engine run --rm --network none "$image" sh -c 'ip -o link show up | cut -d " " -f 2 | tr -d :'
}

check_two_networks() {
	engine network create front >/dev/null
	engine network create back >/dev/null
	start red --network front
	start blue --network back
	engine create --name both --network front "$image" sh -c 'echo both >/www/index.html; httpd -h /www; echo ready; exec probe idle' >/dev/null
	engine network connect back both
	engine start both >/dev/null
	eventually has_said both ready
	says red page_from both red
	says blue page_from both blue
	says both page_from red both
	says both page_from blue both
}

check_upstream_names() {
	is_docker || return 0
	daemon dnsmasq dnsmasq --keep-in-foreground --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --log-facility=- \
		--listen-address "$own_address" --local=/test/ --host-record=upstream.test,192.0.2.77
	eventually grep -q started "$box/log/dnsmasq.log"
	engine network create one >/dev/null
	# On the first, Docker's own server at 127.0.0.11 forwards the question.
	for network in one bridge; do
		capture engine run --rm --network "$network" "$image" nslookup -type=a upstream.test
		contains "$output" 192.0.2.77
	done
	kill_daemon dnsmasq TERM
}

check_published_ports() {
	start red -p 127.0.0.1:8080:80 -p 8081:80
	says red fetch http://127.0.0.1:8080/
	says red fetch "http://$own_address:8081/"
	engine stop red >/dev/null
	exits 7 fetch http://127.0.0.1:8080/
}

# refuses WORD OPTION...
refuses() {
	word=$1
	shift
	! engine run --rm "$@" "$image" true 2>err || fail "it ran with $*"
	grep -qi -- "$word" err || fail "expected \"$word\" in:" "$(cat err)"
}

check_refusals() {
	has_vms || return 0
	refuses 'network namespace' --network host
	refuses 'PID namespace' --pid host
	# Rootless Podman would first look for the host's /dev/mqueue.
	[ "${owner-}" ] || refuses 'IPC namespace' --ipc host
	refuses 'UTS namespace' --uts host
	in_box mknod -m 666 /run/device c 10 237
	refuses /dev/other --device /run/device:/dev/other
	is_docker || refuses 'user namespace' --uidmap 0:1:1000
}
