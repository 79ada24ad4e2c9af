usage="Usage: fcvm network prune [OPTION...]
Remove networks that no VM is in.

      --filter KEY=VALUE      Only those that pass: until=TIME, label=KEY[=VALUE] or label!=...
  -f, --force                 Accepted for Docker's sake; it never asks"

option() {
	case $flag in
	--filter) pass_value "$flag" ;;
	-f | --force) ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl network-prune
