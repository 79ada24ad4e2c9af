# Uploads that are interrupted, and registries that use all the freedom of the distribution spec.

# import_large_image [SIZE]. By default its layer is the first chunk of 1 MiB and a little more.
import_large_image() {
	mkdir root
	head -c "${1:-1500K}" /dev/urandom >root/noise
	tar -c -C root . | fcvm import - large >/dev/null
}

start_faulty() {
	start_server faulty_uploads.py
	registry=127.0.0.1:$port
}

# sends FAULT OFFSETS: the push succeeds, with chunks that start at those.
sends() {
	: >requests
	exits 0 fcvm push large "$registry/$1"
	equal "$(sed -n 's/^PATCH blobs \([0-9]*\)-.*/\1/p' requests | xargs)" "$2"
	is_silent ls "$FCVM_BASE_DIR/transfers"
}

test_chunks_go_where_and_how_the_registry_says() {
	import_large_image
	start_faulty
	sends relative '0 1048576'
	sends coarse 0
	sends chunkless 0
	equal "$(cat err)" ''
	sends picky '0 1048576'
	contains "$(cat err)" 'starts again, since the registry has refused the upload in chunks'
	sends offloading '0 1048576'
	equal "$(grep '^storage' requests | sort -u)" 'storage None'
}

test_upload_goes_on_after_a_fault() {
	import_large_image
	start_faulty
	sends expiring '0 1048576'
	sends cutting '0 524288'
	sends forgetful '0 1048576 524288'
	sends mute '0 1048576'
	equal "$(cat err)" ''
}

test_failures_are_told() {
	start_faulty
	refused 'the registry answered 400 (DIGEST_INVALID)' fcvm push fcvm:busybox "$registry/corrupting"
	refused 'with no place to send a blob to' fcvm push fcvm:busybox "$registry/placeless"
	refused 'the registry stored its manifest as' fcvm push fcvm:busybox "$registry/rewriting"

	import_large_image
	: >requests
	refused 'the registry answered 503' fcvm push large "$registry/broken"
	equal "$(grep -c ^PATCH requests)" 5
	equal "$(stat -c %a "$FCVM_BASE_DIR"/transfers/*)" 600
	exits 0 fcvm prune
	is_silent ls "$FCVM_BASE_DIR/transfers"
}

test_killed_push_resumes() {
	import_large_image
	start_registry
	start_server holding_relay.py "${registry#*:}"
	fcvm-image push large "127.0.0.1:$port/large:1" &
	eventually grep held requests
	exits 0 fcvm prune
	kill -9 $!
	exits 137 wait $!

	: >requests
	exits 0 fcvm push large "127.0.0.1:$port/large:1"
	equal "$(sed -n 's/^PATCH \([0-9]*\)-.*/\1/p' requests)" 1048576
	is_silent ls "$FCVM_BASE_DIR/transfers"
	exits 0 env FCVM_BASE_DIR="$PWD/other" fcvm pull "$registry/large:1"
}

has_sent_kib() { [ "$(cat link.up)" -ge $(($1 * 1024)) ]; }

# start_held_push NAME [MBIT/S]: leaves $pusher early in its second chunk, until link.hold is removed.
start_held_push() {
	echo $((1200 * 1024)) >link.hold
	start_server slow_link.py "$registry" "${2:-0}"
	destination=127.0.0.1:$port/$1
	env --default-signal=INT fcvm push large "$destination" &
	pusher=$!
	eventually has_sent_kib 1150
}

test_a_signal_waits_for_the_chunk() {
	import_large_image 4M
	start_registry
	for ending in INT:130 TERM:143 HUP:129; do
		# So that the registry cannot mount the layer from an earlier round.
		rm -f "$FCVM_BASE_DIR"/images/*/origins.json
		start_held_push "by${ending#*:}"
		kill -s "${ending%:*}" "$pusher"
		rm link.hold
		exits "${ending#*:}" wait "$pusher"
		exits 0 fcvm push large "$destination"
		equal "$(cat err)" ''
		at_most "$(cat link.up)" $((4200 * 1024))
	done
	exits 0 env FCVM_BASE_DIR="$PWD/other" fcvm pull "$registry/by129"
}

test_a_slow_link_gets_small_chunks() {
	import_large_image 6M
	start_registry
	start_held_push slow 4
	kill -s TERM "$pusher"
	touch link.fast && rm link.hold
	exits 143 wait "$pusher"
	at_most "$(cat link.up)" $((3 << 20))
}

has_ended_patches() { [ "$(grep -c '"PATCH /' registry.log)" = "$1" ]; }

test_a_second_signal_cuts_the_chunk() {
	import_large_image 4M
	start_registry
	start_held_push cut
	kill -s TERM "$pusher"
	# Signals that come together count as one.
	sleep 1
	kill -s INT "$pusher"
	rm link.hold
	exits 143 wait "$pusher"
	eventually has_ended_patches 2
	exits 0 fcvm push large "$destination"
	equal "$(sed 's/blob [0-9a-f]*/blob/' err)" 'fcvm-image: blob starts again, since the registry has not kept the interrupted upload'
	exits 0 env FCVM_BASE_DIR="$PWD/other" fcvm pull "$registry/cut"
}

test_a_signal_does_not_wait_for_a_silent_registry() { # slow
	import_large_image
	start_registry
	start_server holding_relay.py "${registry#*:}"
	fcvm push large "127.0.0.1:$port/large:1" &
	eventually grep held requests
	signalled=$(date +%s)
	kill -s TERM $!
	exits 143 wait $!
	at_most $(($(date +%s) - signalled)) 40 # the request itself gives up after 60
}
