usage="Usage: fcvm rm [OPTION...] VM...
Remove VMs with their disks and logs.

  -f, --force                 End a running VM first, and accept a missing one
  -v, --volumes               Accepted for Docker's sake; anonymous volumes always go"

option() {
	case $flag in
	-f | --force) pass --force ;;
	-v | --volumes) ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl remove
