# The host's changes to a volume that the guest has cached, and the events that they raise there.

# watch_in NAME OPTION... -- PATH...
watch_in() {
	watching=$1 options=''
	shift
	while [ "$1" != -- ]; do options="$options $1" && shift; done
	shift
	# shellcheck disable=SC2086 # a list of words
	boot "$watching" $options -v "$fixtures/watcher:/watcher:ro" fcvm:busybox /watcher "$@"
	eventually has_heard ready
	heard=1
}

has_heard() { fcvm logs "$watching" | grep -qxF -- "$1"; }

# Events come in order, so those before a mark are all that there will be.
news() {
	mkdir "shared/mark$heard"
	eventually has_heard "create /v/mark$heard/"
	fcvm logs "$watching" >log
	output=$(sed "1,${heard}d; \$d" log | sort -u)
	heard=$(wc -l <log)
}

# raises SCRIPT EVENT...: the host runs it in "shared".
raises() {
	(cd shared && eval "$1")
	shift
	news
	equal "$output" "$(lines "$@" | sort)"
}

test_hosts_changes_raise_events() { # sample
	mkdir -p shared/sub/deep shared/unseen outside
	echo old | tee shared/f shared/kept shared/unseen/u outside/o >/dev/null
	watch_in a -v ./shared:/v:ro -- /v /v/sub /v/kept
	raises 'echo new >>f' 'modify /v/f' 'close_write /v/f'
	raises 'chmod 600 f' 'attrib /v/f'
	raises 'echo new >sub/g' 'create /v/sub/g' 'modify /v/sub/g' 'close_write /v/sub/g'
	raises 'mv sub/g h' 'moved_from /v/sub/g' 'moved_to /v/h'
	raises 'rm h; rmdir sub/deep' 'delete /v/h' 'delete /v/sub/deep/'
	raises 'mv ../outside/o unseen/u .; mv f ../outside' 'moved_to /v/o' 'moved_to /v/u' 'moved_from /v/f'
	raises 'ln kept ../outside/link; echo new >>../outside/link; rm ../outside/link' \
		'modify /v/kept' 'close_write /v/kept'
	raises 'mv o kept' 'moved_from /v/o' 'moved_to /v/kept' 'attrib /v/kept' 'delete_self /v/kept'
	raises 'mv sub moved' 'moved_from /v/sub/' 'moved_to /v/moved/' 'move_self /v/sub'
	raises 'mkdir moved/d' 'create /v/sub/d/'
	raises 'rm -r moved' 'delete /v/sub/d/' 'delete_self /v/sub' 'delete /v/moved/'
	prints "$(cd shared && find . | sort && cat kept u)" in_vm a 'cd /v; find . | sort; cat kept u'
}

test_repeating_changes_alters_nothing_and_the_guests_own_come_once() {
	mkdir shared
	echo old >one
	watch_in a -v ./shared:/v -v ./one:/one -- /v /one
	in_vm a 'cd /v; echo own >f; chmod 600 f; mv f g; mkdir d; rmdir d; rm g'
	news
	equal "$(sed '1d; $d' log)" "$(lines 'create /v/f' 'modify /v/f' 'close_write /v/f' 'attrib /v/f' \
		'moved_from /v/f' 'moved_to /v/g' 'create /v/d/' 'delete /v/d/' 'delete /v/g')"
	echo new >>one
	eventually has_heard 'close_write /one'
	has_heard 'modify /one'

	in_vm a 'cd /v; until [ -e stop ]; do cat f d/f; ls -l . d; done >/dev/null 2>&1' &
	for round in $(seq 20); do
		(cd shared && rm -rf f d && mkdir e && echo "$round" | tee g >e/f && mv g f && mv e d)
	done
	touch shared/stop
	wait $! || :
	before=$(stat -c '%n %i %s %y %z' shared/f shared/d shared/d/f)
	news
	equal "$(stat -c '%n %i %s %y %z' shared/f shared/d shared/d/f)" "$before"
	prints "$(lines 20 20 made)" in_vm a 'cd /v; cat f d/f; [ ! -e e ] && [ ! -e g ] && mkdir d/new && echo made'
}

# To raise close_write the guest opens the file for writing, and no such file can be run.
test_program_runs_while_its_change_is_repeated() {
	mkdir shared && lines '#!/bin/true' >shared/run && chmod +x shared/run
	in_volume 'cd /v; touch started; until [ -e stop ]; do ./run; done' &
	eventually test -e shared/started
	for _ in $(seq 100); do : >>shared/run && sleep 0.02; done
	touch shared/stop
	wait $!
}

test_config_map_is_swapped_under_a_watcher() {
	set_config_map shared one
	watch_in a -v ./shared:/v:ro -- /v /v/key
	set_config_map shared two
	news
	contains "$output" 'moved_to /v/..data'
	contains "$output" 'delete_self /v/key'
	prints two in_vm a 'cat /v/key'
}

test_cache_and_events_outlast_snapshots_and_suspension() {
	mkdir -p shared/work shared/sub
	echo old | tee shared/f shared/sub/gone >/dev/null
	watch_in a -v ./shared:/v:ro -w /v/work -- /v /v/sub
	look='cd /v; stat -c %s f; ls sub; for path in work new; do [ ! -e $path ] || echo $path; done'
	prints "$(lines 4 gone work)" in_vm a "$look"
	snapshot a s
	raises 'mkdir sub/d' 'create /v/sub/d/'
	prints "$(lines 4 d gone work)" in_vm a "$look"
	fcvm suspend a >/dev/null
	(cd shared && echo longer >f && rm sub/gone && touch new && mv work elsewhere)
	fcvm start a >/dev/null
	clone s b
	fcvm fork a -d --name c >/dev/null
	for watching in a b c; do
		prints "$(lines 7 d new)" fcvm exec -w / "$watching" sh -c "$look"
	done
	(cd shared && echo longest >f && rmdir sub/d && rm new)
	for watching in a b c; do
		eventually has_heard 'delete /v/new'
		has_heard 'delete /v/sub/d/'
		prints 8 fcvm exec -w / "$watching" sh -c "$look"
	done
}

test_files_are_fetched_ahead_of_their_use() {
	mkdir -p shared/d && (cd shared/d && seq 100 | xargs touch)
	FCVM_FUSE_TRACE_RATE=1 in_volume 'cd /v/d; stat 1 2 3; until [ -e ../go ]; do sleep 0.1; done; stat $(seq 100)' >seen 2>trace &
	eventually has_fetched_all
	touch shared/go
	wait $!
	equal "$(grep -c File: seen)" 103
	at_most "$(grep -c lookup trace)" 30
}

has_fetched_all() { [ "$(grep -c readdirplus trace)" -ge 5 ]; }

write_application() {
	lines 'import flask' 'app = flask.Flask(__name__)' "app.add_url_rule('/', 'page', lambda: '$2')" >"$1"
}

serves() { [ "$(fcvm exec a python3 -c 'import urllib.request as r; print(r.urlopen("http://127.0.0.1:5000").read().decode())')" = "$1" ]; }

test_development_server_reloads() { # slow
	load developer
	mkdir shared
	write_application shared/app.py first
	boot a -v ./shared:/app:ro -w /app developer python3 -u -m flask run --reload
	patience=600
	eventually serves first
	contains "$(fcvm logs a 2>&1)" 'Restarting with watchdog (inotify)'
	write_application shared/app.py second
	eventually serves second
	# As many editors save.
	write_application shared/draft third
	mv shared/draft shared/app.py
	eventually serves third
}
