usage="Usage: fcvm system df [-v] [--json]
Show what takes the store's room.

  -v, --verbose               List each object too
      --json                  Print an object with the numbers in bytes"

option() {
	case $flag in
	-v | --verbose) pass --verbose ;;
	--json) pass --json ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl system-df
