# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm run [OPTION...] IMAGE [--] [COMMAND...]
Run an image in a new VM, and exit with its workload's status.

$vm_usage
      --entrypoint PROGRAM    Replace the image's entrypoint and command
      --cpus, --cpu COUNT     Virtual CPUs (default: 1)
      --mem MIB               Memory in MiB (default: 512)
  -m, --memory SIZE           The same with a unit, such as 2g
      --rootfs-size SIZE      Room for the container's writes (default: 16g)
      --privileged            Give the container all of the guest
      --setup                 Run \`fcvm setup\` first, if it has not been run"

set_up=

option() {
	case $flag in
	--entrypoint | --mem | --rootfs-size) pass_value "$flag" ;;
	--cpu | --cpus) pass_value --cpus ;;
	-m | --memory) pass_value --memory ;;
	--privileged) pass --privileged ;;
	--setup) set_up=yes ;;
	*) vm_option ;;
	esac
}

last_operand=1
parse "$@"
shift "$parsed"
need_operands 1 1 'an image'
if [ "${1-}" = -- ]; then shift; fi
image=
eval "image=${operands# }"

if [ "$set_up" ]; then "$self" setup --if-needed --quiet </dev/null >&2; fi
pass --image "$image"
start_vm "$@"
