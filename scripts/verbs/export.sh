usage="Usage: fcvm export [-o FILE] VM
Write a container's files as a tar.

  -o, --output FILE           Write this file, not standard output"

option() {
	case $flag in
	-o | --output) pass_value --output ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'one VM'
hand_over fcvm-image export
