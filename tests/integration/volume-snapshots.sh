# Volumes across snapshots, in clones and in cached runs.

has_lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }

# is_in_order FILE: it is the numbers from its first on, with none missing or repeated.
is_in_order() { is_silent awk 'NR > 1 && $0 != last + 1 { print last, $0 } { last = $0 }' "$1"; }

test_source_notices_no_snapshot() { # sample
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

test_clone_keeps_its_files_and_directories() { # sample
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
	refused "write to $PWD/shared, as its source does" fcvm snapshot run --snapshot s
	exits 0 clone s b --share-volumes
	equal "$(cat err)" ''
	fcvm snapshot create b --tag of-clone --compress >/dev/null
	refused --share-volumes clone of-clone c
	clone of-clone c --share-volumes
	for name in a b c; do
		in_vm "$name" 'echo >/tmp/go'
		eventually rm shared/work/deep/done
		equal "$(grep -vx 'done' shared/work/log)" "$(lines second nameless later /v/work/deep added)"
		: >shared/work/log
	done
}

test_clone_is_pointed_elsewhere() {
	mkdir -p shared/d other/d
	echo source >shared/d/f && echo 'the other' >other/d/f && echo held | tee shared/held >other/held && touch file
	boot a -v ./shared:/v -w /v/d fcvm:busybox sh -c 'exec 3<../held; cat f ../new; echo up; sleep 1d'
	eventually has_logged a up
	snapshot a s
	touch other/new
	prints "$(lines 'the other' held d held new)" fcvm snapshot run --snapshot s --map ./other:/v \
		--exec "sh -c 'cat f /proc/1/fd/3; ls /v; touch made'"
	prints other/d/made find shared other -name made
	exits 1 fcvm snapshot run --snapshot s --map ./other:/v:ro --exec 'touch denied'
	contains "$(cat err)" 'Read-only file system'
	refused 'volume /v: held was open, and is not there now' fcvm snapshot run --snapshot s -v named:/v
	is_silent fcvm volume ls -q
	fcvm volume create named >/dev/null
	cp shared/held "$(volume_path named)/"
	prints '' fcvm snapshot run --snapshot s -v named:/v -w / --exec 'touch /v/f'

	refused 'it has none at /w' fcvm snapshot run --snapshot s --map ./other:/w
	refused 'it has a directory at /v' fcvm snapshot run --snapshot s --map ./file:/v
	mv shared moved
	refused "snapshot s: mount /v: find $PWD/shared: No such file" fcvm snapshot run --snapshot s --share-volumes
}

test_open_file_is_never_other_bytes() {
	mkdir shared && echo old-old >shared/half && echo one >one && cp "$(command -v busybox)" shared/sleep
	boot a -v ./shared:/v:ro -v ./one:/one:ro fcvm:busybox sh -c 'exec 3</v/half 4</one; head -c 4 <&3 >/dev/null; exec /v/sleep 1d'
	eventually in_vm a 'grep -q /v/sleep /proc/1/maps'
	snapshot a s
	replace() { cp -p "$1" draft && printf X 1<>draft && touch -r "$1" draft && mv "$1" kept && mv draft "$1"; }
	for case in 'shared/half:/v: half' 'shared/sleep:/v: sleep' 'one:/one: the file'; do
		replace "${case%%:*}"
		refused "volume ${case#*:} was open, and has other contents now" fcvm snapshot run --snapshot s
		# The same bytes in a new file are as good as the old one.
		cp -p kept draft && mv draft "${case%%:*}"
	done
	prints "$(lines old-old one)" fcvm snapshot run --snapshot s --exec 'cat /proc/1/fd/3 /proc/1/fd/4'
	# A file may grow, but what was there must stay.
	cp shared/half kept && fcvm rm -f a
	boot a -v ./shared:/v:ro fcvm:busybox sh -c 'exec 3</v/half; echo up; exec sleep 1d'
	eventually has_logged a up
	snapshot a edited
	echo more >>shared/half
	prints "$(lines old-old more)" fcvm snapshot run --snapshot edited --exec 'cat /proc/1/fd/3'
	printf X 1<>shared/half
	refused 'half was open, and has other contents now' fcvm snapshot run --snapshot edited
	cat kept >shared/half
	# The parent has the old files still, and so do its forks.
	replace shared/half
	prints old-old fcvm fork a --exec 'cat /proc/1/fd/3'
}

test_fork_has_a_shared_lock_or_does_not_start() {
	mkdir shared && touch shared/lock
	load workbench
	boot a -v ./shared:/v workbench sh -c 'exec 3<>/v/lock; flock 3; touch /v/held; exec sleep 1d'
	eventually test -e shared/held
	refused 'volume /v: lock was locked, and another has the lock now' fcvm fork a --share-volumes
	snapshot a s
	fcvm rm -f a
	clone s b --share-volumes
	is_locked shared/lock
	fcvm rm -f b
	flock -n shared/lock sh -c 'echo meanwhile >>shared/lock'
	refused 'volume /v: lock was locked, and has changed since' clone s b --share-volumes
}

test_waiting_for_a_lock_outlasts_a_snapshot() {
	mkdir shared && touch shared/lock
	hold_lock shared/lock
	load workbench
	boot a -v ./shared:/v workbench flock /v/lock sh -c 'cat /etc/hostname >>/v/holders'
	eventually grep -q -- "-> FLOCK.* $(volume_server_of a) " /proc/locks
	snapshot a s
	clone s b --share-volumes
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

test_startup_entry_holds_only_while_what_was_read_is_unchanged() {
	unset FCVM_NO_SNAPSHOT
	mkdir -p shared/a/b shared/unread/deep && echo one >shared/a/b/conf
	# start_web ACCESS ORIGIN TEXT
	start_web() {
		boot web -v "./shared:/v:$1" --startup-snapshot --health-check http://localhost/ fcvm:busybox sh -c \
			'cat /v/a/b/conf /v/a/b/extra >/var/www/index.html 2>/dev/null; exec httpd -f -h /var/www' 2>said
		eventually is_healthy web
		equal "$(field web .config.started_from)" "$2"
		prints "$3" fcvm exec web wget -qO- localhost
		fcvm rm -f web >/dev/null
	}
	fcvm run fcvm:busybox true
	start_web rw prestart one
	contains "$(cat said)" '--startup-snapshot has no effect, as /v is'
	start_web ro prestart one
	touch shared/unread/deep/new
	start_web ro startup one
	cp -p shared/a/b/conf before && echo two 1<>shared/a/b/conf && touch -r before shared/a/b/conf
	start_web ro prestart two
	echo three >shared/a/b/extra
	start_web ro prestart "$(lines two three)"
	start_web ro startup "$(lines two three)"
	equal "$(fcvm snapshots --cache -q | wc -l)" 2
}
