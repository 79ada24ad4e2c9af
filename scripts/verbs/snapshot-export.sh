usage="Usage: fcvm snapshot export [-o FILE] TAG
Write a snapshot as one stream that holds all that a clone needs.

  -o, --output FILE           Write this file, not standard output"

option() {
	case $flag in
	-o | --output) pass_value --output ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'a tag'
hand_over fcvm-ctl snapshot-export
