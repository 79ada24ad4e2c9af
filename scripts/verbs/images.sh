usage="Usage: fcvm images [OPTION...] [NAME[:TAG]]
List images.

  -a, --all                   Accepted for Docker's sake; none is hidden
  -q, --quiet                 Print only their ids
  -f, --filter KEY=VALUE      Only those that match: reference, dangling, label, before, since, until
      --digests               Show the digests that they were pulled by
      --no-trunc              Print whole ids
      --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)
      --json                  Print an array of their records"

option() {
	case $flag in
	-a | --all) ;;
	--digests | --no-trunc) pass "$flag" ;;
	-f | --filter) pass_value --filter ;;
	--format) pass_value "$flag" ;;
	*) listing_option ;;
	esac
}

parse "$@"
need_operands 0 1 'at most one name'
hand_over fcvm-image list
