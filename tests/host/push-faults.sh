# Uploads that are interrupted, and registries that use all the freedom of the distribution spec.

# Its layer is one chunk of 16 MiB and a little more.
import_large_image() {
	mkdir root
	head -c 16500K /dev/urandom >root/noise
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
	sends relative '0 16777216'
	sends coarse 0
	sends chunkless 0
	sends offloading '0 16777216'
	equal "$(grep '^storage' requests | sort -u)" 'storage None'
}

test_upload_goes_on_after_a_fault() {
	import_large_image
	start_faulty
	sends expiring '0 16777216'
	sends cutting '0 1048576'
	sends forgetful '0 16777216 1048576'
	sends mute '0 16777216'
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
	equal "$(sed -n 's/^PATCH \([0-9]*\)-.*/\1/p' requests)" 16777216
	is_silent ls "$FCVM_BASE_DIR/transfers"
	exits 0 env FCVM_BASE_DIR="$PWD/other" fcvm pull "$registry/large:1"
}
