# Snapshots through Debian's docker-registry, whole and on demand.

# Beside Firecracker the registry and its clients may be emulated, and a handshake then takes seconds.
short_wait_s=$([ "$FCVM_VMM" = qemu ] && echo 3 || echo 15)

# From here on, fcvm works in a store that nothing has set up.
move_to_new_machine() {
	fcvm ls -aq | xargs -r fcvm rm -f >/dev/null
	FCVM_BASE_DIR=$PWD/$1
}

# Sets $far to the registry's address by way of tests/tools/slow_link.py.
start_link() {
	start_server slow_link.py "$registry" "$@"
	far=127.0.0.1:$port
}

# A link on which a clone starts long before its data has crossed.
start_narrow_link() { start_link 16; }
mend_link() { touch link.fast && rm link.cut; }

kib_down() { echo $(($(cat link.down) / 1024)); }
kib_up() { echo $(($(cat link.up) / 1024)); }
has_crossed_mib() { [ "$(kib_down)" -ge $(($1 * 1024)) ]; }
is_partial() { [ "$(fcvm snapshots --json | jq '[.[].partial] | any')" = true ]; }
is_filled() { ! is_partial; }
has_no_fetcher() { ! pgrep -f "snapshot-pull.*127.0.0.1:${far#*:}/"; }
pulled_tag() { fcvm snapshots -q; }

# The snapshot `loaded`, with MIB of random bytes in memory and as many on disk. /sums has their sums.
make_loaded() {
	boot source --shm-size 256m fcvm:busybox sleep 9999
	in_vm source "for f in /dev/shm/a /b; do dd if=/dev/urandom of=\$f bs=1M count=$1 2>/dev/null; done
		md5sum /dev/shm/a /b >/sums && sync"
	fcvm exec --vm source busybox sh -c 'echo 1 >/proc/sys/vm/drop_caches'
	snapshot source loaded
	fcvm rm -f source >/dev/null
}

check_sums='md5sum -cs /sums && echo whole'

