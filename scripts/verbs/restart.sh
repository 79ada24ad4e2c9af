usage="Usage: fcvm restart [OPTION...] VM...
Stop VMs, and start them again.

  -s, --signal SIGNAL         Send this, not the image's stop signal
  -t, --timeout, --time N     Kill it after N seconds (default: its --stop-timeout, or 10; -1: never)
      --secret-file NAME=FILE Take that secret's value from this file"

option() {
	case $flag in
	-s | --signal) pass_value --signal ;;
	-t | --timeout | --time) pass_value --timeout ;;
	--secret-file) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl restart
