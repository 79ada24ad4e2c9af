usage="Usage: fcvm update OPTION... VM...
Change where VMs may connect. Connections that the new list forbids end.

      --allow-egress LIST     Let them connect only to these, each as NAME|NETWORK[:PORT]; or none, or all"

option() {
	case $flag in
	--allow-egress) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl update
