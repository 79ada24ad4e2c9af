# `system df` and `volume prune` on trees that the test lays out itself.

new_volume() { fcvm volume create "$@" >/dev/null; }
fill() { head -c "$2" /dev/urandom >"$1"; }

# dig DIRECTORY DEPTH: each level has a file, and a directory on either side of the next.
dig() {
	python3 -c 'import os, sys
os.chdir(sys.argv[1])
for _ in range(int(sys.argv[2])):
    for name in "a/x", "m", "z/x":
        os.makedirs(name)
    with open("z/x/file", "w") as file:
        file.write("x")
    os.chdir("m")' "$@"
}

test_links_are_counted_once_and_owned_by_nobody() {
	new_volume -d disk a b
	a=$FCVM_BASE_DIR/volumes/a b=$FCVM_BASE_DIR/volumes/b
	empty=$(du_bytes "$a")
	for name in twice shared outside; do fill "$a/layers/$name" 1M; done
	ln "$a/layers/twice" "$a/layers/again"
	ln "$a/layers/shared" "$b/layers/shared"
	ln "$a/layers/outside" outside
	truncate -s 1T "$b/layers/hole"
	ln -s /usr "$b/layers/link"
	mib=$(du_bytes outside)
	prints "[$((empty + mib)),$((2 * mib))]" df_object volumes a '[.own_bytes, .shared_bytes]'
	prints "[$empty,$mib]" df_object volumes b '[.own_bytes, .shared_bytes]'
	prints "[2,0,$((2 * empty + 3 * mib)),$((2 * empty + mib)),$((2 * empty + 2 * mib))]" \
		df_row volumes '[.count, .active, .size_bytes, .own_bytes, .reclaimable_bytes]'
	prints "$(du_bytes)" df_row total .size_bytes
	equal "$(fcvm system df | awk '{ print $1 }' | xargs)" 'TYPE images containers snapshots cache volumes other total'
	contains "$(fcvm system df -v | tr -s ' ')" 'volumes a no 3.0 MiB 2 MiB 1.0 MiB'
	exits 0 fcvm volume prune -af
	has_reclaimed $((2 * empty + 2 * mib))
}

test_what_is_no_object_is_counted_too() {
	mkdir -p "$FCVM_BASE_DIR/later/kind"
	fill "$FCVM_BASE_DIR/later/kind/file" 1M
	fill "$FCVM_BASE_DIR/stray" 1M
	new_volume damaged
	: >"$FCVM_BASE_DIR/volumes/damaged/volume.json"
	prints "$(du_bytes "$FCVM_BASE_DIR/later")" df_object other later .own_bytes
	prints "$(du_bytes)" df_row total .size_bytes
	prints 'Total reclaimed space: 0 B' fcvm volume prune -af
}

test_deep_tree_needs_few_descriptors() {
	new_volume deep
	dig "$(volume_path deep)" 5000
	exits 0 prlimit --nofile=64 fcvm system df --json
	equal "$(cat err)" ''
	equal "$(jq '.summary[-1].size_bytes' out)" "$(du_bytes)"
	size=$(du_bytes "$FCVM_BASE_DIR/volumes/deep")
	exits 0 prlimit --nofile=64 fcvm volume prune -af
	has_reclaimed "$size"
}

test_tree_may_change_meanwhile() {
	new_volume busy
	data=$(volume_path busy)
	dig "$data" 200
	middle=$data/$(yes m | head -n 100 | paste -sd /)
	python3 -c 'import os, sys
while True:
    os.rename(sys.argv[1], sys.argv[2])
    os.symlink("/usr", sys.argv[1])
    os.unlink(sys.argv[1])
    os.rename(sys.argv[2], sys.argv[1])' "$middle" "$data/moved" &
	helpers=$!
	# A file of the part that moves may be missed, but none is counted twice.
	for _ in $(seq 30); do
		exits 0 fcvm system df --json
		at_most "$(jq '.summary[] | select(.type == "volumes").size_bytes' out)" $((210 * 6 * 4096))
	done
}

test_unreadable_directories_are_reported() {
	become_ordinary_user
	as_user fcvm volume create closed
	data=$FCVM_BASE_DIR/volumes/closed/data
	as_user mkdir -p "$data/none/inner" "$data/no-search/inner" "$data/open"
	fill "$data/open/file" 1M
	chmod 0 "$data/none" "$data/open/file"
	chmod 400 "$data/no-search"
	exits 0 as_user fcvm system df --json
	chmod 700 "$data/none" "$data/no-search"
	contains "$(cat err)" 'volumes/closed is larger than is shown'
	equal "$(jq .missed_directories out)" 2
	equal "$(jq '.summary[-1].size_bytes' out)" $(($(du_bytes) - 2 * $(du_bytes "$data/none/inner")))
}

test_named_volumes_go_only_with_all() {
	new_volume data
	spared='Kept volume data, which is named; `fcvm volume prune -a` removes it'
	prints "$(lines "$spared" 'Total reclaimed space: 0 B')" fcvm volume prune
	exits 0 fcvm system prune -af --volumes
	contains "$(cat out)" "$spared"
	refused 'would delete 1 volume, and there is no terminal to ask on; add -f' fcvm volume prune -a
	echo y | refused 'add -f' fcvm volume prune -a
	for text in 'n\n' '\n' 'yellow\n' '\x04'; do
		answer "$text" : fcvm volume prune -a
		contains "$(cat out)" '  volume data'
		contains "$(cat out)" 'Nothing was removed'
	done
	prints data volume_names
	answer 'y\n' : fcvm volume prune -a
	contains "$(cat out)" 'Deleted volume: data'
	prints '' volume_names
}

test_filters_narrow_the_choice() {
	# spares 'NAME...' FILTER...
	spares() {
		new_volume --label app=shop --label keep old
		new_volume --label app=blog new
		new_volume bare
		edit_json "$FCVM_BASE_DIR/volumes/old/volume.json" '.created_at = "2020-06-01T12:00:00Z"'
		expected=$1
		shift
		# shellcheck disable=SC2046 # no filter has a space
		exits 0 fcvm volume prune -af $(printf -- '--filter %s ' "$@")
		prints "$expected" volume_names
	}
	spares bare label=app
	spares 'bare old' label=app=blog
	spares 'bare new old' label=app=
	spares 'bare new' label=app label=keep
	spares old 'label!=keep'
	spares 'new old' 'label!=keep' 'label!=app=blog'
	for time in 24h 2020-06-03 2020-06-01T14:00:01+02:00 1591012801; do spares 'bare new' "until=$time"; done
	for time in 2020-05-30 2020-06-01T12:00:00Z 1591012799.5 0; do spares 'bare new old' "until=$time"; done
	spares 'bare new old' until=24h 'label!=keep'
	for verb in system container volume; do
		refused '"name=old" is not until=, label= or label!=' fcvm "$verb" prune -f --filter name=old
		refused '"" is not a time' fcvm "$verb" prune -f --filter until=
		refused 'a label needs a key' fcvm "$verb" prune -f --filter 'label!='
		refused 'only once' fcvm "$verb" prune -f --filter until=1h --filter until=2h
		refused 'expected no operand' fcvm "$verb" prune -f old
	done
}
