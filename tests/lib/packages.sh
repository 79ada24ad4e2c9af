# The Debian packages, the other ways to build and the other distributions, each counted as one test.
# tests/packages has the checks.

package_check() {
	log=$build/packages/$1.log started=$(date +%s)
	if "$tests/packages/check" "$1" >"$log" 2>&1; then
		echo "ok    packages/$1 ($(($(date +%s) - started)) s)"
	else
		echo "FAIL  packages/$1"
		tail -n 60 "$log" | sed 's/^/      /'
	fi
}

# The packages are built on demand, and kept for as long as the commit is the same.
have_packages() {
	are_packages_current && return
	[ "$has_tried_build" ] || package_check build
	has_tried_build=yes
	are_packages_current
}

are_packages_current() { [ "$(cat "$build/packages/debs/commit" 2>/dev/null)" = "$(git -C "$top" rev-parse HEAD)" ]; }

can_check() {
	if [ ! -e "$top/.git" ]; then
		echo "skip  $1: this is not a Git checkout"
		return 1
	fi
	mkdir -p "$build/packages"
}

# Each system as root and as a user with sudo.
distributions() {
	can_check distributions || return 0
	for check in $(for suite in bookworm trixie sid noble resolute; do
		printf "$suite-as-%s\n" root user
	done | grep -E -- "$pattern"); do
		package_check "$check"
	done
}

packages() {
	can_check packages || return 0
	has_tried_build=
	for check in $(printf '%s\n' build lintian depends recommends library clone clang trixie | grep -E -- "$pattern"); do
		case $check in
		build) has_tried_build=yes ;;
		lintian | depends | recommends | library)
			have_packages || { echo "skip  packages/$check: the packages were not built" && continue; }
			;;
		esac
		if [ "$check" = recommends ] && [ ! -e /dev/net/tun ]; then
			echo 'skip  packages/recommends: there is no /dev/net/tun'
		else
			package_check "$check"
		fi
	done
}
