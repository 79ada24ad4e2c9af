# Copying files in and out.

describe() { (cd "$1" && find . -printf '%p %y %m %n %l\n' | sort && find . -type f -exec cksum {} + | sort); }

test_tree_goes_in_and_comes_back() { # short
	long=$(printf '%0200d' 0)
	mkdir -p "tree/$long" tree/empty
	head -c 1M /dev/urandom >"tree/$long/$long"
	echo odd >"tree/-é \"\$x
"
	install -m 750 /dev/null tree/program
	ln tree/program tree/twin
	ln -s ../nowhere tree/link
	start_idle a
	# The image has no tools of its own now.
	fcvm exec a mv /bin /hidden
	prints '' fcvm cp tree a:/copy
	prints '' fcvm cp a:copy back
	equal "$(describe back)" "$(describe tree)"
}

test_dockers_rules_for_what_goes_where() {
	start_idle a
	mkdir dir here && echo one >dir/file && ln -s dir/file link && echo two >./a:b
	fcvm cp dir/file a:/tmp
	fcvm cp ./a:b a:/tmp/file
	fcvm cp dir/ a:/tmp/
	fcvm cp dir/. a:/home
	fcvm cp link a:/tmp/kept
	fcvm cp -L link a:/tmp
	prints "$(lines two one one one dir/file 0:0)" in_vm a \
		'cd /tmp; cat file dir/file /home/file link; readlink kept; stat -c %u:%g file'
	refused 'there is no directory a:/new/' fcvm cp dir/file a:/new/
	refused 'a directory cannot replace it' fcvm cp dir a:/tmp/file
	refused 'No such file or directory' fcvm cp dir/file a:/no/where
	refused 'missing: No such file' fcvm cp missing a:/tmp

	fcvm cp a:/tmp/dir here
	fcvm cp a:/home/. here
	fcvm cp -L a:/tmp/kept here/followed
	fcvm cp a:/etc/hostname here/name
	equal "$(cat here/dir/file here/file here/followed here/name)" "$(lines one one one "$(fcvm exec a hostname)")"
	refused 'a:/missing: No such file' fcvm cp a:/missing here
	refused 'exactly one' fcvm cp dir here
}

test_tar_streams_and_owners() {
	start_idle a
	mkdir dir && echo one >dir/file
	tar -c --owner=12 --group=34 dir | fcvm cp - a:/tmp
	prints 12:34 fcvm exec a stat -c %u:%g /tmp/dir/file
	equal "$(fcvm cp a:/tmp/dir - | tar -xO dir/file)" one
	refused 'no directory a:/new' fcvm cp - a:/new </dev/null

	in_vm a 'chmod 4755 /tmp/dir/file'
	fcvm cp a:/tmp/dir/file plain
	equal "$(stat -c '%u %a' plain)" "$(id -u) 755"
	if [ "$(id -u)" = 0 ]; then
		fcvm cp -a a:/tmp/dir/file owned
		fcvm cp -a owned a:/owned
		prints 12:34 fcvm exec a stat -c %u:%g /owned
	fi
}

# A guest whose tar has been replaced, and sends the archive at /tmp/evil.tar whatever is asked.
test_guest_cannot_write_outside_the_target() {
	start_idle a
	fcvm exec a mkdir /wanted
	python3 - "$tests/tools" "$PWD" <<-'END'
		import sys
		sys.path.insert(0, sys.argv[1])
		from oci import *
		top = directory("wanted")
		for name, entries in {
		    "sibling": [file("victim", "x")],
		    "prefix": [file("wanted2", "x")],
		    "dots": [file("wanted/../victim", "x")],
		    "through-link": [symlink("wanted/l", sys.argv[2]), file("wanted/l/victim", "x")],
		    "hard-link": [hard_link("wanted/h", "victim"), file("wanted/h", "x")],
		    "link-then-hard": [symlink("wanted/l", ".."), hard_link("wanted/h", "wanted/l/victim")],
		}.items():
		    open(name + ".tar", "wb").write(tar(top, *entries))
	END
	echo untouched >victim
	fcvm exec --vm -i a sh -c 'cat >/lying && chmod +x /lying && mv /lying /bin/busybox' <"$fixtures/lying-tool"
	for archive in *.tar; do
		fcvm exec -i a sh -c 'cat >/tmp/evil.tar' <"$archive"
		rm -rf wanted
		exits 125 fcvm cp a:/wanted .
		equal "$(stat -c %h victim) $(cat victim) $(echo wanted*)" '1 untouched wanted'
	done
}

