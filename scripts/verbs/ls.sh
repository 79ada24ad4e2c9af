usage="Usage: fcvm ls [OPTION...]
List running VMs. \`fcvm ps\` is the same.

  -a, --all                   Include those that have ended
  -q, --quiet                 Print only their ids
      --pid PID               Only the one with this runner
      --json                  Print an array of their records"

option() {
	case $flag in
	-a | --all) pass --all ;;
	--pid) pass_value --pid ;;
	*) listing_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl list
