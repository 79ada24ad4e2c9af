# Docker's verbs that watch or change a running VM.

actions() { fcvm events --until 0s --format '{{.Action}}{{with .Actor.Attributes.exitCode}}={{.}}{{end}}' "$@" | grep -v ^health | xargs; }
is_connected() { find "/proc/$1/fd" -lname 'socket:*' | grep -q .; }

test_running_vm_is_awaited_listed_renamed_and_stopped() { # sample
	fcvm run -d --name a --stop-timeout 0 --health-cmd 'test -e /ready' --health-interval 200ms --health-start-period 1h \
		fcvm:busybox sh -c 'trap "" TERM; /bin/sleep 1000; :' >/dev/null
	id=$(field a .vm_id)
	fcvm wait --condition healthy a >answer &
	waiter=$!
	fcvm wait "$id" >status &
	eventually is_connected "$waiter"
	eventually is_connected $!
	fcvm rename a b
	prints 'b true starting' fcvm inspect -f '{{.Name}} {{.State.Running}} {{.State.Health.Status}}' "$id"
	kill -0 "$waiter"
	fcvm exec b touch /ready
	wait "$waiter"
	equal "$(cat answer) $(field b .health_status)" '-1 healthy'
	fcvm exec b rm /bin/ps
	exits 0 fcvm top b
	equal "$(head -n 1 out | xargs)" 'UID PID PPID STAT VSZ RSS TTY COMMAND'
	grep -Eq '^root +[0-9]+ +1 .* /bin/sleep 1000$' out || fail "$(cat out)"
	lacks "$(cat out)" 'ps -o'
	equal "$(fcvm top b -o pid,comm | head -n 2 | xargs)" 'PID COMMAND 1 sh'
	refused 'bad -o argument' fcvm top b -o nothing
	fcvm stop b >/dev/null
	wait
	equal "$(cat status) $(jq -r .name "$FCVM_BASE_DIR/vms/b/vm.json")" '137 b'
	at_most "$(fcvm events --until 0s -f event=kill -f event=die -f container=b --format '{{.Time}}' | xargs | awk '{ print $2 - $1 }')" 8
	equal "$(actions -f "container=$id")" 'create start rename kill die=137 stop'
	refused 'has exited with status 137' fcvm wait --condition healthy b
	prints 137 fcvm wait --condition exited b
	refused 'is not running' fcvm top b
}

test_events_miss_no_short_vm_and_no_killed_runner() {
	fcvm events --since 0 -f container=brief --format '{{.Action}}' >seen &
	helpers=$!
	exits 3 fcvm run --rm --name brief fcvm:busybox sh -c 'exit 3'
	eventually grep destroy seen
	equal "$(actions -f container=brief)" 'create start die=3 destroy'
	start_idle lost
	fcvm wait --condition unhealthy lost 2>unmet &
	waiter=$!
	eventually is_connected "$waiter"
	fcvm pause lost >/dev/null
	prints -1 fcvm wait --condition paused lost
	kill -9 "$(field lost .pid)"
	exits 125 wait "$waiter"
	contains "$(cat unmet)" 'has exited with status 125'
	fcvm rm lost >/dev/null
	equal "$(actions -f container=lost)" 'create start pause die=125 destroy'
}

test_renamed_vm_that_leaves_nothing_goes() {
	fcvm snapshot run --snapshot idle -d --rm --name a >/dev/null
	fcvm rename a b
	fcvm wait --condition exited b >status &
	eventually is_connected $!
	fcvm kill b >/dev/null
	wait
	equal "$(cat status) $(ls "$FCVM_BASE_DIR/vms")" '137 '
}

test_restart_policy_follows_a_rename() { # slow
	boot a --restart always fcvm:busybox sh -c 'until rm /go; do sleep 0.1; done 2>/dev/null'
	fcvm rename a b
	fcvm exec -d b touch /go
	eventually sh -c '[ "$(fcvm inspect -f "{{.RestartCount}} {{.State}}" b)" = "1 running" ]'
	fcvm suspend b >/dev/null
	fcvm rename b c
	fcvm start c >/dev/null
	prints 'c running' fcvm ps --format '{{.Names}} {{.State}}'
}

test_ports_and_names_in_a_network() {
	need_root 'have a network of its own'
	fcvm network create back >/dev/null
	fcvm snapshot run --snapshot idle -d --name a --network back -p 8080:80 --expose 90 >/dev/null
	address=$(field a .config.network.address)
	prints "8080 $address" fcvm inspect a \
		-f '{{(index (index .NetworkSettings.Ports "80/tcp") 0).HostPort}} {{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}'
	contains "$(fcvm inspect -f '{{json .NetworkSettings.Ports}}' a)" '"90/tcp":null'
	contains "$(fcvm ps)" '127.0.0.1:8080->80/tcp'
	prints a fcvm ps -f publish=8080 --format '{{.Names}}'
	prints '' fcvm ps -qf publish=80
	fcvm rename a b
	prints "b $address/22" fcvm network inspect -f '{{range .Containers}}{{.Name}} {{.IPv4Address}}{{end}}' back
	contains "$(fcvm exec b nslookup -type=a b.)" "$address"
	equal "$(find "$FCVM_BASE_DIR/networks/back/names" -name '[ab]' -printf %f)" b
}
