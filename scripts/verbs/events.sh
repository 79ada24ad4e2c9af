usage="Usage: fcvm events [OPTION...]
Print what happens to VMs, as it does.

  -f, --filter KEY=VALUE      Only those that match: container, event, image, label, type
      --since TIME            Start with the past ones: a date, or a duration such as 10m
      --until TIME            End then
      --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)"

option() {
	case $flag in
	-f | --filter) pass_value --filter ;;
	--since | --until | --format) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl events
