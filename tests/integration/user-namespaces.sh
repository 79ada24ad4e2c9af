# Hosts that let a user namespace be made, and then refuse everything in it.

# everything_runs RUNNER...: the command that each fcvm runs under.
everything_runs() {
	mkdir -m 777 shared && echo contents >shared/f
	"$@" fcvm run -d --name a -v ./shared:/v:ro fcvm:busybox sleep 1d >/dev/null 2>warnings
	"$@" fcvm snapshot create a --tag packed --compress >/dev/null
	equal "$("$@" fcvm snapshot run --snapshot packed --exec 'cat /v/f')" contents
	equal "$("$@" fcvm fork a --exec 'cat /v/f')" contents
}

is_confined_without_a_namespace() {
	vmm=$(vmm_of a)
	equal "$(readlink "/proc/$vmm/ns/user" "/proc/$vmm/ns/mnt")" "$(readlink /proc/self/ns/user /proc/self/ns/mnt)"
	is_confined "$vmm"
	is_denied "$vmm" read "$secret"
	contains "$(cat warnings)" 'the VM gets no network'
}

test_vms_start_where_a_user_namespace_cannot_be_mapped() {
	start_trying
	become_ordinary_user
	mount -o remount,bind,ro /proc
	everything_runs as_user
	is_confined_without_a_namespace
}

# The tools and profiles are those of Debian 13, and the kernel is the outer VM's.
enforce_apparmor() {
	[ "${TEST_OWNS_MACHINE-}" ] || skip 'it needs a machine of its own, to load profiles'
	mount -t securityfs none /sys/kernel/security
	[ -d /sys/kernel/security/apparmor ] || skip 'this kernel has no AppArmor'
	mkdir -p tools etc-upper etc-work
	tar -x -f "$fixtures/apparmor.root.tar" -C tools
	mount -t overlay -o lowerdir=/etc,upperdir=etc-upper,workdir=etc-work none /etc
	cp -a tools/etc/apparmor.d /etc/
	mkdir /etc/apparmor && : >/etc/apparmor/parser.conf
	# Ubuntu enforces it.
	sed -i 's/ flags=(complain)//' /etc/apparmor.d/unprivileged_userns
	libraries=$PWD/tools/usr/lib/$(uname -m)-linux-gnu
	lines '#!/bin/sh' "exec $(echo "$libraries"/ld-linux*) --library-path $libraries $PWD/tools/usr/sbin/apparmor_parser \"\$@\"" \
		>prefix/bin/apparmor_parser
	chmod 755 prefix/bin/apparmor_parser
	apparmor_parser --skip-cache --replace /etc/apparmor.d/unprivileged_userns /etc/apparmor.d/slirp4netns
	contains "$(cat /sys/kernel/security/apparmor/profiles)" 'unprivileged_userns (enforce)'
	install -m 644 "$fixtures/restricted-namespaces.so" .
}

restricted() { as_user env LD_PRELOAD="$PWD/restricted-namespaces.so" "$@"; }

# Only Ubuntu's kernel has the setting by which doctor knows the cause.
doctors_fixes() {
	unshare --mount sh -ec 'mount -t tmpfs none /proc/sys/kernel; echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
		exec setpriv --reuid 65534 --regid 65534 --clear-groups env LD_PRELOAD="$PWD/restricted-namespaces.so" fcvm doctor --json' |
		jq -r '.[] | select(.name | IN("tap", "rootless", "namespace")) | .fix // .state' | uniq
}

test_apparmor_half_grants_namespaces_until_the_profile_is_loaded() { # slow
	start_trying
	become_ordinary_user
	enforce_apparmor
	exits 1 restricted unshare --user --map-root-user true
	contains "$(cat err)" uid_map
	everything_runs restricted
	is_confined_without_a_namespace
	restricted fcvm rm -f a >/dev/null
	restricted fcvm snapshot rm packed >/dev/null
	rm -r shared

	fix=$(doctors_fixes)
	equal "$fix" "sudo '$PWD/prefix/bin/fcvm' apparmor"
	refused 'only root' as_user fcvm apparmor
	eval "${fix#sudo }"
	prints ok doctors_fixes
	everything_runs restricted
	equal "$(cat warnings)" ''
	differ "$(readlink "/proc/$(vmm_of a)/ns/mnt")" "$(readlink /proc/self/ns/mnt)"
	restricted fcvm run -d --name web -p 8080:80 fcvm:busybox httpd -f -h /etc >/dev/null
	eventually curl -fs localhost:8080/passwd
	exits 1 restricted unshare --user --map-root-user true

	fcvm apparmor --remove
	equal "$(find /etc/apparmor.d -name 'fcvm*')$(grep '^fcvm' /sys/kernel/security/apparmor/profiles)" ''
}
