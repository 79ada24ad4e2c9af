usage="Usage: fcvm doctor [--json]
Show each thing that fcvm needs, its state, and the command that mends it.
Exit with 1 if VMs cannot run.

      --json                  Print an array of {name, state, detail, fix}"

json=
# shellcheck disable=SC2317 # parse calls it
option() { [ "$flag" = --json ] && json=yes; }

parse "$@"
need_operands 0 0 'no operand'

# shellcheck source=scripts/lib/host.sh
. "$libexec/lib/host.sh"
# shellcheck source=scripts/lib/doctor-network.sh
. "$libexec/lib/doctor-network.sh"
# shellcheck source=scripts/lib/doctor-confinement.sh
. "$libexec/lib/doctor-confinement.sh"
# shellcheck source=scripts/lib/doctor-engines.sh
. "$libexec/lib/doctor-engines.sh"

status=0 separator='['

printable() { printf '%s' "$1" | LC_ALL=C tr '\000-\037\177' '?'; }
json_text() { printf '"%s"' "$(printable "$1" | LC_ALL=C sed 's/[\\"]/\\&/g')"; }

# report NAME ok|warning|error DETAIL [FIX]
report() {
	if [ "$2" = error ]; then status=1; fi
	if [ "$json" ]; then
		printf '%s\n  {"name": "%s", "state": "%s", "detail": %s, "fix": %s}' "$separator" "$1" "$2" \
			"$(json_text "$3")" "$([ "${4-}" ] && json_text "$4" || echo null)"
		separator=,
	else
		printf '%-8s %-12s %s\n' "$2" "$1" "$(printable "$3")"
		[ ! "${4-}" ] || printf '%21s fix: %s\n' '' "$(printable "$4")"
	fi
}

check_guest() {
	if find_busybox >/dev/null; then
		report busybox ok "$(find_busybox)"
	else
		report busybox warning 'set-up needs a static busybox' "$(install_command busybox-static)"
	fi
	if [ -f "$store/guest/vmlinux" ] && [ -f "$store/guest/initramfs" ]; then
		report kernel ok "$store/guest/vmlinux ($(sed -n 's/.*"kernel":"\([^"]*\)".*/\1/p' "$store/guest/guest.json"))"
	elif ls "$store"/profiles/*/vmlinux >/dev/null 2>&1; then
		report kernel warning 'there is no default guest kernel, so a run needs --kernel-profile' 'fcvm setup'
	else
		report kernel error 'there is no guest kernel' 'fcvm setup'
	fi
	if "$bin/fcvm-ctl" has-image fcvm:busybox 2>/dev/null; then
		report image ok fcvm:busybox
	else
		report image warning 'the built-in image fcvm:busybox is missing' 'fcvm setup'
	fi
}

check_kvm() {
	has_kvm=
	if ! kvm_is_plausible; then
		report kvm warning "$kvm_problem" "$kvm_remedy"
	elif [ "$(cat "$store/kvm" 2>/dev/null)" = works ]; then
		report kvm ok 'a guest ran on it at set-up'
		has_kvm=yes
	else
		report kvm warning "$(cat "$store/kvm" 2>/dev/null || echo 'it has not been tried')" 'fcvm setup'
	fi
}

# vmm_remedy NAME: installing one is of no use while a variable names another.
vmm_remedy() {
	case $1 in
	qemu) if [ "${FCVM_QEMU_BIN-}" ]; then echo 'unset FCVM_QEMU_BIN'; else install_command "$(qemu_package)"; fi ;;
	*) if [ "${FCVM_FIRECRACKER_BIN-}" ]; then echo 'unset FCVM_FIRECRACKER_BIN'; else echo 'fcvm setup --firecracker'; fi ;;
	esac
}

# check_vmm NAME FIX
check_vmm() {
	if [ -f "$store/$1.failure" ]; then
		report "$1" warning "at set-up, $(cat "$store/$1.failure")" 'fcvm setup'
	elif ! program=$("$bin/fcvm-ctl" config "$1" 2>&1); then
		report "$1" warning "${program#fcvm-ctl: }" "$2"
	elif version=$("$program" --version 2>&1 | grep -i -m 1 "^$1 "); then
		report "$1" ok "$program ($version)"
	else
		report "$1" "$([ "$("$bin/fcvm-ctl" config vmm 2>&1)" = "$1" ] && echo error || echo warning)" \
			"$program does not say that it is $1" "$(vmm_remedy "$1")"
	fi
}

check_choice() {
	if ! vmm=$("$bin/fcvm-ctl" config vmm 2>&1); then
		report vmm error "${vmm#fcvm-ctl: }" 'unset FCVM_VMM'
	elif ! find_vmm "$vmm" >/dev/null; then
		report vmm error "VMs would run on $vmm, which is missing" "$(vmm_remedy "$vmm")"
	elif [ "$has_kvm" ]; then
		report vmm ok "VMs run on $vmm with KVM"
	else
		report vmm warning "VMs run on $vmm by emulation, which is slow and is not a security boundary"
	fi
}

check_snapshots() {
	if ! problem=$("$bin/fcvm-ctl" config snapshots 2>&1); then
		report snapshots warning "every VM has to boot, as ${problem#fcvm-ctl: }"
	elif ! tags=$("$bin/fcvm-ctl" snapshot-list --cannot-run --quiet 2>&1); then
		report snapshots warning "${tags#fcvm-ctl: }"
	elif [ "$tags" ]; then
		tags=$(printf '%s' "$tags" | paste -s -d ' ')
		report snapshots warning "these cannot run here, and \`fcvm snapshot verify\` says why: $tags"
	else
		report snapshots ok 'none needs another VMM or CPU'
	fi
}

check_fuse() {
	if problem=$("$bin/fcvm-disk" check 2>&1); then
		report fuse ok 'snapshots, clones and forks share their disks, and the memory of diffs'
		return
	fi
	problem=${problem#fcvm-disk: }
	report fuse warning "snapshots, clones and forks copy their disks, and diffs are written out in full: ${problem%%; *}" \
		"$([ -r /dev/fuse ] && [ -w /dev/fuse ] || echo "${sudo}modprobe fuse && ${sudo}chmod 666 /dev/fuse")"
}

check_fork() {
	if problem=$("$bin/fcvm-ctl" config forkable 2>&1); then
		report fork ok 'the pause of a --forkable VM copies no memory'
	else
		problem=${problem#fcvm-ctl: }
		report fork warning "a fork's pause copies what the VM has changed: ${problem%%; *}" "$(remedy_in "$problem")"
	fi
}

if store=$("$bin/fcvm-ctl" config store 2>&1); then
	report store ok "$store"
	check_guest
	check_kvm
	check_vmm firecracker "${has_kvm:+$(vmm_remedy firecracker)}"
	check_vmm qemu "$(vmm_remedy qemu)"
	check_choice
	check_snapshots
	check_network
	check_fuse
	check_fork
	check_confinement
	check_engines
else
	report store error "${store#fcvm-ctl: }" 'export FCVM_BASE_DIR="$HOME/fcvm"'
fi
[ ! "$json" ] || printf '\n]\n'
exit "$status"
