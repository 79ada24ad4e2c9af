# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"
# shellcheck source=scripts/lib/image.sh
. "$libexec/lib/image.sh"

usage="Usage: fcvm run [OPTION...] IMAGE [--] [COMMAND...]
Run an image in a new VM, and exit with its workload's status.

$vm_usage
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
	--kernel-profile) vm_option && profile=$value ;;
	--base) vm_option && base=$value ;;
	--nfs) pass_nfs ;;
	--env) pass_value "$long_env_option" ;;
	--setup) set_up=yes ;;
	--pull) take_value && pull_policy=$value ;;
	*) start_option || pull_option ;;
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
