# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"
# shellcheck source=scripts/lib/image.sh
. "$libexec/lib/image.sh"

usage="Usage: fcvm run [OPTION...] IMAGE [--] [COMMAND...]
Run an image in a new VM, and exit with its workload's status.

$vm_usage
      --entrypoint PROGRAM    Replace the image's entrypoint and command
$machine_usage
      --kernel-profile NAME   Boot this profile, which \`fcvm setup\` has prepared
      --kernel FILE           Boot this kernel, which has its drivers built in
      --base small|full       With full, Podman runs the container in a whole system
$profile_usage
      --rootfs-size SIZE      Room for the container's writes (default: 16g)
      --disk FILE:GUEST[:ro]  Mount a disk image; this rules out a snapshot
      --disk-dir DIR:GUEST[:ro]
                              Mount a copy of a directory, as a disk
      --nfs SERVER:PATH:GUEST[:ro]
                              Mount an NFS export; this rules out a snapshot
      --no-snapshot           Boot, and neither use the cache nor add to it
      --startup-snapshot      Resume where the same run was first healthy
      --image-volume anonymous|ignore
                              What becomes of the image's VOLUMEs (default: anonymous)
      --privileged            Give the container all of the guest
      --init                  Run the workload under a PID 1 that reaps orphans
      --cmd STRING            The command, as one string
      --stop-signal SIGNAL    Replace the image's stop signal
      --health-check URL      Be healthy once this answers in the guest
      --health-cmd COMMAND    Or once this succeeds, in place of the image's HEALTHCHECK
      --no-healthcheck        Do not run the image's HEALTHCHECK
      --health-interval DURATION
                              The time between checks
      --health-timeout DURATION
                              How long one may take
      --health-retries COUNT  So many failures in a row make it unhealthy
      --health-start-period DURATION
                              Failures do not count until then, or its first pass
      --setup                 Run \`fcvm setup\` first, if it has not been run
      --pull POLICY           missing (the default), always or never
$pull_usage"

set_up='' pull_policy=missing profile=${FCVM_KERNEL_PROFILE-} base=small

# The runner has the VM's network, where the host's resolver is out of reach.
pass_nfs() {
	take_value
	server=${value%%:*}
	case $server in
	"$value" | '' | \[*) ;;
	*[!0-9.]*)
		# The first finds nothing on a host that has only loopback.
		address=$(getent ahostsv4 -- "$server" || getent hosts -- "$server") ||
			die "--nfs: cannot find the address of $server"
		address=${address%% *}
		case $address in *:*) address=[$address] ;; esac
		value=$address:${value#*:}
		;;
	esac
	pass --nfs "$value"
}

option() {
	case $flag in
	--kernel-profile) pass_value "$flag" && profile=$value ;;
	--base) pass_value "$flag" && base=$value ;;
	--kernel | --boot-profile | --entrypoint | --rootfs-size | --stop-signal) pass_value "$flag" ;;
	--health-check | --health-cmd | --health-interval | --health-timeout | --health-retries) pass_value "$flag" ;;
	--health-start-period | --disk | --disk-dir | --image-volume) pass_value "$flag" ;;
	--nfs) pass_nfs ;;
	--cmd) pass_value --command-line ;;
	--privileged | --init | --no-snapshot | --startup-snapshot | --no-healthcheck) pass "$flag" ;;
	--setup) set_up=yes ;;
	--pull) take_value && pull_policy=$value ;;
	*) machine_option || vm_option || pull_option ;;
	esac
}

last_operand=1
parse "$@"
shift "$parsed"
need_operands 1 1 'an image'
if [ "${1-}" = -- ]; then shift; fi
case $pull_policy in
always | missing | never) ;;
*) die "--pull: \"$pull_policy\" is not always, missing or never" ;;
esac

if [ "$set_up" ]; then
	"$self" setup --if-needed --quiet --base "$base" ${profile:+--kernel-profile "$profile"} </dev/null >&2
fi
eval "provide_image $operands \"\$pull_policy\""
pass --image "$image"
start_vm "$@"