# blob_of REFERENCE FILE: the registry's own file with those chunks.
blob_of() {
	digits=$(skopeo inspect --raw --tls-verify=false "docker://$1" |
		jq -r --arg file "$2" '.layers[] | select(.annotations["fcvm.file"] == $file and (.mediaType | test("chunks"))) | .digest[7:]')
	echo blobs/docker/registry/v2/blobs/sha256/*/"$digits/data"
}

test_pushed_with_a_login_and_run_on_an_empty_store() { # sample
	start_basic_registry
	make_loaded 8
	refused 'access denied' fcvm snapshot push --no-trial loaded "$registry/team/warm:1"
	write_login auth.json "$registry" user:secret
	exits 0 fcvm snapshot push --authfile auth.json loaded "$registry/team/warm:1"
	equal "$(cat err)" ''
	digest=$(cat out) far=$registry

	move_to_new_machine second
	exits 125 fcvm snapshot run --from "$registry/team/warm:1" --exec true
	contains "$(cat err)" 'access denied'
	prints whole fcvm snapshot run --authfile auth.json --from "$registry/team/warm@$digest" --exec "sh -c '$check_sums'"
	eventually is_filled
	eventually has_no_fetcher
	equal "$(pulled_tag)" "warm-$(echo "$digest" | cut -c 8-19)"
	prints "$(pulled_tag)" fcvm snapshot verify "$(pulled_tag)"
	before=$(requests_so_far)
	prints whole fcvm snapshot run --from "$registry/team/warm@$digest" --exec "sh -c '$check_sums'"
	equal "$(requests_so_far)" "$before"
}

test_clones_share_each_fetch_and_only_those_that_wait_stall() {
	start_registry
	boot source fcvm:busybox sleep 9999
	in_vm source 'dd if=/dev/urandom of=/b bs=1M count=64 oflag=direct 2>/dev/null && dd if=/b bs=1M iflag=direct | md5sum >/sum'
	snapshot source loaded
	fcvm snapshot run --snapshot loaded --record-working-set --exec true
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	whole=$(du -sk blobs | cut -f 1) check='md5sum </b | cmp - /sum && echo whole'
	start_link
	move_to_new_machine second
	# The largest file comes last, so all but the end of /b gets through.
	echo $(((whole - 16 * 1024) * 1024)) >link.cut
	for n in 1 2 3; do fcvm snapshot run --from "$far/warm:1" -d --name "c$n" >/dev/null & done
	for n in 1 2 3; do eventually fcvm exec "c$n" true; done
	eventually has_crossed_mib $((whole / 1024 - 17))
	contains "$(fcvm snapshots)" '(partial)'
	equal "$(for n in 1 2 3; do field "c$n" .config.memory_server_pid; done | uniq | wc -l)" 1
	exits 125 fcvm snapshot rm "$(pulled_tag)"
	contains "$(cat err)" 'its clones need parts of it that have not arrived'

	in_vm c1 "echo begun; $check" >checked &
	reader=$!
	fcvm snapshot create c2 --tag later >/dev/null &
	eventually grep begun checked
	prints free fcvm exec c2 echo free
	rm link.cut
	wait "$reader" && wait $!
	equal "$(cat checked)" "$(lines begun whole)"
	prints whole in_vm c3 "$check"
	at_most "$(kib_down)" $((whole * 11 / 10))
	prints whole fcvm snapshot run --snapshot later --exec "sh -c '$check'"
}

test_a_registry_that_stays_away_ends_the_clones_that_wait() {
	start_registry
	make_loaded 24
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	start_narrow_link
	move_to_new_machine second
	FCVM_FETCH_TIMEOUT=$short_wait_s fcvm snapshot run --from "$far/warm:1" -d --name a >/dev/null
	touch link.cut
	exits 125 fcvm exec a md5sum /dev/shm/a
	equal "$(cat out)" ''
	prints 125 fcvm wait a
	contains "$(field a .error)" "nothing of $far/warm:1 has arrived for $short_wait_s s"
	eventually has_no_fetcher
	refused "run \`fcvm snapshot pull $far/warm:1\`" fcvm snapshot run --snapshot "$(pulled_tag)" --exec true
	refused 'it has not all arrived' fcvm snapshot export "$(pulled_tag)"

	mend_link
	prints "$(pulled_tag)" fcvm snapshot pull "$far/warm:1"
	at_most "$(kib_down)" $(($(du -sk blobs | cut -f 1) * 105 / 100))
	prints whole fcvm snapshot run --snapshot "$(pulled_tag)" --exec "sh -c '$check_sums'"
}

test_a_damaged_chunk_reaches_no_guest() {
	start_registry
	make_loaded 8
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	blob=$(blob_of "$registry/warm:1" scratch.ext4.1) far=$registry
	damage "$blob" $(($(stat -c %s "$blob") / 2))
	move_to_new_machine second
	fcvm snapshots >/dev/null
	exits 125 fcvm snapshot pull "$registry/warm:1"
	contains "$(cat err)" "a chunk of scratch.ext4.1 in $registry/warm:1 does not have the digest"
	is_silent fcvm snapshots -q
	exits 125 fcvm snapshot run --from "$registry/warm:1" --exec 'md5sum /b'
	contains "$(cat err)" 'does not have the digest'
	equal "$(cat out)" ''
	eventually has_no_fetcher
}

test_a_snapshot_of_a_clone_costs_its_changes() { # slow
	start_registry
	start_link
	make_loaded 16
	# The push is cut short, and goes on.
	echo $((24 << 20)) >link.cut
	exits 125 fcvm snapshot push loaded "$far/base:1"
	rm link.cut
	fcvm snapshot push loaded "$far/base:1" >/dev/null
	whole=$(du -sk blobs | cut -f 1)
	at_most "$(kib_up)" $((whole + 12 * 1024))

	move_to_new_machine second
	fcvm snapshot run --from "$far/base:1" -d --name a >/dev/null
	in_vm a 'echo more >/more'
	fcvm snapshot create a --tag child --compress >/dev/null
	fcvm snapshot rm "$(pulled_tag | grep base)" >/dev/null
	before=$(kib_up)
	fcvm snapshot push child "$far/other/child:1" >/dev/null
	at_most $(($(kib_up) - before)) $((whole / 10))

	move_to_new_machine store
	before=$(kib_down)
	prints child fcvm snapshot pull --tag child "$far/other/child:1"
	at_most $(($(kib_down) - before)) $((whole / 10))
	equal "$(stat -c %i store/snapshots/child/scratch.ext4.1)" "$(stat -c %i store/snapshots/loaded/scratch.ext4.1)"
	contains "$(fcvm snapshots | grep ^child)" '(elsewhere)'
	refused 'snapshot idle exists' fcvm snapshot pull --tag idle "$far/other/child:1"

	move_to_new_machine third
	prints "$(lines more whole)" fcvm snapshot run --from "$far/other/child:1" --exec "sh -c 'cat /more; $check_sums'"
	eventually is_filled
}

test_what_needs_whole_files_waits_for_them() { # slow
	start_registry
	make_loaded 8
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	fcvm snapshot rm loaded >/dev/null
	start_link 40
	for step in fork commit restart suspend; do
		fcvm snapshot run --from "$far/warm:1" -d --name a >/dev/null
		is_partial
		case $step in
		fork) prints whole fcvm fork a --exec "sh -c '$check_sums'" ;;
		commit) fcvm commit a made >/dev/null && prints "$(in_vm a 'md5sum /b')" fcvm run made md5sum /b ;;
		restart) fcvm restart -t 0 a >/dev/null && prints '' in_vm a 'grep /b /sums | md5sum -cs' ;;
		suspend) fcvm suspend a >/dev/null && fcvm start a >/dev/null && prints whole in_vm a "$check_sums" ;;
		esac
		fcvm rm -f a >/dev/null
		fcvm snapshot rm "$(pulled_tag | grep warm)" >/dev/null
	done
}

test_a_stopped_clone_is_never_given_holes() {
	start_registry
	make_loaded 16
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	fcvm snapshot rm loaded >/dev/null
	start_narrow_link
	FCVM_FETCH_TIMEOUT=$short_wait_s fcvm snapshot run --from "$far/warm:1" -d --name a >/dev/null
	fcvm kill a >/dev/null
	touch link.cut
	eventually has_no_fetcher
	for verb in start commit export; do refused 'nothing is fetching it' fcvm "$verb" a; done
	refused 'nothing is fetching it' fcvm cp a:/b b
	refused 'has not all arrived' sh -c 'fcvm-disk flatten store/vms/a/layers scratch.ext4 >flat'
	mend_link
	fcvm snapshot pull "$far/warm:1" >/dev/null
	fcvm start a >/dev/null
	prints '' in_vm a 'grep /b /sums | md5sum -cs'
}

test_tokens_expire_and_ranges_are_ignored() {
	start_registry
	make_loaded 4
	fcvm snapshot push --no-trial loaded "$registry/warm:1" >/dev/null
	start_server meddling_registry.py "$registry"
	far=127.0.0.1:$port
	move_to_new_machine second
	prints whole fcvm snapshot run --from "$far/warm:1" --exec "sh -c '$check_sums'"
	at_least "$(grep -c token requests)" 10
	# Removing it ends its fetcher.
	eventually fcvm snapshot rm "$(pulled_tag)"
	eventually has_no_fetcher

	touch no-ranges && rm requests
	fcvm snapshot run --from "$far/warm:1" -d --name a >/dev/null
	is_filled
	prints whole in_vm a "$check_sums"
	# The largest blob is asked for once more, to find out.
	at_most "$(grep -v None requests | grep -o 'sha256:[0-9a-f]*' | sort | uniq -d | wc -l)" 1
}

test_variables_are_named_before_a_push() {
	start_registry
	echo B=2 >vars
	boot a -e TOKEN=hunter2 --env-file vars fcvm:busybox sleep 9999
	fcvm exec -e LATER=1 a true
	snapshot a first
	clone first b
	snapshot b second
	refused 'variables that its VM was given: B, TOKEN, LATER; --with-environment' fcvm snapshot push second "$registry/a:1"
	equal "$(grep -c 'POST\|PUT' registry.log)" 0
	exits 0 fcvm snapshot push --with-environment --no-trial second "$registry/a:1"
	edit_json store/snapshots/idle/snapshot.json 'del(.config.given_variables)'
	refused 'kept no list of the variables' fcvm snapshot push idle "$registry/a:2"
}

test_an_index_over_machines_survives_skopeo() {
	start_registry
	far=$registry
	mkdir run
	boot a fcvm:busybox sleep 9999
	for tag in here later; do in_vm a "echo $tag >/which" && snapshot a "$tag"; done
	edit_json store/snapshots/later/snapshot.json '.config.hypervisor_version = "99.1.0"'
	fcvm snapshot push --no-trial later "$registry/warm:1" >/dev/null
	before=$(grep -c 'GET /v2/warm/blobs' registry.log || :)
	refused 'it was saved under' fcvm snapshot run --from "$registry/warm:1" -d
	equal "$(grep -c 'GET /v2/warm/blobs' registry.log)" "$before"
	for _ in 1 2; do digest=$(fcvm snapshot push --no-trial --add here "$registry/warm:1"); done
	equal "$(skopeo inspect --raw --tls-verify=false "docker://$registry/warm:1" | jq '.manifests | length')" 2

	skopeo copy -q --all --src-tls-verify=false "docker://$registry/warm:1" oci:layout:warm
	skopeo copy -q --all --dest-tls-verify=false oci:layout:warm "docker://$registry/copy:1"
	push configured image:1
	refused 'it is not a snapshot' fcvm snapshot pull "$registry/image:1"
	refused '--add: it is not a snapshot; take another tag' fcvm snapshot push --no-trial --add here "$registry/image:1"
	refused '`fcvm snapshot pull`' fcvm pull "$registry/copy:1"
	other=qemu && [ "$FCVM_VMM" != qemu ] || other=firecracker
	refused 'none of its 2 snapshots can run here' fcvm snapshot pull --vmm "$other" "$registry/copy:1"

	move_to_new_machine second
	prints here fcvm snapshot run --from "$registry/copy@$digest" --exec 'cat /which'
	eventually is_filled
}

has_sent_mib() { [ "$(kib_up)" -ge $(($1 * 1024)) ]; }

test_a_push_goes_on_after_a_signal() {
	start_registry
	start_link
	echo $((6 << 20)) >link.hold
	fcvm snapshot push --no-trial idle "$far/warm:1" &
	eventually has_sent_mib 6
	kill -s TERM $!
	rm link.hold
	exits 143 wait $!
	exits 0 fcvm snapshot push --no-trial idle "$far/warm:1"
	equal "$(cat err)" ''
	at_most "$(kib_up)" $(($(du -sk blobs | cut -f 1) + 1024))
}

test_a_pull_by_tag_serves_its_digests_offline() {
	start_registry
	start_link
	manifest=$(fcvm snapshot push --no-trial idle "$far/warm:1")
	index=$(fcvm snapshot push --no-trial --add idle "$far/warm:1")
	move_to_new_machine second
	fcvm snapshot pull "$far/warm:1" >/dev/null
	touch link.cut
	for digest in "$manifest" "$index"; do prints ran fcvm snapshot run --from "$far/warm@$digest" --exec 'echo ran'; done
	rm link.cut
	refused 'answered 404' fcvm snapshot run --from "$far/other@$manifest" -d
	refused 'answered 404' fcvm snapshot run --from "$far/warm@sha256:$(echo | sha256sum | cut -c -64)" -d
}

test_a_moved_reference_is_followed_when_asked() { # slow
	start_registry
	far=$registry
	boot a -v data:/data fcvm:busybox sleep 9999
	for version in 1 2; do
		FCVM_BASE_DIR=$PWD/store
		in_vm a "echo $version >/data/version" && snapshot a "v$version"
		fcvm snapshot push "v$version" "$registry/warm" >/dev/null
		FCVM_BASE_DIR=$PWD/second
		prints 1 fcvm snapshot run --from "$registry/warm" --exec 'cat /data/version'
	done
	prints 2 fcvm snapshot run --from "$registry/warm" --pull always --exec 'cat /data/version'
	prints 2 fcvm snapshot run --from "$registry/warm" --exec 'cat /data/version'
	eventually is_filled
	FCVM_BASE_DIR=$PWD/store
}

test_rootless_and_without_fuse() {
	need_root 'change user and hide /dev/fuse'
	start_registry
	far=$registry
	make_loaded 4
	become_ordinary_user
	chmod a+rx . && chmod -R a+rX home
	as_user fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	as_user fcvm snapshot rm loaded >/dev/null
	for mode in 666 600; do
		chmod "$mode" nodes/fuse
		as_user fcvm snapshot run --from "$registry/warm:1" -d --name a >/dev/null
		if [ "$mode" = 666 ]; then equal "$(field a .config.memory_source)" shared; else is_filled; fi
		prints whole as_user fcvm exec a sh -c "$check_sums"
		as_user fcvm rm -f a >/dev/null
		eventually as_user fcvm snapshot rm "$(pulled_tag | grep warm)"
	done
	eventually has_no_fetcher
}

test_a_stalled_clone_can_be_removed_and_a_killed_fetcher_replaced() { # slow
	start_registry
	make_loaded 24
	fcvm snapshot push loaded "$registry/warm:1" >/dev/null
	start_narrow_link
	move_to_new_machine second
	for name in a b; do fcvm snapshot run --from "$far/warm:1" -d --name "$name" >/dev/null; done
	in_vm a 'echo begun; md5sum /dev/shm/a /b' >checked 2>&1 &
	eventually grep begun checked
	touch link.cut
	prints a fcvm rm -f a

	kill -KILL "$(pgrep -f "snapshot-pull.*$far/")"
	exits 125 fcvm exec b md5sum /dev/shm/a /b
	prints 125 fcvm wait b
	contains "$(field b .error)" 'the process that was fetching it has ended'
	mend_link
	prints whole fcvm snapshot run --from "$far/warm:1" --exec "sh -c '$check_sums'"
	eventually is_filled
}

test_a_missing_blob_and_a_full_disk_are_refused_at_once() {
	start_registry
	far=$registry
	make_loaded 16
	fcvm snapshot push --no-trial loaded "$registry/warm:1" >/dev/null
	fcvm snapshot rm loaded >/dev/null
	move_store_to_disk_of 1G
	fill_disk_but 20000
	refused 'and the disk of' fcvm snapshot pull "$registry/warm:1"
	rm mounted/filler "$(blob_of "$registry/warm:1" state)"
	FCVM_FETCH_TIMEOUT=1h exits 125 fcvm snapshot pull "$registry/warm:1"
	contains "$(cat err)" 'the registry answered 404'
	eventually has_no_fetcher
}
