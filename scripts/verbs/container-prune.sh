usage="Usage: fcvm container prune [OPTION...]
Remove stopped VMs with their disks and logs.

      --volumes               VMs with volumes of their own too; named volumes stay
      --filter KEY=VALUE      Only those that pass: until=TIME, label=KEY[=VALUE] or label!=...
  -f, --force                 Do not ask"

option() {
	case $flag in
	--volumes) pass --volumes ;;
	--filter) pass_value --filter ;;
	-f | --force) pass --force ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl container-prune
