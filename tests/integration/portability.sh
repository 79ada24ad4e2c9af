# Snapshots under another release of their VMM, on another CPU, and with other pages.

edit_idle() { edit_json "$FCVM_BASE_DIR/snapshots/idle/snapshot.json" "$1"; }

# is_reported REASON: by each command that lists what cannot run.
is_reported() {
	contains "$(fcvm snapshots | grep '^idle')" '(cannot run)'
	contains "$(fcvm snapshots --json | jq -r '.[] | select(.tag == "idle") | .cannot_run')" "$1"
	prints idle fcvm snapshots --cannot-run -q
	exits 0 fcvm snapshot verify idle
	contains "$(cat out err)" "$(lines idle "fcvm-ctl: warning: snapshot idle cannot run here: $1")"
	contains "$(fcvm doctor | grep ' snapshots ')" 'says why: idle'
}

is_not_reported() {
	prints '' fcvm snapshots --cannot-run -q
	prints idle fcvm snapshot verify idle
	prints ok fcvm snapshot run --snapshot idle --exec 'echo ok'
}

test_snapshot_of_a_later_release_is_refused_and_listed() { # sample
	is_not_reported
	version=$(fcvm snapshots --json | jq -r '.[0].config.hypervisor_version')
	edit_idle ".config.hypervisor_version = \"${version%.*}.999\""
	is_not_reported
	edit_idle '.config.hypervisor_version = "99.2.3"'
	refused "99.2.3 and this is $version; set FCVM_" fcvm snapshot run --snapshot idle -d
	is_reported 'it was saved under'
}

test_snapshot_of_an_earlier_release_runs_if_the_vmm_loads_it() {
	edit_idle '.config.hypervisor_version = "1.2.3"'
	prints ok fcvm snapshot run --snapshot idle --exec 'echo ok'
	keeps_time=yes damage "$FCVM_BASE_DIR/snapshots/idle/state" 0
	refused '1.2.3 and this is' fcvm snapshot run --snapshot idle --exec true
}

test_snapshot_from_another_cpu_is_refused() {
	[ "$(cat "$FCVM_BASE_DIR/kvm")" = works ] || skip 'an emulated guest does not depend on the CPU'
	[ "$(uname -m)" = x86_64 ] || skip 'the features are those of x86-64'
	own=$(fcvm snapshots --json | jq -r '.[0].config.cpu')
	set_word() { edit_idle ".config.cpu = (\"$own\" | .[:12] + (.[12:] | split(\" \") | .[$1] = \"$2\" | join(\" \")))"; }
	# AMX's tiles and PKU are among these.
	for word in 3:0x7.0.ECX 5:0x7.0.EDX 6:0x7.1.EAX 11:0xd.0.EAX 16:0x80000001.0.ECX; do
		set_word "${word%:*}" ffffffff
		refused "in CPUID ${word#*:}); boot from its disk with --cold" fcvm snapshot run --snapshot idle --exec true
	done
	is_reported 'it was taken on a CPU with features that this one lacks'
	set_word 5 0
	is_not_reported
	edit_idle '.config.cpu |= "AnotherMaker" + .[12:]'
	refused 'another maker, AnotherMaker' fcvm snapshot run --snapshot idle --exec true
}

test_host_with_larger_pages_boots_and_refuses_snapshots() {
	fcvm prune --cache >/dev/null
	export LD_PRELOAD="$fixtures/large-pages.so"
	reason="this host's kernel has pages of 16 KiB"
	exits 0 env FCVM_BOOT_TIMEOUT=120 fcvm setup
	contains "$(cat err)" "every VM has to boot, as $reason"
	contains "$(fcvm doctor)" "every VM has to boot, as $reason"
	boot a fcvm:busybox sleep 1d
	prints '' fcvm snapshots --cache -q
	refused "$reason" fcvm snapshot create a --tag s
	refused "$reason" fcvm fork a
	refused "$reason" fcvm snapshot run --snapshot idle -d
}
