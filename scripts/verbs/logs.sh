usage="Usage: fcvm logs [OPTION...] VM
Print a workload's output.

  -f, --follow                Go on printing until the VM ends
  -n, --tail COUNT            Start with the last COUNT lines
  -t, --timestamps            Put the time before each line
      --since TIME            Leave out what is older: a date, or a duration such as 10m
      --until TIME            Leave out what is newer
      --console               Print the last lines of the guest's console instead
      --network               Print what its network allowed and refused instead"

option() {
	case $flag in
	-f | --follow) pass --follow ;;
	-n | --tail) pass_value --tail ;;
	-t | --timestamps) pass --timestamps ;;
	--since | --until) pass_value "$flag" ;;
	--console | --network) pass "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'one VM'
hand_over fcvm-ctl logs
