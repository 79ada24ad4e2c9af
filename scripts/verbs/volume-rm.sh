usage="Usage: fcvm volume rm [OPTION...] NAME...
Remove named volumes with all that they hold.

  -f, --force                 Accept a missing one"

option() {
	case $flag in
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a name'
hand_over fcvm-ctl volume-remove
