# Assertions. A test runs under `set -eu`, in an empty directory of its own.

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

skip() {
	echo "$1"
	exit 77
}

need_root() { [ "$(id -u)" = 0 ] || skip "it needs root, to $1"; }
need_x86() { [ "$(uname -m)" = x86_64 ] || skip "it needs x86-64, for $1"; }

# equal ACTUAL EXPECTED
equal() { [ "$1" = "$2" ] || fail 'expected:' "$2" 'but got:' "$1"; }
differ() { [ "$1" != "$2" ] || fail "expected two different values, but both are: $1"; }
at_most() { [ "$1" -le "$2" ] || fail "expected at most $2, but got $1"; }
at_least() { [ "$1" -ge "$2" ] || fail "expected at least $2, but got $1"; }

# contains TEXT PART
contains() {
	case $1 in
	*"$2"*) ;;
	*) fail "expected \"$2\" in:" "$1" ;;
	esac
}

lacks() {
	case $1 in
	*"$2"*) fail "did not expect \"$2\" in:" "$1" ;;
	esac
}

# Sets $output. A substitution among a command's arguments would hide a failure, and give no text.
capture() { output=$("$@") || fail "status $? from: $*"; }

# is_silent COMMAND...: it succeeds, and writes nothing to its standard output.
is_silent() { capture "$@" && equal "$output" ''; }

# omits PART COMMAND...: it succeeds, with an output that lacks PART.
omits() {
	omitted=$1
	shift
	capture "$@"
	lacks "$output" "$omitted"
}

lines() { printf '%s\n' "$@"; }

# exits STATUS COMMAND...: leaves the output in the files out and err.
exits() {
	expected_status=$1 actual_status=0
	shift
	"$@" >out 2>err || actual_status=$?
	[ "$actual_status" = "$expected_status" ] ||
		fail "$*" "expected status $expected_status, but got $actual_status, with:" "$(head -c 2000 out)" "$(cat err)"
}

# prints TEXT COMMAND...: it succeeds, with that output and no other.
prints() {
	expected_output=$1
	shift
	exits 0 "$@"
	equal "$(cat err)" ''
	equal "$(cat out)" "$expected_output"
}

store_contents() { (cd "$FCVM_BASE_DIR" && ls -A images snapshots tmp vms && { [ ! -e names.json ] || cat names.json; }); }

# refused PART COMMAND...: it fails with 125 and one line that has PART, and leaves the store as it was.
refused() {
	expected_part=$1 store_before=$(store_contents)
	shift
	exits 125 "$@"
	contains "$(cat err)" "$expected_part"
	[ "$(wc -l <err)" = 1 ] || fail "expected one line, but got:" "$(cat err)"
	equal "$(cat out)" ''
	equal "$(store_contents)" "$store_before"
}

# Waits for something that another process is on its way to doing.
eventually() {
	deadline=$(($(date +%s) + ${patience:-120}))
	until "$@" >/dev/null 2>&1; do
		[ "$(date +%s)" -lt "$deadline" ] || fail "waited in vain for: $*"
		sleep 0.2
	done
}

is_gone() { ! grep -qv '^[0-9]* (.*) Z' "/proc/$1/stat" 2>/dev/null; }