test_copy_that_breaks_off_leaves_the_hosts_files_alone() {
	start_idle a
	mkdir -p sent/wanted wanted && head -c 300K /dev/urandom >sent/wanted/file
	tar -c -C sent wanted | head -c 200K | fcvm exec -i a sh -c 'mkdir /wanted && cat >/tmp/evil.tar'
	fcvm exec --vm -i a sh -c 'cat >/lying && chmod +x /lying && mv /lying /bin/busybox' <"$fixtures/lying-tool"
	exits 125 fcvm cp a:/wanted .
	is_silent ls -A wanted
	echo precious >wanted/file
	exits 125 fcvm cp a:/wanted .
	equal "$(ls -A wanted) $(cat wanted/file)" 'file precious'
}

test_failure_names_its_own_cause() {
	need_root 'mount a small file system'
	start_idle a
	in_vm a 'head -c 8000000 /dev/urandom >/large'
	mkdir small && mount -t tmpfs -o size=1m small small
	refused 'No space left' fcvm cp a:/large small/
	fcvm cp a:/large - 2>said | {
		head -c 1 >/dev/null
		fcvm exec --vm a sh -c 'kill -9 $(ps | awk "/[t]ar -/ { print \$1 }")'
		cat >/dev/null
	}
	contains "$(cat said)" 'the copy was killed in the guest'
}

test_copy_into_a_full_volume_leaves_its_files_alone() {
	need_root 'mount a small file system'
	mkdir small && mount -t tmpfs -o size=1m small small
	mkdir small/plain small/cached new
	fcvm volume create --driver disk --size 16m data >/dev/null
	boot a -v ./small/plain:/plain -v ./small/cached:/cached:delegated -v data:/disk fcvm:busybox sleep 1d
	echo new >new/a
	head -c 17M /dev/urandom >new/b
	tar -c -C new a b >new.tar
	for place in /plain /cached /disk; do
		in_vm a "echo old >$place/a; echo old >$place/b; sync"
		refused 'No space left' fcvm cp new/b "a:$place/b"
		refused 'No space left' fcvm cp new/. "a:$place"
		refused 'No space left' fcvm cp - "a:$place" <new.tar
		prints "$(lines a b old old)" in_vm a "cd $place; ls -A | grep -v lost; cat a b"
	done
}

test_copy_over_a_tree_replaces_all_or_nothing() {
	start_idle a
	mkdir -p tree/sub
	for name in a sub/b sub/c link; do echo old >"tree/$name"; done
	fcvm cp tree a:/
	head -c 300K /dev/urandom >tree/sub/b
	echo new >tree/a
	ln -f tree/a tree/sub/c
	ln -sf a tree/link
	tar -c --sort=name tree | head -c 200K >cut.tar
	refused 'tree/sub/b: Truncated' fcvm cp - a:/ <cut.tar
	prints "$(lines old old old old)" in_vm a 'find /tree ! -type d -exec cat {} +'

	for number in $(seq 700); do echo "$number" >"tree/sub/$(printf %050d "$number")"; done
	fcvm cp tree a:/
	fcvm cp a:/tree back
	equal "$(describe back)" "$(describe tree)"
	echo newer >tree/a
	tar -cz tree | fcvm cp - a:/
	fcvm cp a:/tree/. back
	equal "$(describe back)" "$(describe tree)"

	mkdir -p other/tree && echo file >other/tree/sub
	refused "'/tree/sub'" fcvm cp other/tree a:/
	prints "$(lines a link sub)" fcvm exec a ls -A /tree
	refused 'write beneath /sys: Read-only file system' fcvm cp tree/a a:/sys
}

test_link_that_finds_no_room_leaves_the_hosts_file_alone() {
	need_root 'mount a small file system'
	start_idle a
	in_vm a 'ln -s "$(printf %0300d 0)" /link'
	mkdir small && mount -t tmpfs -o size=4k small small
	echo precious >small/other && ln small/other small/link
	refused 'No space left' fcvm cp a:/link small/
	equal "$(ls -A small && cat small/link)" "$(lines link other precious)"
}

test_stream_may_be_non_blocking_and_is_not_awaited_in_vain() {
	start_idle a
	head -c 1M /dev/urandom >file
	mkfifo stream
	fcvm cp - a:/tmp <stream 2>said &
	copy=$!
	exec 3>stream
	tar -c file | head -c 600K >&3
	eventually in_vm a 'test -s /tmp/.fcvm-cp-*/file'
	fcvm exec --vm a sh -c 'kill -9 $(ps | awk "/[t]ar -/ { print \$1 }")'
	exits 125 wait "$copy"
	contains "$(cat said)" 'the copy was killed in the guest'
	is_silent fcvm exec a ls -A /tmp

	tar -c file | python3 -c 'import os; os.set_blocking(0, False); os.execlp("fcvm", "fcvm", "cp", "-", "a:/tmp")'
	prints "$(md5sum <file)" in_vm a 'md5sum </tmp/file'
}
