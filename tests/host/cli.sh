# The command line, and bad input that needs no guest.

verbs() { find "$TEST_PREFIX/libexec/fcvm/verbs" -name '*.sh' -printf '%f\n' | sed 's/\.sh$//'; }

test_missing_things_are_named() {
	refused 'no snapshot nothing; `fcvm snapshots` lists them' fcvm snapshot run --snapshot nothing
	refused 'use `fcvm snapshot run --from`' fcvm snapshot run --snapshot example.com/web:warm
	refused '--pull needs --from' fcvm snapshot run --snapshot nothing --pull always
	refused 'has a digest; give it a tag' fcvm snapshot push nothing "127.0.0.1:1/web@sha256:$(echo | sha256sum | cut -c -64)"
	refused 'no snapshot ../images' fcvm snapshot rm ../images
	refused 'no VM nothing' fcvm exec nothing true
	refused 'no VM nothing' fcvm snapshot create nothing --tag t
	refused 'no running VM has pid 1' fcvm exec --pid 1 true
	refused 'no image localhost/nothing' fcvm run --pull never localhost/nothing
	refused 'no image localhost/nothing' fcvm run -d --pull never localhost/nothing
	refused 'No such file' fcvm load -i nothing.tar
	refused 'FCVM_QEMU_BIN names nothing' env FCVM_QEMU_BIN=nothing fcvm run fcvm:busybox
	rm "$FCVM_BASE_DIR/guest"
	refused 'no guest kernel' fcvm run fcvm:busybox
	contains "$(cat err)" 'run `fcvm setup`'
}

test_bad_values_are_named() {
	for number in abc '' 0 -1 1e3 ' 512' 99999999999999999999; do
		refused "--mem: \"$number\" is not a whole number from 128" fcvm run --mem "$number" fcvm:busybox
	done
	refused '--cpus: "33"' fcvm run --cpu 33 fcvm:busybox
	refused '--memory: "2x"' fcvm run -m 2x fcvm:busybox
	refused 'is not a valid name' fcvm run --name ../a fcvm:busybox
	refused 'is not an image name' fcvm run UPPER
	refused 'unknown VMM "xen"' fcvm run --vmm xen fcvm:busybox
	refused 'is not a signal' fcvm kill -s NOPE a
	refused 'a quote is not closed' fcvm snapshot run --snapshot idle --exec "echo 'a"
}

test_option_of_another_kind_of_start_is_named() {
	refused "a clone has its snapshot's size and container; drop --init" fcvm-run --snapshot idle --init
	refused 'drop --health-start-period' fcvm-run --snapshot idle --health-start-period 0
	refused 'a bare machine has no agent and no container; drop --dns' fcvm-run --bare --kernel k --dns 192.0.2.1
	refused '--initrd needs --bare' fcvm-run --image fcvm:busybox --initrd i
	refused '--share-volumes is for a clone or a fork' fcvm-run --image fcvm:busybox --share-volumes
	refused 'unknown option --publish' fcvm-run --image fcvm:busybox --publish 80
	refused 'unknown option --cmd' fcvm snapshot run --snapshot idle --cmd true
}

test_unknown_words_are_refused() {
	refused 'unknown verb "frobnicate"' fcvm frobnicate
	refused 'unknown verb "../lib/vm"' fcvm ../lib/vm
	for verb in $(verbs); do
		refused 'unknown option --frobnicate' fcvm "$verb" --frobnicate
	done
	refused 'unknown option -Z' fcvm run -iZ fcvm:busybox
	refused '--rm takes true or false' fcvm run --rm=maybe fcvm:busybox
	refused '--name needs a value' fcvm run --name
	refused 'expected an image' fcvm run -i
	refused 'unknown option --nam' fcvm-run --nam a
	refused 'unknown option --a?[2J' fcvm ls "--a$(printf '\033')[2J"
}

test_mistyped_verb_suggests_the_nearest() {
	refused 'unknown verb "stpo"; did you mean `fcvm stop`?' fcvm stpo web
	refused 'did you mean `fcvm stop`?' fcvm help stpo
	refused 'did you mean `fcvm stop`?' fcvm container stpo
	refused 'did you mean `fcvm exec`?' fcvm EXEC
	refused 'did you mean `fcvm inspect`?' fcvm insepctt
	refused 'did you mean `fcvm snapshot`?' fcvm snapshto create
	refused 'did you mean `fcvm rm` or `fcvm run`?' fcvm rn
	refused 'unknown verb "craete"; did you mean `fcvm snapshot create`?' fcvm snapshot craete
	refused 'did you mean `fcvm volume inspect`?' fcvm volume inspct
	refused 'did you mean `fcvm image pull`?' fcvm image pul
}

