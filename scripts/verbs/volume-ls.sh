usage="Usage: fcvm volume ls [OPTION...]
List named volumes.

  -q, --quiet                 Print only their names
  -f, --filter KEY=VALUE      Only those that match: name, label, driver, dangling
      --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)
      --json                  Print an array of their records"

option() {
	case $flag in
	-f | --filter) pass_value --filter ;;
	--format) pass_value "$flag" ;;
	*) listing_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl volume-list
