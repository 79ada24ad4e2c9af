# Watching VMs: lists, logs, health and statistics.

test_lists_filter_and_format() {
	fcvm snapshot run --snapshot idle -d --name first -l tier=web --label "odd=$(printf 'a\033[2Jb')" >/dev/null
	fcvm snapshot run --snapshot idle -d --name second -l tier=db >/dev/null
	fcvm kill second >/dev/null
	names() { fcvm ps --format '{{.Names}}' "$@" | xargs; }
	equal "$(names)" first
	equal "$(names -a)" 'second first'
	equal "$(names -l)" second
	equal "$(names -a -f label=tier=web)" first
	equal "$(names -a -f label=tier -f label=odd)" first
	equal "$(names -a -f name=^f -f name=nd$)" 'second first'
	equal "$(names -f exited=137)" second
	equal "$(names --pid "$(field first .pid)")" first
	prints "$(printf 'fcvm:busybox\texited (137)\tdb')" fcvm ps -n 1 --format '{{.Image}}\t{{.Status}}\t{{.config.labels.tier}}'
	prints 'a?[2Jb' fcvm inspect --format '{{.config.labels.odd}}' first
	equal "$(fcvm ps -a --format json | jq -r .name | xargs)" 'second first'
	prints "$(field first .vm_id)" fcvm ps -q --no-trunc
	refused 'no field .Nope' fcvm ps --format '{{.Nope}}'
	prints "$(lines 'NAMES    STATE' 'second   exited' 'first    running')" fcvm ps -a --format 'table {{.Names}}\t{{.State}}'
	refused '"colour=red" is not' fcvm ps -f colour=red
}

test_logs_tail_and_follow() {
	boot a fcvm:busybox sh -c 'seq 5; until [ -e /go ]; do sleep 0.1; done; echo late; printf unfinished; exit 4'
	eventually has_logged a 5
	prints "$(lines 4 5)" fcvm logs --tail 2 a
	between=$(date +%s.%N)
	fcvm logs -f -n 1 a >followed &
	eventually grep 5 followed
	fcvm wait a >status &
	fcvm exec -d a touch /go
	wait
	equal "$(cat status)" 4
	printf '5\nlate\nunfinished' | cmp - followed
	prints "$(lines late unfinished)" fcvm logs -f --since "$between" a
	prints "$(seq 5)" fcvm logs --until "$between" --since 1h a
	fcvm logs -t a | grep -Eq '^[0-9-]{10}T[0-9:]{8}\.[0-9]{9}Z late$'
}

test_log_is_bounded_on_disk() {
	boot a fcvm:busybox sh -c 'dd if=/dev/zero bs=1M count=50 2>/dev/null; echo; echo last'
	prints 0 fcvm wait a
	at_most "$(du -sk --exclude=image.ext4 "$FCVM_BASE_DIR/vms/a" | cut -f 1)" $((33 * 1024))
	prints last fcvm logs --tail 1 a
	prints '' fcvm logs --since 0s a
	for part in --tail=all --tail=3 --since=1h; do
		exits 125 fcvm logs "$part" a
		contains "$(cat err)" 'output is missing here'
		equal "$(tail -n 1 out)" last
	done
}

# follow_stalled MIB [OPTION...]: follows a VM that writes so much, and reads on only after its end.
follow_stalled() {
	size=$1
	shift
	boot a "$@" fcvm:busybox sh -c "echo first; until [ -e /go ]; do sleep 0.1; done
		dd if=/dev/zero bs=1M count=$size 2>/dev/null; echo; echo last"
	runner=$(field a .pid) status=0
	mkfifo pipe
	fcvm logs -f a >pipe 2>err &
	{
		read -r _
		fcvm exec -d a touch /go
		eventually is_gone "$runner"
		cat >out
	} <pipe
	wait $! || status=$?
	rm pipe
}

test_follower_that_falls_behind_is_told() {
	follow_stalled 50
	equal "$status $(tail -n 1 out) $(wc -l <err)" '125 last 1'
	contains "$(cat err)" 'output is missing here'
	fcvm rm a >/dev/null

	follow_stalled 17
	equal "$status $(wc -c <out) $(cat err)" "0 $(((17 << 20) + 6)) "
	fcvm rm a >/dev/null

	follow_stalled 17 --rm
	equal "$status" 125
	contains "$(cat err)" 'output is missing here'
}

test_64_mib_there_and_back() {
	start_idle a
	head -c 64M /dev/urandom >input
	# shellcheck disable=SC2094 # both only read it
	fcvm exec -i a cat <input | cmp - input
	prints 0 fcvm exec -i a wc -c </dev/null
	# A command that reads none of its input ends all the same.
	prints '' fcvm exec -i a true <input
}

test_health_follows_the_check() { # slow
	boot a --health-check http://localhost:8080/ready fcvm:busybox httpd -f -p 8080 -h /var/www
	eventually in_vm a 'wget -O- 127.0.0.1:8080/ready 2>&1 | grep 404'
	has_health a starting
	fcvm exec a touch /var/www/ready
	eventually has_health a healthy
	snapshot a s
	clone s b
	has_health b healthy
	fcvm exec b rm /var/www/ready
	eventually has_health b unhealthy
	has_health a healthy
	refused 'is not a URL' fcvm run --health-check ftp://a fcvm:busybox
}

test_stats_count_the_container() {
	start_idle a
	in_vm a 'dd if=/dev/zero of=/dev/shm/data bs=1M count=40 2>/dev/null'
	fcvm exec -d a sh -c 'while :; do :; done'
	fcvm stats --no-stream --json | jq -r '.[] | .pids, .memory_bytes, .memory_limit_bytes, .cpu_percent > 0' >figures
	{ read -r pids && read -r used && read -r limit && read -r is_busy; } <figures
	equal "$pids $is_busy" '2 true'
	at_least "$used" $((40 << 20)) && at_most "$used" $((50 << 20))
	at_least "$limit" $((400 << 20)) && at_most "$limit" $((512 << 20))
	contains "$(fcvm stats --no-stream a)" 'MEM USAGE'
}
