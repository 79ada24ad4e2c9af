usage="Usage: fcvm kill [OPTION...] VM...
Send a signal to workloads.

  -s, --signal SIGNAL         Send this, not KILL"

option() {
	case $flag in
	-s | --signal) pass_value --signal ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl kill