test_nothing_is_suggested_when_nothing_is_near() {
	for word in frobnicate l '' '.*' '\163top' '$(touch run)' container; do
		refused "unknown verb \"$word\"; see \`fcvm --help\`" fcvm "$word"
	done
	refused 'snapshot needs create, run, serve' fcvm snapshot
	refused 'snapshot needs create, run, serve' fcvm snapshot frobnicate
	refused 'volume needs create, ls' fcvm volume frobnicate
	refused 'system needs df, events, info or prune' fcvm system frobnicate
	refused 'unknown verb "image"; see' fcvm image frobnicate
}

test_dockers_longer_spellings() {
	prints '' fcvm image tag fcvm:busybox other
	equal "$(fcvm image ls -q)" "$(fcvm images -q)"
	prints 'Untagged: other:latest' fcvm image rm other
	prints '[]' fcvm container ls --json -a=true
	contains "$(fcvm images --json=false -q=false)" REPOSITORY
	contains "$(fcvm container prune --help)" 'Usage: fcvm container prune'
}

test_firecracker_does_not_fall_back() {
	rm "$FCVM_BASE_DIR/kvm"
	refused 'Firecracker needs KVM' fcvm run --vmm firecracker fcvm:busybox true
}

test_reused_pid_is_left_alone() {
	sleep 600 &
	helpers=$!
	mkdir "$FCVM_BASE_DIR/vms/stale" "$FCVM_BASE_DIR/vms/damaged"
	echo "{\"format\": 1, \"vm_id\": \"abcd\", \"name\": \"stale\", \"pid\": $!, \"status\": \"running\"}" \
		>"$FCVM_BASE_DIR/vms/stale/vm.json"
	: >"$FCVM_BASE_DIR/vms/damaged/vm.json"
	equal "$(fcvm ls -a --json | jq -r '.[].status')" "$(lines exited exited)"
	prints "$(lines stale damaged)" fcvm rm -f stale damaged
	kill -0 $!
}

# write_record NAME SECOND CONFIG: of a VM that was made at that second, and has ended.
write_record() {
	mkdir "$FCVM_BASE_DIR/vms/$1"
	printf '{"format": 1, "vm_id": "%s", "name": "%s", "status": "exited", "created_at": "2026-01-01T00:00:0%sZ", "config": {%s}}' \
		"$1" "$1" "$2" "$3" >"$FCVM_BASE_DIR/vms/$1/vm.json"
}

test_tree_lists_every_record_once() {
	second=0
	for pair in root: old:root young:root leaf:young orphan:gone hen:egg egg:hen self:self; do
		write_record "${pair%:*}" $((second += 1)) "\"forked_from\": {\"vm_id\": \"${pair#*:}\"}"
	done
	prints "$(lines orphan root '|- young' '|  `- leaf' '`- old' self egg '`- hen')" \
		fcvm ls -a --tree --format '{{.branch}}{{.Name}}'
}

test_ancestor_is_any_name_or_id_of_the_image() {
	load configured
	fcvm tag configured other:1
	id=$(fcvm images --json | jq -r '.[] | select(.names[] == "localhost/configured:latest") | .id')
	write_record short 4 "\"image\": \"configured\", \"image_id\": \"$id\""
	write_record rebuilt 3 '"image": "localhost/configured", "image_id": "0ff1ce0ff1ce0ff1ce"'
	write_record removed 2 '"image": "nginx:alpine", "image_id": "decade"'
	write_record bare 1 '"image": "/boot/Kernel"'
	descendants() { fcvm ps -a --format '{{.Name}}' -f "ancestor=$1" | xargs; }
	for name in configured configured:latest localhost/configured:latest; do
		equal "$(descendants "$name")" 'short rebuilt'
	done
	for name in "$id" "sha256:$id" "$(printf %.12s "$id")" other:1; do equal "$(descendants "$name")" short; done
	equal "$(descendants 0ff1ce0ff1ce)" rebuilt
	for name in nginx docker.io/library/nginx:alpine; do equal "$(descendants "$name")" removed; done
	equal "$(descendants /boot/Kernel)" bare
	for name in nginx:latest ngin configured:1 ''; do equal "$(descendants "$name")" ''; done
}

test_store_follows_the_xdg_rules() {
	prints "$PWD/data/fcvm" env -u FCVM_BASE_DIR XDG_DATA_HOME="$PWD/data" fcvm-ctl config store
	equal "$(stat -c %a data/fcvm)" 700
	echo '{"format": 2}' >data/fcvm/store.json
	refused 'upgrade fcvm' env FCVM_BASE_DIR=data/fcvm fcvm ls
}

test_installation_can_be_moved_and_linked() {
	cp -a "$TEST_PREFIX" 'a prefix'
	ln -s 'a prefix/bin/fcvm' link
	prints hello ./link run fcvm:busybox echo hello
}

test_failed_write_of_results_is_an_error() {
	exits 125 sh -c 'fcvm images >/dev/full'
	contains "$(cat err)" 'No space left on device'
}
