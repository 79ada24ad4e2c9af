usage="Usage: fcvm network create [OPTION...] NAME
Make a network, in which VMs reach each other by name.

      --internal              Let its members reach only each other
      --subnet NETWORK        Its addresses (default: 10.213.0.0/22)
      --label KEY[=VALUE]     Add a label to the network's record
      --ignore                Accept one that exists, if it is the same
  -d, --driver bridge         The only driver"

option() {
	case $flag in
	--internal | --ignore) pass_switch_to passed "$flag" ;;
	--subnet | --label) pass_value "$flag" ;;
	-d | --driver)
		take_value
		[ "$value" = bridge ] || die "$flag: a network lies on one host, and its only driver is bridge"
		;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'a name'
hand_over fcvm-ctl network-create
