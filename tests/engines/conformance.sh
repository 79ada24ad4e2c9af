# Other projects' suites. fcvm-oci must pass what runc passes on this machine, but for the tests in SUITE.exceptions.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"

verdicts() { python3 "$tests/engines/verdicts.py" "$@"; }

# measure_against_runc SUITE FUNCTION: the function gets a runtime's name, a directory to fill, and a pattern.
# With $TEST_FOCUS only the tests that match run, and runc's results are those of the last run.
measure_against_runc() {
	baseline=$engines/results/$1-runc candidate=$engines/results/$1-fcvm
	if [ ! "${TEST_FOCUS-}" ] || [ ! -s "$baseline/verdicts" ]; then
		rm -rf "$baseline" && mkdir -p "$baseline"
		"$2" runc "$baseline" ''
		close_boxes
	fi
	# A fault of the box would fail both runtimes alike.
	at_least "$(grep -c ^pass "$baseline/verdicts")" $((3 * $(grep -c ^fail "$baseline/verdicts")))
	rm -rf "$candidate" && mkdir -p "$candidate"
	"$2" fcvm "$candidate" "${TEST_FOCUS-}"
	verdicts compare "$baseline/verdicts" "$candidate/verdicts" "$tests/engines/$1.exceptions" "${TEST_FOCUS-}" ||
		fail "The suite's own output is in $candidate"
	is_clean
}

run_critest() {
	for_critest=yes
	open_box "$1"
	add_own_address
	start_cri 1
	endpoint=unix:///run/containerd/containerd.sock
	in_box "$critest" --runtime-endpoint $endpoint --image-endpoint $endpoint --runtime-handler "$1" \
		--ginkgo.no-color --ginkgo.seed 1 --ginkgo.json-report "$2/report.json" ${3:+--ginkgo.focus "$3"} >"$2/output" 2>&1 || :
	verdicts critest "$2/report.json" >"$2/verdicts"
}

test_critest() {
	critest=$(command -v "${CRITEST_BIN:-critest}") || skip 'there is no critest on PATH, and CRITEST_BIN names none'
	measure_against_runc critest run_critest
}

run_validation() {
	open_box "$1"
	if [ "$1" = runc ]; then runtime=runc; else runtime=$(runtime_program); fi
	for program in "$checkout"/validation/*/*.t; do
		name=$(basename "$program" .t) verdict=ok
		echo "$name" | grep -qE -- "$3" || continue
		in_box env -C "$checkout" "RUNTIME=$runtime" timeout 600 "$program" >"$2/$name.tap" 2>"$2/$name.err" || verdict='not ok'
		printf '\n%s - it exits with status 0\n' "$verdict" >>"$2/$name.tap"
	done
	verdicts tap "$2" >"$2/verdicts"
	# Some of the programs leave their containers.
	for container in $(in_box "$runtime" list --quiet); do in_box "$runtime" delete --force "$container"; done
}

test_runtime_tools() {
	checkout=$(command -v "${RUNTIME_TOOLS_DIR:+$RUNTIME_TOOLS_DIR/}runtimetest") ||
		skip 'there is no runtimetest on PATH, and RUNTIME_TOOLS_DIR names no checkout of runtime-tools'
	checkout=$(dirname "$(readlink -f "$checkout")")
	measure_against_runc runtime-tools run_validation
}
