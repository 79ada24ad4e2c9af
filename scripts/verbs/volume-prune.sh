usage="Usage: fcvm volume prune [OPTION...]
Remove volumes that no VM or snapshot needs.

  -a, --all                   Named ones, which are otherwise only listed
      --filter KEY=VALUE      Only those that pass: until=TIME, label=KEY[=VALUE] or label!=...
  -f, --force                 Do not ask"

option() {
	case $flag in
	-a | --all) pass --all ;;
	--filter) pass_value --filter ;;
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl volume-prune
