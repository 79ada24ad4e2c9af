# The linters, each counted as one test.

ruff_version=0.6.9 mypy_version=1.13.0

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

# The build has no command for the other architecture's files.
run_clang_tidy() {
	c_files '*.c' | grep -zv '_aarch64\.c$' | xargs -0 -n 8 -P "$(nproc)" clang-tidy --quiet -p "$build/test" \
		--extra-arg=-Wno-unknown-warning-option
}

# A fragment shares variables with the scripts that source it, so alone it seems to misuse them.
run_shellcheck() {
	grep -rlZ --exclude='*.toml' '^#!/bin/sh' .ci man scripts tests | xargs -0 shellcheck && shellcheck -s bash completions/fcvm.bash &&
		find scripts tests -name '*.sh' -print0 | xargs -0 shellcheck --exclude=SC2034,SC2154
}

# from_pypi NAME VERSION ARGUMENT...
from_pypi() {
	tool=$build/$1-$2/bin/$1
	[ -x "$tool" ] || { /usr/bin/python3 -m venv "${tool%/bin/*}" && "${tool%/*}/pip" -q install "$1==$2"; } || return
	shift 2
	"$tool" "$@"
}

run_ruff() {
	from_pypi ruff "$ruff_version" check --no-cache scripts tests &&
		from_pypi ruff "$ruff_version" format --no-cache --diff scripts tests
}

run_mypy() { from_pypi mypy "$mypy_version" --strict --cache-dir "$build/mypy-cache" scripts; }

run_mandoc() { find "$prefix/share/man" -type f -print0 | xargs -0 mandoc -T lint; }

lint() {
	lint_with clang-format run_clang_format
	lint_with clang-tidy run_clang_tidy
	lint_with shellcheck run_shellcheck
	lint_with ruff run_ruff
	lint_with mypy run_mypy
	lint_with mandoc run_mandoc
}
