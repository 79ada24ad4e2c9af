# Making a VM from an image, which run and create share.

# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"
# shellcheck source=scripts/lib/image.sh
. "$libexec/lib/image.sh"

image_usage="$vm_usage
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

image_option() {
	case $flag in
	--kernel-profile) vm_option && profile=$value ;;
	--base) vm_option && base=$value ;;
	--nfs) pass_nfs ;;
	--env) pass_value "$long_env_option" ;;
	--setup) set_up=yes ;;
	--pull) take_value && pull_policy=$value ;;
	*) vm_option || pull_option ;;
	esac
}

# For when the options have been parsed: gets the image, and passes it.
take_image() {
	need_operands 1 1 'an image'
	case $pull_policy in
	always | missing | never) ;;
	*) die "--pull: \"$pull_policy\" is not always, missing or never" ;;
	esac
	if [ "$set_up" ]; then
		"$self" setup --if-needed --quiet --base "$base" ${profile:+--kernel-profile "$profile"} </dev/null >&2
	fi
	eval "provide_image $operands \"\$pull_policy\""
	pass --image "$image"
	pass_to for_network --image "$image"
}

# create_vm COMMAND...: becomes the programs that make it, and print its id.
create_vm() {
	eval "become \"\$bin/fcvm-net\" --no-ports $for_network -- \"\$bin/fcvm-run\" --create $passed -- \"\$@\""
}
