# Odd text, few descriptors, full disks, reboots and races.

test_odd_text_stays_data_in_every_verb() {
	odd=$(printf -- '-a b\t"c" '"'d'"' $(touch ran) `touch ran`; * \\ é\nline')
	mkdir -- "$odd" "$odd/shared" "$odd/disk"
	mv "$FCVM_BASE_DIR" "./$odd/store"
	FCVM_BASE_DIR=$PWD/$odd/store
	echo shared >"./$odd/shared/f" && echo disk >"./$odd/disk/f" && echo FROM=file >"./$odd/env"
	cp "$fixtures/layered.tar" "./$odd/image"
	exits 0 fcvm load -i "$odd/image"
	boot a -v "./$odd/shared:/$odd/v:ro" --disk-dir "$odd/disk:/$odd/d" --env-file "$odd/env" -e "ODD=$odd" \
		-w "/$odd" -l "odd=$odd" fcvm:busybox sleep 1d
	equal "$(field a .config.labels.odd)" "$odd"
	expected=$(lines shared disk "file $odd")
	prints "$expected" in_vm a 'cat v/f d/f; printf "%s\n" "$FROM $ODD"'
	fcvm cp -- "$odd/env" "a:/$odd/$odd" && fcvm cp -- "a:/$odd/$odd" "$odd/copy"
	prints FROM=file cat -- "$odd/copy"
	prints "$odd" fcvm fork a -e "OTHER=$odd" --exec 'printf %s "$OTHER"'
	snapshot a s
	fcvm snapshot export s -o "$odd/exported"
	fcvm snapshot import --tag t -i "$odd/exported" >/dev/null
	prints shared fcvm snapshot run --snapshot t -v "./$odd/shared:/$odd/v:ro" --exec 'cat v/f'
	fcvm doctor --json | jq -e length >/dev/null
	for verb in rm stop kill wait logs port fork rmi pull 'snapshot rm' 'volume rm' 'volume create'; do
		# shellcheck disable=SC2086 # one word or two
		refused '' fcvm $verb -- "$odd"
	done
	refused 'name' fcvm run --name "$odd" fcvm:busybox true
	refused 'name' fcvm snapshot create a --tag "$odd"
	is_silent find . -name ran
}

# Below 16, the shell cannot open its scripts.
test_any_limit_on_descriptors_gives_a_run_or_a_clear_error() {
	mkdir shared && echo contents >shared/f
	boot a -v ./shared:/v:ro fcvm:busybox sleep 1d
	snapshot a s
	fcvm rm -f a >/dev/null
	for limit in 16 18 20 22 24 26 28 30 32 34 36 38 40 42 44 64; do
		status=0
		prlimit --nofile="$limit" fcvm snapshot run --snapshot s --exec 'cat /v/f' >out 2>err || status=$?
		[ "$status" != 0 ] || break
		equal "$status" 125
		# The second is how musl, in Firecracker, words it.
		grep -qE 'Too many open files|No file descriptors available' err || fail "$limit: $(cat err)"
		is_silent fcvm ls -aq
	done
	equal "$(cat out)" contents
}

test_guest_that_fills_the_disk_can_be_removed() {
	move_store_to_disk_of 700M
	start_idle a && start_idle b
	fill_disk_but 8000
	exits 125 in_vm a 'head -c 1048576 /dev/urandom >/tmp/one; while cat /tmp/one >>/f && sync /f; do :; done; exit 1'
	# Its end frees its reserve, which the file system hands out once that is synced.
	prints 125 fcvm wait a
	sync -f mounted
	cat /dev/zero >mounted/rest 2>/dev/null || :
	sync -f mounted
	# A large write fails while there is still room for a clone.
	while head -c 4096 /dev/zero >>mounted/rest 2>/dev/null; do :; done
	refused 'No space left on device' fcvm snapshot run --snapshot idle --exec true
	refused 'No space left on device' fcvm snapshot create b --tag s
	exits 0 fcvm stop -t 0 b
	contains "$(cat err)" 'warning: VM b: ' && contains "$(cat err)" 'No space left on device'
	prints a fcvm rm -f a
	at_least "$(df -k --output=avail mounted | tail -n 1)" 4000
	prints b fcvm start b
	prints b fcvm rm -f b
	prints ok fcvm snapshot run --snapshot idle --exec 'echo ok'
}

