usage="Usage: fcvm wait [--condition LIST] VM...
Wait for VMs to end, and print their exit statuses.

      --condition LIST        Wait for any of these instead: healthy, unhealthy, running,
                              paused, suspended, created, exited, removed"

option() {
	case $flag in
	--condition) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl wait
