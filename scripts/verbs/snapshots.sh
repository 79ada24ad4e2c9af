usage="Usage: fcvm snapshots [OPTION...]
List snapshots.

      --cache                 List those that fcvm took by itself
      --cannot-run            List only those that this host and its VMM cannot run
  -q, --quiet                 Print only their tags
      --json                  Print an array of their records"

option() {
	case $flag in
	--cache | --cannot-run) pass "$flag" ;;
	*) listing_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl snapshot-list