# A copy of a store in use has all of its files and sockets, and none of its locks.
test_state_from_before_a_reboot() {
	start_idle a
	fcvm snapshot create a --tag packed --compress >/dev/null
	clone packed kept
	fcvm snapshot run --snapshot packed -d --rm --name transient >/dev/null
	server=$(field kept .config.memory_server_pid)
	cp -a --sparse=always "$FCVM_BASE_DIR" rebooted
	mkdir rebooted/tmp/0123456789abcdef && : >rebooted/tmp/0123456789abcdef/memory
	find rebooted -name cgroup -delete
	after() { FCVM_BASE_DIR=$PWD/rebooted "$@"; }

	equal "$(after fcvm ls -a --format '{{.name}} {{.status}}')" "$(lines 'kept exited' 'a exited')"
	after refused 'kept is not running' fcvm exec kept true
	after refused 'no memory server has pid' fcvm snapshot run --pid "$server"
	prints ok after fcvm snapshot run --snapshot packed --name transient --exec 'echo ok'
	prints "$(lines a kept)" after fcvm rm -f a kept
	after eventually has_no_servers
	for vm in a kept transient; do prints ok fcvm exec "$vm" echo ok; done
}

# race COMMAND...: each is a line for the shell. Sets $winners to how many succeeded.
race() {
	racers='' winners=0 number=0
	for command; do
		number=$((number + 1))
		sh -c "$command" >"out.$number" 2>"err.$number" &
		racers="$racers $!"
	done
	number=0
	for racer in $racers; do
		number=$((number + 1)) status=0
		wait "$racer" || status=$?
		case $status in
		0) winners=$((winners + 1)) ;;
		125 | 137) equal "$status, $(wc -l <"err.$number") line: $(cat "err.$number")" "$status, 1 line: $(cat "err.$number")" ;;
		*) fail "command $number ended with status $status:" "$(cat "err.$number")" ;;
		esac
	done
}

test_racing_for_a_name_has_one_winner() {
	start='fcvm snapshot run --snapshot idle -d --name a' create='fcvm snapshot create a --tag s'
	race "$start" "$start" "$start"
	equal "$winners" 1
	race "$create" "$create" "$create"
	equal "$winners" 1
	fcvm snapshot verify s >/dev/null
	race 'fcvm rm -f a' 'fcvm rm -f a' 'fcvm rm -f a'
	equal "$winners $(fcvm ls -aq)" '3 '
	race 'fcvm snapshot rm s' 'fcvm snapshot rm s'
	at_least "$winners" 1
}

test_racing_with_a_removal_ends_cleanly() {
	for delay in 0 0.05 0.3; do
		start_idle a
		snapshot a s
		race 'fcvm exec a true' 'fcvm snapshot create a --tag t' 'fcvm fork a --name c' 'fcvm stats --no-stream a' \
			'fcvm snapshot run --snapshot s --exec true' 'fcvm snapshot export s >/dev/null' \
			"sleep $delay; fcvm snapshot rm s" "sleep $delay; fcvm rm -f a" "sleep $delay; fcvm stop -t 0 a"
		at_least "$winners" 2
		! has_status c running 2>/dev/null || prints ok fcvm exec c echo ok
		! fcvm snapshots -q | grep -qx t || { fcvm snapshot verify t && fcvm snapshot rm t; } >/dev/null
		fcvm rm -f c >/dev/null
		equal "$(fcvm ls -aq)$(fcvm snapshots -q)" idle
	done
}
