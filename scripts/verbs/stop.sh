usage="Usage: fcvm stop [OPTION...] VM...
Ask workloads to end, and wait until they have.

  -s, --signal SIGNAL         Send this, not the image's stop signal
  -t, --timeout, --time N     Kill it after N seconds (default: its --stop-timeout, or 10; -1: never)
      --for-shutdown          Let an unless-stopped VM start again at the next boot"

option() {
	case $flag in
	-s | --signal) pass_value --signal ;;
	-t | --timeout | --time) pass_value --timeout ;;
	--for-shutdown) pass "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl stop
