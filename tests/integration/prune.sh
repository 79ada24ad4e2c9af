# Accounting for a store that VMs have filled, and pruning it.

stopped() { fcvm run --name "$@" >/dev/null; }
write_mib() { echo "head -c $(($2 << 20)) /dev/urandom >$1 && sync"; }
image_names() { fcvm images --json | jq -r '.[] | .names[0] // "none" | sub(".*/"; "") | sub(":.*"; "")' | sort | xargs; }

# frees TYPE TITLE COMMAND...: it brings back what was shown as the object's own.
frees() {
	own=$(df_object "$1" "$2" .own_bytes) before=$(du_bytes)
	shift 2
	"$@" >/dev/null
	is_near $((before - $(du_bytes))) "$own" 200000
}

test_df_agrees_with_du() { # slow
	# Otherwise other tests' stores have links to the same files.
	cp -a "$FCVM_BASE_DIR" unshared
	FCVM_BASE_DIR=$PWD/unshared
	load configured
	load nameless
	start_idle running
	in_vm running "$(write_mib /file 5)"
	snapshot running diff
	fcvm snapshot export diff | fcvm snapshot import --tag imported >/dev/null
	stopped ended -v kept:/v fcvm:busybox sh -c "$(write_mib /file 7) && $(write_mib /v/file 3)"
	fcvm run -v loose:/v fcvm:busybox sh -c "$(write_mib /v/file 4)"
	fcvm run --mem 200 configured run true

	size=$(du_bytes)
	is_near "$(df_row total .size_bytes)" "$size" $((size / 1000))
	fcvm system df --json >df.json
	equal "$(jq -c '[.summary[] | select(.type | test("^(images|cont|snap|vol)")) | [.count, .active]]' df.json)" \
		'[[3,1],[2,1],[3,1],[2,1]]'
	equal "$(jq '.summary | (.[:-1] | map(.size_bytes) | add) == .[-1].size_bytes' df.json)" true
	# An import shares all but its state and its record.
	at_most "$(df_object snapshots imported .own_bytes)" 262144
	prints "$(du_bytes "$FCVM_BASE_DIR/snapshots/imported")" df_object snapshots imported '.own_bytes + .shared_bytes'
	at_least "$(df_object snapshots diff .shared_bytes)" "$(du_bytes "$FCVM_BASE_DIR/snapshots/idle/memory")"
	image_disk=$(du_bytes "$FCVM_BASE_DIR/vms/ended/image.ext4")
	prints "$image_disk" df_object images fcvm:busybox .shared_bytes
	# It may share its disk's lowest layer with the cache, too.
	is_near "$(df_object containers ended .shared_bytes)" "$image_disk" 100000
	at_least "$(df_object containers ended .own_bytes)" $((7 << 20))
	frees snapshots idle fcvm snapshot rm idle
	frees snapshots diff fcvm snapshot rm diff

	reclaimable=$(df_row total .reclaimable_bytes) size=$(du_bytes)
	exits 0 fcvm volume prune -af
	has_reclaimed $((4 << 20))
	rest=$(du_bytes)
	exits 0 fcvm system prune -af --volumes
	has_reclaimed $((rest - $(du_bytes)))
	is_near $((size - $(du_bytes))) "$reclaimable" 200000
	equal "$(vm_names), $(volume_names), $(image_names), $(fcvm snapshots -q)" 'running, kept, fcvm, imported'
	prints 5242880 in_vm running 'wc -c </file'
}

test_only_stopped_vms_go() {
	for name in running paused suspended ended; do start_idle "$name"; done
	fcvm pause paused
	fcvm suspend suspended
	fcvm stop -t 0 ended
	fcvm create --name created --label keep fcvm:busybox true
	boot restarting --restart on-failure fcvm:busybox false
	boot service --restart unless-stopped fcvm:busybox sleep 1d
	fcvm stop -t 0 --for-shutdown service
	eventually has_status restarting restarting
	refused 'would delete 2 stopped containers' fcvm container prune
	refused 'add -f' fcvm system prune
	exits 0 fcvm container prune -f --filter until=1h
	has_reclaimed 0
	exits 0 fcvm container prune -f --filter 'label!=keep'
	equal "$(grep ^Deleted out)" 'Deleted container: ended'
	contains "$(cat out)" 'Kept container service, which is to start at boot'
	exits 0 fcvm system prune -af --volumes
	prints 'paused restarting running service suspended' vm_names
	fcvm start suspended
	fcvm unpause paused
	for name in running paused suspended; do prints hello fcvm exec "$name" echo hello; done
	prints idle fcvm snapshots -q
}

test_volumes_inside_a_vm_need_the_option() {
	stopped anonymous -v /data fcvm:busybox touch /data/file
	boot source -v data:/data fcvm:busybox sleep 1d
	snapshot source copied
	clone copied clone
	fcvm stop -t 0 source clone
	exits 0 fcvm system prune -f
	contains "$(cat out)" 'Kept container clone, which has volumes of its own; --volumes removes it'
	exits 0 fcvm container prune
	prints 'anonymous clone' vm_names
	exits 0 fcvm container prune -f --volumes
	equal "$(vm_names), $(volume_names)" ', data'
}

test_needed_volumes_and_images_stay() {
	load configured
	load legacy-docker
	load nameless
	fcvm volume create loose
	boot source -v of-snapshot:/v:ro configured run 'sleep 1d'
	snapshot source needy
	fcvm rm -f source
	boot running -v of-running:/v fcvm:busybox sleep 1d
	stopped ended -v of-ended:/v fcvm:busybox true
	fcvm create --name created -v of-created:/v fcvm:busybox true
	exits 0 fcvm volume prune -af
	prints 'of-created of-ended of-running of-snapshot' volume_names
	exits 0 fcvm system prune -af --filter label=absent
	equal "$(fcvm images -q | wc -l)" 4
	exits 0 fcvm system prune -f
	equal "$(fcvm images -q | wc -l)" 3
	# No data is left to ask about.
	exits 0 fcvm system prune -a
	prints 'configured fcvm' image_names
	clone needy clone
	prints hello fcvm exec clone echo hello
}

test_vm_that_is_used_before_the_answer_stays() {
	load configured
	fcvm create --name started configured run 'sleep 1d'
	for name in rerun replaced unused; do fcvm create --name "$name" fcvm:busybox true; done
	answer 'y\n' 'fcvm start started && fcvm start -a rerun && fcvm rm replaced &&
		fcvm create --name replaced fcvm:busybox true && fcvm create --name late fcvm:busybox true' fcvm system prune -a
	contains "$(cat out)" '  container started'
	contains "$(cat out)" '  image localhost/configured'
	contains "$(cat out)" 'Kept container rerun, which has been used meanwhile'
	equal "$(vm_names), $(image_names)" 'late replaced rerun started, configured fcvm'
	prints hello fcvm exec started echo hello
}

test_volume_or_image_that_is_used_before_the_answer_stays() {
	fcvm volume create mounted unused written
	answer 'y\n' 'fcvm run -d --name a -v mounted:/v fcvm:busybox sleep 1d &&
		fcvm run -v written:/v fcvm:busybox touch /v/file && fcvm volume create late' fcvm volume prune -a
	prints 'late mounted written' volume_names
	load nameless
	fcvm create --name b fcvm:busybox true
	answer 'y\n' "fcvm tag $(fcvm images --json | jq -r '.[] | select(.names == []).id') tagged" fcvm system prune -a
	equal "$(vm_names), $(image_names)" 'a, fcvm tagged'
}
