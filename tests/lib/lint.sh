# The linters, each counted as one test.

# The verdicts of these depend on their releases, and clang-tidy's on the headers too.
debian_12_linters='clang-format clang-tidy shellcheck'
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
	other=$([ "$(uname -m)" = aarch64 ] && echo x86_64 || echo aarch64)
	c_files '*.c' | grep -zv "_$other\\.c\$" | xargs -0 -n 8 -P "$(nproc)" clang-tidy --quiet -p "$build/test" \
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

run_mypy() { from_pypi mypy "$mypy_version" --strict --python-version 3.11 --cache-dir "$build/mypy-cache" scripts; }

run_mandoc() { find "$prefix/share/man" -type f -print0 | xargs -0 mandoc -T lint; }

# No file of the runner has a variable of its own, and no calls between them go in a circle.
check_runner_structure() {
	cd "$build/test/src/fcvm-run/fcvm-run.p" || return
	# shellcheck disable=SC2046 # the objects of the present sources
	set -- $(find "$top/src/fcvm-run" -name '*.c' -printf '%P.o\n' | tr / _)
	[ "${TEST_SANITIZERS-}" ] || ! objdump -t "$@" | grep -E ' O \.t?(data|bss)(\.rel(\.local)?)?	' || return
	nm -A "$@" | awk '{ sub(/:.*/, "", $1) }
		$(NF - 1) == "T" { home[$NF] = $1 }
		$(NF - 1) == "U" { calls[$1, $NF] }
		END { for (call in calls) if (split(call, ends, SUBSEP) && ends[2] in home) print ends[1], home[ends[2]] }' | tsort
}

run_debian_12_linters() {
	lint_with clang-format run_clang_format
	lint_with clang-tidy run_clang_tidy
	lint_with shellcheck run_shellcheck
}

# A root of Debian 12 gets a copy of the sources.
lint_in_debian_12() (
	root=$(mktemp -d "${TMPDIR:-/var/tmp}/fcvm-lint.XXXXXX") || exit
	trap 'as_root rm -rf --one-file-system "$root"' EXIT
	trap 'exit 130' HUP INT TERM
	chmod 755 "$root"
	# shellcheck disable=SC2086 # lists of names
	quietly make_root bookworm $build_packages check $debian_12_linters || exit
	tar -c -C "$top" --exclude=./build --exclude=./.git . | as_root tar -x -C "$root/tmp" --one-top-level=fcvm || exit
	in_root root sh -ec 'top=/tmp/fcvm
		. "$top/scripts/dev/common.sh"
		. "$top/tests/lib/lint.sh"
		configure test -Dtests=enabled -Dman=disabled -Dstrict_filters=true
		run_debian_12_linters'
)

lint() {
	if [ "$(own_suite)" = bookworm ]; then
		# shellcheck disable=SC2086 # a list of names
		install_packages $debian_12_linters && run_debian_12_linters
	else
		lint_in_debian_12
	fi || echo "FAIL  lint: Debian 12's linters could not be installed"
	lint_with ruff run_ruff
	lint_with mypy run_mypy
	lint_with mandoc run_mandoc
	lint_with runner-structure check_runner_structure
}
