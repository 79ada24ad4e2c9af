usage="Usage: fcvm top [-o LIST] VM
List a container's processes.

  -o, --columns LIST          Show these, as ps -o names them"

option() {
	case $flag in
	-o | --columns) pass_value --columns ;;
	*) return 1 ;;
	esac
}

parse "$@"
[ "$operand_count" -le 1 ] || die "options of ps are not supported: every process is listed; choose the columns with -o"
need_operands 1 1 'one VM'
hand_over fcvm-ctl top
