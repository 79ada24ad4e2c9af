# Volumes across snapshots, in clones and in cached runs.

has_lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }

# is_in_order FILE: it is the numbers from its first on, with none missing or repeated.
is_in_order() { equal "$(awk 'NR > 1 && $0 != last + 1 { print last, $0 } { last = $0 }' "$1")" ''; }

test_source_notices_no_snapshot() { # short
	mkdir plain cached
	boot a -v ./plain:/plain -v ./cached:/cached:delegated fcvm:busybox sh -ec 'exec 3>>/plain/f 4>>/cached/f
		until [ -e /tmp/stop ]; do echo $((n += 1)) >&3; echo $n >&4; mkdir /plain/d; rmdir /plain/d; done'
	for tag in 1 2 3; do
		eventually has_lines plain/f $((${count:-0} + 5))
		snapshot a "s$tag"
		count=$(wc -l <plain/f)
	done
	eventually has_lines plain/f $((count + 5))
	in_vm a 'touch /tmp/stop' || :
	prints 0 fcvm wait a
	prints '' fcvm logs a
	is_in_order plain/f
	cmp plain/f cached/f
}

test_clone_keeps_its_files_and_directories() { # short
	mkdir -p shared/work/deep
	lines first second >shared/work/f
	echo early >one
	boot a -v ./shared:/v -v ./one:/one:ro -w /v/work/deep fcvm:busybox sh -ec 'exec 3<../f 4>>../log 5>../gone 6<../gone
		rm ../gone; echo nameless >&5; read -r _ <&3; cat /one >/dev/null; mkfifo /tmp/go; touch ../ready
		while read -r _ </tmp/go; do { cat <&3; cat <&6; cat /one; pwd -P; ls; } >&4; touch done; done'
	eventually test -e shared/work/ready
	snapshot a s
	echo later >one
	touch shared/work/deep/added
	exits 0 fcvm snapshot run --snapshot s -d --name b
	equal "$(cat err)" "fcvm-run: warning: this clone writes to $PWD/shared, as its source and siblings do; --map HOST:/v gives it another"
	fcvm snapshot create b --tag of-clone --compress >/dev/null
	exits 0 clone of-clone c
	for name in a b c; do
		in_vm "$name" 'echo >/tmp/go'
		eventually rm shared/work/deep/done
		equal "$(grep -vx 'done' shared/work/log)" "$(lines second nameless later /v/work/deep added)"
		: >shared/work/log
	done
}

test_clone_is_pointed_elsewhere() {
	mkdir -p shared/d other/d
	echo source >shared/d/f && echo 'the other' >other/d/f && touch shared/only file
	boot a -v ./shared:/v -w /v/d fcvm:busybox sh -c 'exec 3<f 4<../only; cat f ../new; echo up; sleep 1d'
	eventually has_logged a up
	snapshot a s
	touch other/new
	prints "$(lines 'the other' 'the other' d new)" fcvm snapshot run --snapshot s --map ./other:/v \
		--exec "sh -c 'cat f /proc/1/fd/3; ls /v; touch made'"
	prints other/d/made find shared other -name made
	exits 1 fcvm snapshot run --snapshot s --map ./other:/v --exec 'cat /proc/1/fd/4'
	contains "$(cat err)" 'Stale file handle'
	exits 1 fcvm snapshot run --snapshot s --map ./other:/v:ro --exec 'touch denied'
	contains "$(cat err)" 'Read-only file system'
	prints '' fcvm snapshot run --snapshot s -v named:/v -w / --exec 'touch /v/f'

	refused 'it has none at /w' fcvm snapshot run --snapshot s --map ./other:/w
	refused 'it has a directory at /v' fcvm snapshot run --snapshot s --map ./file:/v
	mv shared moved
	refused "snapshot s: mount /v: find $PWD/shared: No such file" fcvm snapshot run --snapshot s
}

test_waiting_for_a_lock_outlasts_a_snapshot() {
	mkdir shared && touch shared/lock
	hold_lock shared/lock
	load workbench
	boot a -v ./shared:/v workbench flock /v/lock sh -c 'cat /etc/hostname >>/v/holders'
	eventually grep -q -- "-> FLOCK.* $(volume_server_of a) " /proc/locks
	snapshot a s
	clone s b 2>/dev/null
	kill "$holder"
	prints "$(lines 0 0)" fcvm wait a b
	equal "$(sort -u shared/holders | wc -l)" 2
}

test_imported_snapshot_shares_nothing_unasked() {
	mkdir shared && echo here >shared/f
	boot a -v ./shared:/v:ro fcvm:busybox sleep 1d
	snapshot a s
	fcvm snapshot export s | fcvm snapshot import --tag foreign
	refused 'it was imported, so say what to share at /v' fcvm snapshot run --snapshot foreign
	prints here fcvm snapshot run --snapshot foreign --map ./shared:/v --exec 'cat /v/f'
	serve s
	prints here fcvm snapshot run --pid "$server" --exec 'cat /v/f'
	damage "$FCVM_BASE_DIR/snapshots/s/volume.0" 20
	refused 'volume.0 is damaged' fcvm snapshot run --snapshot s
}

test_cached_runs_have_volumes() {
	unset FCVM_NO_SNAPSHOT
	mkdir shared && echo one >shared/index.html
	start_web() {
		boot "$1" -v "./shared:/v:$2" --health-check http://localhost/ fcvm:busybox httpd -f -h /v
		eventually is_healthy "$1"
		equal "$(field "$1" .config.started_from)" "$3"
		prints "$4" fcvm exec "$1" wget -qO- localhost
		fcvm rm -f "$1" >/dev/null
	}
	fcvm run fcvm:busybox true
	start_web a rw prestart one
	start_web b rw prestart one
	start_web c ro prestart one
	echo longer >shared/index.html
	start_web d ro startup longer
	mv shared old && mkdir shared && echo three >shared/index.html
	start_web e ro prestart three
}
