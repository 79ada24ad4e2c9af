usage="Usage: fcvm system prune [OPTION...]
Remove stopped VMs, and unused networks, images and cached snapshots.

  -a, --all                   Unused images with tags too, but for the built-in one
      --volumes               VMs with volumes of their own too; named volumes stay
      --filter KEY=VALUE      Only those that pass: until=TIME, label=KEY[=VALUE] or label!=...
  -f, --force                 Do not ask"

option() {
	case $flag in
	-a | --all) pass --all ;;
	--volumes) pass --volumes ;;
	--filter) pass_value --filter ;;
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl system-prune
