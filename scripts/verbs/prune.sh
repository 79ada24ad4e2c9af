usage="Usage: fcvm prune [OPTION...]
Remove images that have no tag and that no VM or snapshot uses.

  -a, --all                   Those with tags too, but for the built-in one
      --cache                 The cached snapshots that no VM uses, too
      --filter KEY=VALUE      Only those that pass: until=TIME, label=KEY[=VALUE] or label!=...
  -f, --force                 Accepted for Docker's sake; it never asks"

option() {
	case $flag in
	-a | --all) pass --all ;;
	--cache) pass --cache ;;
	-f | --force) ;;
	--filter) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-image prune
