# Starting a VM, which run, boot, snapshot run and fork share.

# shellcheck source=scripts/lib/process.sh
. "$libexec/lib/process.sh"
# shellcheck source=scripts/lib/network.sh
. "$libexec/lib/network.sh"

machine_usage="      --cpus, --cpu COUNT     Virtual CPUs (default: 1)
      --mem MIB               Memory in MiB (default: 512)
  -m, --memory SIZE           The same with a unit, such as 2g
      --hugepages             Make its memory of the host's 2 MiB pages
      --balloon               Return the memory that the guest frees"

start_usage="      --name NAME             The VM's name
  -d, --detach                Return once the VM is up, and print its id
      --rm                    With -d, keep no status or log when it ends
      --vmm firecracker|qemu  Use this VMM or fail
      --timeout DURATION      Kill the workload after this long
  -l, --label KEY[=VALUE]     Add a label to the VM's record
      --sig-proxy=false       Let a signal end the VM, and pass none on"

profile_usage='      --boot-profile FILE     Draw a flame chart of the start, as SVG'

vm_usage="$start_usage
  -h, --hostname NAME         Its host name (default: its short id)
      --forkable              Have its forks protect its memory, and not copy it
      --on-restore STRING     Run this command whenever the workload is resumed in a new VM
  -v, --volume HOST:GUEST[:OPTIONS]
                              Share a directory, a file or a named volume: ro, delegated
      --map LIST              The same for several
$network_usage
$process_usage"

clone_usage='      --share-volumes         Let it write to the same paths of the host as its source'

detach=

machine_option() {
	case $flag in
	--cpu | --cpus) pass_value --cpus ;;
	--mem) pass_value --mem ;;
	-m | --memory) pass_value --memory ;;
	--hugepages | --balloon) pass "$flag" ;;
	*) return 1 ;;
	esac
}

start_option() {
	case $flag in
	--name | --vmm | --timeout) pass_value "$flag" ;;
	-d | --detach) detach=yes ;;
	--rm) pass "$flag" ;;
	-l | --label) pass_value --label ;;
	--sig-proxy) take_boolean || pass --no-sig-proxy ;;
	*) return 1 ;;
	esac
}

vm_option() {
	case $flag in
	--on-restore | --map) pass_value "$flag" ;;
	-v | --volume) pass_value --volume ;;
	-h | --hostname) pass_value --hostname ;;
	--forkable) pass "$flag" ;;
	*) start_option || network_option || process_option ;;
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
