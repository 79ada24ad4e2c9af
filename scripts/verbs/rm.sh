usage="Usage: fcvm rm [OPTION...] VM...
Remove VMs with their disks and logs.

  -f, --force                 End a running VM first, and accept a missing one"

option() {
	case $flag in
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl remove
