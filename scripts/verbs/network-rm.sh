usage="Usage: fcvm network rm [OPTION...] NAME...
Remove named networks that no VM is in.

  -f, --force                 Accept a missing one"

option() {
	case $flag in
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a name'
hand_over fcvm-ctl network-remove
