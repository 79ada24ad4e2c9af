# The differential suite. scripts/test has recorded what Podman did with the same command lines.

# shellcheck source=tests/lib/differential.sh
. "$tests/lib/differential.sh"

same() {
	recorded=$fixtures/podman/$1
	shift
	differential_input >input
	exits "$(cat "$recorded.status")" fcvm run --network none "$@" <input
	diff -a "$recorded.out" out || fail "the output of $recorded differs"
	# Each engine words its own failures.
	case $actual_status in
	125 | 126 | 127) test -s err ;;
	*) diff -a "$recorded.err" err || fail "the errors of $recorded differ" ;;
	esac
}

engine() { fcvm "$@"; }
with_ports() { fcvm run -d "$@"; }
await_health() { fcvm wait --condition healthy "$1" >/dev/null; }

alike() {
	mkdir "$1"
	(cd "$1" && "$1") >out
	diff -a "$fixtures/podman/$1.out" out || fail "the output of $1 differs"
}

# compare_with_podman IMAGE [FUNCTION]
compare_with_podman() {
	[ -f "$fixtures/podman/$1.done" ] || skip "Podman could not run containers here; see build/fixtures/podman.log"
	load "$1"
	"${2:-cases_$1}"
}

test_configuration() { compare_with_podman configured; }
test_files_and_confinement() { compare_with_podman layered; }
test_volumes() { compare_with_podman declared; }
test_nginx() { compare_with_podman nginx; }

test_options_that_take_several_commands() {
	need_root 'publish ports in a network of its own'
	compare_with_podman configured steps_configured
}

test_postgres() { # slow
	compare_with_podman postgres
}

test_python() { # slow
	compare_with_podman python
}
