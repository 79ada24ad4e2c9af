# The journal of events, renaming and waiting, with VMs that never start.

create() { fcvm create --name "$@" >/dev/null; }
past() { fcvm events --since "$began" --until 0s --format '{{.Action}}:{{.Actor.Attributes.name}}' "$@" | xargs; }

test_past_events_are_filtered_and_formatted() {
	began=$(date +%s.%N)
	create a -l "odd=$(printf 'x\033y')" fcvm:busybox
	id=$(field a .vm_id)
	create other fcvm:busybox
	fcvm rename a b
	fcvm rm -v b >/dev/null
	equal "$(past)" 'create:a create:other rename:b destroy:b'
	equal "$(past -f "container=$id" -f event=create -f event=destroy)" 'create:a destroy:b'
	equal "$(past -f label=odd -f image=fcvm -f type=container -f container=a)" create:a
	exits 0 fcvm events --until 0s -f event=rename
	grep -Eqx "[0-9T:.-]+Z container rename $id \(image=fcvm:busybox, name=b, odd=x\?y, oldName=a\)" out
	fcvm events --until 0s -f event=rename --format json | grep -Eq '"time":[0-9]{10},"timeNano":[0-9]{19}}$'
	refused 'only VMs have events' fcvm events -f type=image
	refused '--since is later than --until' fcvm events --since 1m --until 2m
}

test_follower_goes_from_file_to_file_and_old_files_go() {
	label=$(head -c 100000 /dev/zero | tr '\0' x)
	began=$(date +%s.%N)
	fcvm events --since "$began" --format '{{.Actor.Attributes.name}}' >seen &
	helpers=$!
	create n0 -l "a=$label" -l "b=$label" -l "c=$label" -l "d=$label" fcvm:busybox
	for number in $(seq 9); do
		eventually grep "n$((number - 1))" seen
		fcvm rename "n$((number - 1))" "n$number"
	done
	eventually grep n9 seen
	equal "$(xargs <seen)" "$(seq -f n%g 0 9 | xargs)"
	equal "$(find "$FCVM_BASE_DIR/events" -type f | wc -l)" 2
	lacks "$(past)" create:n0
}

test_line_that_was_cut_short_spoils_no_other() {
	began=$(date +%s.%N)
	create a fcvm:busybox
	printf '{"Type": "cont' >>"$(find "$FCVM_BASE_DIR/events" -type f | sort -V | tail -n 1)"
	fcvm rm a >/dev/null
	equal "$(past)" 'create:a destroy:a'
}

test_rename_keeps_the_vm_and_refuses_bad_names() {
	create a fcvm:busybox
	create taken fcvm:busybox
	id=$(field a .vm_id)
	refused 'the name taken is taken' fcvm rename a taken
	refused 'has that name already' fcvm rename a a
	refused 'is not a valid name' fcvm rename a ../b
	refused 'no VM nothing' fcvm rename nothing b
	prints '' fcvm rename a b
	equal "$(field "$id" .name) $(jq -r .name "$FCVM_BASE_DIR/vms/b/vm.json")" 'b b'
	# As after a rename that was killed between its two steps.
	mv "$FCVM_BASE_DIR/vms/b" "$FCVM_BASE_DIR/vms/c"
	equal "$(field "$id" .name)" c
	prints c fcvm rm c
}

is_watching() { grep -qs '^inotify' "/proc/$1/fdinfo/"*; }

test_wait_follows_a_rename_and_sees_a_removal() {
	create a fcvm:busybox
	prints -1 fcvm wait --condition running,created a
	refused '"fine" is not created, running, healthy' fcvm wait --condition fine a
	fcvm wait --condition removed a >status &
	first=$!
	fcvm wait --condition healthy a 2>unmet &
	second=$!
	eventually is_watching "$first"
	eventually is_watching "$second"
	fcvm rename a b
	kill -0 "$first" "$second"
	fcvm rm b >/dev/null
	wait "$first"
	exits 125 wait "$second"
	equal "$(cat status)" -1
	contains "$(cat unmet)" 'has been removed'
}
