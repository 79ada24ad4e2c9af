# shellcheck source=scripts/lib/new-vm.sh
. "$libexec/lib/new-vm.sh"

usage="Usage: fcvm run [OPTION...] IMAGE [--] [COMMAND...]
Run an image in a new VM, and exit with its workload's status.

$image_usage"

restart=no for_start='' interactive=''

option() {
	case $flag in
	-d | --detach) detach=yes ;;
	--restart) vm_option && restart=$value ;;
	-i | --interactive) vm_option && interactive=$switch ;;
	--sig-proxy | --no-snapshot) vm_option && pass_to for_start "$switch" ;;
	--detach-keys) vm_option && pass_to for_start "$flag" "$value" ;;
	*) image_option ;;
	esac
}

last_operand=1
parse "$@"
shift "$parsed"
if [ "${1-}" = -- ]; then shift; fi
take_image
if [ "$leaves_nothing" ]; then pass --rm; fi
if [ "$restart" = no ]; then
	start_vm "$@"
	exit
fi

# A policy belongs to a VM that exists, and its watcher comes with the start.
id=$(create_vm "$@") || exit
if [ ! "$detach" ]; then pass_to for_start --attach ${interactive:+"$interactive"}; fi
eval "become \"\$bin/fcvm-ctl\" start $for_start -- \"\$id\""
