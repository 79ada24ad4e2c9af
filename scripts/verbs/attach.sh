usage="Usage: fcvm attach [OPTION...] VM
Connect to a running workload's streams, and exit with its status.

      --no-stdin              Do not pass standard input on
      --sig-proxy             With =false, let a signal detach, and pass none on
      --detach-keys KEYS      On a terminal, detach at these (default: ctrl-p,ctrl-q)"

option() {
	case $flag in
	--no-stdin | --sig-proxy) pass_switch_to passed "$flag" ;;
	--detach-keys) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'one VM'
hand_over fcvm-ctl attach
