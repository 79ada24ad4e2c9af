# Helpers for tests of forks.

fork() {
	parent=$1
	shift
	fcvm fork "$parent" --name "$@" >/dev/null
}

# The option that makes a VM forkable, where that gives no warning.
forkable=$([ "$FCVM_VMM" != firecracker ] || echo --forkable)
best_method=$([ "$forkable" ] && echo write-protect || echo copy)
need_protection() { [ "$forkable" ] || skip 'only Firecracker has its memory write-protected'; }

last_words_of() { fcvm logs "$1" 2>&1 | tail -n 5 && field "$1" '.exit_code, .error, .console[:25][]?'; }

# fork_by METHOD PARENT CHILD [OPTION...]
fork_by() {
	method=$1 parent=$2
	shift 2
	fcvm fork "$parent" --json --name "$@" >out 2>err || fail "$(cat err)" "$(last_words_of "$parent")"
	equal "$(jq -r .method out)" "$method"
}

# start_churn VM [OPTION...]: a workload that keeps checking and rewriting its memory.
start_churn() {
	mkdir -p churn && cp "$fixtures/churn" churn/
	boot "$@" --disk-dir ./churn:/tool:ro fcvm:busybox /tool/churn 24 busy
	eventually has_logged "$1" ready
}

checks_of() { fcvm logs "$1" | grep -c '^whole' || :; }
has_checked_or_ended() { [ "$(checks_of "$1")" -gt "$2" ] || has_status "$1" exited; }

# is_whole VM...: each such workload finds all of its memory right.
is_whole() {
	for vm; do
		checks=$(checks_of "$vm")
		fcvm kill -s USR1 "$vm" >/dev/null || fail "$(last_words_of "$vm")"
		patience=400 eventually has_checked_or_ended "$vm" "$checks"
		has_status "$vm" running || fail "$(last_words_of "$vm")"
	done
}

# saved_kib SERVER: what it holds of running VMs' pages.
saved_kib() { du -kL "$(find "/proc/$1/fd" -lname '/memfd:forks*')" | cut -f 1; }
has_saved_nothing() { [ "$(saved_kib "$1")" = 0 ]; }

# fork_and_hold PARENT CHILD: no page is saved ahead until `release_point`.
fork_and_hold() {
	rm -f started released && mkfifo started released
	# shellcheck disable=SC2016 # for the inner shell
	fcvm-ctl fork --name "$1" sh -c 'fcvm-net --network default --point-fd 3 -- fcvm-run --point-fd 3 --detach \
		--ready-fd 5 --name "$1" 5>started & read -r _ <released; echo ready 0 >&4' sh "$2" >/dev/null &
	holder=$!
	read -r outcome <started
	contains "$outcome" ready
}

release_point() { echo >released && wait "$holder"; }
