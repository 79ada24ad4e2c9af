usage="Usage: fcvm ls [OPTION...]
List running VMs. \`fcvm ps\` is the same.

  -a, --all                   Include those that have ended
  -q, --quiet                 Print only their ids
      --pid PID               Only the one with this runner
  -f, --filter KEY=VALUE      Only those that match: id, name, label, status, health, exited,
                              ancestor, before, since, network, volume, publish, expose
  -n, --last COUNT            Only the newest, ended or not
  -l, --latest                Only the newest one
      --tree                  Put forks under their parents
      --no-trunc              Print whole ids
      --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)
      --json                  Print an array of their records"

option() {
	case $flag in
	-a | --all) pass --all ;;
	--pid | --format) pass_value "$flag" ;;
	-f | --filter) pass_value --filter ;;
	-n | --last) pass_value --last ;;
	-l | --latest) pass --last 1 ;;
	--no-trunc | --tree) pass "$flag" ;;
	*) listing_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl list
