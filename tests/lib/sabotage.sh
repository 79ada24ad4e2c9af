# Killing a process, or filling the disk, at a seeded step of an operation; see tests/tools/saboteur.c.
#
# An operation NAME is up to five functions: prepare_NAME, do_NAME, check_NAME for when that has
# succeeded, survives_NAME for what must hold in any case, and undo_NAME.
# The first two start their commands with `watched`.

seed=${FAULT_SEED:-1}

# A command that takes longer has hung.
watched() { timeout "$((${TEST_TIMEOUT:-240} / 4))" "$fixtures/saboteur" "$scene" "$@"; }

set_scene() {
	move_store_to_disk_of 1500M
	scene=$PWD/scene
	mkdir "$scene"
	ln -s "$PWD/mounted" "$scene/disk"
}

# Sets $drawn to a number below $1.
draw() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	drawn=$((seed / 65536 % $1))
}

if_defined() { ! command -v "$1" >/dev/null || "$1"; }
has_left_the_scene() { [ ! "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$scene" 2>/dev/null)" ]; }

leftovers() {
	env -C "$FCVM_BASE_DIR" ls -A -I '*.lock' . images servers snapshots tmp vms volumes 2>/dev/null || :
	cat /proc/self/mountinfo
	ip -brief link
	nft list ruleset
}

# What was started in the background may still be on its way to being listed.
is_undone() { if_defined "undo_$operation" && has_left_the_scene; }

# The kernel takes a namespace's devices away a moment after its last process.
has_no_new_devices() { ! ip -brief link | grep -qvxFf "$before"; }

# attempt STEP VICTIM: sets $steps_left, and $struck if there was such a victim by then.
attempt() {
	echo "$operation: $2 at step $1 of ${steps-all}, from seed ${FAULT_SEED:-1}" >&2
	if_defined "prepare_$operation"
	printf '%s %-40s\n' "$1" "$2" >"$scene/draft" && mv "$scene/draft" "$scene/plan"
	status=0
	"do_$operation" >out 2>err || status=$?
	mv "$scene/plan" "$scene/outcome"
	flock "$scene/outcome" cat "$scene/outcome" >outcome
	read -r steps_left victim <outcome
	struck=$([ "$victim" != 'done' ] || echo yes)

	lacks "$(cat err)" 'signal 31'
	case $status in
	0) rm -f mounted/filler && if_defined "check_$operation" ;;
	1) contains "$(cat err)" 'volume /v is lost' ;;
	125) grep -qv warning err || fail 'it failed without a word' ;;
	137) [ "$2" != disk ] || fail 'it was killed' ;;
	*) fail "it ended with status $status:" "$(cat err)" ;;
	esac
	[ "$struck" ] || equal "$status: $(grep -v warning err || :)" '0: '

	if command -v "survives_$operation" >/dev/null; then rm -f mounted/filler && "survives_$operation"; fi
	# Removal has to work while the disk is still full.
	patience=$((${TEST_TIMEOUT:-240} / 4)) eventually is_undone
	rm -f mounted/filler
	fcvm ls >/dev/null
	equal "$(cat "$scene/log")" ''
	[ ! "$before" ] || patience=10 eventually has_no_new_devices
	[ ! "$before" ] || leftovers | diff "$before" - >&2 || fail 'something was left, or lost'
	if_defined check_bystanders
}

# sabotage OPERATION STAGES VICTIM...: strikes each victim once in each of so many parts of its steps.
sabotage() {
	operation=$1 stages=$2 before='' strikes=0
	shift 2
	attempt 1000000 nobody
	steps=$((1000000 - steps_left)) before=$PWD/before
	leftovers >"$before"
	for target; do
		for stage in $(seq 0 $((stages - 1))); do
			draw $(((steps + stages - 1) / stages))
			attempt $((stage * steps / stages + drawn)) "$target"
			[ ! "$struck" ] || strikes=$((strikes + 1))
		done
	done
	# A victim may have ended by its step, but most have not.
	at_least $((strikes * 2)) $(($# * stages))
}

full_stages=${FAULT_STAGES:-8}
