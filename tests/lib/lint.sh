# The linters, each counted as one test.

ruff_version=0.6.9

lint_with() {
	linter=$1
	shift
	if (cd "$top" && "$@") >"$build/lint.log" 2>&1; then
		echo "ok    lint/$linter"
	else
		echo "FAIL  lint/$linter"
		grep -Ev 'warnings? generated' "$build/lint.log" | sed 's/^/      /'
	fi
}

c_files() { find examples src tests -name "$1" -print0; }
run_clang_format() { { c_files '*.[ch]' && c_files '*.cc'; } | xargs -0 clang-format --dry-run --Werror; }

run_clang_tidy() {
	c_files '*.c' | xargs -0 -n 8 -P "$(nproc)" clang-tidy --quiet -p "$build/test" \
		--extra-arg=-Wno-unknown-warning-option
}

# A fragment shares variables with the scripts that source it, so alone it seems to misuse them.
run_shellcheck() {
	grep -rlZ '^#!/bin/sh' .ci man scripts tests | xargs -0 shellcheck && shellcheck -s bash completions/fcvm.bash &&
		find scripts tests -name '*.sh' -print0 | xargs -0 shellcheck --exclude=SC2034,SC2154
}

run_ruff() {
	ruff=$build/ruff-$ruff_version
	[ -x "$ruff/bin/ruff" ] || { /usr/bin/python3 -m venv "$ruff" && "$ruff/bin/pip" -q install "ruff==$ruff_version"; } || return
	"$ruff/bin/ruff" check --no-cache tests && "$ruff/bin/ruff" format --no-cache --diff tests
}

run_mandoc() { find "$prefix/share/man" -type f -print0 | xargs -0 mandoc -T lint; }

lint() {
	lint_with clang-format run_clang_format
	lint_with clang-tidy run_clang_tidy
	lint_with shellcheck run_shellcheck
	lint_with ruff run_ruff
	lint_with mandoc run_mandoc
}
