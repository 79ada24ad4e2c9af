# Starting a VM, which run, snapshot run and fork share.

# shellcheck source=scripts/lib/process.sh
. "$libexec/lib/process.sh"
# shellcheck source=scripts/lib/network.sh
. "$libexec/lib/network.sh"

vm_usage="      --name NAME             The VM's name
  -d, --detach                Return once the VM takes exec, and print its id
      --rm                    With -d, keep no status or log when it ends
  -h, --hostname NAME         Its host name (default: its short id)
      --vmm firecracker|qemu  Use this VMM or fail
      --forkable              Have its forks protect its memory, and not copy it
      --timeout DURATION      Kill the workload after this long
      --on-restore STRING     Run this command whenever the workload is resumed in a new VM
  -l, --label KEY[=VALUE]     Add a label to the VM's record
  -v, --volume HOST:GUEST[:OPTIONS]
                              Share a directory, a file or a named volume: ro, delegated
      --map LIST              The same for several
      --sig-proxy=false       Let a signal end the VM, and pass none on
$network_usage
$process_usage"

detach=

vm_option() {
	case $flag in
	--name | --vmm | --timeout | --on-restore | --map) pass_value "$flag" ;;
	-v | --volume) pass_value --volume ;;
	-h | --hostname) pass_value --hostname ;;
	-d | --detach) detach=yes ;;
	--rm | --forkable) pass "$flag" ;;
	-l | --label) pass_value --label ;;
	--sig-proxy) take_boolean || pass --no-sig-proxy ;;
	*) network_option || process_option ;;
	esac
}

# start_vm COMMAND...
start_vm() {
	eval "set -- \"\$bin/fcvm-net\" ${detach:+--ready-fd 8} $for_network -- \
		\"\$bin/fcvm-run\" ${detach:+--detach --ready-fd 8} $passed -- \"\$@\""
	if [ ! "$detach" ]; then become "$@"; fi

	# A background command would lose its input, which may be an --env-file.
	true 2>/dev/null 9<&0 || exec </dev/null
	{ outcome=$(become "$@" <&9 8>&1 >/dev/null &); } 9<&0
	case $outcome in
	'ready '*) echo "${outcome#ready }" ;;
	'failed '*) exit "${outcome#failed }" ;;
	*) die 'the runner was killed before its VM was ready' ;;
	esac
}
